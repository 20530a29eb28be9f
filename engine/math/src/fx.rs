//! Defines the fixed-point numbers, which saturate: `Fx` in 16.16 bits and `Fx64` in 32.32.

use serde::{Deserialize, Serialize};

use super::fixed_point::fixed_point;
use super::operators::operators;

pub(crate) const FRACTION_BITS: u32 = 16;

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

fixed_point!(Fx(i32), i64, FRACTION_BITS);

impl Fx {
    /// 0.5.
    pub const HALF: Self = Self::ratio(1, 2);

    /// `num` / `den`, rounded toward zero by less than 1 ε. A zero `den` saturates as `/` does.
    #[inline]
    pub const fn ratio(num: i32, den: i32) -> Self {
        Self::saturate(Self::quotient(num as i64 * Self::SCALE, den as i64))
    }

    /// The nearest whole number. Halves round away from zero.
    #[inline]
    pub const fn round_to_int(self) -> i32 {
        ((self.wide() + self.wide().signum() * (Self::SCALE / 2)) / Self::SCALE) as i32
    }

    /// The nearest `f32`, for presentation only. Exact up to a magnitude of 256.
    #[inline]
    pub fn to_f32(self) -> f32 {
        self.to_f64() as f32
    }
}

/// A number of up to 2³¹ either way, in steps of ε = 2⁻³². In metres, that is the way to the Moon
/// and back in steps of under a nanometre.
///
/// It rounds, saturates and divides by zero as [`Fx`] does.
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

fixed_point!(Fx64(i64), i128, 32);

impl Fx64 {
    /// The same number as an [`Fx`], rounded toward zero and saturated.
    #[inline]
    #[track_caller]
    pub fn to_fx(self) -> Fx {
        Fx::fit(self.0 / Fx::SCALE)
    }
}

impl From<Fx> for Fx64 {
    #[inline]
    fn from(narrow: Fx) -> Self {
        Self(narrow.wide() * Fx::SCALE)
    }
}
