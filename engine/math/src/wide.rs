//! Intermediate values too big for [`Fx`](super::Fx), so that geometry is exact over the whole range.

use std::cmp::Ordering;
use std::ops::{Add, Div, Sub};

use super::fx::FRACTION_BITS;

/// A vector in units of ε that can hold the difference of any two points.
///
/// Its components are under 2³² in magnitude. Products are in units of ε².
#[derive(Clone, Copy)]
pub(crate) struct Offset {
    pub(crate) x: i64,
    pub(crate) y: i64,
}

impl Offset {
    #[inline]
    pub(crate) fn dot(self, other: Self) -> i128 {
        product(self.x, other.x) + product(self.y, other.y)
    }

    #[inline]
    pub(crate) fn cross(self, other: Self) -> i128 {
        product(self.x, other.y) - product(self.y, other.x)
    }

    #[inline]
    pub(crate) fn length_squared(self) -> i128 {
        self.dot(self)
    }

    /// Whether the length is at most `reach`, which is not negative.
    #[inline]
    pub(crate) fn within(self, reach: i64) -> bool {
        self.length_squared() <= product(reach, reach)
    }
}

#[inline]
pub(crate) fn product(a: i64, b: i64) -> i128 {
    i128::from(a) * i128::from(b)
}

/// The square of a value under 2⁶⁴ in magnitude.
#[inline]
pub(crate) fn square(value: i128) -> u128 {
    value.unsigned_abs().pow(2)
}

/// The quotient by a positive `divisor`, with halves rounded away from zero.
#[inline]
pub(crate) fn to_nearest<T>(value: T, divisor: T) -> T
where
    T: Copy + Ord + From<i8> + Add<Output = T> + Sub<Output = T> + Div<Output = T>,
{
    let half = divisor / T::from(2);
    let away = if value < T::from(0) { value - half } else { value + half };
    away / divisor
}

/// The same proportions, with the highest bit of the largest part moved to `bit`, unless all are 0.
#[inline]
pub(crate) fn with_top_bit<const N: usize>(parts: [i128; N], bit: u32) -> Option<[i128; N]> {
    let top = parts.iter().fold(0, |all, part| all | part.unsigned_abs()).checked_ilog2()?;
    Some(parts.map(|it| ((it.unsigned_abs() << (127 - top)) >> (127 - bit)) as i128 * it.signum()))
}

/// 65,536 √`value`, rounded up.
pub(crate) fn scaled_root(value: u128) -> i128 {
    // Scaling first could overflow, so the fraction is found a bit at a time, as on paper.
    let mut root = value.isqrt();
    let mut remainder = value - root * root;
    for _ in 0..FRACTION_BITS {
        let trial = 4 * root + 1;
        let fits = u128::from(4 * remainder >= trial);
        remainder = 4 * remainder - fits * trial;
        root = 2 * root + fits;
    }
    root as i128 + i128::from(remainder > 0)
}

/// Compares `a` √`a_radicand` with `b` √`b_radicand` exactly. `a` and `b` are under 2⁶⁴ in
/// magnitude, and the radicands are not negative.
pub(crate) fn compare_roots(a: i128, a_radicand: i128, b: i128, b_radicand: i128) -> Ordering {
    let sign_and_square = |factor: i128, radicand: i128| {
        let (low, high) = square(factor).carrying_mul(radicand.unsigned_abs(), 0);
        (factor.signum() * radicand.signum(), (high, low))
    };
    let (a_sign, a_square) = sign_and_square(a, a_radicand);
    let (b_sign, b_square) = sign_and_square(b, b_radicand);
    let by_square = if a_sign < 0 { b_square.cmp(&a_square) } else { a_square.cmp(&b_square) };
    a_sign.cmp(&b_sign).then(by_square)
}
