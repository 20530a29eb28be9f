//! Angles and trigonometry.

use std::f64::consts::TAU;

use retick_math::{Angle, Fx, Vec2};

use crate::cases::{angle, for_all, fx, vec2};
use crate::oracle::{ONE, assert_near_point, mirrored, radians, real};

#[test]
fn every_sine_is_close_and_symmetric() {
    for angle in (0..=u16::MAX).map(Angle::from_bits) {
        let (sin, cos) = radians(angle).sin_cos();
        assert_near_point(angle.direction(), [cos * ONE, sin * ONE], 0.501);
        assert_eq!((-angle).sin(), -angle.sin());
        assert_eq!((Angle::HALF - angle).sin(), angle.sin());
        assert_eq!((Angle::QUARTER - angle).sin(), angle.cos());
        assert_eq!(angle.direction().angle(), angle);
        assert!((f64::from(angle.to_radians()) - radians(angle)).abs() < 1e-6);
    }
}

#[test]
fn atan2_is_close_and_symmetric() {
    for_all(vec2(), |v| {
        let exact = real(v.y).atan2(real(v.x)) * ONE / TAU;
        let error = (f64::from(v.angle().to_bits()) - exact).rem_euclid(ONE);
        assert!(error.min(ONE - error) <= 0.52, "{error} steps off");
        if v != Vec2::ZERO && v.x != Fx::MIN {
            assert_eq!(mirrored(v).angle(), Angle::HALF - v.angle());
            assert_eq!(Angle::atan2(v.x, v.y), Angle::QUARTER - v.angle());
        }
    });
    assert_eq!(Vec2::ZERO.angle(), Angle::ZERO);
    assert_eq!(Angle::atan2(Fx::MIN, Fx::MIN), Angle::from_degrees(225));
}

#[test]
fn degrees_give_the_nearest_step() {
    for degrees in (-720..=720).chain([i32::MIN, i32::MAX]) {
        let exact = f64::from(degrees).rem_euclid(360.0) * ONE / 360.0;
        assert!((f64::from(Angle::from_degrees(degrees).to_bits()) - exact).abs() <= 0.5);
    }
}

#[test]
fn angles_go_the_short_way() {
    for_all((angle(), angle(), fx()), |(a, b, t)| {
        let difference = f64::from(b.to_bits()) - f64::from(a.to_bits());
        let short = (difference + ONE / 2.0).rem_euclid(ONE) - ONE / 2.0;
        assert_eq!(f64::from(a.distance(b).to_bits()), short.abs());
        let turned = (short * real(t) / ONE).trunc().rem_euclid(ONE);
        assert_eq!(f64::from((a.lerp(b, t) - a).to_bits()), turned);
        assert_eq!((a.lerp(b, Fx::ZERO), a.lerp(b, Fx::ONE)), (a, b));
    });
    assert_eq!(Angle::ZERO.distance(Angle::HALF), Angle::HALF);
    assert_eq!(Angle::ZERO.lerp(Angle::HALF, Fx::HALF), -Angle::QUARTER);
}
