//! The ranges of the settings that are checked in several places: by a server, a peer or a scenario.

use std::ops::RangeInclusive;
use std::time::Duration;

pub(crate) const TICK_RATE: RangeInclusive<u32> = 10..=240;
pub(crate) const SNAPSHOT_RATE: RangeInclusive<u32> = 1..=240;
pub(crate) const BANDWIDTH: RangeInclusive<u32> = 1000..=100_000_000;
pub(crate) const TIMEOUT: RangeInclusive<Duration> =
    Duration::from_secs(1)..=Duration::from_secs(60);
/// With the prediction, it must fit the 128 inputs that ggrs queues.
pub(crate) const INPUT_DELAY: RangeInclusive<u32> = 0..=12;
pub(crate) const MAX_REWIND: Duration = Duration::from_secs(2);
pub(crate) const MAX_SPECTATORS: u8 = 16;
