//! Decides when an input queue should grow or shrink, to absorb jitter with the least delay.
//!
//! The measured depth shakes with every late packet, and a remedy shows in it
//! only a round trip later. So the controller steers by a smoothed level that
//! counts each remedy at once, within a dead band that is wider than one remedy.
//! That is why it does not oscillate.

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
pub(super) enum DepthChange {
    Lengthen,
    Shorten,
}

#[derive(Debug, Default)]
pub(super) struct DepthController {
    /// The smoothed depth, in ticks.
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
    pub(super) fn observe(&mut self, depth: i64, has_arrivals: bool) -> Option<DepthChange> {
        let was_out = self.silence >= self.max_silence;
        self.silence = if has_arrivals { 0 } else { self.silence.saturating_add(1) };
        if was_out {
            // An outage drains the queue and its end floods it. Learning from either would
            // leave the player with extra delay long after the link has healed.
            self.level = depth as f64;
            return None;
        }
        let dip = self.level - depth as f64;
        // Quick to rise and slow to fall: an empty queue costs a correction, and a long
        // one only some delay.
        let step = if dip > self.allowance + FREE_DIP { 1.0 } else { -0.01 };
        self.allowance =
            (self.allowance + step * ALLOWANCE_STEP).clamp(0.0, self.max_silence.into());
        self.level -= dip * SMOOTHING;

        match self.level - (BASE_DEPTH + self.allowance) {
            // A queue that drains in silence does not show that the client is slow.
            _ if !has_arrivals => None,
            excess if excess < -DEAD_BAND.0 => Some(DepthChange::Lengthen),
            excess if excess > DEAD_BAND.1 => Some(DepthChange::Shorten),
            _ => None,
        }
    }

    /// Counts a change to the depth that is certain to come.
    pub(super) fn expect(&mut self, change: DepthChange) {
        // Smoothing would take dozens of ticks to show it, and ask for it again on each.
        self.level += if change == DepthChange::Lengthen { 1.0 } else { -1.0 };
    }
}
