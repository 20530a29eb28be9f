//! Remembers what one client has been sent, and what it has acknowledged.

use std::sync::Arc;
use std::time::Duration;

use super::priority::DeferredChanges;
use crate::net::Settings;
use crate::net::wire::{Bases, SNAPSHOT_HISTORY_SECONDS, SnapshotWorld};
use crate::sim::{Past, Tick};
use crate::token_bucket::TokenBucket;

pub(super) struct Downlink {
    /// The snapshots that are bases or may become ones. Clients that were sent the same share one.
    pub(super) sent: Past<Arc<SnapshotWorld>>,
    pub(super) bases: Bases,
    pub(super) acknowledged: Option<Tick>,
    /// The snapshot that is on the reliable channel, and the last tick on which a part of it was.
    reliable_snapshot: Option<(Tick, Tick)>,
    history_ticks: u32,
    budget: TokenBucket,
    pub(super) deferred: DeferredChanges,
}

impl Downlink {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            sent: Past::default(),
            bases: Bases::default(),
            acknowledged: None,
            reliable_snapshot: None,
            history_ticks: SNAPSHOT_HISTORY_SECONDS * settings.tick_rate,
            budget: TokenBucket::new(settings.bandwidth, settings.bandwidth / 4),
            deferred: DeferredChanges::default(),
        }
    }

    /// Whether it waits for a snapshot that went over the reliable channel.
    pub(super) fn is_sending_reliably(&self) -> bool {
        self.reliable_snapshot.is_some()
    }

    /// How many snapshots are on their way.
    pub(super) fn unacknowledged(&self) -> usize {
        self.sent.iter().filter(|(tick, _)| Some(*tick) > self.acknowledged).count()
    }

    pub(super) fn acknowledge(&mut self, tick: Tick) {
        if Some(tick) > self.acknowledged {
            self.acknowledged = Some(tick);
            // A client that has got that far may have let the older bases go as well.
            let is_kept = self.sent.get(tick).is_some();
            self.bases =
                if is_kept { Bases([Some(tick), self.bases.0[0]]) } else { Bases::default() };
        }
    }

    /// Whether a snapshot may go out on `tick`. None does while the reliable channel `is_sending_reliably`
    /// one, or the client is about to acknowledge that, since the next would be as large.
    pub(super) fn is_ready(
        &mut self,
        now: Duration,
        tick: Tick,
        is_sending_reliably: bool,
    ) -> bool {
        if let Some((_, last)) = self.reliable_snapshot.as_mut().filter(|_| is_sending_reliably) {
            *last = tick;
        }
        let is_settled = |(reliable_snapshot, last): &mut (Tick, Tick)| {
            Some(*reliable_snapshot) <= self.acknowledged || tick.since(*last) > self.history_ticks
        };
        self.reliable_snapshot
            .take_if(|reliable_snapshot| !is_sending_reliably && is_settled(reliable_snapshot));
        if self.reliable_snapshot.is_some() {
            return false;
        }
        // The first base stays however old it is, and so do those sent soon after it, of which the
        // client may have the last. So no outage costs a whole state.
        let ([base, earlier], newest) = (self.bases.0, self.sent.newest().map(|(tick, _)| tick));
        let oldest = earlier.or(base).unwrap_or_default().max(tick - self.history_ticks);
        let is_pinned = |at: Tick| {
            base.is_some_and(|base| (base..=base + self.history_ticks / 2).contains(&at))
        };
        self.sent.retain(|at| at >= oldest || is_pinned(at) || Some(at) == newest);
        self.budget.has_room(now)
    }

    pub(super) fn note_sent(
        &mut self,
        now: Duration,
        tick: Tick,
        world: Arc<SnapshotWorld>,
        bytes: usize,
    ) {
        self.budget.spend(now, bytes);
        self.sent.insert(tick, world);
    }

    /// The channel keeps to the rate by itself.
    pub(super) fn note_sent_reliably(&mut self, tick: Tick, world: Arc<SnapshotWorld>) {
        self.reliable_snapshot = Some((tick, tick));
        self.sent.insert(tick, world);
    }
}
