//! From rows to columns. A row is reduced to its turns as it comes, and is not kept.

use std::collections::HashMap;
use std::ops::Range;

use super::column::{self, Life};
use super::layout::{self, Edit};
use super::streams::{Scale, Sink, Tokens};
use super::{Cell, Key, Turn, sort_into};
use crate::replay::bytes::put;
use crate::schema::Run;

/// A column with fewer turns is as short to write as to refer to.
const MIN_COPIED_TURNS: usize = 4;

/// What a column is looked up by: how many turns it has, its end, and two of its rates.
type Traits = (usize, u32, [i64; 2]);

/// A table that takes rows.
#[derive(Default)]
pub(in crate::replay) struct Table {
    rows: u32,
    cells: Vec<Cell>,
    /// Room for the next layout's cells.
    spare: Vec<Cell>,
    lives: Vec<Life>,
    edits: Vec<Edit>,
    turns: Vec<Turn>,
}

impl Table {
    pub(in crate::replay) fn len(&self) -> u32 {
        self.rows
    }

    /// Takes a row whose words continue those in the same places of the row before.
    #[inline]
    pub(in crate::replay) fn push(&mut self, row: &[i64]) {
        if row.len() != self.cells.len() {
            let len = row.len().min(self.cells.len());
            let runs = [Run { from: Some(0), len }, Run { from: None, len: row.len() - len }];
            self.lay_out(row, &runs[..1 + usize::from(len < row.len())]);
        }
        // The turns are marked first and gathered after, since a branch for each word would be
        // guessed wrong at every turn.
        for (words, cells) in row.chunks(64).zip(self.cells.chunks_mut(64)) {
            let mut turned = 0_u64;
            for (&value, cell) in words.iter().zip(&mut *cells).rev() {
                let rate = value.wrapping_sub(cell.value);
                turned = 2 * turned + u64::from(rate != cell.rate);
                (cell.value, cell.rate) = (value, rate);
            }
            while turned != 0 {
                let Cell { rate, column, .. } = cells[turned.trailing_zeros() as usize];
                self.turns.push(Turn { column, row: self.rows, rate });
                turned &= turned - 1;
            }
        }
        self.rows += 1;
    }

    /// Takes a row whose words continue those that `runs` name, if they fit.
    pub(in crate::replay) fn push_aligned(&mut self, row: &[i64], runs: &mut [Run]) {
        let old_len = self.cells.len();
        let fits = runs.iter().all(|run| run.from.is_none_or(|from| from + run.len <= old_len))
            && runs.iter().map(|run| run.len).sum::<usize>() == row.len();
        if fits && *runs != [Run { from: Some(0), len: old_len }] {
            separate(runs, old_len);
            self.lay_out(row, runs);
        }
        self.push(row);
    }

    /// Moves the columns to their new places, and starts the new ones.
    fn lay_out(&mut self, row: &[i64], runs: &[Run]) {
        layout::describe(self.rows, runs, self.cells.len(), &mut self.edits);
        std::mem::swap(&mut self.cells, &mut self.spare);
        self.cells.clear();
        let mut reached = 0;
        for &Run { from, len } in runs {
            if let Some(from) = from {
                // Those that a later run comes back for are ended again, later.
                end(&mut self.lives, &self.spare[reached..from.max(reached)], self.rows);
                reached = reached.max(from + len);
                self.cells.extend_from_slice(&self.spare[from..from + len]);
                continue;
            }
            for &value in &row[self.cells.len()..][..len] {
                self.cells.push(Cell { value, rate: 0, column: self.lives.len() as u32 });
                self.lives.push(Life { first: value, born: self.rows, gone: self.rows });
            }
        }
        end(&mut self.lives, &self.spare[reached..], self.rows);
    }
}

fn end(lives: &mut [Life], cells: &[Cell], row: u32) {
    cells.iter().for_each(|cell| lives[cell.column as usize].gone = row);
}

/// Two items with one id have one counterpart, but a column cannot fork: the second is born anew.
fn separate(runs: &mut [Run], old_len: usize) {
    let spans = runs.iter().filter_map(|run| Some([run.from?, run.from? + run.len]));
    if spans.flatten().is_sorted() {
        return;
    }
    let mut taken = vec![false; old_len];
    for run in runs {
        let Some(span) = run.from.map(|from| &mut taken[from..from + run.len]) else { continue };
        if span.contains(&true) {
            run.from = None;
        } else {
            span.fill(true);
        }
    }
}

/// Writes a chunk's tables, one after another.
#[derive(Default)]
pub(in crate::replay) struct TableWriter {
    sink: Sink,
    /// Those of every column so far.
    turns: Vec<Turn>,
    /// How many columns have been given a form of their own.
    originals: u64,
    /// The number and the turns of such a column, by its traits.
    known: HashMap<Traits, (u64, Range<usize>)>,
}

impl TableWriter {
    /// An empty table is left out.
    pub(in crate::replay) fn write(&mut self, key: Key, mut table: Table) {
        if table.rows == 0 {
            return;
        }
        for field in [key.kind, key.series, table.rows.into()] {
            put(&mut self.sink.heads, field);
        }
        layout::write(&table.edits, &mut self.sink);
        end(&mut table.lives, &table.cells, table.rows);
        let (mut start, mut still) = (self.turns.len(), 0);
        let ends = sort_into(&mut self.turns, &table.turns, table.lives.len(), |turn| turn.column);
        for (life, end) in table.lives.into_iter().zip(ends) {
            self.sink.number(Tokens::Births, &mut Scale::default(), 0, life.first);
            if start == end {
                still += 1;
            } else {
                put(&mut self.sink.heads, std::mem::take(&mut still));
                self.write_column(start..end, life);
            }
            start = end;
        }
        put(&mut self.sink.heads, still);
    }

    /// A column that turns as an earlier one does, such as an input and the field it sets, names that.
    fn write_column(&mut self, range: Range<usize>, life: Life) {
        let turns = &self.turns[range.clone()];
        if turns.len() >= MIN_COPIED_TURNS {
            let traits = (turns.len(), life.gone, [0, turns.len() / 2].map(|at| turns[at].rate));
            let (number, earlier) = self.known.entry(traits).or_insert((self.originals, 0..0));
            let course = |turn: &Turn| (turn.row, turn.rate);
            if self.turns[earlier.clone()].iter().map(course).eq(turns.iter().map(course)) {
                put(&mut self.sink.heads, 0);
                put(&mut self.sink.heads, self.originals - *number);
                return;
            }
            (*number, *earlier) = (self.originals, range);
        }
        self.originals += 1;
        column::write(turns, life, &mut self.sink);
    }

    /// The chunk's bytes, in parts that compress best each by itself.
    pub(in crate::replay) fn finish(self) -> Vec<Vec<u8>> {
        self.sink.finish()
    }
}
