//! Notices when two systems that nothing orders change one value in one step.
//!
//! The probes run them in one order on every machine. Without the plugin, threads would decide.

use bevy::platform::collections::HashMap;

use crate::batch::{KindId, Slot, Stamp, WriterId};
use crate::value::Token;

/// Who has changed which parts of each value in this step.
#[derive(Default)]
pub(super) struct Races(HashMap<(Slot, KindId), Vec<(Stamp, Parts)>>);

/// A number for each token, or for each float of a vector. `None` is the whole value.
type Parts = Option<Vec<usize>>;

impl Races {
    /// Notes a write that turns `old` into `new`. Gives one of its `rivals` that changed a same part.
    pub(super) fn note(
        &mut self,
        cell: (Slot, KindId),
        [old, new]: [&[Token]; 2],
        stamp: Stamp,
        rivals: &[WriterId],
    ) -> Option<Stamp> {
        let parts = (old != new).then(|| changed_parts(old, new))?;
        let writes = self.0.entry(cell).or_default();
        let overlaps = |other: &Parts| match (&parts, other) {
            (Some(own), Some(other)) => own.iter().any(|part| other.binary_search(part).is_ok()),
            _ => true,
        };
        let rival =
            writes.iter().find(|(it, other)| rivals.contains(&it.writer) && overlaps(other));
        let rival = rival.map(|(stamp, _)| *stamp);
        writes.push((stamp, parts));
        rival
    }

    pub(super) fn end_step(&mut self) {
        self.0.clear();
    }
}

fn changed_parts(old: &[Token], new: &[Token]) -> Parts {
    let differs = |part: &usize| match (&old[part / 4], &new[part / 4]) {
        (Token::Floats(_, old), Token::Floats(_, new)) => old[part % 4] != new[part % 4],
        (old, new) => old != new,
    };
    (old.len() == new.len()).then(|| (0..4 * old.len()).filter(differs).collect())
}
