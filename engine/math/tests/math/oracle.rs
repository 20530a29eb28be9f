//! Exact results in `f64`, and comparisons with them.
//!
//! The oracles work in units of ε, where every input is a whole number.

use std::f64::consts::TAU;

use retick_math::{Angle, Circle, Fx, Segment, Vec2};

pub(crate) const ONE: f64 = 65_536.0;
/// What the oracles' own rounding may add, in ε.
pub(crate) const SLACK: f64 = 1e-5;

type Point = [f64; 2];

pub(crate) fn real(value: Fx) -> f64 {
    value.to_bits().into()
}

pub(crate) fn point(vector: Vec2) -> Point {
    [real(vector.x), real(vector.y)]
}

pub(crate) fn radius(circle: Circle) -> f64 {
    real(circle.radius).max(0.0)
}

pub(crate) fn radians(angle: Angle) -> f64 {
    f64::from(angle.to_bits()) * TAU / ONE
}

pub(crate) fn minus(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1]]
}

pub(crate) fn advance(from: Point, motion: Point, t: f64) -> Point {
    [from[0] + motion[0] * t, from[1] + motion[1] * t]
}

pub(crate) fn norm([x, y]: Point) -> f64 {
    x.hypot(y)
}

/// Takes whole numbers, and rounds only once: products that nearly cancel keep their difference.
pub(crate) fn cross(a: Point, b: Point) -> f64 {
    (a[0] as i128 * b[1] as i128 - a[1] as i128 * b[0] as i128) as f64
}

pub(crate) fn closest(segment: Segment, to: Point) -> Point {
    let from = point(segment.from);
    let (span, offset) = (minus(point(segment.to), from), minus(to, from));
    let along = (span[0] * offset[0] + span[1] * offset[1]) / norm(span).powi(2).max(1.0);
    advance(from, span, along.clamp(0.0, 1.0))
}

fn clamped(exact: f64) -> f64 {
    exact.clamp(i32::MIN.into(), i32::MAX.into())
}

#[track_caller]
pub(crate) fn assert_near(got: Fx, exact: f64, bound: f64) {
    let error = (real(got) - clamped(exact)).abs();
    assert!(error <= bound + SLACK, "{got} is {error} ε off");
}

#[track_caller]
pub(crate) fn assert_near_point(got: Vec2, exact: Point, bound: f64) {
    assert_near(got.x, exact[0], bound);
    assert_near(got.y, exact[1], bound);
}

#[track_caller]
pub(crate) fn assert_rounds_toward(anchor: Fx, got: Fx, exact: f64) {
    assert_near(got, exact, 1.0);
    let overshoot = (real(got) - real(anchor)).abs() - (exact - real(anchor)).abs();
    assert!(overshoot <= SLACK, "{got} is rounded away from {anchor}");
}

pub(crate) fn mirrored(vector: Vec2) -> Vec2 {
    Vec2::new(-vector.x, vector.y)
}

/// The fraction of `motion` at which a point from `start` crosses `wall`.
pub(crate) fn crossing(start: Point, motion: Point, wall: Segment) -> Option<f64> {
    let (from, to) = (point(wall.from), point(wall.to));
    // Signs decide, because a fraction just over 1 can round to 1.
    let [before, after] =
        [start, advance(start, motion, 1.0)].map(|end| cross(minus(to, from), minus(end, from)));
    let [left, right] = [from, to].map(|end| cross(motion, minus(end, start)));
    (before != after && before * after <= 0.0 && left * right <= 0.0)
        .then(|| before / (before - after))
}
