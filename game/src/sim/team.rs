//! The two sides, and who is on which.

use retick::PlayerId;
use serde::{Deserialize, Serialize};

/// One of the two sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Team {
    /// The even slots, who start on the left.
    Blue,
    /// The odd slots, who start on the right.
    Orange,
}

impl Team {
    /// The side that `player` is on.
    pub const fn of(player: PlayerId) -> Self {
        if player.slot().is_multiple_of(2) { Self::Blue } else { Self::Orange }
    }
}
