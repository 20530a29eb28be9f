//! Reads a timeline in the order of its ticks, though rollbacks record them out of order.

use std::ops::RangeInclusive;

use crate::replay::Timeline;
use crate::sim::Tick;

/// The chunks to read for `ticks`, each with the first tick of which a later one has anything to tell.
pub fn chunks_to_read(timeline: &Timeline, ticks: &RangeInclusive<Tick>) -> Vec<(usize, Tick)> {
    let firsts: Vec<_> = timeline.chunk_ticks().map(|ticks| *ticks.start()).collect();
    let mut next = Tick(u32::MAX);
    let mut all: Vec<_> = timeline.chunks_within(ticks.clone()).map(|at| (at, next)).collect();
    for (position, own) in all.iter_mut().rev() {
        (*own, next) = (next, next.min(firsts[*position]));
    }
    all
}
