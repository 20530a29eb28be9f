//! Limits a rate of packets, requests or bytes: a token bucket on the caller's clock.

use std::time::Duration;

/// Allows a steady rate, and a burst after a quiet spell.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TokenBucket {
    per_second: u32,
    credit: Duration,
    /// When all that has been spent so far is paid off.
    paid_at: Duration,
}

impl TokenBucket {
    pub(crate) fn new(per_second: u32, burst: u32) -> Self {
        let credit = Duration::from_secs(1) / per_second * burst;
        Self { per_second, credit, paid_at: Duration::ZERO }
    }

    /// Whether anything is left at `now`. What is then spent may exceed that, and is owed.
    pub(crate) fn has_room(&self, now: Duration) -> bool {
        self.paid_at.max(now) + Duration::from_secs(1) / self.per_second <= now + self.credit
    }

    pub(crate) fn spend(&mut self, now: Duration, amount: usize) {
        self.paid_at = self.paid_at.max(now) + Duration::from_secs(amount as u64) / self.per_second;
    }

    /// Whether one more is allowed at `now`. One that is refused costs nothing.
    #[cfg(any(test, feature = "udp"))]
    pub(crate) fn allows(&mut self, now: Duration) -> bool {
        let is_allowed = self.has_room(now);
        self.spend(now, is_allowed.into());
        is_allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_gets_the_burst_and_then_the_rate() {
        let mut budget = TokenBucket::new(10, 5);
        let mut allowed = |millis: std::ops::RangeInclusive<u64>| {
            let attempts = millis.flat_map(|ms| [Duration::from_millis(ms); 20]);
            attempts.filter(|&now| budget.allows(now)).count()
        };
        assert_eq!(allowed(0..=0), 5);
        assert_eq!(allowed(1..=2000), 20);
        assert_eq!(allowed(60_000..=60_000), 5);
    }
}
