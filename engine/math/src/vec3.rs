//! Points and vectors in space.

use serde::{Deserialize, Serialize};

use super::operators::{operators, vector};
use super::triple::Triple;
use super::wide::to_nearest;
use super::{Angle, Fx, Fx64, Vec2, trig};

/// A point or a vector, with `z` up. Operators act on each component, and round and saturate as
/// [`Fx`] does.
///
/// ```
/// use retick_math::{Fx, Vec3};
///
/// assert_eq!(Vec3::from_ints(500, 0, 0).length(), Fx::from_int(500));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Vec3 {
    /// The component along [`Angle::ZERO`].
    pub x: Fx,
    /// The component along [`Angle::QUARTER`].
    pub y: Fx,
    /// The height.
    pub z: Fx,
}

vector!(Vec3 { x, y, z }: Fx);

impl Vec3 {
    /// The unit vector along `z`.
    pub const UP: Self = Self::from_ints(0, 0, 1);

    /// The point at a `height` above a point of the plane.
    #[inline]
    pub const fn above(ground: Vec2, height: Fx) -> Self {
        Self::new(ground.x, ground.y, height)
    }

    /// The point of the plane below it.
    #[inline]
    pub const fn ground(self) -> Vec2 {
        Vec2::new(self.x, self.y)
    }

    /// The unit vector that looks along `heading`, and up by `pitch`. Each component is within 0.501 ε.
    pub fn looking(heading: Angle, pitch: Angle) -> Self {
        let sine = |angle: Angle| i128::from(trig::sine_q31(angle.to_bits()));
        let level = sine(pitch + Angle::QUARTER);
        let parts_q62 =
            [sine(heading + Angle::QUARTER) * level, sine(heading) * level, sine(pitch) << 31];
        Triple(parts_q62).map(|part| to_nearest(part, 1 << 46)).fit()
    }

    /// The heading and the pitch of this direction, each within 1.5 steps if its length is 1 or more.
    pub fn angles(self) -> (Angle, Angle) {
        let Self { x, y, z } = Triple::of(self).resized(1 << 30).unwrap_or_default().fit();
        (self.ground().angle(), Angle::atan2(z, Vec2::new(x, y).length()))
    }

    /// The dot product, rounded toward zero by less than 1 ε. It is out of range once both lengths
    /// pass 181, where [`WideVec3::dot`] is not.
    #[inline]
    #[track_caller]
    pub fn dot(self, other: Self) -> Fx {
        Fx::fit((Triple::of(self).dot(Triple::of(other)) / i128::from(Fx::SCALE)) as i64)
    }

    /// The cross product, rounded toward zero by less than 1 ε. That of +x and +y is +z.
    #[inline]
    #[track_caller]
    pub fn cross(self, other: Self) -> Self {
        Triple::of(self).cross(Triple::of(other)).map(|part| part / i128::from(Fx::SCALE)).fit()
    }

    /// The unit vector along the cross product, within 0.501 ε however long or short the two are.
    /// `None` if they are parallel.
    pub fn normal_to(self, other: Self) -> Option<Self> {
        Triple::of(self).cross(Triple::of(other)).unit()
    }

    /// The length, rounded down by less than 1 ε.
    #[inline]
    #[track_caller]
    pub fn length(self) -> Fx {
        self.distance(Self::ZERO)
    }

    /// The distance to `other`, rounded down by less than 1 ε.
    #[inline]
    #[track_caller]
    pub fn distance(self, other: Self) -> Fx {
        Fx::fit((Triple::of(self) - Triple::of(other)).length() as i64)
    }

    /// Whether `other` is at most `range` away. Exact, and takes no square root.
    #[inline]
    pub fn within(self, other: Self, range: Fx) -> bool {
        let offset = Triple::of(self) - Triple::of(other);
        range >= Fx::ZERO && offset.dot(offset) <= i128::from(range.wide()).pow(2)
    }

    /// The unit vector in this direction, each component within 0.501 ε, or `None` for zero.
    pub fn normalized(self) -> Option<Self> {
        Triple::of(self).unit()
    }

    /// The vector in this direction with the given length, each component within 0.501 ε.
    /// Zero stays zero, and a negative length reverses the direction.
    #[track_caller]
    pub fn with_length(self, length: Fx) -> Self {
        Triple::of(self).resized(length.wide()).unwrap_or_default().fit()
    }

    /// What is left of this motion along a surface: all of it, unless it leads against `normal`.
    /// Each component is within 0.501 ε.
    #[track_caller]
    pub fn slide_along(self, normal: Self) -> Self {
        let (motion, normal) = (Triple::of(self), Triple::of(normal));
        match motion.dot(normal) {
            0.. => self,
            into => (motion - normal.map(|part| to_nearest(part * into, normal.dot(normal)))).fit(),
        }
    }
}

impl Triple {
    /// In units of ε.
    #[inline]
    pub(crate) fn of(vector: Vec3) -> Self {
        Self([vector.x, vector.y, vector.z].map(|part| part.to_bits().into()))
    }

    /// Takes it to be in units of ε.
    #[inline]
    #[track_caller]
    pub(crate) fn fit(self) -> Vec3 {
        let [x, y, z] = self.0.map(|part| part.clamp(i64::MIN.into(), i64::MAX.into()) as i64);
        Vec3::new(Fx::fit(x), Fx::fit(y), Fx::fit(z))
    }

    pub(crate) fn unit(self) -> Option<Vec3> {
        self.resized(Fx::ONE.wide()).map(Self::fit)
    }
}

/// A point of a world that is too large for [`Vec3`].
///
/// Keep places so, and motions and shapes as `Vec3`s. To test two things against each other, put
/// one at the origin and the other at its [`offset_to`](Self::offset_to).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WideVec3 {
    /// As [`Vec3::x`].
    pub x: Fx64,
    /// As [`Vec3::y`].
    pub y: Fx64,
    /// As [`Vec3::z`].
    pub z: Fx64,
}

vector!(WideVec3 { x, y, z }: Fx64);

impl WideVec3 {
    fn triple(self) -> Triple {
        Triple([self.x, self.y, self.z].map(Fx64::wide))
    }

    /// The way to `other`, rounded toward zero by less than 1 ε and saturated.
    #[track_caller]
    pub fn offset_to(self, other: Self) -> Vec3 {
        (other.triple() - self.triple()).map(|part| part / i128::from(Fx::SCALE)).fit()
    }

    /// The dot product, rounded toward zero by less than 3 steps of [`Fx64`].
    #[track_caller]
    pub fn dot(self, other: Self) -> Fx64 {
        let products = self.triple().0.into_iter().zip(other.triple().0);
        Fx64::fit(products.map(|(a, b)| a * b / Fx64::SCALE).sum())
    }

    /// The length, rounded down by less than one step.
    #[track_caller]
    pub fn length(self) -> Fx64 {
        Fx64::fit(self.triple().length())
    }

    /// The distance to `other`, rounded down by less than one step.
    #[track_caller]
    pub fn distance(self, other: Self) -> Fx64 {
        // Where the difference saturates, so does the true distance.
        (other - self).length()
    }

    /// The unit vector in this direction, each component within 0.501 ε, or `None` for zero.
    pub fn normalized(self) -> Option<Vec3> {
        self.triple().unit()
    }
}

impl From<Vec3> for WideVec3 {
    #[inline]
    fn from(narrow: Vec3) -> Self {
        Self::new(narrow.x.into(), narrow.y.into(), narrow.z.into())
    }
}
