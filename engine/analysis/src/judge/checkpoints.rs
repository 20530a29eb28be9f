//! Finds between which checkpoints two runs of a step parted.

use std::collections::BTreeSet;

use crate::prose;
use crate::replay::{Peer, Version};
use crate::report::{Desync, Parting, Place, StepId};
use crate::sim::{Checkpoint, MAX_CHECKPOINTS};

impl Parting {
    /// Compares two runs from equal premises. A checkpoint goes by its label, since two builds may
    /// have it on other lines.
    pub(crate) fn between(sides: [String; 2], [one, other]: [&[Checkpoint]; 2]) -> Option<Self> {
        let equal = one.iter().zip(other).take_while(|(a, b)| is_same(a, b)).count();
        let is_open = equal == MAX_CHECKPOINTS || one.is_empty() && other.is_empty();
        let after = equal.checked_sub(1).map(|last| &one[last]);
        (!is_open).then(|| Self::new(sides, after, [one.get(equal), other.get(equal)]))
    }

    /// Compares a server's run with that of a client which skips what it does not simulate.
    /// `earlier` are their runs of a tick on which they agreed: what differed then says nothing.
    pub(crate) fn within(
        sides: [String; 2],
        [server, client]: [&[Checkpoint]; 2],
        earlier: Option<[&[Checkpoint]; 2]>,
    ) -> Option<Self> {
        let unmatched = |[server, client]: [&[Checkpoint]; 2]| {
            let theirs: BTreeSet<_> = server.iter().map(|c| (&c.site.label, c.hash)).collect();
            let own = client.iter().filter(|own| !theirs.contains(&(&own.site.label, own.hash)));
            own.map(|own| own.site.label.clone()).collect::<BTreeSet<_>>()
        };
        let noisy = earlier.map(unmatched).unwrap_or_default();
        let (mut rest, mut after, mut next) = (server, None, [None, None]);
        for own in client.iter().filter(|own| !noisy.contains(&own.site.label)) {
            let Some(found) = rest.iter().position(|theirs| is_same(theirs, own)) else {
                next = [rest.iter().find(|theirs| theirs.site.label == own.site.label), Some(own)];
                break;
            };
            (rest, after) = (&rest[found + 1..], Some(own));
        }
        let is_whole = server.len().max(client.len()) < MAX_CHECKPOINTS;
        let parting = Self { is_partial: true, ..Self::new(sides, after, next) };
        (is_whole && parting.place().is_some()).then_some(parting)
    }

    fn new(sides: [String; 2], after: Option<&Checkpoint>, next: [Option<&Checkpoint>; 2]) -> Self {
        let values = match next {
            [Some(one), Some(other)] if one.site.label == other.site.label => {
                prose::of_checkpoint_values(&sides, [one, other].map(|c| c.value.as_deref()))
            }
            _ => None,
        };
        let (after, next) = (after.map(Place::of), next.map(|next| next.map(Place::of)));
        Self { sides, after, next, values, is_partial: false }
    }
}

fn is_same(one: &Checkpoint, other: &Checkpoint) -> bool {
    one.hash == other.hash && one.site.label == other.site.label
}

/// The checkpoints that a step passed, if they were recorded.
pub(crate) fn passed(version: &Version) -> Option<&[Checkpoint]> {
    version.outcome.as_ref()?.checkpoints.as_deref()
}

impl Desync {
    /// Names two runs from equal premises whose results differ, and compares their checkpoints.
    pub(crate) fn set_runs(&mut self, runs: [(Peer, &Version); 2]) {
        self.runs = runs.iter().map(|&(peer, version)| StepId::of(peer, version)).collect();
        let sides = prose::run_names(runs.map(|(peer, _)| peer));
        let both = passed(runs[0].1).zip(passed(runs[1].1));
        self.trace.checkpoints = both.and_then(|both| Parting::between(sides, both.into()));
    }
}
