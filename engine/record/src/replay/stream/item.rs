//! The value that a series had last, as a tree in which nothing has to move when a list grows.
//!
//! An item holds its own words, and its lists hold further items. A word that goes on at its rate
//! is brought up to date only when it is needed. So a reader that passes over rows pays for their
//! misses alone, however much is moving.

use super::number::wrapped;
use super::tracker::Tracker;
use super::word::Cell;
use crate::replay::bytes::{Budget, Malformed};
use crate::schema::plan::Plan;
use crate::schema::{Buffer, FlatRef, MAX_WORDS, packed};

/// A list of plain numbers is held in blocks of about so many words.
const BLOCK_WORDS: usize = 32;

/// A whole value, an item of a list, or a block of a list of plain numbers.
#[derive(Default)]
pub(super) struct Item {
    /// Without those of its lists and texts.
    pub(super) words: Vec<i64>,
    pub(super) more: Option<Box<More>>,
    /// A hash of its id, or else the position at which it was born.
    pub(super) key: u32,
    /// How many nodes of the schema it unfolds to, without its lists' items. An item that has been
    /// taken out of its place has 0.
    pub(super) nodes: u32,
    /// Unless so, none of its words has a rate and it has no children: `more` need not be fetched.
    pub(super) may_change: bool,
}

/// What most items of a large state do without.
#[derive(Default)]
pub(super) struct More {
    /// Both are in the order of their places.
    pub(super) cells: Vec<Cell>,
    pub(super) children: Vec<Child>,
    /// The clock for which the words are right.
    pub(super) clock: i64,
}

pub(super) struct Child {
    /// How many of its parent's words come before it.
    pub(super) at: usize,
    pub(super) content: Content,
}

pub(super) enum Content {
    /// Its words have 8 bytes each.
    Text(Vec<u8>),
    /// A list whose items are bytes.
    Bytes(Vec<u8>, Option<Box<Tracker>>),
    Items(Items),
}

#[derive(Default)]
pub(super) struct Items {
    /// The list's length. It is more than that of `items` if those are blocks.
    pub(super) count: usize,
    pub(super) items: Vec<Item>,
    /// The positions of the items that changed in the list's last 8 rows, each with a bit for each row.
    pub(super) lively: Vec<(usize, u8)>,
    /// How many words an item has, if `items` are blocks.
    pub(super) width: Option<usize>,
    pub(super) is_dynamic: bool,
    /// Once a reader has shared the list.
    pub(super) tracker: Option<Box<Tracker>>,
}

impl Item {
    /// Brings its own words up to date.
    #[inline]
    pub(super) fn advance(&mut self, clock: i64) {
        let Some(more) = &mut self.more else { return };
        let elapsed = clock - std::mem::replace(&mut more.clock, clock);
        for cell in &more.cells {
            let word = &mut self.words[cell.at as usize];
            *word = wrapped(cell.number, word.wrapping_add(cell.rate.wrapping_mul(elapsed)));
        }
    }

    /// What it has besides its words, to add to that.
    #[inline]
    pub(super) fn edit(&mut self, clock: i64) -> (&mut Vec<i64>, &mut More) {
        self.may_change = true;
        (&mut self.words, self.more.get_or_insert_with(|| More { clock, ..More::default() }.into()))
    }

    /// Where it ends in `value`, if it starts at `at` and is just as expected.
    #[inline(always)]
    pub(super) fn end_in(&mut self, value: &FlatRef<'_>, at: usize, clock: i64) -> Option<usize> {
        match self.may_change {
            true => self.changing_end_in(value, at, clock),
            false => end_of(&self.words, value, at),
        }
    }

    fn changing_end_in(&mut self, value: &FlatRef<'_>, at: usize, clock: i64) -> Option<usize> {
        self.advance(clock);
        match &mut self.more {
            Some(more) if !more.children.is_empty() => {
                end_with_children(&self.words, &mut more.children, value, at, clock)
            }
            more => {
                self.may_change =
                    more.iter().flat_map(|more| &more.cells).any(|cell| cell.rate != 0);
                end_of(&self.words, value, at)
            }
        }
    }

    /// Appends all its words, and charges `nodes` for what they unfold to.
    pub(super) fn unfold(
        &mut self,
        clock: i64,
        out: &mut Buffer,
        nodes: &mut Budget,
    ) -> Result<(), Malformed> {
        self.advance(clock);
        nodes.spend(self.nodes as usize)?;
        let mut done = 0;
        for Child { at, content } in self.more.iter_mut().flat_map(|more| &mut more.children) {
            out.words.extend_from_slice(&self.words[std::mem::replace(&mut done, *at)..*at]);
            content.unfold(clock, out, nodes)?;
        }
        out.words.extend_from_slice(&self.words[done..]);
        Ok(())
    }
}

#[inline(always)]
fn end_of(words: &[i64], value: &FlatRef<'_>, at: usize) -> Option<usize> {
    // Most items are too short for a call of `memcmp` to pay.
    let pairs = value.words.get(at..at + words.len())?.iter().zip(words);
    (pairs.fold(0, |differing, (new, old)| differing | new ^ old) == 0).then_some(at + words.len())
}

fn end_with_children(
    words: &[i64],
    children: &mut [Child],
    value: &FlatRef<'_>,
    mut at: usize,
    clock: i64,
) -> Option<usize> {
    let mut done = 0;
    for child in children {
        at = end_of(&words[std::mem::replace(&mut done, child.at)..child.at], value, at)?;
        at = child.content.end_in(value, at, clock)?;
    }
    end_of(&words[done..], value, at)
}

impl Content {
    pub(super) fn unfold(
        &mut self,
        clock: i64,
        out: &mut Buffer,
        nodes: &mut Budget,
    ) -> Result<(), Malformed> {
        match self {
            Self::Text(bytes) => {
                out.words.extend([bytes.len() as i64].into_iter().chain(packed(bytes)))
            }
            Self::Bytes(bytes, _) => {
                out.set_apart(bytes.len());
                out.bytes.extend_from_slice(bytes);
            }
            Self::Items(list) => list.unfold(clock, out, nodes)?,
        }
        Ok(())
    }

    /// As for an [item](Item::end_in).
    pub(super) fn end_in(&mut self, value: &FlatRef<'_>, at: usize, clock: i64) -> Option<usize> {
        let length = usize::try_from(*value.words.get(at)?).ok()?;
        match self {
            Self::Text(bytes) if bytes.len() == length => {
                let words = value.words.get(at + 1..at + 1 + length.div_ceil(8))?;
                packed(bytes).eq(words.iter().copied()).then_some(at + 1 + words.len())
            }
            Self::Bytes(bytes, _) => (value.bytes_at(at)? == bytes).then_some(at + 1),
            Self::Items(list) if list.count == length && value.bytes_at(at).is_none() => {
                list.items.iter_mut().try_fold(at + 1, |at, item| item.end_in(value, at, clock))
            }
            _ => None,
        }
    }
}

impl Items {
    /// How many of the list's items each of `items` holds.
    #[inline]
    pub(super) fn per_block(&self) -> usize {
        self.width.map_or(1, |width| BLOCK_WORDS.checked_div(width).unwrap_or(MAX_WORDS))
    }

    fn unfold(
        &mut self,
        clock: i64,
        out: &mut Buffer,
        nodes: &mut Budget,
    ) -> Result<(), Malformed> {
        out.words.push(self.count as i64);
        let start = out.words.len();
        nodes.spend(self.count)?;
        self.items.iter_mut().try_for_each(|item| item.unfold(clock, out, nodes))?;
        if self.width.is_some_and(|width| width * self.count != out.words.len() - start) {
            return Err("a list has the wrong length".into());
        } else if self.is_dynamic {
            Plan::check_dynamic(&out.words[start..])?;
        }
        Ok(())
    }
}
