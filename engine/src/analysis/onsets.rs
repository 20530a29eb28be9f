//! The list of a match's desyncs, which stays short however often one repeats.

use super::{Course, Desync, Onset};
use crate::replay::Peer;
use crate::sim::Tick;

/// How many are listed.
const MAX_ONSETS: usize = 100;
/// The rest of the list is kept for those that nothing earlier accounts for.
const MAX_CONSEQUENCES: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Onsets {
    pub(super) all: Vec<Onset>,
    /// How many did not fit.
    pub(super) unlisted: u64,
}

impl Onsets {
    /// Gives the position of its entry, unless the list is full, and whether that is new.
    pub(super) fn add(&mut self, desync: &Desync, follows: Option<Tick>) -> Option<(usize, bool)> {
        if let Some(position) = self.all.iter().position(|known| is_repeat(&known.desync, desync)) {
            let known = &mut self.all[position];
            (known.times, known.until) =
                (known.times.saturating_add(1), known.until.max(desync.tick));
            // Clients are read in turn, so their ticks are not.
            if desync.tick < known.desync.tick {
                known.desync = desync.clone();
            }
            return Some((position, false));
        }
        if self.all.len() >= if follows.is_some() { MAX_CONSEQUENCES } else { MAX_ONSETS }
            && desync.field_count > 0
        {
            self.unlisted += 1;
            return None;
        }
        let (desync, until) = (desync.clone(), desync.tick);
        self.all.push(Onset { desync, course: Course::Healed, until, follows, times: 1 });
        Some((self.all.len() - 1, true))
    }
}

fn is_repeat(one: &Desync, other: &Desync) -> bool {
    let peers =
        |desync: &Desync| -> Vec<Peer> { desync.fields[0].values.iter().map(|v| v.0).collect() };
    let [groups, others] =
        [one, other].map(|desync| desync.summary.by_field.iter().map(|count| &count.path));
    (one.kind, &one.machines) == (other.kind, &other.machines)
        && one.summary.by_entity.first().map(|c| &c.path)
            == other.summary.by_entity.first().map(|c| &c.path)
        && groups.eq(others)
        && peers(one) == peers(other)
}
