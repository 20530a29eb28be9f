//! A chunk's records as the rows of tables.
//!
//! Each kind of record has a table. What repeats within a record, such as each
//! player's command, has a series of tables, so that a row is always set against
//! the one most like it. A reader passes over the kinds that it does not know.

mod echo;
mod read;
mod rows;
mod write;

pub(super) use read::{MAX_CHUNK_WORDS, decode};
pub(super) use write::{Encoded, Encoder};

use super::table::Key;

/// The kinds of table. The numbers are the file's.
#[derive(Clone, Copy)]
enum Kind {
    Snapshots = 1,
    SnapshotStates = 2,
    Versions = 3,
    /// A series for each slot.
    Commands = 4,
    Outcomes = 5,
    OutcomeStates = 6,
    Events = 7,
    /// A series for each variant of the game's event.
    EventBodies = 8,
    Heard = 9,
    /// A series for each variant of the game's event.
    HeardBodies = 10,
    Checks = 11,
    Screens = 12,
    Queues = 13,
    /// A series for each slot.
    PlayerQueues = 14,
    Rewinds = 15,
    Traffic = 16,
    Marks = 17,
    Names = 18,
    Timeouts = 19,
    Starts = 20,
    StartStates = 21,
    Revision = 22,
    Sites = 23,
    Checkpoints = 24,
    Reloads = 25,
    ReloadStates = 26,
}

impl Kind {
    const COUNT: usize = Self::ReloadStates as usize;

    const fn series(self, series: u8) -> Key {
        Key { kind: self as u64, series: series as u64 }
    }
}
