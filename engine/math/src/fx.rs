//! Defines `Fx`, a 16.16 fixed-point number that saturates.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::operators::operators;
use super::saturation::saturated;

pub(crate) const FRACTION_BITS: u32 = 16;
/// The bits of 1.
pub(crate) const SCALE: i64 = 1 << FRACTION_BITS;

/// A number from -32,768 to just under 32,768, in steps of ε = 1/65,536.
///
/// Arithmetic saturates and never panics. `*` and `/` round toward zero, by less than 1 ε.
/// Division by zero gives [`MAX`](Self::MAX) or [`MIN`](Self::MIN) by the sign of the dividend,
/// and 0 / 0 is 0.
///
/// ```
/// use retick_math::Fx;
///
/// assert_eq!((Fx::from_int(3) * Fx::HALF).to_string(), "1.5");
/// assert_eq!(Fx::MAX + Fx::ONE, Fx::MAX);
/// assert_eq!(-Fx::ONE / 0, Fx::MIN);
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
// The recorder knows this name, and so shows 1.5 and not 98304.
#[serde(rename = "retick::Fx")]
pub struct Fx(i32);

impl Fx {
    /// 0.
    pub const ZERO: Self = Self::from_bits(0);
    /// 1.
    pub const ONE: Self = Self::from_int(1);
    /// 0.5.
    pub const HALF: Self = Self::ratio(1, 2);
    /// The smallest positive value, 1/65,536.
    pub const EPSILON: Self = Self::from_bits(1);
    /// -32,768.
    pub const MIN: Self = Self::from_bits(i32::MIN);
    /// 32,768 - ε.
    pub const MAX: Self = Self::from_bits(i32::MAX);

    /// The number `bits` / 65,536.
    #[inline]
    pub const fn from_bits(bits: i32) -> Self {
        Self(bits)
    }

    /// This number times 65,536.
    #[inline]
    pub const fn to_bits(self) -> i32 {
        self.0
    }

    /// A whole number, saturated.
    #[inline]
    pub const fn from_int(value: i32) -> Self {
        Self::saturate(value as i64 * SCALE)
    }

    /// `num` / `den`, rounded toward zero by less than 1 ε. A zero `den` saturates as `/` does.
    #[inline]
    pub const fn ratio(num: i32, den: i32) -> Self {
        Self::saturate(quotient(num as i64 * SCALE, den as i64))
    }

    /// The greatest whole number that is not above this one.
    #[inline]
    pub const fn floor_to_int(self) -> i32 {
        self.to_bits() >> FRACTION_BITS
    }

    /// The nearest whole number. Halves round away from zero.
    #[inline]
    pub const fn round_to_int(self) -> i32 {
        ((self.wide() + self.wide().signum() * (SCALE / 2)) / SCALE) as i32
    }

    /// The magnitude. That of [`MIN`](Self::MIN) is [`MAX`](Self::MAX).
    #[inline]
    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// The square root, rounded down by less than 1 ε, or 0 for a negative number.
    #[inline]
    pub fn sqrt(self) -> Self {
        Self::saturate((self.wide().max(0) * SCALE).isqrt())
    }

    /// The value a fraction `t` of the way to `to`, rounded toward `self` by less than 1 ε.
    ///
    /// Exact at 0 and 1. Outside that range it extrapolates.
    #[inline]
    #[track_caller]
    pub fn lerp(self, to: Self, t: Self) -> Self {
        Self::fit(self.wide() + (to.wide() - self.wide()) * t.wide() / SCALE)
    }

    /// The nearest `f32`, for presentation only. Exact up to a magnitude of 256.
    #[inline]
    pub fn to_f32(self) -> f32 {
        self.to_f64() as f32
    }

    /// The same number as an `f64`, for presentation only. Exact.
    #[inline]
    #[expect(clippy::float_arithmetic, reason = "presentation only")]
    pub fn to_f64(self) -> f64 {
        f64::from(self.to_bits()) / SCALE as f64
    }

    /// The nearest number, within 0.5 ε, for values from outside a step such as a pointer's
    /// position. Saturates, and turns NaN into 0.
    #[inline]
    #[expect(clippy::float_arithmetic, reason = "presentation only")]
    pub fn from_f64(value: f64) -> Self {
        Self::from_bits((value * SCALE as f64).round() as i32)
    }

    /// The bits, with room for one multiplication.
    #[inline]
    pub(crate) const fn wide(self) -> i64 {
        self.to_bits() as i64
    }

    #[inline]
    pub(crate) const fn saturate(bits: i64) -> Self {
        if bits > Self::MAX.wide() {
            Self::MAX
        } else if bits < Self::MIN.wide() {
            Self::MIN
        } else {
            Self::from_bits(bits as i32)
        }
    }

    /// As [`Fx::saturate`], and tells whoever is [looking for](super::find_saturation) that.
    #[inline]
    #[track_caller]
    pub(crate) fn fit(bits: i64) -> Self {
        match i32::try_from(bits) {
            Ok(bits) => Self::from_bits(bits),
            Err(_) => saturated(Self::saturate(bits)),
        }
    }
}

#[inline]
const fn quotient(bits: i64, divisor: i64) -> i64 {
    match divisor {
        0 => bits.signum() * i64::MAX,
        _ => bits / divisor,
    }
}

operators! { Fx:
    Add |a, b: Fx| Self::fit(a.wide() + b.wide());
    Sub |a, b: Fx| Self::fit(a.wide() - b.wide());
    // A shift would round products down, and so make moving left faster than moving right.
    Mul |a, b: Fx| Self::fit(a.wide() * b.wide() / SCALE);
    Div |a, b: Fx| Self::fit(quotient(a.wide().saturating_mul(SCALE), b.wide()));
    Mul |a, b: i32| Self::fit(a.wide() * i64::from(b));
    Div |a, b: i32| Self::fit(quotient(a.wide(), b.into()));
    Neg |a| Self::fit(-a.wide());
}

impl fmt::Display for Fx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::decimal::write(f, self.0.into(), FRACTION_BITS)
    }
}

impl fmt::Debug for Fx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
