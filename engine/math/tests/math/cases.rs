//! Seeded inputs for the properties.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use retick_math::{Angle, Circle, Fx, Segment, Vec2};

pub(crate) const CASES: u32 = 6_000;
const EXTREMES: &[i32] = &[i32::MIN, -i32::MAX, -65_536, -1, 0, 1, 65_536, i32::MAX];

/// The seed is fixed, so running a failed test again repeats it.
pub(crate) fn for_all<S: Strategy>(values: S, property: impl Fn(S::Value)) {
    let mut runner = TestRunner::new(Config {
        cases: CASES,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let outcome = runner.run(&values, |value| {
        property(value);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

/// Numbers of every magnitude, with the ends of the range over-represented.
pub(crate) fn fx() -> impl Strategy<Value = Fx> {
    let parts = (any::<i32>(), 0..48, select(EXTREMES));
    parts.prop_map(|(bits, shift, extreme)| match shift {
        0..32 => Fx::from_bits(bits >> shift),
        32..40 => Fx::from_bits(bits),
        _ => Fx::from_bits(extreme),
    })
}

pub(crate) fn vec2() -> impl Strategy<Value = Vec2> {
    (fx(), fx()).prop_map(|(x, y)| Vec2::new(x, y))
}

pub(crate) fn angle() -> impl Strategy<Value = Angle> {
    any::<u16>().prop_map(Angle::from_bits)
}

/// A circle, its motion and a wall. Most share one magnitude, so that they often meet; at the
/// smallest, tangents and degenerate shapes are common.
pub(crate) fn scene() -> impl Strategy<Value = (Circle, Vec2, Segment)> {
    let alike = (any::<[i32; 9]>(), 0..31)
        .prop_map(|(parts, shift)| parts.map(|bits| Fx::from_bits(bits >> shift)));
    prop_oneof![3 => alike, 1 => prop::array::uniform9(fx())].prop_map(|parts| {
        let point = |i: usize| Vec2::new(parts[i], parts[i + 1]);
        let circle = Circle::new(point(0), parts[8] / 2);
        (circle, point(2), Segment::new(point(4), point(6)))
    })
}
