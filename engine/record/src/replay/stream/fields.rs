//! What the code has learnt of each field, and what it may still spend.

use super::number::Sizes;
use super::word::{Cell, Field};
use crate::range::Odds;
use crate::replay::bytes::{Budget, Malformed};

pub(super) type Done<T = ()> = Result<T, Malformed>;

/// What a field is charged, in words.
const FIELD_WORDS: usize = 512;

#[cold]
pub(super) fn misshapen() -> Malformed {
    "a value does not have the shape of its schema".into()
}

/// What is known of the fields of one kind of row, by their numbers.
#[derive(Default)]
pub(super) struct Fields {
    salt: u64,
    /// For each field: how its words change, and how they are born.
    words: Vec<[Option<Box<Field>>; 2]>,
    /// The words of new items are coded as one word that changes from birth to birth.
    pub(super) births: Vec<Option<(i64, Cell, u32)>>,
    lists: Vec<Option<Box<Lists>>>,
}

/// What is known of a field that is a list or a text.
#[derive(Default)]
pub(super) struct Lists {
    pub(super) is_changed: [Odds; 2],
    pub(super) is_bytes: Odds,
    pub(super) edits: Edits,
    pub(super) moves: Moves,
}

/// What a series may still take.
pub(super) struct Budgets {
    /// For all that it holds on to, from one key chunk to the next.
    pub(super) held: Budget,
    /// For the work of one chunk.
    pub(super) work: Budget,
}

pub(super) fn entry<T: Default>(all: &mut Vec<T>, field: u32) -> &mut T {
    if all.len() <= field as usize {
        all.resize_with(field as usize + 1, T::default);
    }
    &mut all[field as usize]
}

impl Fields {
    pub(super) fn new(salt: u64) -> Self {
        Self { salt: salt << 17, ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn of(&mut self, field: u32, is_birth: bool, held: &mut Budget) -> Done<&mut Field> {
        let (position, which) = (field as usize, usize::from(is_birth));
        if self.words.get(position).is_none_or(|both| both[which].is_none()) {
            self.add(field, which, held)?;
        }
        self.words[position][which].as_deref_mut().ok_or_else(misshapen)
    }

    #[cold]
    fn add(&mut self, field: u32, which: usize, held: &mut Budget) -> Done {
        held.spend(FIELD_WORDS)?;
        let salt = self.salt + 2 * u64::from(field) + which as u64;
        entry(&mut self.words, field)[which] = Some(Box::new(Field::new(salt)));
        Ok(())
    }

    pub(super) fn lists(&mut self, field: u32) -> &mut Lists {
        entry(&mut self.lists, field).get_or_insert_default()
    }
}

#[derive(Default)]
pub(super) struct Edits {
    pub(super) growth: Sizes,
    pub(super) tail: Sizes,
    pub(super) has_more: [Odds; 2],
    pub(super) gaps: Sizes,
    pub(super) lengths: Sizes,
}

/// What a chunk's edits add: all so far for a writer, and all that is left for a reader.
pub(super) enum Literals<'a> {
    Written(&'a mut Vec<u8>),
    Unread(&'a [u8]),
}

#[derive(Default)]
pub(super) struct Moves {
    pub(super) growth: Sizes,
    pub(super) has_event: [Odds; 2],
    pub(super) gaps: Sizes,
    pub(super) events: [Odds; 4],
    pub(super) jumps: Sizes,
    /// By an item's history, and whether the one before it changed.
    pub(super) changes: [[Odds; 2]; 17],
}
