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

    /// Leaves the records of `window`, and what is needed from before it.
    pub(super) fn cut(&self, peer: Peer, chunk: &mut Chunk, window: &RangeInclusive<Tick>) {
        let lead_in = self.lead_in(peer, chunk, *window.start());
        chunk.retain(|tick| window.contains(&tick));
        graft(chunk, lead_in);
    }

    /// The part of `chunk` that is needed. States come without the steps that gave them.
    fn lead_in(&self, peer: Peer, chunk: &Chunk, start: Tick) -> Chunk {
        let mut lead_in = Chunk::default();
        let is_parent = |v: &&Version| v.tick < start && self.parents.contains(&v.id);
        lead_in.versions.extend(chunk.versions.iter().filter(is_parent).cloned());
        let is_needed = |tick| {
            self.states.contains(&tick) || lead_in.versions.iter().any(|v| v.snapshot == Some(tick))
        };
        lead_in.snapshots.extend(chunk.snapshots.iter().filter(|s| is_needed(s.tick)).cloned());
        if peer == Peer::Server {
            let past = chunk.versions.iter().filter(|v| self.states.contains(&v.tick));
            let as_snapshot =
                |v: &Version| Some(Snapshot { tick: v.tick, state: v.state()?.clone() });
            lead_in.snapshots.extend(past.filter_map(as_snapshot));
        }
        lead_in
    }
}

fn graft(chunk: &mut Chunk, lead_in: Chunk) {
    chunk.snapshots.extend(lead_in.snapshots);
    chunk.snapshots.sort_by_key(|snapshot| snapshot.tick);
    chunk.snapshots.dedup_by_key(|snapshot| snapshot.tick);
    chunk.versions.extend(lead_in.versions);
    chunk.versions.sort_by_key(|version| version.id);
}
