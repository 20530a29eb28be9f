//! Merges the machines' changes into a bounded list of rows, and marks those that differ.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::change::summarise;
use crate::index::field_changes::{FieldEvent, NewValue};
use crate::replay::Peer;
use crate::report::{HistoryRow, MAX_HISTORY_ROWS, UnknownTicks, WhyUnknown};
use crate::sim::Tick;

/// How many ranges of unknown ticks a machine has for one reason. The last takes in all later ones.
const MAX_RANGES: usize = 8;

pub(super) struct Rows {
    by_tick: BTreeMap<Tick, Vec<HistoryRow>>,
    count: usize,
    /// It moves back when the rows no longer fit, so that all machines are shown up to one tick.
    last_tick: Tick,
    unknown: BTreeMap<Peer, Vec<UnknownTicks>>,
}

impl Rows {
    pub(super) fn new(last_tick: Tick) -> Self {
        Self { by_tick: BTreeMap::new(), count: 0, last_tick, unknown: BTreeMap::new() }
    }

    pub(super) fn last_tick(&self) -> Tick {
        self.last_tick
    }

    /// Takes each machine's events in their order.
    pub(super) fn add(&mut self, peer: Peer, event: FieldEvent<'_>) {
        match event {
            FieldEvent::Value(new) if new.tick <= self.last_tick => self.add_value(peer, new),
            FieldEvent::Value(_) => {}
            FieldEvent::Unknown(ticks, why) => self.add_unknown(peer, ticks, why),
        }
    }

    fn add_value(&mut self, peer: Peer, new: &NewValue<'_>) {
        let (change, rows) = (summarise(new), self.by_tick.entry(new.tick).or_default());
        if let Some(equal) = rows.iter_mut().find(|row| row.change == change) {
            equal.peers.push(peer);
            return;
        }
        rows.push(HistoryRow { tick: new.tick, peers: vec![peer], differs: false, change });
        self.count += 1;
        if self.count > MAX_HISTORY_ROWS
            && let Some((tick, dropped)) = self.by_tick.pop_last()
        {
            self.count -= dropped.len();
            self.last_tick = tick - 1;
        }
    }

    fn add_unknown(&mut self, peer: Peer, ticks: RangeInclusive<Tick>, why: WhyUnknown) {
        let ((from, to), ranges) = (ticks.into_inner(), self.unknown.entry(peer).or_default());
        // Snapshots would cut such ticks into a range for every two or three.
        let most = if why == WhyUnknown::NotSimulated { 1 } else { MAX_RANGES };
        let is_full = ranges.iter().filter(|it| it.why == why).count() >= most;
        match ranges.iter_mut().rfind(|it| it.why == why) {
            Some(last) if last.to + 1 == from => last.to = to,
            Some(last) if is_full => (last.to, last.is_partial) = (to, true),
            _ => ranges.push(UnknownTicks { peer, from, to, why, is_partial: false }),
        }
    }

    pub(super) fn finish(self) -> (Vec<HistoryRow>, Vec<UnknownTicks>) {
        let Self { by_tick, last_tick, unknown, .. } = self;
        let mut all = Vec::new();
        // The digests of the values that each machine had on the latest tick with a row of its own.
        let mut held = BTreeMap::<Peer, Vec<Option<u64>>>::new();
        for (tick, mut rows) in by_tick {
            rows.sort_by_key(|row| row.change.order);
            let mut fresh = BTreeMap::<Peer, Vec<Option<u64>>>::new();
            for row in &rows {
                for peer in &row.peers {
                    fresh.entry(*peer).or_default().push(row.change.digest);
                }
            }
            let is_known = |peer: &Peer| {
                let mut ranges = unknown.get(peer).into_iter().flatten();
                !ranges.any(|it| (it.from..=it.to).contains(&tick))
            };
            let unchanged: Vec<Option<u64>> = held
                .iter()
                .filter(|&(peer, _)| !fresh.contains_key(peer) && is_known(peer))
                .filter_map(|(_, digests)| digests.last().copied())
                .collect();
            for row in &mut rows {
                let own = row.change.digest;
                row.differs = unchanged.iter().any(|other| *other != own)
                    || fresh.values().any(|others| !others.contains(&own));
            }
            held.extend(fresh);
            all.extend(rows);
        }
        let unknown = unknown.into_values().flatten().filter(|it| it.from <= last_tick);
        (all, unknown.map(|it| UnknownTicks { to: it.to.min(last_tick), ..it }).collect())
    }
}
