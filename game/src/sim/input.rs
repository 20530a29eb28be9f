//! Defines a player's input for one tick.

use retick::math::{Angle, Fx, Vec2};
use serde::{Deserialize, Serialize};

const SQRT_HALF: Fx = Fx::from_bits(46_341);

/// The keys and the mouse during one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// Walk towards `-y`.
    pub up: bool,
    /// Walk towards `+y`.
    pub down: bool,
    /// Walk towards `-x`.
    pub left: bool,
    /// Walk towards `+x`.
    pub right: bool,
    /// Where the gun and the shield point.
    pub aim: Angle,
    /// Shoot, if the rules allow it.
    pub fire: bool,
    /// Hold the shield up.
    pub shield: bool,
}

impl Input {
    /// The way that the keys point: a unit vector, or zero.
    pub fn heading(&self) -> Vec2 {
        let axis = |less: bool, more: bool| i32::from(more) - i32::from(less);
        let (x, y) = (axis(self.left, self.right), axis(self.up, self.down));
        Vec2::from_ints(x, y) * if x * y == 0 { Fx::ONE } else { SQRT_HALF }
    }
}
