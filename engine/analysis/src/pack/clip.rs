//! Cuts a timeline to some ticks, so that its steps can still be run.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::replay::{Chunk, Peer, ReplayError, Snapshot, Timeline, Version, VersionId};
use crate::sim::Tick;

/// What the steps of a clip refer to before its first tick.
#[derive(Default)]
pub(super) struct Needs {
    /// The states that they rewind to or start from.
    states: BTreeSet<Tick>,
    parents: BTreeSet<VersionId>,
}

impl Needs {
    pub(super) fn of(
        timeline: &Timeline,
        window: &RangeInclusive<Tick>,
    ) -> Result<Self, ReplayError> {
        let mut needs = Self::default();
        for position in timeline.chunks_within(window.clone()) {
            let chunk = timeline.chunk(position)?;
            for version in chunk.versions.iter().filter(|v| window.contains(&v.tick)) {
                needs.states.extend(version.commands.views().flat_map(|v| [v.from, v.to]));
                if version.tick == *window.start() {
                    needs.parents.extend(version.parent);
                }
            }
            let screens = chunk.screens.iter().filter(|screen| window.contains(&screen.tick));
            needs.states.extend(screens.flat_map(|screen| [screen.view.from, screen.view.to]));
            needs.states.retain(|tick| tick < window.start());
        }
        Ok(needs)
    }

    /// The earliest tick whose records are needed for `window`.
    pub(super) fn earliest(&self, window: &RangeInclusive<Tick>) -> Tick {
        self.states.first().map_or(*window.start(), |&tick| tick.min(*window.start())) - 1
    }

    /// Leaves the records of `window`, and what is needed from before it. Earlier states come without
    /// the steps that gave them.
    pub(super) fn cut(&self, peer: Peer, chunk: &mut Chunk, window: &RangeInclusive<Tick>) {
        let is_parent = |v: &&Version| v.tick < *window.start() && self.parents.contains(&v.id);
        let parents: Vec<_> = chunk.versions.iter().filter(is_parent).cloned().collect();
        let is_needed =
            |tick| self.states.contains(&tick) || parents.iter().any(|v| v.snapshot == Some(tick));
        let mut states: Vec<_> =
            chunk.snapshots.iter().filter(|s| is_needed(s.tick)).cloned().collect();
        if peer == Peer::Server {
            let past = chunk.versions.iter().filter(|v| self.states.contains(&v.tick));
            let as_snapshot =
                |v: &Version| Some(Snapshot { tick: v.tick, state: v.state()?.clone() });
            states.extend(past.filter_map(as_snapshot));
        }
        chunk.retain(|tick| window.contains(&tick));
        chunk.snapshots.extend(states);
        chunk.snapshots.sort_by_key(|snapshot| snapshot.tick);
        chunk.snapshots.dedup_by_key(|snapshot| snapshot.tick);
        chunk.versions.extend(parents);
        chunk.versions.sort_by_key(|version| version.id);
    }
}
