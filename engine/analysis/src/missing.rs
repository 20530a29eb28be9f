//! What the files of a match show to be missing, without a chunk being read.

use crate::prose::gaps::UNREADABLE;
use crate::replay::{Gap, Loss, Replay, Timeline};
use crate::sim::Tick;

/// The gaps that reach into the ticks `from` to `to`. A file that cannot be read lacks them all.
pub(crate) fn gaps_within(replay: &Replay, from: Tick, to: Tick) -> Vec<Gap> {
    let stated = replay.timelines().iter().flat_map(Timeline::stated_gaps);
    let stated = stated.filter(|gap| gap.from <= to && (gap.is_final() || from <= gap.to));
    let unreadable = replay.unreadable_peers().filter(|&peer| replay.timeline(peer).is_none());
    let lost = |peer| Gap::new(peer, from..=to, Loss::Damaged).because(UNREADABLE);
    stated.cloned().chain(unreadable.map(lost)).collect()
}
