//! The steps of a timeline that no rollback undoes.

use std::collections::BTreeMap;

use crate::replay::{Check, Header, Mode, Snapshot, Version};
use crate::schema::Flat;
use crate::sim::Tick;

/// Whether a peer's `last` run of a tick is final, given its `check` of that tick. A game may confirm
/// a tick and yet run it again. But if the run that was checked is lost, no earlier one stands in for it.
pub(crate) fn is_final(header: &Header, last: &Version, check: Option<Check>) -> bool {
    header.shared || check.and_then(|check| check.version).is_some_and(|id| id <= last.id)
}

/// A machine's last word on one tick.
#[derive(Default)]
pub(crate) struct TickRecords {
    /// The version that ran last.
    pub(crate) version: Option<Version>,
    /// Whether there is one, and no rollback can undo it.
    pub(crate) is_final: bool,
    pub(crate) snapshot: Option<Flat>,
    check: Option<Check>,
}

/// Takes a timeline's chunks in order, and holds the last records of each tick until they are taken.
#[derive(Default)]
pub(crate) struct Finals {
    pub(super) open: BTreeMap<Tick, TickRecords>,
    first_step: Option<Tick>,
    last_check: Option<Tick>,
    /// The ticks before this one have been taken.
    taken: Tick,
}

impl Finals {
    /// For chunks that do not begin with the timeline's first.
    pub(super) fn midway() -> Self {
        Self { first_step: Some(Tick(0)), ..Self::default() }
    }

    pub(super) fn add(
        &mut self,
        snapshots: Vec<Snapshot>,
        versions: Vec<Version>,
        checks: &[Check],
    ) {
        for given in snapshots {
            self.open.entry(given.tick).or_default().snapshot = Some(given.state);
        }
        for version in versions {
            self.first_step.get_or_insert(version.tick);
            let records = self.open.entry(version.tick).or_default();
            records.version = Some(version);
        }
        for &check in checks {
            self.last_check = self.last_check.max(Some(check.tick));
            self.open.entry(check.tick).or_default().check = Some(check);
        }
    }

    pub(super) fn take_before(
        &mut self,
        header: &Header,
        end: Tick,
    ) -> BTreeMap<Tick, TickRecords> {
        let later = self.open.split_off(&end);
        let mut complete = std::mem::replace(&mut self.open, later);
        for (&tick, records) in &mut complete {
            let Some(last) = &records.version else { continue };
            // The step before a clip has no check of its own, and counts: it gives the first state.
            let is_lead_in = self.first_step == Some(tick)
                && (last.parent.is_some() || self.last_check > Some(tick));
            // Nor does a tick get a second check if it runs again.
            records.is_final = header.mode() != Mode::P2p
                || is_final(header, last, records.check)
                || records.check.is_none() && (is_lead_in || tick < self.taken);
        }
        self.taken = self.taken.max(end);
        complete
    }

    /// The versions that the next chunk, with these `versions` and `checks`, makes final. A tick that
    /// runs again after it was confirmed comes again.
    pub(crate) fn of(
        &mut self,
        header: &Header,
        versions: Vec<Version>,
        checks: &[Check],
    ) -> Vec<Version> {
        if header.mode() != Mode::P2p || header.shared {
            return versions;
        }
        self.add(Vec::new(), versions, checks);
        let Some(confirmed) = checks.last() else { return Vec::new() };
        let complete = self.take_before(header, confirmed.tick + 1).into_values();
        complete.filter(|it| it.is_final).filter_map(|it| it.version).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Recording;
    use crate::replay::Replay;

    fn five_ticks() -> Replay {
        let mut recorder = Recording::new("count", 1, 0).in_memory(&0).unwrap();
        for tick in 1..=5 {
            recorder.begin([()]);
            recorder.end(&tick);
        }
        Replay::from_bytes([("count", recorder.into_bytes().unwrap())]).unwrap()
    }

    #[test]
    fn of_the_steps_without_a_check_only_the_one_before_a_clip_is_final() {
        let replay = five_ticks();
        let chunk = replay.timelines()[0].chunk(0).unwrap();
        let checks = [chunk.checks[1], chunk.checks[3]];
        let finals = Finals::default().of(replay.header(), chunk.versions, &checks);
        assert_eq!(Vec::from_iter(finals.iter().map(|it| it.tick.0)), [1, 2, 4]);
    }

    #[test]
    fn a_chunk_without_a_check_makes_none_of_a_peers_steps_final() {
        let replay = five_ticks();
        let (chunk, mut finals) = (replay.timelines()[0].chunk(0).unwrap(), Finals::default());
        assert_eq!(finals.of(replay.header(), chunk.versions.clone(), &[]), []);
        assert_eq!(finals.of(replay.header(), Vec::new(), &chunk.checks[..3]), chunk.versions[..3]);
    }
}
