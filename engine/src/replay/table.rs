//! Rows of numbers, stored as columns of differences.
//!
//! A column follows one field of one entity from the row where it is born to
//! the row where it is gone, however the lists around it shift. Most columns
//! never change, and most others change at a steady rate, so each stores only
//! its non-zero first or second differences, whichever is shorter.
//!
//! A table is its number of rows and five streams, each with its length in front:
//!
//! | stream | holds |
//! | --- | --- |
//! | layouts | for each row, which words continue which of the row before |
//! | births | the first value of each column |
//! | heads | for each column that changes: its number, how often, and the order of its differences |
//! | gaps | for each change, the rows since the column's birth or last change |
//! | values | each change |

use super::bytes::{Bytes, Malformed, put, put_signed, put_slice};
use crate::math::zigzag;
use crate::schema::{MAX_WORDS, Run, Schema};

/// What a chunk may still unfold to, in words. It stops a small file from filling the memory.
pub(super) struct Budget(pub(super) usize);

impl Budget {
    pub(super) fn spend(&mut self, words: usize) -> Result<(), Malformed> {
        self.0 = self.0.checked_sub(words).ok_or("it unfolds to more than a chunk may hold")?;
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
struct Change {
    column: u32,
    row: u32,
    value: i64,
}

/// The rows in which a column exists.
#[derive(Clone, Copy)]
struct Life {
    born: u32,
    last: u32,
}

pub(super) struct Encoder<'a> {
    schema: &'a Schema,
    rows: u32,
    previous: Vec<i64>,
    /// The column of each word of `previous`.
    columns: Vec<u32>,
    lives: Vec<Life>,
    runs: Vec<Run>,
    layouts: Vec<u8>,
    births: Vec<u8>,
    changes: Vec<Change>,
}

impl<'a> Encoder<'a> {
    pub(super) fn new(schema: &'a Schema) -> Self {
        Self {
            schema,
            rows: 0,
            previous: Vec::new(),
            columns: Vec::new(),
            lives: Vec::new(),
            runs: Vec::new(),
            layouts: Vec::new(),
            births: Vec::new(),
            changes: Vec::new(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows == 0
    }

    pub(super) fn push(&mut self, row: &[i64]) {
        self.schema.align(row, &self.previous, &mut self.runs);
        if self.runs == [Run { from: Some(0), len: self.previous.len() }] {
            put(&mut self.layouts, 0);
        } else {
            self.lay_out(row);
        }
        let mut at = 0;
        for run in &self.runs {
            if let Some(from) = run.from {
                let pairs = row[at..at + run.len].iter().zip(&self.previous[from..]);
                for ((new, old), &column) in pairs.zip(&self.columns[at..]) {
                    if new != old {
                        let value = new.wrapping_sub(*old);
                        self.changes.push(Change { column, row: self.rows, value });
                    }
                }
            }
            at += run.len;
        }
        row.clone_into(&mut self.previous);
        self.rows += 1;
    }

    /// Writes a layout that differs from the last, and moves the columns to their new places.
    fn lay_out(&mut self, row: &[i64]) {
        self.note_survivors();
        separate(&mut self.runs, self.previous.len());
        put(&mut self.layouts, self.runs.len() as u64 + 1);
        let (mut columns, mut next) = (Vec::with_capacity(row.len()), 0);
        for run in &self.runs {
            put(&mut self.layouts, (run.len as u64) << 1 | u64::from(run.from.is_none()));
            if let Some(from) = run.from {
                put_signed(&mut self.layouts, from as i64 - next as i64);
                next = from + run.len;
                columns.extend(&self.columns[from..next]);
                continue;
            }
            for &word in &row[columns.len()..][..run.len] {
                put_signed(&mut self.births, word);
                columns.push(self.lives.len() as u32);
                self.lives.push(Life { born: self.rows, last: self.rows });
            }
        }
        self.columns = columns;
    }

    fn note_survivors(&mut self) {
        for &column in &self.columns {
            self.lives[column as usize].last = self.rows - 1;
        }
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        self.note_survivors();
        let changes = grouped(&self.changes, self.lives.len(), |change| change.column);
        let (mut heads, mut gaps, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let (mut next, mut second) = (0, Vec::new());
        for first in changes.chunk_by(|a, b| a.column == b.column) {
            let (column, life) = (first[0].column, self.lives[first[0].column as usize]);
            differentiate(first, life.last, &mut second);
            let is_second = cost(&second) < cost(first);
            let chosen = if is_second { &second } else { first };
            put(&mut heads, u64::from(column - next));
            put(&mut heads, (chosen.len() as u64) << 1 | u64::from(is_second));
            next = column + 1;
            let mut row = life.born;
            for change in chosen {
                put(&mut gaps, u64::from(change.row - row - 1));
                put_signed(&mut values, change.value);
                row = change.row;
            }
        }
        let mut out = Vec::new();
        put(&mut out, self.rows.into());
        for stream in [&self.layouts, &self.births, &heads, &gaps, &values] {
            put_slice(&mut out, stream);
        }
        out
    }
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

/// A stable counting sort by a key below `keys`.
fn grouped(changes: &[Change], keys: usize, key: impl Fn(&Change) -> u32) -> Vec<Change> {
    let mut starts = vec![0_u32; keys + 1];
    changes.iter().for_each(|change| starts[key(change) as usize + 1] += 1);
    (0..keys).for_each(|key| starts[key + 1] += starts[key]);
    let mut sorted = vec![Change::default(); changes.len()];
    for change in changes {
        let next = &mut starts[key(change) as usize];
        sorted[*next as usize] = *change;
        *next += 1;
    }
    sorted
}

/// The non-zero second differences of a column, from its non-zero first ones.
fn differentiate(first: &[Change], last_row: u32, second: &mut Vec<Change>) {
    second.clear();
    let mut rate = 0;
    for (position, change) in first.iter().enumerate() {
        if change.value != rate {
            second.push(Change { value: change.value.wrapping_sub(rate), ..*change });
        }
        rate = change.value;
        let row = change.row + 1;
        if row <= last_row && first.get(position + 1).is_none_or(|next| next.row != row) {
            second.push(Change { row, value: rate.wrapping_neg(), ..*change });
            rate = 0;
        }
    }
}

/// Roughly the bits that changes take once compressed.
fn cost(changes: &[Change]) -> u64 {
    changes.iter().map(|change| u64::from(68 - zigzag(change.value).leading_zeros())).sum()
}

#[derive(Clone, Copy)]
struct Column {
    value: i64,
    rate: i64,
    is_second: bool,
}

/// Calls `visit` with each row of a table. It needs no schema, and checks none.
pub(super) fn decode(
    mut table: Bytes<'_>,
    budget: &mut Budget,
    mut visit: impl FnMut(&[i64]) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    /// What a row costs however few words it has: the record that it becomes.
    const ROW_WORDS: usize = 32;
    let rows = table.size()?;
    budget.spend(rows.saturating_mul(ROW_WORDS))?;
    let (layouts, mut births) = (table.slice()?, table.slice()?);
    let (layouts, born) = read_layouts(layouts, rows, budget)?;
    let column = |_| Ok(Column { value: births.signed()?, rate: 0, is_second: false });
    let mut columns = born.iter().map(column).collect::<Result<Vec<_>, Malformed>>()?;
    let changes = read_changes(&mut table, &born, rows, &mut columns, budget)?;
    let mut changes = grouped(&changes, rows, |change| change.row).into_iter().peekable();

    let (mut places, mut unborn, mut words) = (Vec::<u32>::new(), 0.., Vec::new());
    for (row, layout) in layouts.iter().enumerate() {
        if let Some(runs) = layout {
            let old = std::mem::take(&mut places);
            for run in runs {
                match run.from {
                    Some(_) => run.gather(&old, &mut places).ok_or("a row names a missing word")?,
                    None => places.extend(unborn.by_ref().take(run.len)),
                }
            }
        }
        while let Some(change) = changes.next_if(|change| change.row as usize == row) {
            let column = &mut columns[change.column as usize];
            let target = if column.is_second { &mut column.rate } else { &mut column.value };
            *target = target.wrapping_add(change.value);
        }
        words.clear();
        words.extend(places.iter().map(|&place| {
            let column = &mut columns[place as usize];
            column.value = column.value.wrapping_add(column.rate);
            column.value
        }));
        visit(&words)?;
    }
    Ok(())
}

/// A row's runs, unless it is laid out as the one before.
type Layout = Option<Vec<Run>>;

/// Each row's layout, and the row in which each column is born.
fn read_layouts(
    mut stream: Bytes<'_>,
    rows: usize,
    budget: &mut Budget,
) -> Result<(Vec<Layout>, Vec<u32>), Malformed> {
    let (mut layouts, mut born, mut width) = (Vec::with_capacity(rows), Vec::new(), 0);
    for row in 0..rows {
        let Some(count) = stream.size()?.checked_sub(1) else {
            budget.spend(width)?;
            layouts.push(None);
            continue;
        };
        budget.spend(count)?;
        let (mut runs, mut next) = (Vec::new(), 0_i64);
        width = 0;
        for _ in 0..count {
            let code = stream.size()?;
            let (len, mut from) = (code >> 1, None);
            width += len;
            if len == 0 || width > MAX_WORDS {
                return Err("a row is too long".into());
            }
            if code & 1 == 1 {
                budget.spend(2 * len)?;
                born.resize(born.len() + len, row as u32);
            } else {
                let start = next.saturating_add(stream.signed()?);
                from = Some(usize::try_from(start).map_err(|_| "a row names a missing word")?);
                next = start.saturating_add(len as i64);
            }
            runs.push(Run { from, len });
        }
        budget.spend(width)?;
        layouts.push(Some(runs));
    }
    Ok((layouts, born))
}

fn read_changes(
    table: &mut Bytes<'_>,
    born: &[u32],
    rows: usize,
    columns: &mut [Column],
    budget: &mut Budget,
) -> Result<Vec<Change>, Malformed> {
    let (mut heads, mut gaps, mut values) = (table.slice()?, table.slice()?, table.slice()?);
    let (mut changes, mut next) = (Vec::new(), 0);
    while !heads.0.is_empty() {
        let (column, code) = (next + heads.size()?, heads.size()?);
        let mut row = *born.get(column).ok_or("a change names a missing column")? as usize;
        columns[column].is_second = code & 1 == 1;
        next = column + 1;
        budget.spend(code >> 1)?;
        for _ in 0..code >> 1 {
            row += gaps.size()? + 1;
            if row >= rows {
                return Err("a change names a missing row".into());
            }
            changes.push(Change {
                column: column as u32,
                row: row as u32,
                value: values.signed()?,
            });
        }
    }
    Ok(changes)
}

#[cfg(test)]
mod tests {
    use serde::{Deserialize, Serialize};

    use super::*;
    use crate::math::Rng;
    use crate::schema::Hints;

    #[derive(Clone, Serialize, Deserialize)]
    struct Item {
        id: u8,
        value: i64,
        extra: Option<i64>,
    }

    fn encoded(rows: &[Vec<Item>]) -> (Vec<Vec<i64>>, Vec<u8>) {
        let schema = Schema::of::<Vec<Item>>(&Hints::new().id("[].id")).unwrap();
        let words: Vec<_> =
            rows.iter().map(|row| schema.flatten(row).unwrap().words().to_vec()).collect();
        let mut encoder = Encoder::new(&schema);
        words.iter().for_each(|row| encoder.push(row));
        (words, encoder.finish())
    }

    fn decoded(table: &[u8]) -> Result<Vec<Vec<i64>>, Malformed> {
        let mut rows = Vec::new();
        decode(Bytes(table), &mut Budget(1 << 16), |row| {
            rows.push(row.to_vec());
            Ok(())
        })?;
        Ok(rows)
    }

    /// Items come, go, swap places, share ids and overflow.
    fn restless_rows(seed: u64) -> Vec<Vec<Item>> {
        let (mut rng, mut items) = (Rng::new(seed), Vec::<Item>::new());
        let row = |_| {
            items.iter_mut().for_each(|item| item.value = item.value.wrapping_add(item.id.into()));
            let any = rng.below(items.len().max(1) as u32) as usize;
            match rng.below(7) {
                0 | 1 => items.push(Item { id: rng.below(6) as u8, value: i64::MAX, extra: None }),
                _ if items.is_empty() => {}
                2 => drop(items.remove(any)),
                3 => items.swap(0, any),
                4 => items[any].value = rng.next_u64() as i64,
                5 => items[any].extra = items[any].extra.xor(Some(i64::MIN)),
                _ => {}
            }
            items.clone()
        };
        (0..60).map(row).collect()
    }

    #[test]
    fn rows_come_back_however_their_lists_change() {
        for seed in 0..200 {
            let (words, table) = encoded(&restless_rows(seed));
            assert_eq!(decoded(&table).unwrap(), words, "seed {seed}");
        }
    }

    #[test]
    fn steady_motion_costs_one_change() {
        let row = |tick: i64| vec![Item { id: 1, value: 70_000 * tick, extra: None }];
        let size = |ticks| encoded(&(0..ticks).map(row).collect::<Vec<_>>()).1.len();
        // What is left is the zero byte of each row's layout.
        assert_eq!(size(100) - size(50), 50);
    }

    #[test]
    fn a_garbled_table_stays_within_its_budget() {
        let (_, table) = encoded(&restless_rows(1));
        let (mut rng, mut refused) = (Rng::new(2), 0);
        for _ in 0..3000 {
            let mut garbled = table.clone();
            garbled[rng.below(table.len() as u32) as usize] = rng.next_u32() as u8;
            match decoded(&garbled) {
                Ok(rows) => assert!(rows.concat().len() <= 1 << 16),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 0);
    }
}
