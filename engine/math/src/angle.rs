//! Defines `Angle`, which wraps at a full turn.

use serde::{Deserialize, Serialize};

use super::operators::operators;
use super::wide::to_nearest;
use super::{Fx, trig};

const STEPS_PER_TURN: i32 = 1 << 16;

/// An angle in steps, 65,536 to the turn: 0 along +x, growing toward +y.
///
/// Arithmetic wraps. The order is that of [`to_bits`](Self::to_bits), which suits comparing a
/// [`distance`](Self::distance) with a limit.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename = "retick::Angle")]
pub struct Angle(u16);

impl Angle {
    /// Along +x.
    pub const ZERO: Self = Self(0);
    /// A quarter turn: along +y.
    pub const QUARTER: Self = Self(1 << 14);
    /// A half turn: along -x.
    pub const HALF: Self = Self(1 << 15);

    /// The angle of `bits` steps.
    #[inline]
    pub const fn from_bits(bits: u16) -> Self {
        Self(bits)
    }

    /// This angle in steps.
    #[inline]
    pub const fn to_bits(self) -> u16 {
        self.0
    }

    /// The nearest angle, within 0.5 steps. Multiples of 45° are exact.
    #[inline]
    pub const fn from_degrees(degrees: i32) -> Self {
        Self(((degrees.rem_euclid(360) * STEPS_PER_TURN + 180) / 360) as u16)
    }

    /// The angle of the vector (`x`, `y`), within 0.52 steps.
    ///
    /// Exact on the axes and diagonals, and exactly symmetric about them. The zero vector gives 0.
    pub fn atan2(y: Fx, x: Fx) -> Self {
        let (y, x) = (y.to_bits(), x.to_bits());
        let acute = Self(trig::arctangent(y.unsigned_abs(), x.unsigned_abs()));
        let upper = if x < 0 { Self::HALF - acute } else { acute };
        if y < 0 { -upper } else { upper }
    }

    /// The sine, within 0.501 ε. Exact on the axes, and exactly symmetric.
    #[inline]
    pub fn sin(self) -> Fx {
        Fx::saturate(to_nearest(trig::sine_q31(self.0), 1 << 15))
    }

    /// The cosine, within 0.501 ε. Exact on the axes, and exactly symmetric.
    #[inline]
    pub fn cos(self) -> Fx {
        (self + Self::QUARTER).sin()
    }

    /// This angle in steps either side of zero. A half turn is negative.
    #[inline]
    pub const fn signed(self) -> i16 {
        self.0.cast_signed()
    }

    /// The angle between the two the short way round: at most [`HALF`](Self::HALF).
    #[inline]
    pub fn distance(self, other: Self) -> Self {
        Self((other - self).signed().unsigned_abs())
    }

    /// The angle a fraction `t` of the short way to `to`, rounded toward `self` by less than a
    /// step.
    ///
    /// Exact at 0 and 1. Between opposite angles it turns the negative way.
    #[inline]
    pub fn lerp(self, to: Self, t: Fx) -> Self {
        self + Self((i64::from((to - self).signed()) * t.wide() / Fx::SCALE) as u16)
    }

    /// This angle in radians, from 0 to under 2π and within 1e-6, for presentation only.
    #[inline]
    #[expect(clippy::float_arithmetic, reason = "presentation only")]
    pub fn to_radians(self) -> f32 {
        f32::from(self.0) * (std::f32::consts::TAU / STEPS_PER_TURN as f32)
    }
}

operators! { Angle:
    Add |a, b: Angle| Self(a.0.wrapping_add(b.0));
    Sub |a, b: Angle| Self(a.0.wrapping_sub(b.0));
    Neg |a| Self(a.0.wrapping_neg());
}
