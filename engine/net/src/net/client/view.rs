//! Chooses the moment of the server's past that a client shows: its interpolation delay.
//!
//! It runs two snapshot intervals behind the arrivals, so that one lost snapshot
//! goes unseen. It never runs backwards and never passes the newest snapshot.

use std::time::Duration;

use crate::net::Settings;
use crate::sim::{Past, Tick, ViewTime};

const SUBTICKS: i64 = ViewTime::SUBTICKS;
/// The view is left alone while it is this near its target, so that it moves in even steps.
const DEAD_BAND: i64 = SUBTICKS / 2;
/// To reach its target the view runs fast or slow by one part in so many.
const SLEW: i64 = 16;

/// All moments and spans here are in subticks.
#[derive(Debug, Default)]
pub(super) struct ViewClock {
    tick_rate: u32,
    delay: i64,
    /// An error larger than this is jumped over.
    max_slew: i64,
    /// A snapshot's tick minus the local time of its arrival, smoothed.
    arrival: Option<i64>,
    /// The view minus the local time.
    shift: i64,
    is_slewing: bool,
    last_time: i64,
    last_view: i64,
}

impl ViewClock {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            tick_rate: settings.tick_rate,
            delay: 2 * i64::from(settings.snapshot_interval()) * SUBTICKS,
            max_slew: i64::from(settings.tick_rate) * SUBTICKS / 4,
            ..Self::default()
        }
    }

    fn local(&self, now: Duration) -> i64 {
        let per_second = u128::from(self.tick_rate) * SUBTICKS as u128;
        ((now.as_nanos() * per_second + 500_000_000) / 1_000_000_000) as i64
    }

    pub(super) fn observe(&mut self, now: Duration, snapshot: Tick) {
        let sample = ViewTime::at(snapshot).subticks() - self.local(now);
        match &mut self.arrival {
            Some(mean) if (sample - *mean).abs() <= self.max_slew => *mean += (sample - *mean) / 16,
            _ => (self.arrival, self.shift) = (Some(sample), sample - self.delay),
        }
    }

    /// The two snapshots to blend at `now`, and the fraction. `None` before the first.
    pub(super) fn advance<S>(&mut self, now: Duration, snapshots: &Past<S>) -> Option<ViewTime> {
        let time = self.local(now);
        let step = (time - std::mem::replace(&mut self.last_time, time)).max(0) / SLEW;
        let error = self.arrival? - self.delay - self.shift;
        self.is_slewing = error.abs() > if self.is_slewing { step } else { DEAD_BAND };
        if self.is_slewing {
            self.shift += error.clamp(-step, step);
        }

        let newest = ViewTime::at(snapshots.newest()?.0).subticks();
        self.last_view = (time + self.shift).min(newest).max(self.last_view);
        let mut later = None;
        for (tick, _) in snapshots.iter().rev() {
            let ahead = self.last_view - ViewTime::at(tick).subticks();
            match later {
                _ if ahead < 0 => later = Some(tick),
                // Across an outage there is nothing worth blending.
                Some(to) if to.since(tick) <= self.tick_rate => {
                    let fraction = ahead / i64::from(to.since(tick));
                    return Some(ViewTime::between(tick, to, fraction as u8));
                }
                _ => return Some(ViewTime::at(tick)),
            }
        }
        later.map(ViewTime::at)
    }
}
