//! Reads the server's clock off a client's packets.
//!
//! A snapshot of tick T arrives half a round trip after the server ran T, so
//! each one dates the client's clock. The median of those nearby sheds jitter,
//! and is local enough to follow drift. As in NTP, a link that is slower one
//! way than the other shifts the result by half the difference.

use std::collections::VecDeque;

use crate::replay::{Check, Millis};

/// How many snapshots on either side of a moment are consulted.
const NEIGHBOURS: usize = 15;

#[derive(Default)]
pub(crate) struct Clock {
    ticks_per_ms: f64,
    /// A local time, and the server's tick then minus that time in ticks.
    offsets: VecDeque<(Millis, f64)>,
}

impl Clock {
    /// Takes the checks of the next chunk, and forgets those that it is far from.
    pub(crate) fn hear(&mut self, checks: &[Check], tick_rate: u32) {
        self.ticks_per_ms = f64::from(tick_rate) / 1e3;
        self.offsets.drain(..self.offsets.len().saturating_sub(2 * NEIGHBOURS));
        for check in checks {
            let Some(round_trip) = check.round_trip else { continue };
            let sent = check.at.0 as f64 - round_trip.0 as f64 / 2.0;
            self.offsets.push_back((check.at, f64::from(check.tick.0) - sent * self.ticks_per_ms));
        }
    }

    /// The server's time, in ticks, when the client's clock showed `at`.
    pub(crate) fn moment(&self, at: Millis) -> Option<f64> {
        let middle = self.offsets.partition_point(|(heard, _)| *heard < at);
        let near = self.offsets.iter().skip(middle.saturating_sub(NEIGHBOURS)).take(2 * NEIGHBOURS);
        let mut near: Vec<_> = near.map(|(_, offset)| *offset).collect();
        near.sort_by(f64::total_cmp);
        Some(near.get(near.len() / 2)? + at.0 as f64 * self.ticks_per_ms)
    }
}
