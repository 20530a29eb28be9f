//! The steps of a timeline that no rollback undoes.

use std::collections::BTreeMap;

use crate::replay::{Check, Header, Mode, Version};
use crate::sim::Tick;

/// Whether a peer's `last` run of a tick is final, given its `check` of that tick. A game may confirm
/// a tick and yet run it again. But if the run that was checked is lost, no earlier one stands in for it.
pub(crate) fn is_final(header: &Header, last: &Version, check: Option<Check>) -> bool {
    header.shared || check.and_then(|check| check.version).is_some_and(|id| id <= last.id)
}

/// Holds a peer's latest version of each tick until a check confirms that tick.
#[derive(Default)]
pub(crate) struct Finals(BTreeMap<Tick, Version>);

impl Finals {
    /// Those that the next chunk, with these `versions` and `checks`, makes final. A tick that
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
        self.0.extend(versions.into_iter().map(|version| (version.tick, version)));
        let Some(confirmed) = checks.last() else { return Vec::new() };
        let open = self.0.split_off(&(confirmed.tick + 1));
        // The step before a clip has no check of its own, and stays: it gives the first state.
        let is_kept = |last: &Version| {
            let check = checks.iter().rfind(|check| check.tick == last.tick);
            check.is_none_or(|&check| is_final(header, last, Some(check)))
        };
        std::mem::replace(&mut self.0, open).into_values().filter(is_kept).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Recording;
    use crate::replay::Replay;

    #[test]
    fn a_chunk_without_a_check_makes_none_of_a_peers_steps_final() {
        let mut recorder = Recording::new("count", 1, 0).in_memory(&0).unwrap();
        for tick in 1..=5 {
            recorder.begin([()]);
            recorder.end(&tick);
        }
        let replay = Replay::from_bytes([("count", recorder.into_bytes().unwrap())]).unwrap();
        let (chunk, mut finals) = (replay.timelines()[0].chunk(0).unwrap(), Finals::default());
        assert_eq!(finals.of(replay.header(), chunk.versions.clone(), &[]), []);
        assert_eq!(finals.of(replay.header(), Vec::new(), &chunk.checks[..3]), chunk.versions[..3]);
    }
}
