//! The rows of one chunk, of either format, by table.

use std::collections::{BTreeMap, VecDeque};

use super::bytes::{MAX_CHUNK_WORDS, charge};
use super::kind::{Key, Kind};
use crate::replay::bytes::{Budget, Malformed};
use crate::replay::table::{Folded, read_tables};
use crate::schema::{Buffer, Flat, Schema};

const TOO_FEW: &str = "a table has too few rows";

pub(super) struct Rows {
    tables: BTreeMap<Key, Table>,
    /// By kind. Those of format 1 are among the tables.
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

pub(super) enum Table {
    Folded(Box<Folded>),
    Plain { words: Vec<i64>, lengths: VecDeque<usize>, taken: usize },
}

impl Default for Table {
    fn default() -> Self {
        Self::Plain { words: Vec::new(), lengths: VecDeque::new(), taken: 0 }
    }
}

impl Table {
    /// How many rows are still to come.
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Folded(table) => table.len(),
            Self::Plain { lengths, .. } => lengths.len(),
        }
    }

    pub(super) fn next_row(&mut self) -> Result<&[i64], Malformed> {
        match self {
            Self::Folded(table) => table.next_row(),
            Self::Plain { words, lengths, taken } => {
                let start = std::mem::replace(taken, *taken + lengths.pop_front().ok_or(TOO_FEW)?);
                Ok(&words[start..*taken])
            }
        }
    }
}

impl Rows {
    pub(super) fn new(is_outline: bool) -> Self {
        let form = if is_outline { Form::Outline } else { Form::Whole };
        Self {
            tables: Default::default(),
            states: Default::default(),
            budget: Budget(MAX_CHUNK_WORDS),
            form,
        }
    }

    pub(super) fn of_format_1(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut this = Self { form: Form::Format1, ..Self::new(false) };
        let tables = read_tables(bytes, &mut this.budget)?.into_iter();
        this.tables.extend(tables.map(|(key, table)| (key, Table::Folded(table.into()))));
        Ok(this)
    }

    pub(super) fn push_state(&mut self, key: Key, state: Flat) -> Result<(), Malformed> {
        self.budget.spend(charge(state.size()))?;
        self.states.entry(key.kind).or_default().push_back(state);
        Ok(())
    }

    pub(super) fn push(&mut self, key: Key, row: &Buffer) -> Result<(), Malformed> {
        self.budget.spend(charge([row.words.len(), row.bytes.len()]))?;
        if let Table::Plain { words, lengths, .. } = self.tables.entry(key).or_default() {
            self.budget.spend(row.bytes.len())?;
            row.stored().append_to(words);
            lengths.push_back(row.stored().len());
        }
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
        match self.form {
            Form::Format1 => {
                let words = self.next(kind, 0)?;
                Ok(schema.check(words).map(|()| Flat::from(words))?)
            }
            Form::Whole => Ok(self
                .states
                .get_mut(&(kind as u64))
                .and_then(VecDeque::pop_front)
                .ok_or(TOO_FEW)?),
            Form::Outline => Ok(Flat::default()),
        }
    }
}
