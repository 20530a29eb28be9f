//! Checks every error bound of `retick::math` against `f64`, and pins results bit for bit.
//!
//! The oracles work in units of ε, where every input is a whole number.

use std::cell::Cell;
use std::f64::consts::TAU;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use retick::math::{Angle, Circle, Contact, Fx, Rng, Segment, Vec2};

const ONE: f64 = 65_536.0;
/// What the oracles' own rounding may add, in ε.
const SLACK: f64 = 1e-5;
const CASES: u32 = 6_000;
const EXTREMES: &[i32] = &[i32::MIN, -i32::MAX, -65_536, -1, 0, 1, 65_536, i32::MAX];

/// The seed is fixed, so running a failed test again repeats it.
fn for_all<S: Strategy>(values: S, property: impl Fn(S::Value)) {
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
fn fx() -> impl Strategy<Value = Fx> {
    let parts = (any::<i32>(), 0..48, select(EXTREMES));
    parts.prop_map(|(bits, shift, extreme)| match shift {
        0..32 => Fx::from_bits(bits >> shift),
        32..40 => Fx::from_bits(bits),
        _ => Fx::from_bits(extreme),
    })
}

fn vec2() -> impl Strategy<Value = Vec2> {
    (fx(), fx()).prop_map(|(x, y)| Vec2::new(x, y))
}

fn angle() -> impl Strategy<Value = Angle> {
    any::<u16>().prop_map(Angle::from_bits)
}

/// A circle, its motion and a wall. Most share one magnitude, so that they often meet; at the
/// smallest, tangents and degenerate shapes are common.
fn scene() -> impl Strategy<Value = (Circle, Vec2, Segment)> {
    let alike = (any::<[i32; 9]>(), 0..31)
        .prop_map(|(parts, shift)| parts.map(|bits| Fx::from_bits(bits >> shift)));
    prop_oneof![3 => alike, 1 => prop::array::uniform9(fx())].prop_map(|parts| {
        let point = |i: usize| Vec2::new(parts[i], parts[i + 1]);
        let circle = Circle::new(point(0), parts[8] / 2);
        (circle, point(2), Segment::new(point(4), point(6)))
    })
}

type Point = [f64; 2];

fn real(value: Fx) -> f64 {
    value.to_bits().into()
}

fn point(vector: Vec2) -> Point {
    [real(vector.x), real(vector.y)]
}

fn radius(circle: Circle) -> f64 {
    real(circle.radius).max(0.0)
}

fn radians(angle: Angle) -> f64 {
    f64::from(angle.to_bits()) * TAU / ONE
}

fn minus(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1]]
}

fn advance(from: Point, motion: Point, t: f64) -> Point {
    [from[0] + motion[0] * t, from[1] + motion[1] * t]
}

fn norm([x, y]: Point) -> f64 {
    x.hypot(y)
}

/// Takes whole numbers, and rounds only once: products that nearly cancel keep their difference.
fn cross(a: Point, b: Point) -> f64 {
    (a[0] as i128 * b[1] as i128 - a[1] as i128 * b[0] as i128) as f64
}

fn closest(segment: Segment, to: Point) -> Point {
    let from = point(segment.from);
    let (span, offset) = (minus(point(segment.to), from), minus(to, from));
    let along = (span[0] * offset[0] + span[1] * offset[1]) / norm(span).powi(2).max(1.0);
    advance(from, span, along.clamp(0.0, 1.0))
}

fn clamped(exact: f64) -> f64 {
    exact.clamp(i32::MIN.into(), i32::MAX.into())
}

#[track_caller]
fn assert_near(got: Fx, exact: f64, bound: f64) {
    let error = (real(got) - clamped(exact)).abs();
    assert!(error <= bound + SLACK, "{got} is {error} ε off");
}

#[track_caller]
fn assert_near_point(got: Vec2, exact: Point, bound: f64) {
    assert_near(got.x, exact[0], bound);
    assert_near(got.y, exact[1], bound);
}

#[track_caller]
fn assert_rounds_toward(anchor: Fx, got: Fx, exact: f64) {
    assert_near(got, exact, 1.0);
    let overshoot = (real(got) - real(anchor)).abs() - (exact - real(anchor)).abs();
    assert!(overshoot <= SLACK, "{got} is rounded away from {anchor}");
}

fn mirrored(vector: Vec2) -> Vec2 {
    Vec2::new(-vector.x, vector.y)
}

fn segment(from: (i32, i32), to: (i32, i32)) -> Segment {
    Segment::new(Vec2::from_ints(from.0, from.1), Vec2::from_ints(to.0, to.1))
}

fn contact(time: Fx, x: i32, y: i32) -> Option<Contact> {
    let normal = Vec2::from_ints(x, y);
    Some(Contact { time, normal })
}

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

#[test]
fn segments_find_their_closest_point() {
    for_all(scene(), |(Circle { center, .. }, _, wall)| {
        let exact = closest(wall, point(center));
        assert_near_point(wall.closest_point(center), exact, 0.5);
        assert_near(wall.distance(center), norm(minus(exact, point(center))), 1.71);
        assert_eq!((wall.at(Fx::ZERO), wall.at(Fx::ONE)), (wall.from, wall.to));
    });
}

/// The fraction of `motion` at which a point from `start` crosses `wall`.
fn crossing(start: Point, motion: Point, wall: Segment) -> Option<f64> {
    let (from, to) = (point(wall.from), point(wall.to));
    // Signs decide, because a fraction just over 1 can round to 1.
    let [before, after] =
        [start, advance(start, motion, 1.0)].map(|end| cross(minus(to, from), minus(end, from)));
    let [left, right] = [from, to].map(|end| cross(motion, minus(end, start)));
    (before != after && before * after <= 0.0 && left * right <= 0.0)
        .then(|| before / (before - after))
}

#[test]
fn segments_cross_where_they_should() {
    for_all(scene(), |(Circle { center, .. }, end, wall)| {
        let got = Segment::new(center, end).crossing(wall);
        let exact = crossing(point(center), minus(point(end), point(center)), wall);
        assert_eq!(got.is_some(), exact.is_some());
        if let Some((got, exact)) = got.zip(exact) {
            assert_rounds_toward(Fx::ZERO, got, exact * ONE);
        }
    });
}

/// Judges a sweep by distances alone, sharing no formula with the code under test.
fn check_sweep(got: Option<Contact>, center: Vec2, motion: Vec2, reach: f64, wall: Segment) {
    let position = |t| advance(point(center), point(motion), t);
    let away = |t| minus(position(t), closest(wall, position(t)));
    let gap = |t| norm(away(t)) - reach;
    // The distance to a convex shape has one minimum along a line.
    let nearest_time = |end: f64| {
        let (mut low, mut high) = (0.0, end);
        for _ in 0..100 {
            let third = (high - low) / 3.0;
            if gap(low + third) <= gap(high - third) {
                high -= third;
            } else {
                low += third;
            }
        }
        low
    };

    let Some(Contact { time, normal }) = got else {
        assert!(gap(nearest_time(1.0)) > -SLACK, "missed a contact");
        assert_eq!(crossing(point(center), point(motion), wall), None);
        return;
    };
    assert!((Fx::ZERO..=Fx::ONE).contains(&time));
    assert!((norm(point(normal)) - ONE).abs() < 1.0);
    let early = time.to_f64();
    let late = nearest_time((early + 1.0 / ONE).min(1.0));
    assert!(gap(late) < SLACK, "no contact within 1 ε of {time}");
    assert!(time == Fx::ZERO || gap(nearest_time(early)) > -SLACK, "{time} is late");

    // Without a clear overlap the oracle cannot place the contact well enough to judge a normal.
    let (mut outside, mut inside) = (early, late);
    if gap(inside) < -SLACK {
        for _ in 0..50 {
            let middle = outside.midpoint(inside);
            *(if gap(middle) > 0.0 { &mut outside } else { &mut inside }) = middle;
        }
        let length = norm(away(outside));
        if length > SLACK {
            let exact = away(outside).map(|part| part * ONE / length);
            let magnitude = norm(point(center)) + norm(point(wall.from)) + norm(point(wall.to));
            assert_near_point(normal, exact, 1.5 + 1e-15 * magnitude * ONE / length);
        }
    }
}

/// How many sweeps missed, started in overlap, and hit on the way.
#[derive(Default)]
struct Outcomes([Cell<u32>; 3]);

impl Outcomes {
    fn count(&self, got: Option<Contact>) {
        self.0[got.map_or(0, |hit| 1 + usize::from(hit.time > Fx::ZERO))].update(|n| n + 1);
    }

    fn assert_all_common(&self) {
        assert!(self.0.iter().all(|n| n.get() > CASES / 40), "{:?}", self.0);
    }
}

#[test]
fn circle_sweeps_find_the_first_touch() {
    let outcomes = Outcomes::default();
    for_all(scene(), |(circle, motion, wall)| {
        let other = Circle::new(wall.from, wall.to.x);
        let got = circle.sweep_circle(motion, other);
        let core = Segment::new(other.center, other.center);
        check_sweep(got, circle.center, motion, radius(circle) + radius(other), core);
        outcomes.count(got);
    });
    outcomes.assert_all_common();
}

#[test]
fn segment_sweeps_find_the_first_touch() {
    let outcomes = Outcomes::default();
    for_all(scene(), |(circle, motion, wall)| {
        let got = circle.sweep_segment(motion, wall);
        check_sweep(got, circle.center, motion, radius(circle), wall);
        outcomes.count(got);
    });
    outcomes.assert_all_common();
}

#[test]
fn sweeps_ignore_mirroring_and_the_order_of_ends() {
    for_all(scene(), |(circle, motion, wall)| {
        if [circle.center, motion, wall.from, wall.to].iter().any(|v| v.x == Fx::MIN) {
            return;
        }
        let got = circle.sweep_segment(motion, wall);
        let image = Circle::new(mirrored(circle.center), circle.radius)
            .sweep_segment(mirrored(motion), Segment::new(mirrored(wall.to), mirrored(wall.from)));
        assert_eq!(got.map(|hit| hit.time), image.map(|hit| hit.time));
        // A centre on the wall has no side of its own.
        if wall.distance(circle.center) > Fx::ZERO {
            assert_eq!(got.map(|hit| mirrored(hit.normal)), image.map(|hit| hit.normal));
        }
    });
}

#[test]
fn sweeps_survive_the_corners_of_the_range() {
    let parts = [Fx::MIN, Fx::ZERO, Fx::MAX];
    let points: Vec<_> = parts.iter().flat_map(|&x| parts.map(|y| Vec2::new(x, y))).collect();
    let pairs = || points.iter().flat_map(|&a| points.iter().map(move |&b| (a, b)));
    for ((center, motion), (from, to)) in pairs().flat_map(|a| pairs().map(move |b| (a, b))) {
        let (circle, wall) = (Circle::new(center, Fx::MAX), Segment::new(from, to));
        check_sweep(circle.sweep_segment(motion, wall), center, motion, radius(circle), wall);
        let other = Circle::new(from, to.x);
        let (reach, core) = (radius(circle) + radius(other), Segment::new(from, from));
        check_sweep(circle.sweep_circle(motion, other), center, motion, reach, core);
    }
}

#[test]
fn touching_counts_and_one_epsilon_more_does_not() {
    let ball = Circle::new(Vec2::ZERO, Fx::ONE);
    let motion = Vec2::from_ints(20_000, 0);
    let lift = Vec2::new(Fx::ZERO, Fx::EPSILON);

    let post = Circle::new(Vec2::from_ints(10_000, 2), Fx::ONE);
    assert_eq!(ball.sweep_circle(motion, post), contact(Fx::HALF, 0, -1));
    assert_eq!(ball.sweep_circle(motion, Circle::new(post.center + lift, Fx::ONE)), None);

    let rail = segment((10_000, 1), (15_000, 1));
    assert_eq!(ball.sweep_segment(motion, rail), contact(Fx::HALF, 0, -1));
    assert_eq!(ball.sweep_segment(motion, Segment::new(rail.from + lift, rail.to + lift)), None);

    let wall = segment((20_001, -5), (20_001, 5));
    assert_eq!(ball.sweep_segment(motion, wall), contact(Fx::ONE, -1, 0));
    assert_eq!(ball.sweep_segment(motion + lift.perp(), wall), None);
}

#[test]
fn degenerate_sweeps_still_give_a_normal() {
    let dot = Circle::default();
    let up = Vec2::from_ints(0, 4);
    assert_eq!(dot.sweep_circle(Vec2::ZERO, dot), contact(Fx::ZERO, 1, 0));
    assert_eq!(dot.sweep_circle(up, dot), contact(Fx::ZERO, 0, -1));
    for wall in [segment((0, 2), (0, 2)), segment((0, 9), (0, 2)), segment((0, 2), (5, 2))] {
        assert_eq!(dot.sweep_segment(up, wall), contact(Fx::HALF, 0, -1));
        assert_eq!(dot.sweep_segment(Vec2::ZERO, wall), None);
    }
    for wall in [segment((-1, 0), (1, 0)), segment((1, 0), (-1, 0))] {
        assert_eq!(dot.sweep_segment(up, wall), contact(Fx::ZERO, 0, -1));
    }
}

#[test]
fn random_numbers_stay_in_range() {
    for_all((any::<u64>(), fx(), fx()), |(seed, lo, hi)| {
        let mut rng = Rng::new(seed);
        let n = hi.to_bits().cast_unsigned();
        assert!(rng.below(n) < n.max(1));
        let drawn = rng.between(lo, hi);
        assert!(drawn == lo || (lo..hi).contains(&drawn));
        assert!(rng.chance(Fx::ONE) && !rng.chance(Fx::ZERO));
    });
}

#[test]
fn random_numbers_are_unbiased() {
    let assert_a_third = |event: fn(&mut Rng) -> bool| {
        let count = (0..30_000).filter(|&key| event(&mut Rng::keyed(1, &[key, 5]))).count();
        assert!(count.abs_diff(10_000) < 300, "{count}");
    };
    // Without redrawing, scaling gives the first of these half the time and a remainder the second.
    assert_a_third(|rng| rng.below(3 << 30) % 3 == 0);
    assert_a_third(|rng| rng.below(3 << 30) < 1 << 30);
    assert_a_third(|rng| rng.chance(Fx::ratio(1, 3)));
    assert_a_third(|rng| rng.between(-Fx::ONE, Fx::from_int(2)) < Fx::ZERO);
    assert_a_third(|rng| rng.angle() < Angle::from_degrees(120));
}

#[test]
fn every_key_and_its_place_matter() {
    let keys: [&[u64]; 7] = [&[], &[0], &[1], &[0, 0], &[0, 1], &[1, 0], &[1, 1]];
    let draws = (0..2).flat_map(|seed| keys.map(|keys| Rng::keyed(seed, keys).next_u64()));
    assert_eq!(draws.collect::<std::collections::BTreeSet<_>>().len(), 14);
}

#[test]
fn values_serialise_as_their_bits() {
    let value = (Circle::new(Vec2::from_ints(1, -2), Fx::HALF), Angle::HALF, Rng::new(7));
    let json = r#"[{"center":{"x":65536,"y":-131072},"radius":32768},32768,{"state":7}]"#;
    assert_eq!(serde_json::to_string(&value).unwrap(), json);
    assert_eq!(value, serde_json::from_str(json).unwrap());
    assert_eq!(value, postcard::from_bytes(&postcard::to_stdvec(&value).unwrap()).unwrap());
}

/// A change to any of these stops old replays from re-simulating.
#[test]
fn results_are_pinned() {
    assert_eq!(Fx::ratio(-1, 3).to_bits(), -21_845);
    assert_eq!(Fx::from_int(2).sqrt().to_bits(), 92_681);
    assert_eq!(Angle::from_degrees(45).sin().to_bits(), 46_341);
    assert_eq!(Vec2::from_ints(3, 4).angle().to_bits(), 9_672);
    assert_eq!(Rng::new(0).next_u64(), 0xE220_A839_7B1D_CDAF);

    let mut results = Vec::new();
    for key in 0..2_000 {
        let mut rng = Rng::keyed(1, &[key]);
        let limit = Fx::from_bits(i32::MAX >> rng.below(24));
        let [a, b, c, d] =
            [(); 4].map(|()| Vec2::new(rng.between(-limit, limit), rng.between(-limit, limit)));
        let (circle, wall, angle) = (Circle::new(a, d.x / 2), Segment::new(b, c), rng.angle());
        let sweeps = [circle.sweep_segment(d, wall), circle.sweep_circle(d, Circle::new(b, c.x))];
        let values = (
            [a.x * b.x, a.x / b.x, a.x.sqrt(), a.length(), a.dot(b), a.cross(b)],
            [angle.direction(), a.rotated(angle), a.with_length(b.x), a.lerp(b, c.x)],
            (a.angle(), angle.lerp(b.angle(), c.x), rng.chance(Fx::HALF)),
            (wall.closest_point(a), wall.crossing(Segment::new(a, d))),
            sweeps.map(|sweep| sweep.map(|hit| (hit.time, hit.normal))),
        );
        results.extend(postcard::to_stdvec(&values).unwrap());
    }
    assert_eq!(xxhash_rust::xxh3::xxh3_64(&results), 0xF2FE_3F48_959D_CC28);
}
