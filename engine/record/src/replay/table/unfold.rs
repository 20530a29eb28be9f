//! From columns back to rows.

use std::collections::BTreeSet;
use std::ops::Range;

use super::column::{self, Life};
use super::streams::{Scale, TokenReader, Tokens};
use super::{Budget, Key, Turn, layout};
use crate::replay::bytes::{Malformed, ROW_WORDS};
use crate::schema::WordRun;

const TABLE_WORDS: usize = 256;

/// Shows `visit` every row of every table of a chunk, and charges `budget` for them.
pub(in crate::replay) fn read_tables(
    chunk: &[u8],
    budget: &mut Budget,
    mut visit: impl FnMut(Key, &[i64]),
) -> Result<(), Malformed> {
    let (source, turns, originals) = (TokenReader::new(chunk)?, Vec::new(), Vec::new());
    let (mut reader, mut keys) = (Reader { source, budget, turns, originals }, BTreeSet::new());
    while !reader.source.heads.0.is_empty() {
        let heads = &mut reader.source.heads;
        let key = Key { kind: heads.unsigned()?, series: heads.unsigned()? };
        if !keys.insert(key) {
            return Err("it has a table twice".into());
        }
        reader.table(|row| visit(key, row))?;
    }
    Ok(())
}

struct Reader<'a> {
    source: TokenReader<'a>,
    budget: &'a mut Budget,
    /// Those of every column so far.
    turns: Vec<Turn>,
    /// The turns of each column that is no copy.
    originals: Vec<Range<usize>>,
}

impl Reader<'_> {
    fn table(&mut self, mut visit: impl FnMut(&[i64])) -> Result<(), Malformed> {
        let rows = self.source.heads.size()?;
        self.budget.spend(rows.saturating_mul(ROW_WORDS).saturating_add(TABLE_WORDS))?;
        let layouts = layout::read(rows, &mut self.source, self.budget)?;
        let (start, mut firsts) = (self.turns.len(), Vec::new());
        let mut still = self.source.heads.size()?;
        for (born, runs) in &layouts {
            for _ in runs.iter().filter(|run| run.from.is_none()).flat_map(|run| 0..run.len) {
                let (_, first) = self.source.number(Tokens::Births, &mut Scale::default())?;
                if let Some(fewer) = still.checked_sub(1) {
                    still = fewer;
                } else {
                    let life = Life { first, born: *born, gone: rows as u32 };
                    self.column(firsts.len() as u32, life)?;
                    still = self.source.heads.size()?;
                }
                firsts.push(first);
            }
        }
        if still > 0 {
            return Err("a head names a missing column".into());
        }
        let mut turns = vec![Vec::new(); rows];
        self.turns[start..].iter().for_each(|&turn| turns[turn.row as usize].push(turn));
        let (mut layouts, mut firsts) = (layouts.into_iter().peekable(), firsts.into_iter());
        let mut row = Row::default();
        for (number, turns) in (0_u32..).zip(turns) {
            if let Some((_, runs)) = layouts.next_if(|(edited, _)| *edited == number) {
                row.lay_out(&runs, &mut firsts);
            }
            visit(row.advance(&turns));
        }
        Ok(())
    }

    fn column(&mut self, column: u32, life: Life) -> Result<(), Malformed> {
        let (start, head) = (self.turns.len(), self.source.heads.size()?);
        if head > 0 {
            column::read(head, column, life, &mut self.source, self.budget, &mut self.turns)?;
            self.originals.push(start..self.turns.len());
            return Ok(());
        }
        let original = self.originals.len().checked_sub(self.source.heads.size()?);
        let original = original.and_then(|number| self.originals.get(number));
        let original = original.ok_or("a copy names a missing column")?.clone();
        self.budget.spend(original.len())?;
        for position in original {
            let turn = Turn { column, ..self.turns[position] };
            self.turns.extend((life.born < turn.row && turn.row < life.gone).then_some(turn));
        }
        Ok(())
    }
}

/// One word of a row.
#[derive(Clone, Copy)]
struct Cell {
    value: i64,
    /// Its difference from the row before.
    rate: i64,
    column: u32,
}

/// The latest row of a table.
#[derive(Default)]
struct Row {
    cells: Vec<Cell>,
    spare: Vec<Cell>,
    /// Where in `cells` each column is, or last was.
    places: Vec<u32>,
    words: Vec<i64>,
}

impl Row {
    /// Becomes the next row, which has these `turns`, and gives its words.
    fn advance(&mut self, turns: &[Turn]) -> &[i64] {
        for turn in turns {
            let cell = self.cells.get_mut(self.places[turn.column as usize] as usize);
            if let Some(cell) = cell.filter(|cell| cell.column == turn.column) {
                cell.rate = turn.rate;
            }
        }
        self.words.clear();
        self.words.extend(self.cells.iter_mut().map(|cell| {
            cell.value = cell.value.wrapping_add(cell.rate);
            cell.value
        }));
        &self.words
    }

    /// New columns take their values from `firsts`.
    fn lay_out(&mut self, runs: &[WordRun], firsts: &mut impl Iterator<Item = i64>) {
        std::mem::swap(&mut self.cells, &mut self.spare);
        self.cells.clear();
        for &WordRun { from, len } in runs {
            let start = self.cells.len();
            if let Some(from) = from {
                self.cells.extend_from_slice(&self.spare[from..from + len]);
            } else {
                for value in firsts.by_ref().take(len) {
                    self.cells.push(Cell { value, rate: 0, column: self.places.len() as u32 });
                    self.places.push(0);
                }
            }
            if from != Some(start) {
                for (place, cell) in (start as u32..).zip(&self.cells[start..]) {
                    self.places[cell.column as usize] = place;
                }
            }
        }
    }
}
