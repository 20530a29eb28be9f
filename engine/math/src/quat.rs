//! Rotations in space.

use std::ops::Mul;

use serde::{Deserialize, Serialize};

use super::triple::Triple;
use super::wide::{to_nearest, with_top_bit};
use super::{Angle, Fx, Vec3, trig};

/// A rotation, as a quaternion. Whatever makes one gives it unit length, within 0.51 ε in each
/// component, so a product of many does not drift. That turns it by at most 0.002°.
///
/// ```
/// use retick_math::{Angle, Quat, Vec3};
///
/// let turn = Quat::from_axis_angle(Vec3::UP, Angle::QUARTER);
/// assert_eq!((turn * turn).rotate(Vec3::from_ints(3, 0, 1)), Vec3::from_ints(-3, 0, 1));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Quat {
    // By these names, states are blended as rotations here, and not number by number.
    #[serde(rename = "qx")]
    x: Fx,
    #[serde(rename = "qy")]
    y: Fx,
    #[serde(rename = "qz")]
    z: Fx,
    #[serde(rename = "qw")]
    w: Fx,
}

impl Default for Quat {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Quat {
    /// No rotation.
    pub const IDENTITY: Self = Self { x: Fx::ZERO, y: Fx::ZERO, z: Fx::ZERO, w: Fx::ONE };

    /// The rotation with these components, `w` last, scaled to unit length. All zeros are no rotation.
    pub fn from_array(parts: [Fx; 4]) -> Self {
        let [x, y, z, w] = parts;
        Self::unit(Triple::of(Vec3::new(x, y, z)), w.wide().into())
    }

    /// `x`, `y`, `z` and `w`.
    pub const fn to_array(self) -> [Fx; 4] {
        [self.x, self.y, self.z, self.w]
    }

    /// By `angle` about `axis`, counter-clockwise as seen from its tip. Without an axis it is none.
    pub fn from_axis_angle(axis: Vec3, angle: Angle) -> Self {
        // Half of an odd angle lies between two steps, where the sum of their sines points the right way.
        let halves = [angle.to_bits() / 2, angle.to_bits().div_ceil(2)];
        let sine = |shift: u16| halves.iter().map(|half| trig::sine_q31(half + shift)).sum();
        match Triple::of(axis).resized(sine(0)) {
            Some(axis) => Self::unit(axis, i128::from(sine(Angle::QUARTER.to_bits()))),
            None => Self::IDENTITY,
        }
    }

    /// The rotation that takes +x to [`Vec3::looking`], and does not roll.
    pub fn looking(heading: Angle, pitch: Angle) -> Self {
        Self::from_axis_angle(Vec3::UP, heading)
            * Self::from_axis_angle(Vec3::from_ints(0, -1, 0), pitch)
    }

    /// The rotation that undoes this one.
    #[must_use]
    pub fn inverse(self) -> Self {
        Self { x: -self.x, y: -self.y, z: -self.z, w: self.w }
    }

    /// `vector` after this rotation, each component within 0.501 ε.
    #[track_caller]
    pub fn rotate(self, vector: Vec3) -> Vec3 {
        // Dividing by the squared length keeps that of the vector, though this one is not quite 1.
        let ((axis, w), vector) = (self.split(), Triple::of(vector));
        let (once, norm) = (axis.cross(vector), (axis.dot(axis) + w * w).max(1));
        let turn = once.map(|part| part * w) + axis.cross(once);
        (vector + turn.map(|part| to_nearest(2 * part, norm))).fit()
    }

    /// The rotation a fraction `t` of the short way to `to`. Its speed is even for small turns, and
    /// in a half turn it is up to 8.2° from an even one.
    pub fn lerp(self, to: Self, t: Fx) -> Self {
        let ((from, from_w), (to, to_w)) = (self.split(), to.split());
        let side = if from.dot(to) + from_w * to_w < 0 { -1 } else { 1 };
        let (rest, share) = (i128::from(Fx::ONE.wide() - t.wide()), side * i128::from(t.wide()));
        let axis = from.map(|part| part * rest) + to.map(|part| part * share);
        Self::unit(axis, from_w * rest + to_w * share)
    }

    fn split(self) -> (Triple, i128) {
        (Triple::of(Vec3::new(self.x, self.y, self.z)), self.w.wide().into())
    }

    fn unit(axis: Triple, w: i128) -> Self {
        let Some(parts) = with_top_bit([axis.0[0], axis.0[1], axis.0[2], w], 40) else {
            return Self::IDENTITY;
        };
        let norm = parts.iter().map(|part| part * part).sum::<i128>().isqrt();
        let [x, y, z, w] = parts.map(|part| Fx::from_bits(to_nearest(part << 16, norm) as i32));
        Self { x, y, z, w }
    }
}

/// `a * b` turns by `b`, and then by `a`.
impl Mul for Quat {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let ((a, a_w), (b, b_w)) = (self.split(), other.split());
        let axis = b.map(|part| part * a_w) + a.map(|part| part * b_w) + a.cross(b);
        Self::unit(axis, a_w * b_w - a.dot(b))
    }
}
