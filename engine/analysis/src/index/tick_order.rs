//! Reads a timeline in the order of its ticks, though rollbacks record them out of order.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::finals::{Finals, TickRecords};
use crate::record::MAX_ROLLBACK;
use crate::replay::{Chunk, ReplayError, Timeline};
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

/// Hands out each tick once, when no later chunk has more to tell of it. It holds a chunk, and no
/// more ticks before that than a rollback can reach.
pub(crate) struct TickReader {
    timeline: Timeline,
    chunks: std::vec::IntoIter<(usize, Tick)>,
    /// The ticks that are wanted and have not been handed out.
    wanted: RangeInclusive<Tick>,
    finals: Finals,
}

impl TickReader {
    pub(crate) fn new(timeline: &Timeline, wanted: RangeInclusive<Tick>) -> Self {
        let chunks = chunks_to_read(timeline, &wanted);
        let finals = match chunks.first() {
            Some((0, _)) => Finals::default(),
            _ => Finals::midway(),
        };
        Self { timeline: timeline.clone(), chunks: chunks.into_iter(), wanted, finals }
    }

    /// Reads one chunk, and gives the ticks that it completes. After the last there is `None`.
    pub(crate) fn read(&mut self) -> Result<Option<BTreeMap<Tick, TickRecords>>, ReplayError> {
        let Some((position, next)) = self.chunks.next() else { return Ok(None) };
        let Chunk { snapshots, versions, checks, .. } = self.timeline.chunk(position)?;
        self.finals.add(snapshots, versions, &checks);
        self.finals.open.retain(|tick, _| self.wanted.contains(tick));

        let furthest = self.finals.open.last_key_value().map_or(Tick(0), |(tick, _)| *tick);
        let first_open = next.max(furthest - MAX_ROLLBACK).max(*self.wanted.start());
        self.wanted = first_open..=*self.wanted.end();
        Ok(Some(self.finals.take_before(self.timeline.header(), first_open)))
    }
}
