//! Arithmetic and conversions.

use retick_math::Fx;

use crate::cases::{for_all, fx};
use crate::oracle::{ONE, assert_near, assert_rounds_toward, real};

#[test]
fn arithmetic_saturates_and_rounds_toward_zero() {
    for_all((fx(), fx(), fx()), |(a, b, t)| {
        let (x, y, n) = (real(a), real(b), b.to_bits());
        assert_near(a + b, x + y, 0.0);
        assert_near(a - b, x - y, 0.0);
        assert_near(-a, -x, 0.0);
        assert_near(a.abs(), x.abs(), 0.0);
        assert_near(a * n, x * y, 0.0);
        assert_near(Fx::from_int(n), y * ONE, 0.0);
        assert_rounds_toward(Fx::ZERO, a * b, x * y / ONE);
        assert_rounds_toward(Fx::ZERO, a.sqrt(), (x.max(0.0) * ONE).sqrt());

        let quotient = if x == 0.0 { 0.0 } else { x / y };
        assert_rounds_toward(Fx::ZERO, a / b, quotient * ONE);
        assert_rounds_toward(Fx::ZERO, a / n, quotient);
        assert_eq!(Fx::ratio(a.to_bits(), n), a / b);

        assert_rounds_toward(a, a.lerp(b, t), x + (y - x) * real(t) / ONE);
        assert_eq!((a.lerp(b, Fx::ZERO), a.lerp(b, Fx::ONE)), (a, b));
    });
}

#[test]
fn conversions_round_as_documented() {
    for_all((fx(), -1.0..1.0), |(a, nudge)| {
        let value = real(a) / ONE;
        assert_eq!((a.to_f64(), a.to_f32()), (value, value as f32));
        assert_eq!(f64::from(a.floor_to_int()), value.floor());
        assert_eq!(f64::from(a.round_to_int()), value.round());
        assert_near(Fx::from_f64(value + nudge / ONE), real(a) + nudge, 0.5);
    });
    assert_eq!((Fx::HALF.round_to_int(), (-Fx::HALF).round_to_int()), (1, -1));
    assert_eq!([f64::NAN, f64::INFINITY, -1e300].map(Fx::from_f64), [Fx::ZERO, Fx::MAX, Fx::MIN]);
    let value = Fx::ratio(-3, 2);
    assert_eq!(format!("{value} {value:?} {value:.2}"), "-1.5 -1.5 -1.50");
}

#[test]
fn numbers_print_as_those_of_the_crate_fixed_do() {
    use fixed::types::{I16F16, I32F32};
    for_all((fx(), fx()), |(a, b)| {
        let wide = i64::from(a.to_bits()) << 32 ^ i64::from(b.to_bits());
        let (ours, theirs) = (retick_math::Fx64::from_bits(wide), I32F32::from_bits(wide));
        assert_eq!(format!("{ours} {ours:+.3}"), format!("{theirs} {theirs:+.3}"));
        let theirs = I16F16::from_bits(a.to_bits());
        assert_eq!(format!("{a} {a:>12.2}"), format!("{theirs} {theirs:>12.2}"));
    });
}
