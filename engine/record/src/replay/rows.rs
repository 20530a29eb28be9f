//! The rows of one chunk, of either format, by table.

use std::collections::{BTreeMap, VecDeque};

use super::bytes::{Budget, MAX_CHUNK_WORDS, Malformed, charge};
use super::kind::{Key, Kind};
use super::table::read_tables;
use crate::schema::{Buffer, Flat, FlatRef, Schema};

const TOO_FEW: &str = "a table has too few rows";

pub(super) struct Rows {
    tables: BTreeMap<Key, Table>,
    /// By kind.
    states: BTreeMap<u64, VecDeque<Flat>>,
    pub(super) budget: Budget,
    pub(super) form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Format1,
    Whole,
    /// It has only the kinds of the outline.
    Outline,
}

/// Rows that lie end to end.
#[derive(Default)]
pub(super) struct Table {
    words: Vec<i64>,
    /// Those of the rows that are still to come, which start at `taken`.
    lengths: VecDeque<usize>,
    taken: usize,
}

impl Table {
    /// How many rows are still to come.
    pub(super) fn len(&self) -> usize {
        self.lengths.len()
    }

    pub(super) fn next_row(&mut self) -> Result<&[i64], Malformed> {
        let start = self.taken;
        self.taken += self.lengths.pop_front().ok_or(TOO_FEW)?;
        Ok(&self.words[start..self.taken])
    }

    fn push(&mut self, row: FlatRef<'_>) {
        row.append_to(&mut self.words);
        self.lengths.push_back(row.len());
    }
}

impl Rows {
    pub(super) fn new(is_outline: bool) -> Self {
        let form = if is_outline { Form::Outline } else { Form::Whole };
        let budget = Budget(MAX_CHUNK_WORDS);
        Self { tables: BTreeMap::new(), states: BTreeMap::new(), budget, form }
    }

    pub(super) fn of_format_1(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut this = Self { form: Form::Format1, ..Self::new(false) };
        let Self { tables, states, budget, .. } = &mut this;
        read_tables(bytes, budget, |key, row| {
            if key.series == 0 && Kind::of(key.kind).is_some_and(Kind::is_state) {
                states.entry(key.kind).or_default().push_back(Flat::from(row));
            } else {
                tables.entry(key).or_default().push(FlatRef::of(row));
            }
        })?;
        Ok(this)
    }

    pub(super) fn push_state(&mut self, key: Key, state: Flat) -> Result<(), Malformed> {
        self.budget.spend(charge(state.size()))?;
        self.states.entry(key.kind).or_default().push_back(state);
        Ok(())
    }

    pub(super) fn push(&mut self, key: Key, row: &Buffer) -> Result<(), Malformed> {
        self.budget.spend(charge([row.words.len(), row.bytes.len()]))?;
        self.budget.spend(row.bytes.len())?;
        self.tables.entry(key).or_default().push(row.stored());
        Ok(())
    }

    pub(super) fn take(&mut self, kind: Kind) -> Table {
        self.tables.remove(&kind.series(0)).unwrap_or_default()
    }

    /// The next row of one series.
    pub(super) fn next(&mut self, kind: Kind, series: u8) -> Result<&[i64], Malformed> {
        self.tables.get_mut(&kind.series(series)).ok_or("a table is missing")?.next_row()
    }

    /// The next state of one kind. Format 2 can hold nothing but values of the schema.
    pub(super) fn next_state(&mut self, kind: Kind, schema: &Schema) -> Result<Flat, Malformed> {
        if self.form == Form::Outline {
            return Ok(Flat::default());
        }
        let state = self.states.get_mut(&(kind as u64)).and_then(VecDeque::pop_front);
        let state = state.ok_or(TOO_FEW)?;
        if self.form == Form::Format1 {
            schema.check(state.words())?;
        }
        Ok(state)
    }
}
