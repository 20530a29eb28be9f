//! Reads the chunks of format 1: rows of numbers, stored as columns of their changes.
//!
//! A column follows one field of one entity from the row where it is born to
//! the row where it is gone, however the lists around it shift. Most columns
//! never change and most others change at a steady rate, so all that is kept of
//! one is its first value and its turns: the rows in which its rate changes.
//!
//! All the tables of a chunk share one set of streams, so that like is
//! compressed with like. None needs a schema to be read.

mod column;
mod layout;
mod streams;
mod unfold;

pub(super) use unfold::{Folded, read_tables};

use super::bytes::Budget;
use super::kind::Key;

/// One word of the latest row.
#[derive(Clone, Copy, Default)]
struct Cell {
    value: i64,
    /// Its difference from the row before.
    rate: i64,
    column: u32,
}

/// From this row on, a column changes by `rate` a row.
#[derive(Clone, Copy, Default)]
struct Turn {
    column: u32,
    row: u32,
    rate: i64,
}

/// Appends `turns` to `sorted` in the order of a key below `keys`, by a stable counting sort.
/// Returns where each key's turns end.
fn sort_into(
    sorted: &mut Vec<Turn>,
    turns: &[Turn],
    keys: usize,
    key: impl Fn(&Turn) -> u32,
) -> Vec<usize> {
    let mut next = vec![0; keys];
    turns.iter().for_each(|turn| next[key(turn) as usize] += 1);
    let end = next.iter_mut().fold(sorted.len(), |at, count| at + std::mem::replace(count, at));
    sorted.resize(end, Turn::default());
    for turn in turns {
        let at = &mut next[key(turn) as usize];
        sorted[*at] = *turn;
        *at += 1;
    }
    next
}
