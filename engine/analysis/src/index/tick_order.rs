//! Reads a timeline in the order of its ticks, though rollbacks record them out of order.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::finals::is_final;
use crate::record::MAX_ROLLBACK;
use crate::replay::{Check, Chunk, Mode, ReplayError, Timeline, Version};
use crate::schema::Flat;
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

/// A machine's last word on one tick.
#[derive(Default)]
pub(crate) struct TickRecords {
    /// The version that ran last.
    pub(crate) version: Option<Version>,
    /// False if a peer has not confirmed that version.
    pub(crate) is_final: bool,
    pub(crate) snapshot: Option<Flat>,
    check: Option<Check>,
}

/// Hands out each tick once, when no later chunk has more to tell of it. It holds a chunk, and no
/// more ticks before that than a rollback can reach.
pub(crate) struct TickReader {
    timeline: Timeline,
    chunks: std::vec::IntoIter<(usize, Tick)>,
    /// The ticks that are wanted and have not been handed out.
    wanted: RangeInclusive<Tick>,
    open: BTreeMap<Tick, TickRecords>,
}

impl TickReader {
    pub(crate) fn new(timeline: &Timeline, wanted: RangeInclusive<Tick>) -> Self {
        let chunks = chunks_to_read(timeline, &wanted).into_iter();
        Self { timeline: timeline.clone(), chunks, wanted, open: BTreeMap::new() }
    }

    /// Reads one chunk, and gives the ticks that it completes. After the last there is `None`.
    pub(crate) fn read(&mut self) -> Result<Option<BTreeMap<Tick, TickRecords>>, ReplayError> {
        let Some((position, next)) = self.chunks.next() else { return Ok(None) };
        let Chunk { snapshots, versions, checks, .. } = self.timeline.chunk(position)?;
        for given in snapshots.into_iter().filter(|it| self.wanted.contains(&it.tick)) {
            self.open.entry(given.tick).or_default().snapshot = Some(given.state);
        }
        for version in versions.into_iter().filter(|it| self.wanted.contains(&it.tick)) {
            let records = self.open.entry(version.tick).or_default();
            records.version = Some(version);
        }
        for check in checks.into_iter().filter(|it| self.wanted.contains(&it.tick)) {
            self.open.entry(check.tick).or_default().check = Some(check);
        }

        let furthest = self.open.last_key_value().map_or(Tick(0), |(tick, _)| *tick);
        let first_open = next.max(furthest - MAX_ROLLBACK).max(*self.wanted.start());
        self.wanted = first_open..=*self.wanted.end();
        let later = self.open.split_off(&first_open);
        let mut complete = std::mem::replace(&mut self.open, later);

        let header = self.timeline.header();
        // The step before a clip has no check of its own.
        let lead_in = self.timeline.ticks().filter(|_| header.clip).map(|all| *all.start());
        for (tick, records) in &mut complete {
            records.is_final = header.mode() != Mode::P2p
                || Some(*tick) == lead_in
                || records.version.as_ref().is_some_and(|it| is_final(header, it, records.check));
        }
        Ok(Some(complete))
    }
}
