//! How deep an input queue is, and how deep it should be.
//!
//! The measured depth shakes with every late packet, and a remedy shows in it
//! only a round trip later. So the controller steers by a smoothed level that counts
//! each remedy at once, within a dead band that is wider than one remedy. That
//! is why it does not oscillate.

/// The depth to hold on a link without jitter, in ticks.
const BASE_DEPTH: f64 = 2.0;
/// How far below and above its target the level may lie.
const DEAD_BAND: (f64, f64) = (0.5, 1.0);
/// The weight of one tick's depth in the level.
const SMOOTHING: f64 = 1.0 / 32.0;
/// The allowance rises by this when a dip exceeds it, and falls by a hundredth of
/// it otherwise. So it settles where one dip in a hundred exceeds it.
const ALLOWANCE_STEP: f64 = 0.05;
/// The dip that the base depth absorbs with a tick to spare for the dead band.
const FREE_DIP: f64 = 0.5;

/// A change to the depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Advice {
    Lengthen,
    Shorten,
}

#[derive(Debug)]
pub(super) struct DepthController {
    level: f64,
    /// The ticks kept in hand against jitter and loss.
    allowance: f64,
    /// Ticks since an input last arrived.
    silence: u32,
    /// A longer silence is an outage, which says nothing about jitter.
    max_silence: u32,
}

impl DepthController {
    pub(super) fn new(tick_rate: u32) -> Self {
        Self { level: BASE_DEPTH, allowance: 1.0, silence: 0, max_silence: tick_rate / 6 + 1 }
    }

    /// The depth at which to start applying inputs.
    pub(super) fn target(&self) -> u32 {
        (BASE_DEPTH + self.allowance).round() as u32
    }

    /// Forgets the level, after the queue has started afresh.
    pub(super) fn restart(&mut self, depth: i64) {
        (self.level, self.silence) = (depth as f64, 0);
    }

    /// Takes a tick's depth, as it will be once every remedy under way has worked.
    pub(super) fn observe(&mut self, depth: i64, has_arrivals: bool) -> Option<Advice> {
        let was_out = self.silence >= self.max_silence;
        self.silence = if has_arrivals { 0 } else { self.silence.saturating_add(1) };
        if was_out {
            self.level = depth as f64;
            return None;
        }
        let dip = self.level - depth as f64;
        let step = if dip > self.allowance + FREE_DIP { 1.0 } else { -0.01 };
        self.allowance =
            (self.allowance + step * ALLOWANCE_STEP).clamp(0.0, self.max_silence.into());
        self.level -= dip * SMOOTHING;

        match self.level - (BASE_DEPTH + self.allowance) {
            _ if !has_arrivals => None,
            excess if excess < -DEAD_BAND.0 => Some(Advice::Lengthen),
            excess if excess > DEAD_BAND.1 => Some(Advice::Shorten),
            _ => None,
        }
    }

    /// Counts a change to the depth that is certain to come.
    pub(super) fn expect(&mut self, change: Advice) {
        self.level += if change == Advice::Lengthen { 1.0 } else { -1.0 };
    }
}
