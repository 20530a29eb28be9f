//! Codes an item against the one that stood in its place, part by part.

use super::fields::{Budgets, Done, Fields, Literals, entry, misshapen};
use super::item::{Child, Content, Item, Items};
use super::memory::Memory;
use super::number::wrapped;
use super::word::{Cell, Moment, Spot};
use crate::range::Coder;
use crate::schema::FlatRef;
use crate::schema::plan::{Group, Number, Part, content};

/// What each thing that a series holds is charged, in words.
pub(super) const ITEM_WORDS: usize = 8;
const CELL_WORDS: usize = 16;
const CHILD_WORDS: usize = 24;

/// One row on its way into the code, or out of it.
pub(super) struct Row<'a, 'b, C> {
    pub(super) coder: &'a mut C,
    pub(super) memory: &'a mut Memory,
    pub(super) fields: &'a mut Fields,
    pub(super) literals: &'a mut Literals<'b>,
    pub(super) budgets: &'a mut Budgets,
    pub(super) moment: Moment,
    /// What a writer writes, and how far it has come. A reader has nothing here.
    pub(super) value: FlatRef<'a>,
    pub(super) at: usize,
}

/// How far into an item the code has come.
#[derive(Default)]
struct Place {
    word: usize,
    cell: usize,
    child: usize,
    has_missed: bool,
}

/// The field of a part of a block, or of a word of a row without a schema.
pub(super) type Column<'a> = (u32, Number, Option<&'a [Option<Group>]>);

fn is_valid(number: Number, tags: Option<&[Option<Group>]>, word: i64) -> bool {
    wrapped(number, word) == word
        && (number != Number::Char || char::from_u32(word as u32).is_some())
        && tags.is_none_or(|contents| content(contents, word).is_some())
}

impl<C: Coder> Row<'_, '_, C> {
    #[inline(always)]
    pub(super) fn next(&mut self) -> Done<i64> {
        if !C::WRITES {
            return Ok(0);
        }
        self.at += 1;
        self.value.words.get(self.at - 1).copied().ok_or_else(misshapen)
    }

    /// Codes the item's next word, and says what it was expected to be if it is not that.
    #[inline(always)]
    fn word(
        &mut self,
        item: &mut Item,
        place: &mut Place,
        column: Column<'_>,
    ) -> Done<Option<i64>> {
        let (truth, at) = (self.next()?, place.word);
        let expected = *item.words.get(at).ok_or_else(misshapen)?;
        let cell = item.more.as_mut().and_then(|more| more.cells.get_mut(place.cell));
        let cell = cell.filter(|cell| cell.at as usize == at);
        let has_cell = cell.is_some();
        let past = cell.map(|cell| (cell, &*self.memory, &self.moment));
        let field = self.fields.of(column.0, false, &mut self.budgets.held)?;
        place.has_missed =
            field.code_is_miss(self.coder, past, expected, place.has_missed, truth != expected);
        if place.has_missed {
            self.miss(item, place, column, has_cell, truth)?;
        }
        place.word += 1;
        place.cell += usize::from(has_cell || place.has_missed);
        Ok(place.has_missed.then_some(expected))
    }

    #[inline(never)]
    fn miss(
        &mut self,
        item: &mut Item,
        place: &Place,
        column: Column<'_>,
        has_cell: bool,
        truth: i64,
    ) -> Done {
        let ((field, number, tags), at, clock) = (column, place.word, self.moment.clock);
        let (key, (words, more)) = (item.key, item.edit(clock));
        if !has_cell {
            self.budgets.held.spend(CELL_WORDS)?;
            self.budgets.work.spend((more.cells.len() - place.cell) / 16)?;
            more.cells.insert(place.cell, Cell::new(at, number, self.memory));
        }
        let spot =
            Spot { words, at, item: key, may_move: tags.is_none() && number != Number::Char };
        let field = self.fields.of(field, false, &mut self.budgets.held)?;
        let word = field.code_word(
            self.coder,
            self.memory,
            &mut more.cells[place.cell],
            &spot,
            &self.moment,
            truth,
        );
        words[at] = word;
        (is_valid(number, tags, word) && (!C::WRITES || word == truth))
            .then_some(())
            .ok_or_else(misshapen)
    }

    /// Codes a word of a new item.
    fn first_word(&mut self, (field, number, tags): Column<'_>) -> Done<i64> {
        let truth = self.next()?;
        let birth = entry(&mut self.fields.births, field).take();
        let (last, mut cell, row) =
            birth.unwrap_or_else(|| (0, Cell::new(0, number, self.memory), 0));
        let (row, expected) = (row.wrapping_add(1), wrapped(number, last.wrapping_add(cell.rate)));
        let (moment, mut word) = (Moment { row, elapsed: 1, ..Moment::default() }, expected);
        let known = self.fields.of(field, true, &mut self.budgets.held)?;
        if known.code_is_miss(
            self.coder,
            Some((&mut cell, self.memory, &moment)),
            expected,
            false,
            truth != expected,
        ) {
            let spot = Spot { words: &[expected], at: 0, item: 0, may_move: tags.is_none() };
            word = known.code_word(self.coder, self.memory, &mut cell, &spot, &moment, truth);
        }
        self.fields.births[field as usize] = Some((word, cell, row));
        (is_valid(number, tags, word) && (!C::WRITES || word == truth))
            .then_some(word)
            .ok_or_else(misshapen)
    }

    /// Codes `len` words that have no lists among them. The item is cut or grown to that.
    pub(super) fn numbers<'c>(
        &mut self,
        item: &mut Item,
        len: usize,
        column: impl Fn(usize) -> Column<'c>,
    ) -> Done {
        let (mut place, kept) = (Place::default(), len.min(item.words.len()));
        self.budgets.work.spend(len + 1)?;
        item.advance(self.moment.clock);
        if kept < item.words.len() {
            item.words.truncate(kept);
            item.more
                .iter_mut()
                .for_each(|more| more.cells.retain(|cell| (cell.at as usize) < kept));
        }
        (0..kept).try_for_each(|at| self.word(item, &mut place, column(at)).map(drop))?;
        self.budgets.held.spend(len.saturating_sub(item.words.capacity()))?;
        item.words.reserve_exact(len - kept);
        (kept..len).try_for_each(|at| self.first_word(column(at)).map(|word| item.words.push(word)))
    }

    /// Codes a new item.
    pub(super) fn birth(&mut self, group: &Group) -> Done<Item> {
        self.budgets.held.spend(ITEM_WORDS)?;
        let mut item = Item { words: Vec::with_capacity(group.parts.len()), ..Item::default() };
        self.append(&mut item, group).map(|()| item)
    }

    fn append(&mut self, item: &mut Item, group: &Group) -> Done {
        self.budgets.held.spend(group.parts.len())?;
        item.nodes += group.nodes as u32;
        for part in &group.parts {
            match part {
                &Part::Number(field, number) => {
                    item.words.push(self.first_word((field, number, None))?)
                }
                Part::Choice(field, contents) => {
                    let tag = self.first_word((*field, Number::Integer, Some(contents)))?;
                    item.words.push(tag);
                    let content = content(contents, tag).ok_or_else(misshapen)?;
                    item.words.reserve_exact(
                        item.words.capacity() - item.words.len() + content.parts.len(),
                    );
                    self.append(item, content)?;
                }
                Part::Text(_) | Part::List(..) => {
                    self.budgets.held.spend(CHILD_WORDS)?;
                    let mut content = Content::Items(Items::default());
                    self.content(&mut content, part)?;
                    let (words, more) = item.edit(self.moment.clock);
                    more.children.push(Child { at: words.len(), content });
                }
            }
        }
        Ok(())
    }

    /// Codes what has become of `item`.
    pub(super) fn change(&mut self, item: &mut Item, group: &Group) -> Done {
        item.advance(self.moment.clock);
        self.parts(item, &mut Place::default(), group)
    }

    fn parts(&mut self, item: &mut Item, place: &mut Place, group: &Group) -> Done {
        self.budgets.work.spend(group.parts.len() + 1)?;
        for part in &group.parts {
            match part {
                &Part::Number(field, number) => {
                    _ = self.word(item, place, (field, number, None))?
                }
                Part::Choice(field, contents) => {
                    let old = self.word(item, place, (*field, Number::Integer, Some(contents)))?;
                    let of = |tag| content(contents, tag).ok_or_else(misshapen);
                    let new = of(item.words[place.word - 1])?;
                    match old {
                        Some(old) => self.replace(item, place, of(old)?, new)?,
                        None if new.parts.is_empty() => {}
                        None => self.parts(item, place, new)?,
                    }
                }
                Part::Text(field) | Part::List(field, _) => {
                    let child =
                        item.more.as_mut().and_then(|more| more.children.get_mut(place.child));
                    let content = &mut child.ok_or_else(misshapen)?.content;
                    let end = C::WRITES
                        .then(|| content.end_in(&self.value, self.at, self.moment.clock))
                        .flatten();
                    let odds =
                        &mut self.fields.lists(*field).is_changed[usize::from(place.has_missed)];
                    place.has_missed = self.coder.answer(odds, end.is_none());
                    match place.has_missed {
                        true => self.content(content, part)?,
                        false => self.at = end.unwrap_or(0),
                    }
                    place.child += 1;
                }
            }
        }
        Ok(())
    }

    /// A tag has changed: what followed the `old` one goes, and what follows the `new` one is born.
    fn replace(&mut self, item: &mut Item, place: &mut Place, old: &Group, new: &Group) -> Done {
        let (start, mut gone) = (place.word, Place { word: place.word, ..Place::default() });
        item.nodes -= extent(&item.words, old, &mut gone).ok_or_else(misshapen)? as u32;
        let mut born = Item::default();
        self.append(&mut born, new)?;
        self.budgets.work.spend(item.words.len() / 16)?;
        let (end, shift) =
            (start + born.words.len(), |at: usize| at - gone.word + start + born.words.len());
        let more = item.more.as_mut().ok_or_else(misshapen)?;
        more.cells.retain(|cell| !(start..gone.word).contains(&(cell.at as usize)));
        more.cells[place.cell..]
            .iter_mut()
            .for_each(|cell| cell.at = shift(cell.at as usize) as u32);
        let later = place.child + gone.child;
        more.children[later..].iter_mut().for_each(|child| child.at = shift(child.at));
        let children = born.more.map_or(Vec::new(), |more| more.children);
        let first = std::mem::replace(&mut place.child, later - gone.child + children.len());
        more.children.splice(
            first..later,
            children.into_iter().map(|child| Child { at: start + child.at, ..child }),
        );
        item.words.splice(start..gone.word, born.words);
        (place.word, item.nodes) = (end, item.nodes + born.nodes);
        Ok(())
    }

    /// Codes what has become of a text or a list.
    fn content(&mut self, content: &mut Content, part: &Part) -> Done {
        let (byte_lists, count) = (self.value.bytes_at(self.at), self.next()?);
        let count = usize::try_from(count).map_err(|_| misshapen())?;
        let mut old = match std::mem::replace(content, Content::Text(Vec::new())) {
            Content::Text(bytes) => (bytes, Items::default(), None),
            Content::Bytes(bytes, tracker) => (bytes, Items::default(), tracker),
            Content::Items(items) => (Vec::new(), items, None),
        };
        *content = match part {
            &Part::Text(field) => {
                let new = self.text(count)?;
                self.bytes(field, &mut old.0, &new, &mut None)?;
                Content::Text(old.0)
            }
            Part::List(field, list)
                if list.may_be_bytes()
                    && self
                        .coder
                        .answer(&mut self.fields.lists(*field).is_bytes, byte_lists.is_some()) =>
            {
                self.bytes(*field, &mut old.0, byte_lists.unwrap_or_default(), &mut old.2)?;
                Content::Bytes(old.0, old.2)
            }
            Part::List(field, list) if byte_lists.is_none() => {
                self.list(*field, list, &mut old.1, count)?;
                Content::Items(old.1)
            }
            _ => return Err(misshapen()),
        };
        Ok(())
    }

    /// A writer's next text, of `len` bytes.
    fn text(&mut self, len: usize) -> Done<Vec<u8>> {
        let words = self.value.words.get(self.at..).and_then(|rest| rest.get(..len.div_ceil(8)));
        let words: Vec<_> =
            words.ok_or_else(misshapen)?.iter().map(|word| word.to_le_bytes()).collect();
        self.at += words.len();
        let mut bytes = words.into_flattened();
        bytes.truncate(len);
        Ok(bytes)
    }
}

/// Moves `place` past the words and children of `group`, and gives the number of its nodes.
fn extent(words: &[i64], group: &Group, place: &mut Place) -> Option<usize> {
    let mut nodes = group.nodes;
    for part in &group.parts {
        match part {
            Part::Number(..) => place.word += 1,
            Part::Choice(_, contents) => {
                place.word += 1;
                nodes += extent(words, content(contents, *words.get(place.word - 1)?)?, place)?;
            }
            Part::Text(_) | Part::List(..) => place.child += 1,
        }
    }
    Some(nodes)
}
