//! Which words of a row continue which of the row before.
//!
//! It is stored as edits, each at a place counted from the end of the old row.
//! What lies between them is kept.

use super::Budget;
use super::streams::{Sink, Source};
use crate::math::{unzigzag, zigzag};
use crate::replay::bytes::{Malformed, put};
use crate::schema::{MAX_WORDS, Run};

#[derive(Clone, Copy)]
pub(super) struct Edit {
    pub(super) row: u32,
    /// How many words of the old row lie at or after it.
    place: usize,
    change: Change,
}

#[derive(Clone, Copy)]
enum Change {
    /// So many new columns.
    Insert(usize),
    /// Move on, or back, by so many old words.
    Skip(i64),
}

/// Appends the edits that turn a row of `old_len` words into `runs`.
pub(super) fn describe(row: u32, runs: &[Run], old_len: usize, edits: &mut Vec<Edit>) {
    let mut at = 0;
    for &Run { from, len } in runs.iter().chain(&[Run { from: Some(old_len), len: 0 }]) {
        let change = match from {
            None => Some(Change::Insert(len)),
            Some(from) => (from != at).then(|| Change::Skip(from as i64 - at as i64)),
        };
        edits.extend(change.map(|change| Edit { row, place: old_len - at, change }));
        at = from.map_or(at, |from| from + len);
    }
}

pub(super) fn write(edits: &[Edit], sink: &mut Sink) {
    let (rows, mut next) = (edits.chunk_by(|a, b| a.row == b.row), 0);
    put(&mut sink.edited_rows, rows.clone().count() as u64);
    for edits in rows {
        put(&mut sink.edited_rows, (edits[0].row - next).into());
        next = edits[0].row + 1;
        for (position, edit) in edits.iter().enumerate() {
            let code = match edit.change {
                Change::Insert(len) => (len as u64) << 1,
                Change::Skip(words) => zigzag(words) << 1 | 1,
            };
            put(&mut sink.edits, code << 1 | u64::from(position + 1 == edits.len()));
            put(&mut sink.edit_places, edit.place as u64);
        }
    }
}

/// The rows that are not laid out as the one before, each with runs that lie within that one.
pub(super) fn read(
    rows: usize,
    source: &mut Source<'_>,
    budget: &mut Budget,
) -> Result<Vec<(u32, Vec<Run>)>, Malformed> {
    let (mut layouts, mut next, mut width) = (Vec::new(), 0, 0_usize);
    for _ in 0..source.edited_rows.size()? {
        let gap = source.edited_rows.size()?;
        if next + gap >= rows {
            return Err("an edit names a missing row".into());
        }
        budget.spend(width.saturating_mul(gap))?;
        let runs = read_runs(width, source, budget)?;
        width = runs.iter().fold(0, |width, run| width.saturating_add(run.len));
        if width > MAX_WORDS {
            return Err("a row is too long".into());
        }
        budget.spend(width)?;
        layouts.push(((next + gap) as u32, runs));
        next += gap + 1;
    }
    budget.spend(width.saturating_mul(rows - next))?;
    Ok(layouts)
}

fn read_runs(
    old_len: usize,
    source: &mut Source<'_>,
    budget: &mut Budget,
) -> Result<Vec<Run>, Malformed> {
    const MISSING: &str = "an edit names a missing word";
    let (mut runs, mut at, mut is_last) = (Vec::new(), 0, false);
    while !is_last {
        budget.spend(4)?;
        let (code, place) = (source.edits.size()?, source.edit_places.size()?);
        let kept = (old_len - at).checked_sub(place).ok_or(MISSING)?;
        runs.push(Run { from: Some(at), len: kept });
        at += kept;
        if code & 2 == 0 {
            budget.spend(4 * (code >> 2))?;
            runs.push(Run { from: None, len: code >> 2 });
        } else {
            let skipped = at.checked_add_signed(unzigzag(code as u64 >> 2) as isize);
            at = skipped.filter(|&at| at <= old_len).ok_or(MISSING)?;
        }
        is_last = code & 1 == 1;
    }
    runs.push(Run { from: Some(at), len: old_len - at });
    Ok(runs)
}
