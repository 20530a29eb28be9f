//! Vectors and ranges.

use retick_math::{Angle, Circle, Fx, Vec2};

use crate::cases::{angle, for_all, fx, vec2};
use crate::oracle::{
    ONE, assert_near_point, assert_rounds_toward, cross, minus, norm, point, radians, real,
};

#[test]
fn products_and_lengths_hold_over_the_whole_range() {
    for_all((vec2(), vec2()), |(a, b)| {
        let (p, q) = (point(a), point(b));
        assert_rounds_toward(Fx::ZERO, a.dot(b), cross(p, [-q[1], q[0]]) / ONE);
        assert_rounds_toward(Fx::ZERO, a.cross(b), cross(p, q) / ONE);
        assert_rounds_toward(Fx::ZERO, a.length(), norm(p));
        assert_rounds_toward(Fx::ZERO, a.distance(b), norm(minus(p, q)));
    });
    let corner = Vec2::new(Fx::MIN, Fx::MIN);
    assert_eq!((corner.dot(corner), corner.length()), (Fx::MAX, Fx::MAX));
}

#[test]
fn ranges_include_their_edge_and_no_more() {
    for_all((vec2(), vec2()), |(a, b)| {
        let squared: i128 = minus(point(a), point(b)).iter().map(|&d| (d as i128).pow(2)).sum();
        let edge = a.distance(b);
        for range in [edge - Fx::EPSILON, edge, edge + Fx::EPSILON] {
            let inside = squared <= i128::from(range.to_bits().max(0)).pow(2);
            assert_eq!(a.within(b, range), inside && range >= Fx::ZERO);
            assert_eq!(Circle::new(a, range).contains(b), inside);
            let (left, right) = (Circle::new(a, range / 3), Circle::new(b, range - range / 3));
            assert_eq!(left.overlaps(right), inside);
        }
    });
}

#[test]
fn resizing_keeps_the_direction() {
    for_all((vec2(), fx()), |(v, length)| {
        let unit = point(v).map(|part| part / norm(point(v)).max(1.0));
        assert_eq!(v.normalized().is_none(), v == Vec2::ZERO);
        assert_near_point(v.normalized().unwrap_or_default(), unit.map(|part| part * ONE), 0.501);
        let bound = 0.5 + real(length).abs() / 2f64.powi(29);
        assert_near_point(v.with_length(length), unit.map(|part| part * real(length)), bound);
    });
}

#[test]
fn rotation_is_close_and_exact_at_quarter_turns() {
    for_all((vec2(), angle()), |(v, angle)| {
        let ([x, y], (sin, cos)) = (point(v), radians(angle).sin_cos());
        let bound = 0.5 + norm([x, y]) / 2f64.powi(31);
        assert_near_point(v.rotated(angle), [x * cos - y * sin, x * sin + y * cos], bound);
        assert_eq!(v.rotated(Angle::ZERO), v);
        assert_eq!(v.rotated(Angle::QUARTER), v.perp());
        assert_eq!(v.rotated(Angle::HALF), -v);
    });
}
