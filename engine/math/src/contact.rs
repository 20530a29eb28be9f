//! Defines the result of a swept test, in the plane or in space.

use super::{Fx, Vec2};

/// When and how a moving shape first touches an obstacle. In space it is a `Contact<Vec3>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Contact<V = Vec2> {
    /// The fraction of the motion, from 0 to 1, rounded down: in the plane by less than 1 ε.
    pub time: Fx,
    /// The unit vector away from the obstacle: in the plane, each component within 1.5 ε.
    ///
    /// Where no way is away, as with two circles on one centre, it opposes the motion. Without a
    /// motion it is +x in the plane, and up in space. A centre that lies on a wall is sent to one
    /// of its sides, and one inside a box to the nearest.
    pub normal: V,
}
