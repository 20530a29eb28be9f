//! Syncs time: the peer that is ahead waits, so that it does not do all the rolling back.

/// How far this machine runs ahead of one other.
///
/// Each side sees the other late by the one-way delay. Half the difference
/// between what the two see is free of that delay, and needs no clock.
#[derive(Debug, Default)]
pub(super) struct FrameAdvantage {
    twice_the_sum: i64,
    samples: i64,
}

impl FrameAdvantage {
    /// `here` and `there` are by how many frames each side saw itself in front of the other.
    pub(super) fn sample(&mut self, here: i64, there: i64) {
        self.twice_the_sum += here - there;
        self.samples += 1;
    }

    /// The mean in whole ticks since it was last taken. Less than one is left alone.
    pub(super) fn take(&mut self) -> u32 {
        let Self { twice_the_sum, samples } = std::mem::take(self);
        twice_the_sum.checked_div(2 * samples).unwrap_or(0).try_into().unwrap_or(0)
    }
}

/// Measures the advantage for half a second, and then gives it up a tick at a time.
#[derive(Debug, Default)]
pub(super) struct TimeSync {
    measured: u32,
    owed: u32,
}

impl TimeSync {
    /// How many periods the tick that has just run should last. `advantage` takes the measurement.
    pub(super) fn periods(&mut self, tick_rate: u32, advantage: impl FnOnce() -> u32) -> u64 {
        if self.owed > 0 {
            self.owed -= 1;
            // What was measured while waiting is out of date.
            advantage();
            return 2;
        }
        self.measured += 1;
        if self.measured >= tick_rate / 2 {
            (self.measured, self.owed) = (0, advantage().min(tick_rate / 4));
        }
        1
    }
}
