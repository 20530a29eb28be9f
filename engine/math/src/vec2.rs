//! Points and vectors in the plane.

use serde::{Deserialize, Serialize};

use super::operators::{operators, vector};
use super::wide::{Offset, to_nearest, with_top_bit};
use super::{Angle, Fx, trig};

/// A point or a vector. Operators act on each component, and round and saturate as [`Fx`] does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Vec2 {
    /// The component along [`Angle::ZERO`].
    pub x: Fx,
    /// The component along [`Angle::QUARTER`].
    pub y: Fx,
}

vector!(Vec2 { x, y }: Fx);

impl Vec2 {
    /// The dot product, rounded toward zero by less than 1 ε.
    ///
    /// It saturates once both lengths pass 181, so compare distances with
    /// [`within`](Self::within).
    #[inline]
    #[track_caller]
    pub fn dot(self, other: Self) -> Fx {
        let sum = (self.x.wide() * other.x.wide()).saturating_add(self.y.wide() * other.y.wide());
        Fx::fit(sum / Fx::SCALE)
    }

    /// The cross product, rounded toward zero by less than 1 ε. That of +x and +y is positive.
    #[inline]
    #[track_caller]
    pub fn cross(self, other: Self) -> Fx {
        Fx::fit((self.x.wide() * other.y.wide() - self.y.wide() * other.x.wide()) / Fx::SCALE)
    }

    /// This vector after a quarter turn, from +x toward +y.
    #[inline]
    #[track_caller]
    pub fn perp(self) -> Self {
        Self::new(-self.y, self.x)
    }

    /// The length, rounded down by less than 1 ε.
    #[inline]
    #[track_caller]
    pub fn length(self) -> Fx {
        let squared = Offset::of(self).length_squared() as u64;
        Fx::fit(squared.isqrt() as i64)
    }

    /// The distance to `other`, rounded down by less than 1 ε.
    #[inline]
    #[track_caller]
    pub fn distance(self, other: Self) -> Fx {
        // Where the difference saturates, so does the true distance.
        (other - self).length()
    }

    /// Whether `other` is at most `range` away. Exact, and takes no square root.
    #[inline]
    pub fn within(self, other: Self, range: Fx) -> bool {
        range >= Fx::ZERO && Offset::between(self, other).within(range.wide())
    }

    /// The unit vector in this direction, each component within 0.501 ε, or `None` for zero.
    #[inline]
    pub fn normalized(self) -> Option<Self> {
        Offset::of(self).unit()
    }

    /// The vector in this direction with the given length, each component within
    /// 0.5 ε + `length` / 2²⁹.
    ///
    /// Zero stays zero, and a negative length reverses the direction.
    #[inline]
    pub fn with_length(self, length: Fx) -> Self {
        resize(self.x.wide().into(), self.y.wide().into(), length).unwrap_or(Self::ZERO)
    }

    /// The direction, within 0.52 steps. That of zero is [`Angle::ZERO`].
    #[inline]
    pub fn angle(self) -> Angle {
        Angle::atan2(self.y, self.x)
    }

    /// This vector turned by `angle`, each component within 0.5 ε + its length / 2³¹.
    ///
    /// Quarter turns are exact.
    pub fn rotated(self, angle: Angle) -> Self {
        let sin = trig::sine_q31(angle.to_bits());
        let cos = trig::sine_q31((angle + Angle::QUARTER).to_bits());
        let (x, y) = (self.x.wide(), self.y.wide());
        let narrow = |part_q31| Fx::saturate(to_nearest(part_q31, 1 << 31));
        Self::new(narrow(x * cos - y * sin), narrow(x * sin + y * cos))
    }
}

impl Angle {
    /// The unit vector at this angle, each component within 0.501 ε.
    #[inline]
    pub fn direction(self) -> Vec2 {
        Vec2::new(self.cos(), self.sin())
    }
}

impl Offset {
    #[inline]
    pub(crate) fn between(from: Vec2, to: Vec2) -> Self {
        Self { x: to.x.wide() - from.x.wide(), y: to.y.wide() - from.y.wide() }
    }

    #[inline]
    pub(crate) fn of(vector: Vec2) -> Self {
        Self::between(Vec2::ZERO, vector)
    }

    #[inline]
    pub(crate) fn unit(self) -> Option<Vec2> {
        resize(self.x.into(), self.y.into(), Fx::ONE)
    }
}

/// The vector along (`x`, `y`) that has the given length, unless both are zero.
pub(crate) fn resize(x: i128, y: i128, length: Fx) -> Option<Vec2> {
    // With the longer component at 31 bits, tiny vectors keep their direction and the squares of
    // huge ones fit 64 bits.
    let [x, y] = with_top_bit([x, y], 30)?.map(|part| part as i64);
    let norm = (x * x + y * y).isqrt();
    let [x, y] = [x, y].map(|part| Fx::saturate(to_nearest(part * length.wide(), norm)));
    Some(Vec2::new(x, y))
}
