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

pub(super) use unfold::read_tables;

use super::bytes::Budget;
use super::kind::Key;

/// From this row on, a column changes by `rate` a row.
#[derive(Clone, Copy)]
struct Turn {
    column: u32,
    row: u32,
    rate: i64,
}
