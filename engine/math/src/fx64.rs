//! Defines `Fx64`, a 32.32 fixed-point number that saturates.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Fx;
use super::operators::operators;
use super::saturation::saturated;

/// The bits of 1.
pub(crate) const WIDE_SCALE: i128 = 1 << 32;

/// A number of up to 2³¹ either way, in steps of 2⁻³². In metres, that is the way to the Moon and
/// back in steps of under a nanometre.
///
/// It rounds, saturates and divides by zero as [`Fx`] does, with that step in place of ε.
///
/// ```
/// use retick_math::{Fx, Fx64};
///
/// let far = Fx64::from_int(40_000) + Fx::HALF.into();
/// assert_eq!((far * far).sqrt(), far);
/// assert_eq!((far - Fx64::from_int(39_999)).to_fx().to_string(), "1.5");
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
// The recorder knows this name.
#[serde(rename = "retick::Fx64")]
pub struct Fx64(i64);

impl Fx64 {
    /// 0.
    pub const ZERO: Self = Self::from_bits(0);
    /// 1.
    pub const ONE: Self = Self::from_int(1);
    /// The smallest positive value, 2⁻³².
    pub const EPSILON: Self = Self::from_bits(1);
    /// -2³¹.
    pub const MIN: Self = Self::from_bits(i64::MIN);
    /// Just under 2³¹.
    pub const MAX: Self = Self::from_bits(i64::MAX);

    /// The number `bits` / 2³².
    #[inline]
    pub const fn from_bits(bits: i64) -> Self {
        Self(bits)
    }

    /// This number times 2³².
    #[inline]
    pub const fn to_bits(self) -> i64 {
        self.0
    }

    /// A whole number.
    #[inline]
    pub const fn from_int(value: i32) -> Self {
        Self::from_bits((value as i64) << 32)
    }

    /// The greatest whole number that is not above this one.
    #[inline]
    pub const fn floor_to_int(self) -> i32 {
        (self.to_bits() >> 32) as i32
    }

    /// The magnitude. That of [`MIN`](Self::MIN) is [`MAX`](Self::MAX).
    #[inline]
    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// The square root, rounded down, or 0 for a negative number.
    #[inline]
    pub fn sqrt(self) -> Self {
        Self::fit((self.wide().max(0) * WIDE_SCALE).isqrt())
    }

    /// The value a fraction `t` of the way to `to`, rounded toward `self`. Exact at 0 and 1.
    #[inline]
    #[track_caller]
    pub fn lerp(self, to: Self, t: Fx) -> Self {
        Self::fit(self.wide() + (to.wide() - self.wide()) * i128::from(t.to_bits()) / (1 << 16))
    }

    /// The same number as an [`Fx`], rounded toward zero and saturated.
    #[inline]
    #[track_caller]
    pub fn to_fx(self) -> Fx {
        Fx::fit(self.to_bits() / (1 << 16))
    }

    /// The nearest `f64`, for presentation only.
    #[inline]
    #[expect(clippy::float_arithmetic, reason = "presentation only")]
    pub fn to_f64(self) -> f64 {
        self.0 as f64 / (1_u64 << 32) as f64
    }

    /// The nearest number, for values from outside a step. Saturates, and turns NaN into 0.
    #[inline]
    #[expect(clippy::float_arithmetic, reason = "presentation only")]
    pub fn from_f64(value: f64) -> Self {
        Self::from_bits((value * WIDE_SCALE as f64).round() as i64)
    }

    #[inline]
    pub(crate) fn wide(self) -> i128 {
        self.to_bits().into()
    }

    #[inline]
    #[track_caller]
    pub(crate) fn fit(bits: i128) -> Self {
        match i64::try_from(bits) {
            Ok(bits) => Self::from_bits(bits),
            Err(_) => saturated(if bits < 0 { Self::MIN } else { Self::MAX }),
        }
    }

    #[inline]
    #[track_caller]
    fn quotient(bits: i128, divisor: i128) -> Self {
        Self::fit(bits.checked_div(divisor).unwrap_or(bits.signum() * i128::MAX))
    }
}

impl From<Fx> for Fx64 {
    #[inline]
    fn from(narrow: Fx) -> Self {
        Self::from_bits(narrow.wide() << 16)
    }
}

operators! { Fx64:
    Add |a, b: Fx64| Self::fit(a.wide() + b.wide());
    Sub |a, b: Fx64| Self::fit(a.wide() - b.wide());
    Mul |a, b: Fx64| Self::fit(a.wide() * b.wide() / WIDE_SCALE);
    Div |a, b: Fx64| Self::quotient(a.wide().saturating_mul(WIDE_SCALE), b.wide());
    Mul |a, b: i32| Self::fit(a.wide() * i128::from(b));
    Div |a, b: i32| Self::quotient(a.wide(), b.into());
    Neg |a| Self::fit(-a.wide());
}

impl fmt::Display for Fx64 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::decimal::write(f, self.0, 32)
    }
}

impl fmt::Debug for Fx64 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
