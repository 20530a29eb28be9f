//! A chunk's records as the rows of tables.
//!
//! Each kind of record has a table. What repeats within a record, such as each
//! player's command, has a series of tables, so that a row is always set against
//! the one most like it. A reader passes over the kinds that it does not know.

mod echo;
mod read;
mod write;

pub(super) use read::decode;
pub(super) use write::Encoder;
