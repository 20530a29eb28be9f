//! From columns back to rows.

use std::collections::BTreeMap;
use std::ops::Range;

use super::column::{self, Life};
use super::streams::{Scale, TokenReader, Tokens};
use super::{Budget, Cell, Key, Turn, layout, sort_into};
use crate::replay::bytes::{Malformed, ROW_WORDS};
use crate::schema::WordRun;

const TABLE_WORDS: usize = 256;

/// A table that gives its rows in turn. The default has none.
#[derive(Default)]
pub(in crate::replay) struct Folded {
    rows: Range<u32>,
    /// What is still to come of each, in reverse.
    layouts: Vec<(u32, Vec<WordRun>)>,
    firsts: Vec<i64>,
    turns: Vec<Turn>,
    cells: Vec<Cell>,
    spare: Vec<Cell>,
    /// Where in `cells` each column is, or last was.
    places: Vec<u32>,
    words: Vec<i64>,
}

/// Reads every table of a chunk, and charges `budget` for all their rows.
pub(in crate::replay) fn read_tables(
    chunk: &[u8],
    budget: &mut Budget,
) -> Result<BTreeMap<Key, Folded>, Malformed> {
    let (source, turns, originals) = (TokenReader::new(chunk)?, Vec::new(), Vec::new());
    let (mut reader, mut tables) = (Reader { source, budget, turns, originals }, BTreeMap::new());
    while !reader.source.heads.0.is_empty() {
        let heads = &mut reader.source.heads;
        let key = Key { kind: heads.unsigned()?, series: heads.unsigned()? };
        if tables.insert(key, reader.table()?).is_some() {
            return Err("it has a table twice".into());
        }
    }
    Ok(tables)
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
    fn table(&mut self) -> Result<Folded, Malformed> {
        let rows = self.source.heads.size()?;
        self.budget.spend(rows.saturating_mul(ROW_WORDS).saturating_add(TABLE_WORDS))?;
        let mut layouts = layout::read(rows, &mut self.source, self.budget)?;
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
        let (mut turns, rows) = (Vec::new(), rows as u32);
        sort_into(&mut turns, &self.turns[start..], rows as usize, |turn| rows - 1 - turn.row);
        layouts.reverse();
        firsts.reverse();
        Ok(Folded { rows: 0..rows, layouts, firsts, turns, ..Folded::default() })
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

impl Folded {
    /// How many rows are still to come.
    pub(in crate::replay) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(in crate::replay) fn next_row(&mut self) -> Result<&[i64], Malformed> {
        let row = self.rows.next().ok_or("a table has too few rows")?;
        if let Some((_, runs)) = self.layouts.pop_if(|(edited, _)| *edited == row) {
            self.lay_out(&runs);
        }
        while let Some(turn) = self.turns.pop_if(|turn| turn.row == row) {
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
        Ok(&self.words)
    }

    fn lay_out(&mut self, runs: &[WordRun]) {
        std::mem::swap(&mut self.cells, &mut self.spare);
        self.cells.clear();
        for &WordRun { from, len } in runs {
            let start = self.cells.len();
            if let Some(from) = from {
                self.cells.extend_from_slice(&self.spare[from..from + len]);
            } else {
                for value in self.firsts.drain(self.firsts.len() - len..).rev() {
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
