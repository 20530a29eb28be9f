//! Limits the rate at which requests from outside are handled.

use std::time::Duration;

/// Allows a steady rate, and a burst after a quiet spell.
#[derive(Clone, Copy, Debug)]
pub(super) struct Budget {
    cost: Duration,
    credit: Duration,
    /// When all that has been allowed so far is paid off.
    paid_at: Duration,
}

impl Budget {
    pub(super) fn new(per_second: u32, burst: u32) -> Self {
        let cost = Duration::from_secs(1) / per_second;
        Self { cost, credit: cost * burst, paid_at: Duration::ZERO }
    }

    /// Whether one more is allowed at `now`. One that is refused costs nothing.
    pub(super) fn allows(&mut self, now: Duration) -> bool {
        let paid_at = self.paid_at.max(now) + self.cost;
        let is_allowed = paid_at <= now + self.credit;
        if is_allowed {
            self.paid_at = paid_at;
        }
        is_allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_gets_the_burst_and_then_the_rate() {
        let mut budget = Budget::new(10, 5);
        let mut allowed = |millis: std::ops::RangeInclusive<u64>| {
            let attempts = millis.flat_map(|ms| [Duration::from_millis(ms); 20]);
            attempts.filter(|&now| budget.allows(now)).count()
        };
        assert_eq!(allowed(0..=0), 5);
        assert_eq!(allowed(1..=2000), 20);
        assert_eq!(allowed(60_000..=60_000), 5);
    }
}
