//! The frames of ggrs as ticks. It is apart from the feature `ggrs`, since Bevy brings its own ggrs.

use crate::sim::Tick;

/// The tick of the state that ggrs saves as `frame`, which is what `frame` steps give.
pub fn tick_of(frame: i32) -> Tick {
    Tick(frame.try_into().unwrap_or(0))
}

/// The last tick that no rollback can change, once every input up to the frame `confirmed` is known.
pub fn last_final(confirmed: i32, last_saved: Option<Tick>) -> Tick {
    // With sparse saving, a rollback goes back to the last save, past confirmed ticks.
    let known = tick_of(confirmed.saturating_add(1));
    last_saved.map_or(known, |saved| known.min(saved))
}
