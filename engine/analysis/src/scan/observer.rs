//! Who is told what a scan finds, while it runs.

use super::notes::Note;
use crate::report::Finding;

/// Is told how a [`scan`](crate::scan()) gets on.
pub trait Observer {
    /// Something deserves a look. Findings come roughly, not strictly, in the order of their ticks.
    fn found(&mut self, _finding: Finding) {}

    /// Whether it wants to be told what is [`noted`](Self::noted).
    fn wants_notes(&self) -> bool {
        false
    }

    /// What a timeline shows. One machine's facts of one kind come roughly in the order of their ticks.
    fn noted(&mut self, _notes: Vec<Note>) {}

    /// So many chunks of so many are done. Return `false` to stop, for a report of that much.
    fn progress(&mut self, _done: usize, _total: usize) -> bool {
        true
    }
}

impl Observer for Vec<Finding> {
    fn found(&mut self, finding: Finding) {
        self.push(finding);
    }
}

impl Observer for () {}

/// A closure is told only of [progress](Observer::progress).
impl<F: FnMut(usize, usize) -> bool> Observer for F {
    fn progress(&mut self, done: usize, total: usize) -> bool {
        self(done, total)
    }
}

impl Observer for (Vec<Finding>, Vec<Note>) {
    fn found(&mut self, finding: Finding) {
        self.0.push(finding);
    }

    fn wants_notes(&self) -> bool {
        true
    }

    fn noted(&mut self, notes: Vec<Note>) {
        self.1.extend(notes);
    }
}
