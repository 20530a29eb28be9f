//! ggrs's frames as ticks.

use crate::sim::Tick;

/// ggrs holds no input that is older, so it cannot roll back further.
pub(super) const MAX_ROLLBACK: u32 = 128;

/// The tick of the state that ggrs saves as `frame`, which is what `frame` steps give.
pub(super) fn tick_of(frame: ggrs::Frame) -> Tick {
    Tick(frame.try_into().unwrap_or(0))
}
