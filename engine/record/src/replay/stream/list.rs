//! Codes a list: which of its items changed, came, went or moved.
//!
//! Items follow in their old order, as expected, until an *event* says otherwise. An item that
//! changed lately is likely to do so again, so it needs no event: each row says whether it did.

use std::collections::HashMap;

use super::fields::{Done, misshapen};
use super::item::{Item, Items};
use super::tracker::add;
use super::value::{Column, ITEM_WORDS, Row};
use crate::range::Coder;
use crate::replay::bytes::Budget;
use crate::schema::plan::{Group, List, Number, Part};
use crate::schema::shared_list::Reuse;
use crate::schema::{Buffer, FlatRef, MAX_WORDS};

/// How far ahead an item is looked for, before an index is made or it is taken for new.
const LOOKAHEAD: usize = 8;
/// The history of an item that was born in the last row.
const NEWBORN: u8 = 0x81;

/// Where an item of the new list comes from. Only a writer knows beforehand.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Entry {
    position: usize,
    /// Where its words start.
    at: usize,
    /// Its position in the old list, unless it is new.
    from: Option<usize>,
    has_changed: bool,
}

/// The numbers are the file's.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Event {
    Change,
    Birth,
    /// The old items go on from another position.
    Jump,
}

/// A list while its items take their new places.
struct Shuffle<'a> {
    list: &'a mut Items,
    /// Once any item has left its position: all the old ones, and `list` has the new ones so far.
    old: Option<Vec<Item>>,
    old_len: usize,
    /// The next position in the new list, and in the old one.
    position: usize,
    next: usize,
    lively: Vec<(usize, u8)>,
    has_changed: bool,
    /// For the list's tracker, if it has one.
    unchanged: Vec<Reuse>,
}

impl Shuffle<'_> {
    fn leave_place(&mut self, wanted: usize) {
        if self.old.is_none() {
            let mut old = std::mem::replace(&mut self.list.items, Vec::with_capacity(wanted));
            self.list.items.extend(old[..self.position].iter_mut().map(std::mem::take));
            self.old = Some(old);
        }
    }

    /// Passes `count` old items on as they are.
    fn keep(&mut self, count: usize) -> Done {
        if self.list.tracker.is_some() {
            add(&mut self.unchanged, Reuse { at: self.position, from: self.next, len: count });
        }
        self.carry(count)
    }

    /// Brings `count` old items to their new positions.
    fn carry(&mut self, count: usize) -> Done {
        if let Some(old) = &mut self.old {
            let kept = old.get_mut(self.next..self.next + count).ok_or_else(misshapen)?;
            kept.iter().all(|item| item.nodes > 0).then_some(()).ok_or_else(misshapen)?;
            self.list.items.extend(kept.iter_mut().map(std::mem::take));
        }
        (self.position, self.next) = (self.position + count, self.next + count);
        (self.next <= self.old_len).then_some(()).ok_or_else(misshapen)
    }
}

/// How a list's items lie.
#[derive(Clone, Copy)]
struct Form<'a> {
    field: u32,
    group: &'a Group,
    list: &'a List,
    count: usize,
    /// How many items make a block, if they come in blocks.
    block: Option<usize>,
}

impl Form<'_> {
    fn column(&self, word: usize) -> Column<'_> {
        match &self.group.parts[word % self.group.parts.len()] {
            Part::Choice(field, contents) => (*field, Number::Integer, Some(contents)),
            &Part::Number(field, number) => (field, number, None),
            Part::Text(_) | Part::List(..) => unreachable!("a plain list has only numbers"),
        }
    }

    /// How many of the list's items the block at `position` has.
    fn items_in(&self, block: usize, position: usize) -> usize {
        block.min(self.count - position * block)
    }
}

impl<C: Coder> Row<'_, '_, C> {
    /// Codes what has become of `items`. A writer's list has `count` now.
    pub(super) fn list(
        &mut self,
        field: u32,
        list: &List,
        items: &mut Items,
        count: usize,
    ) -> Done {
        let count =
            self.fields.lists(field).moves.growth.code_change(self.coder, items.count, count);
        items.count = count.filter(|&count| count <= MAX_WORDS).ok_or_else(misshapen)?;
        let Some(group) = list.item.as_ref().filter(|_| items.count > 0) else {
            *items = Items { count: items.count, ..Items::default() };
            return (items.count == 0).then_some(()).ok_or_else(misshapen);
        };
        (items.width, items.is_dynamic) =
            (list.is_plain().then_some(group.parts.len()), list.is_dynamic);
        let block = items.width.map(|_| items.per_block());
        let form = Form { field, group, list, count: items.count, block };
        let len = form.count.div_ceil(block.unwrap_or(1));
        let (entries, end) = match C::WRITES {
            true => survey(&form, &mut items.items, len, &self.value, self.at, self.moment.clock)
                .ok_or_else(misshapen)?,
            false => (Vec::new(), 0),
        };
        let (old_len, lively) = (items.items.len(), std::mem::take(&mut items.lively));
        self.budgets.work.spend(lively.len() + 1)?;
        let mut shuffle = Shuffle {
            list: items,
            old: None,
            old_len,
            position: 0,
            next: 0,
            lively,
            has_changed: false,
            unchanged: Vec::new(),
        };
        self.events(&form, &mut shuffle, len, &entries)?;
        shuffle.list.tracker.iter_mut().for_each(|it| it.follow(&shuffle.unchanged, len));
        items.items.truncate(len);
        self.at = end;
        Ok(())
    }

    fn events(
        &mut self,
        form: &Form<'_>,
        shuffle: &mut Shuffle<'_>,
        len: usize,
        mut entries: &[Entry],
    ) -> Done {
        for round in 0.. {
            self.budgets.work.spend(1)?;
            let event = C::WRITES.then(|| next_event(entries, shuffle)).flatten();
            let moves = &mut self.fields.lists(form.field).moves;
            if !self.coder.answer(&mut moves.has_event[usize::from(round > 0)], event.is_some()) {
                break;
            }
            let (event, entry) = event.unwrap_or((
                Event::Change,
                Entry { position: shuffle.position, at: 0, from: None, has_changed: false },
            ));
            let gap = moves.gaps.code_size(self.coder, entry.position - shuffle.position);
            let event = [Event::Change, Event::Birth, Event::Jump]
                [self.coder.symbol(&mut moves.events, event as usize) % 3];
            (shuffle.position + gap < len).then_some(()).ok_or_else(misshapen)?;
            self.follow(form, shuffle, gap, &mut entries)?;
            if event != Event::Change && shuffle.old.is_none() {
                self.budgets.work.spend(shuffle.old_len / 4)?;
                shuffle.leave_place(len.min(2 * shuffle.old_len));
            }
            match event {
                Event::Change => self.take(form, shuffle, Some(0), &mut entries)?,
                Event::Birth => self.take(form, shuffle, None, &mut entries)?,
                Event::Jump => {
                    let target = entry.from.unwrap_or(shuffle.next);
                    let jumps = &mut self.fields.lists(form.field).moves.jumps;
                    let next = jumps.code_change(self.coder, shuffle.next, target);
                    shuffle.next =
                        next.filter(|&next| next < shuffle.old_len).ok_or_else(misshapen)?;
                    _ = entries.split_off(..usize::from(C::WRITES && !entry.has_changed));
                }
            }
        }
        let rest = (len - shuffle.position).min(shuffle.old_len - shuffle.next);
        self.follow(form, shuffle, rest, &mut entries)?;
        (shuffle.position..len).try_for_each(|_| self.take(form, shuffle, None, &mut entries))
    }

    /// The next `count` items are old ones in their order. Only the lively ones may have changed.
    fn follow(
        &mut self,
        form: &Form<'_>,
        shuffle: &mut Shuffle<'_>,
        count: usize,
        entries: &mut &[Entry],
    ) -> Done {
        let end = shuffle.next + count;
        let first = shuffle.lively.partition_point(|&(position, _)| position < shuffle.next);
        for index in first..shuffle.lively.len() {
            let (position, history) = shuffle.lively[index];
            if position >= end {
                break;
            }
            shuffle.keep(position - shuffle.next)?;
            let situation = if history == NEWBORN {
                16
            } else {
                (history % 8 + 8 * u8::from(history >= 8)).into()
            };
            let odds = &mut self.fields.lists(form.field).moves.changes[situation]
                [usize::from(shuffle.has_changed)];
            let is_next = entries.first().is_some_and(|entry| entry.position == shuffle.position);
            shuffle.has_changed = self.coder.answer(odds, is_next);
            if shuffle.has_changed {
                self.take(form, shuffle, Some(history), entries)?;
            } else {
                shuffle
                    .list
                    .lively
                    .extend((history << 1 != 0).then_some((shuffle.position, history << 1)));
                shuffle.keep(1)?;
            }
        }
        shuffle.keep(end - shuffle.next)
    }

    /// Codes the next item: an old one that has changed, with its `history`, or else a new one.
    fn take(
        &mut self,
        form: &Form<'_>,
        shuffle: &mut Shuffle<'_>,
        history: Option<u8>,
        entries: &mut &[Entry],
    ) -> Done {
        let position = shuffle.position;
        self.at = entries.split_off_first().map_or(0, |entry| entry.at);
        shuffle.list.lively.push((position, history.map_or(NEWBORN, |history| history << 1 | 1)));
        if history.is_some() {
            shuffle.carry(1)?;
        } else {
            let mut item = match form.block {
                Some(_) => self.budgets.held.spend(ITEM_WORDS).map(|()| Item::default())?,
                None => self.birth(form.group)?,
            };
            item.key = key_of(form.list, &mut item, self.moment.clock).unwrap_or(position as u32);
            shuffle.list.items.push(item);
            shuffle.position += 1;
        }
        let item = &mut shuffle.list.items[position];
        if let Some(block) = form.block {
            let count = form.items_in(block, position);
            item.nodes = u32::try_from(count.saturating_mul(form.group.nodes)).unwrap_or(u32::MAX);
            self.numbers(item, count * form.group.parts.len(), |word| form.column(word))
        } else if history.is_some() {
            self.change(item, form.group)
        } else {
            Ok(())
        }
    }
}

fn next_event(entries: &[Entry], shuffle: &Shuffle<'_>) -> Option<(Event, Entry)> {
    let first = shuffle.lively.partition_point(|&(position, _)| position < shuffle.next);
    let mut lively = shuffle.lively[first..].iter().map(|&(position, _)| position).peekable();
    for &entry in entries {
        let next = shuffle.next + entry.position - shuffle.position;
        while lively.next_if(|&position| position < next).is_some() {}
        let event = match entry.from {
            // What is left when the old items have run out is new anyway.
            None if next >= shuffle.old_len
                && entries
                    .iter()
                    .rev()
                    .take_while(|e| e.position > entry.position)
                    .all(|e| e.from.is_none()) =>
            {
                return None;
            }
            None => Event::Birth,
            Some(from) if from != next => Event::Jump,
            Some(_) if lively.peek() == Some(&next) => continue,
            Some(_) => Event::Change,
        };
        return Some((event, entry));
    }
    None
}

fn digest(words: impl Iterator<Item = i64>) -> u32 {
    let mixed = words.fold(0_u64, |sum, word| {
        (sum.rotate_left(29) ^ word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    });
    (mixed >> 32) as u32
}

/// The hash of the id of a new item, if its list has ids.
fn key_of(list: &List, item: &mut Item, clock: i64) -> Option<u32> {
    let (key, parts) = (list.key.clone()?, &list.item.as_ref()?.parts);
    if parts[..key.end].iter().all(|part| matches!(part, Part::Number(..))) {
        return Some(digest(item.words[key].iter().copied()));
    }
    let mut value = Buffer::default();
    item.unfold(clock, &mut value, &mut Budget(usize::MAX)).ok()?;
    key_in(list, &value.stored(), 0)
}

/// The same for the item that starts at `at`.
fn key_in(list: &List, value: &FlatRef<'_>, at: usize) -> Option<u32> {
    let (key, parts) = (list.key.clone()?, &list.item.as_ref()?.parts);
    let start = value.skip(&parts[..key.start], at)?;
    Some(digest(value.words[start..value.skip(&parts[key], start)?].iter().copied()))
}

/// The entries of the items that are not simply the next old one, and where the list ends.
fn survey(
    form: &Form<'_>,
    old: &mut [Item],
    len: usize,
    value: &FlatRef<'_>,
    mut at: usize,
    clock: i64,
) -> Option<(Vec<Entry>, usize)> {
    let (mut entries, mut next) = (Vec::new(), 0);
    let mut search = Search { taken: Vec::new(), by_key: None };
    for position in 0..len {
        let words = form.block.map(|block| form.items_in(block, position) * form.group.parts.len());
        let is_free =
            |search: &Search, from: usize| search.taken.get(from).is_none_or(|taken| !taken);
        let expected = old.get_mut(next).filter(|_| is_free(&search, next));
        let expected = expected.filter(|item| words.is_none_or(|words| words == item.words.len()));
        if let Some(end) = expected.and_then(|item| item.end_in(value, at, clock)) {
            search.taken.get_mut(next).into_iter().for_each(|taken| *taken = true);
            (at, next) = (end, next + 1);
            continue;
        }
        let end =
            words.map_or_else(|| value.skip(&form.group.parts, at), |words| Some(at + words))?;
        let from = match key_in(form.list, value, at) {
            _ if words.is_some() => Some(next),
            Some(key) => search.by_key(old, next, key),
            None => by_likeness(old, next, value.words.get(at..end)?, clock),
        };
        let from = from.filter(|&from| from < old.len() && is_free(&search, from));
        if from.is_some_and(|from| from != next) && search.taken.is_empty() {
            search.taken = (0..old.len()).map(|position| position < next).collect();
        }
        let has_changed =
            from.is_none_or(|from| from == next || old[from].end_in(value, at, clock).is_none());
        entries.push(Entry { position, at, from, has_changed });
        from.and_then(|from| search.taken.get_mut(from))
            .into_iter()
            .for_each(|taken| *taken = true);
        (at, next) = (end, from.map_or(next, |from| from + 1));
    }
    Some((entries, at))
}

struct Search {
    /// Which old items have a new place. It is empty for as long as those are the first so many.
    taken: Vec<bool>,
    by_key: Option<HashMap<u32, usize>>,
}

impl Search {
    fn by_key(&mut self, old: &[Item], next: usize, key: u32) -> Option<usize> {
        let mut near = next..old.len().min(next + LOOKAHEAD);
        let found = near.find(|&position| old[position].key == key);
        let found = found.or_else(|| match old.len() {
            _ if self.taken.is_empty() && next >= old.len() => None,
            ..256 => old.iter().position(|item| item.key == key),
            _ => {
                let index = || {
                    old.iter().enumerate().map(|(position, item)| (item.key, position)).collect()
                };
                self.by_key.get_or_insert_with(index).get(&key).copied()
            }
        });
        found.filter(|&found| found >= next || !self.taken.is_empty())
    }
}

/// For a list without ids: the old item that `words` continue. That is the next one, unless a later
/// one is far more like them, as when some have been taken out.
fn by_likeness(old: &mut [Item], next: usize, words: &[i64], clock: i64) -> Option<usize> {
    let near = next..old.len().min(next + LOOKAHEAD);
    let mut differences = near.map(|position| {
        old[position].advance(clock);
        (old[position].words.iter().zip(words).filter(|(old, new)| old != new).count(), position)
    });
    let (own, _) = differences.next()?;
    let better = (own > 2).then(|| differences.min()).flatten();
    Some(better.filter(|&(least, _)| 2 * least < own).map_or(next, |(_, position)| position))
}
