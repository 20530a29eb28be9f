//! Simulates links that delay, lose and repeat datagrams, and clocks that drift.

use std::collections::BTreeMap;
use std::time::Duration;

use super::plan::{ClientPlan, Line, Span};
use crate::math::Rng;

const MILLION: u32 = 1_000_000;

/// One direction between two machines.
#[derive(Debug)]
pub struct SimulatedLink {
    line: Line,
    rng: Rng,
}

impl SimulatedLink {
    /// Each link has its own luck, so that traffic on one never changes what happens on another.
    pub fn new(line: &Line, seed: u64, key: &[u64]) -> Self {
        Self { line: line.clone(), rng: Rng::keyed(seed, key) }
    }

    /// When a datagram sent at `now` arrives: never, once or twice.
    pub fn arrivals(&mut self, now: Duration) -> impl Iterator<Item = Duration> + use<> {
        if self.line.heal.is_some_and(|heal| now >= heal) {
            self.line = Line { delay: self.line.delay, ..Line::default() };
        }
        let is_lost = self.chance(self.line.loss_percent);
        let is_doubled = self.chance(self.line.duplicate_percent);
        let times = [now + self.delay(), now + self.delay()];
        let is_open = |time| Span::after(self.line.outages.as_deref().unwrap_or(&[]), time) == time;
        let copies = if is_lost || !is_open(now) { 0 } else { 1 + usize::from(is_doubled) };
        times.map(|time| is_open(time).then_some(time)).into_iter().take(copies).flatten()
    }

    fn chance(&mut self, percent: Option<f64>) -> bool {
        f64::from(self.rng.below(MILLION)) < percent.unwrap_or(0.0) * f64::from(MILLION / 100)
    }

    fn delay(&mut self) -> Duration {
        let (delay, jitter) =
            (self.line.delay.unwrap_or_default(), self.line.jitter.unwrap_or_default());
        (delay + 2 * jitter * self.rng.below(MILLION + 1) / MILLION).saturating_sub(jitter)
    }
}

/// What is on its way, in the order of arrival, and of sending where that is the same.
#[derive(Debug)]
#[doc(hidden)]
pub struct InFlight<T> {
    pub(super) items: BTreeMap<(Duration, u64), T>,
    sent: u64,
}

impl<T> Default for InFlight<T> {
    fn default() -> Self {
        Self { items: BTreeMap::new(), sent: 0 }
    }
}

impl<T> InFlight<T> {
    pub fn push(&mut self, arrival: Duration, item: T) {
        self.sent += 1;
        self.items.insert((arrival, self.sent), item);
    }

    /// The next item that arrives by `until`.
    pub fn pop(&mut self, until: Duration) -> Option<(Duration, T)> {
        let first = self.items.first_entry().filter(|first| first.key().0 <= until)?;
        Some((first.key().0, first.remove()))
    }
}

/// A machine's own clock, which starts anywhere and may run fast, and the times at which it freezes.
#[derive(Debug)]
#[doc(hidden)]
pub struct DriftingClock {
    start: Duration,
    /// Its nanoseconds to a million true ones.
    speed: u128,
    stalls: Vec<Span>,
}

impl DriftingClock {
    /// That of the machine with this `number` in its match.
    pub fn new(plan: &ClientPlan, seed: u64, number: u64) -> Self {
        let speed = f64::from(MILLION) * (1.0 + plan.drift_percent.unwrap_or(0.0) / 100.0);
        let start =
            Duration::from_micros(Rng::keyed(seed, &[number, 0]).below(100 * MILLION).into());
        Self { start, speed: speed.round() as u128, stalls: plan.stalls.clone() }
    }

    pub fn local(&self, time: Duration) -> Duration {
        self.start + Duration::from_nanos_u128(time.as_nanos() * self.speed / u128::from(MILLION))
    }

    /// The first true time from `now` on at which it shows `local`, and its machine is awake.
    pub fn wakes_at(&self, local: Duration, now: Duration) -> Duration {
        let nanos = local.saturating_sub(self.start).as_nanos() * u128::from(MILLION);
        Span::after(&self.stalls, Duration::from_nanos_u128(nanos.div_ceil(self.speed)).max(now))
    }
}
