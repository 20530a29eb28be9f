//! Which words of a row continue which of the row before.
//!
//! It is stored as edits, each at a place counted from the end of the old row.
//! What lies between them is kept.

use super::Budget;
use super::streams::TokenReader;
use crate::bits::unzigzag;
use crate::replay::bytes::Malformed;
use crate::schema::WordRun;

const MAX_WORDS: usize = 1 << 20;

/// The rows that are not laid out as the one before, each with runs that lie within that one.
pub(super) fn read(
    rows: usize,
    source: &mut TokenReader<'_>,
    budget: &mut Budget,
) -> Result<Vec<(u32, Vec<WordRun>)>, Malformed> {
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
    source: &mut TokenReader<'_>,
    budget: &mut Budget,
) -> Result<Vec<WordRun>, Malformed> {
    const MISSING: &str = "an edit names a missing word";
    let (mut runs, mut at, mut is_last) = (Vec::new(), 0, false);
    while !is_last {
        budget.spend(4)?;
        let (code, place) = (source.edits.size()?, source.edit_places.size()?);
        let kept = (old_len - at).checked_sub(place).ok_or(MISSING)?;
        runs.push(WordRun { from: Some(at), len: kept });
        at += kept;
        if code & 2 == 0 {
            budget.spend(4 * (code >> 2))?;
            runs.push(WordRun { from: None, len: code >> 2 });
        } else {
            let skipped = at.checked_add_signed(unzigzag(code as u64 >> 2) as isize);
            at = skipped.filter(|&at| at <= old_len).ok_or(MISSING)?;
        }
        is_last = code & 1 == 1;
    }
    runs.push(WordRun { from: Some(at), len: old_len - at });
    Ok(runs)
}
