//! Three integers of any one unit, which hold the products of points in space.

use std::ops::{Add, Sub};

use super::wide::{to_nearest, with_top_bit};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Triple(pub(crate) [i128; 3]);

impl Triple {
    #[inline]
    pub(crate) fn map(self, change: impl Fn(i128) -> i128) -> Self {
        Self(self.0.map(change))
    }

    #[inline]
    pub(crate) fn dot(self, other: Self) -> i128 {
        self.0[0] * other.0[0] + self.0[1] * other.0[1] + self.0[2] * other.0[2]
    }

    #[inline]
    pub(crate) fn cross(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        Self([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])
    }

    /// Rounded down. Each part must be at most 2⁶³ in magnitude.
    #[inline]
    pub(crate) fn length(self) -> i128 {
        self.0.iter().map(|part| part.unsigned_abs().pow(2)).sum::<u128>().isqrt() as i128
    }

    /// The same direction with this `length`, to the nearest, unless it is zero.
    pub(crate) fn resized(self, length: i64) -> Option<Self> {
        // With the longest part at 61 bits, tiny vectors keep their direction and huge ones fit.
        let scaled = Self(with_top_bit(self.0, 60)?);
        let norm = scaled.length();
        Some(scaled.map(|part| to_nearest(part * i128::from(length), norm)))
    }
}

impl Add for Triple {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self([0, 1, 2].map(|axis| self.0[axis] + other.0[axis]))
    }
}

impl Sub for Triple {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self([0, 1, 2].map(|axis| self.0[axis] - other.0[axis]))
    }
}
