//! The tables of a chunk.

/// Which table of a chunk: its kind of row, and which of that kind's series.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub(super) kind: u64,
    pub(super) series: u64,
}

/// The kinds of table. The numbers are the file's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Snapshots = 1,
    /// Series 1 on a client, whose snapshots are far behind its steps.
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
    Sites = 22,
    Checkpoints = 23,
    Reloads = 24,
    ReloadStates = 25,
    Sources = 26,
    Writes = 27,
    Checksums = 28,
    RewindsInSpace = 29,
    MessageCommands = 30,
    Messages = 31,
    Hosted = 32,
}

impl Kind {
    pub(super) const COUNT: usize = Self::Hosted as usize;
    /// The kinds that say which steps there were, and what became of them.
    const OUTLINE: [Self; 8] = {
        use Kind::{Checks, Commands, Marks, Names, Outcomes, Snapshots, Timeouts, Versions};
        [Snapshots, Versions, Commands, Outcomes, Checks, Marks, Names, Timeouts]
    };
    const STATES: [Self; 4] =
        [Self::SnapshotStates, Self::OutcomeStates, Self::StartStates, Self::ReloadStates];

    /// The kind with this number, if its rows are coded in some way of their own.
    pub(super) fn of(number: u64) -> Option<Self> {
        let others = [Self::Screens, Self::PlayerQueues];
        let mut all = Self::OUTLINE.into_iter().chain(Self::STATES).chain(others);
        all.find(|&kind| kind as u64 == number)
    }

    #[inline]
    pub(super) fn is_outline(self) -> bool {
        Self::OUTLINE.contains(&self)
    }

    #[inline]
    pub(super) fn is_state(self) -> bool {
        Self::STATES.contains(&self)
    }

    pub(super) const fn series(self, series: u8) -> Key {
        Key { kind: self as u64, series: series as u64 }
    }
}
