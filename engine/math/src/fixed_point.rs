//! Defines all that `Fx` and `Fx64` have in common, so that they round and saturate alike.

/// For a `$type` that wraps its `$bits`, of which `$fraction` lie after the point. `$wide` has room
/// for one multiplication.
macro_rules! fixed_point {
    ($type:ident($bits:ty), $wide:ty, $fraction:expr) => {
        impl $type {
            /// 0.
            pub const ZERO: Self = Self(0);
            /// 1.
            pub const ONE: Self = Self::from_int(1);
            /// The smallest positive value, ε.
            pub const EPSILON: Self = Self(1);
            /// The least value.
            pub const MIN: Self = Self(<$bits>::MIN);
            /// The greatest value: 1 ε less than the magnitude of [`MIN`](Self::MIN).
            pub const MAX: Self = Self(<$bits>::MAX);
            /// The bits of 1.
            pub(crate) const SCALE: $wide = 1 << $fraction;

            /// The number `bits` times ε.
            #[inline]
            pub const fn from_bits(bits: $bits) -> Self {
                Self(bits)
            }

            /// This number in units of ε.
            #[inline]
            pub const fn to_bits(self) -> $bits {
                self.0
            }

            /// A whole number, saturated.
            #[inline]
            pub const fn from_int(value: i32) -> Self {
                Self::saturate(value as $wide * Self::SCALE)
            }

            /// The greatest whole number that is not above this one.
            #[inline]
            pub const fn floor_to_int(self) -> i32 {
                (self.wide() >> $fraction) as i32
            }

            /// The magnitude. That of [`MIN`](Self::MIN) is [`MAX`](Self::MAX).
            #[inline]
            pub const fn abs(self) -> Self {
                Self(self.0.saturating_abs())
            }

            /// The square root, rounded down by less than 1 ε, or 0 for a negative number.
            #[inline]
            pub fn sqrt(self) -> Self {
                Self::saturate((self.wide().max(0) * Self::SCALE).isqrt())
            }

            /// The value a fraction `t` of the way to `to`, rounded toward `self` by less than 1 ε.
            ///
            /// Exact at 0 and 1. Outside that range it extrapolates.
            #[inline]
            #[track_caller]
            pub fn lerp(self, to: Self, t: Fx) -> Self {
                let way = (to.wide() - self.wide()) * <$wide>::from(t.to_bits());
                Self::fit(self.wide() + way / <$wide>::from(Fx::ONE.to_bits()))
            }

            /// The nearest `f64`, for presentation only. That of an [`Fx`] is exact.
            #[inline]
            #[allow(clippy::float_arithmetic, reason = "presentation only")]
            pub fn to_f64(self) -> f64 {
                self.0 as f64 / Self::SCALE as f64
            }

            /// The nearest number, within 0.5 ε, for values from outside a step such as a pointer's
            /// position. Saturates, and turns NaN into 0.
            #[inline]
            #[allow(clippy::float_arithmetic, reason = "presentation only")]
            pub fn from_f64(value: f64) -> Self {
                Self((value * Self::SCALE as f64).round() as $bits)
            }

            #[inline]
            pub(crate) const fn wide(self) -> $wide {
                self.0 as $wide
            }

            #[inline]
            pub(crate) const fn saturate(bits: $wide) -> Self {
                if bits > Self::MAX.wide() {
                    Self::MAX
                } else if bits < Self::MIN.wide() {
                    Self::MIN
                } else {
                    Self(bits as $bits)
                }
            }

            /// As `saturate`, and tells whoever is [looking for](crate::find_saturation) that.
            #[inline]
            #[track_caller]
            pub(crate) fn fit(bits: $wide) -> Self {
                match <$bits>::try_from(bits) {
                    Ok(bits) => Self(bits),
                    Err(_) => crate::saturation::saturated(Self::saturate(bits)),
                }
            }

            #[inline]
            const fn quotient(bits: $wide, divisor: $wide) -> $wide {
                match divisor {
                    0 => bits.signum() * <$wide>::MAX,
                    _ => bits / divisor,
                }
            }
        }

        operators! { $type:
            Add |a, b: $type| Self::fit(a.wide() + b.wide());
            Sub |a, b: $type| Self::fit(a.wide() - b.wide());
            // A shift would round products down, and so make moving left faster than moving right.
            Mul |a, b: $type| Self::fit(a.wide() * b.wide() / Self::SCALE);
            Div |a, b: $type| Self::fit(Self::quotient(a.wide().wrapping_mul(Self::SCALE), b.wide()));
            Mul |a, b: i32| Self::fit(a.wide() * <$wide>::from(b));
            Div |a, b: i32| Self::fit(Self::quotient(a.wide(), b.into()));
            Neg |a| Self::fit(-a.wide());
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                crate::decimal::write(f, self.0.into(), $fraction)
            }
        }

        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}
pub(crate) use fixed_point;
