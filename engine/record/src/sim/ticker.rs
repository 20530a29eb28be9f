//! Schedules ticks at a fixed rate. It reads no clock: times are arguments.

use std::time::Duration;

/// A machine that is further behind than this lets the time go, and does not race to make it up.
const MAX_CATCH_UP: Duration = Duration::from_millis(250);

/// Deadlines are counted from one origin, so that rounding never adds up.
#[derive(Debug)]
#[doc(hidden)]
pub struct Ticker {
    rate: u32,
    origin: Duration,
    periods: u64,
}

impl Ticker {
    /// The first tick is due at `first`.
    pub fn new(rate: u32, first: Duration) -> Self {
        Self { rate, origin: first, periods: 0 }
    }

    pub fn due(&self) -> Duration {
        self.origin + Duration::from_secs(self.periods) / self.rate
    }

    pub fn period(&self) -> Duration {
        Duration::from_secs(1) / self.rate
    }

    /// A tick has run at `now`, and the next is due so many periods after it was.
    pub fn advance(&mut self, now: Duration, periods: u64) {
        if now.saturating_sub(self.due()) > MAX_CATCH_UP {
            (self.origin, self.periods) = (now, 0);
        }
        self.periods += periods;
    }
}
