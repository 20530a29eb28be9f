//! Defines a type's operators from their results.
//!
//! Each tracks its caller, so that a saturation is put down to the game's line.

/// Each line is a trait of `std::ops`, its operands and its result. `a op= b` comes with `a op b`.
macro_rules! operators {
    (@Add $($rest:tt)+) => { operators!(@binary Add add AddAssign add_assign $($rest)+); };
    (@Sub $($rest:tt)+) => { operators!(@binary Sub sub SubAssign sub_assign $($rest)+); };
    (@Mul $($rest:tt)+) => { operators!(@binary Mul mul MulAssign mul_assign $($rest)+); };
    (@Div $($rest:tt)+) => { operators!(@binary Div div DivAssign div_assign $($rest)+); };
    (@Neg $type:ty, $result:expr, $a:ident) => {
        impl std::ops::Neg for $type {
            type Output = Self;
            #[inline]
            #[track_caller]
            fn neg(self) -> Self {
                let $a = self;
                $result
            }
        }
    };
    (@binary $trait:ident $method:ident $assign:ident $assign_method:ident
        $type:ty, $result:expr, $a:ident, $b:ident: $other:ty
    ) => {
        impl std::ops::$trait<$other> for $type {
            type Output = Self;
            #[inline]
            #[track_caller]
            fn $method(self, $b: $other) -> Self {
                let $a = self;
                $result
            }
        }

        impl std::ops::$assign<$other> for $type {
            #[inline]
            #[track_caller]
            fn $assign_method(&mut self, other: $other) {
                *self = std::ops::$trait::$method(*self, other);
            }
        }
    };
    ($type:ty: $($trait:ident |$a:ident $(, $b:ident: $other:ty)?| $result:expr;)+) => {
        $(operators!(@$trait $type, $result, $a $(, $b: $other)?);)+
    };
}
pub(crate) use operators;

/// All of them for a vector, and all else that acts on each of its components alone.
macro_rules! vector {
    ($vector:ident { $($part:ident),+ }: $number:ty) => {
        impl $vector {
            /// The origin.
            pub const ZERO: Self = Self { $($part: <$number>::ZERO),+ };

            /// The vector with these components.
            #[inline]
            pub const fn new($($part: $number),+) -> Self {
                Self { $($part),+ }
            }

            /// A vector of whole numbers, saturated.
            #[inline]
            pub const fn from_ints($($part: i32),+) -> Self {
                Self { $($part: <$number>::from_int($part)),+ }
            }

            /// The point a fraction `t` of the way to `to`, each component rounded toward `self`
            /// by less than 1 ε. Exact at 0 and 1.
            #[inline]
            #[track_caller]
            pub fn lerp(self, to: Self, t: Fx) -> Self {
                Self { $($part: self.$part.lerp(to.$part, t)),+ }
            }
        }

        operators! { $vector:
            Add |a, b: $vector| Self { $($part: a.$part + b.$part),+ };
            Sub |a, b: $vector| Self { $($part: a.$part - b.$part),+ };
            Mul |a, b: $number| Self { $($part: a.$part * b),+ };
            Div |a, b: $number| Self { $($part: a.$part / b),+ };
            Mul |a, b: i32| Self { $($part: a.$part * b),+ };
            Div |a, b: i32| Self { $($part: a.$part / b),+ };
            Neg |a| Self { $($part: -a.$part),+ };
        }
    };
}
pub(crate) use vector;
