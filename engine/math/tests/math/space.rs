//! Vectors, rotations and solids in space, and wide numbers, against `f64`.

use proptest::prelude::*;
use retick_math::{
    Angle, Capsule, Cuboid, Fx, Fx64, Quat, Ray, Rng, Solid, Sphere, Vec3, WideVec3,
    find_saturation,
};

use crate::cases::{angle, for_all, fx};

const EPSILON: f64 = 1.0 / 65_536.0;

type Point = [f64; 3];

fn vec3() -> impl Strategy<Value = Vec3> {
    (fx(), fx(), fx()).prop_map(|(x, y, z)| Vec3::new(x, y, z))
}

fn real(Vec3 { x, y, z }: Vec3) -> Point {
    [x, y, z].map(Fx::to_f64)
}

fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Point, b: Point) -> Point {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// `a` plus so many `times` `b`.
fn along(a: Point, b: Point, times: f64) -> Point {
    [0, 1, 2].map(|axis| a[axis] + b[axis] * times)
}

fn length(a: Point) -> f64 {
    dot(a, a).sqrt()
}

#[track_caller]
fn near(found: Fx, truth: f64, epsilons: f64) {
    let truth = truth.clamp(Fx::MIN.to_f64(), Fx::MAX.to_f64());
    assert!((found.to_f64() - truth).abs() <= epsilons * EPSILON, "{found} is not {truth}");
}

#[track_caller]
fn all_near(Vec3 { x, y, z }: Vec3, truth: Point, epsilons: f64) {
    [x, y, z].into_iter().zip(truth).for_each(|(found, truth)| near(found, truth, epsilons));
}

fn radians(angle: Angle) -> f64 {
    f64::from(angle.to_bits()) * std::f64::consts::TAU / 65_536.0
}

#[test]
fn the_length_of_500_does_not_overflow_and_saturation_can_be_found() {
    let (x, vector) = (Fx::from_int(500), Vec3::from_ints(500, 0, 0));
    let line = line!() + 2;
    let (lengths, found) =
        find_saturation(|| [vector.length(), (x * x).sqrt(), vector.dot(vector)]);
    assert_eq!(lengths.map(Fx::round_to_int), [500, 181, 32_768]);
    assert!(
        found.iter().map(|it| (it.location.file(), it.location.line())).eq([(file!(), line); 2])
    );
    assert_eq!(WideVec3::from(vector).dot(vector.into()), Fx64::from_int(250_000));
}

#[test]
fn lengths_products_and_normals_keep_to_their_bounds() {
    for_all((vec3(), vec3(), fx()), |(a, b, size)| {
        let (u, v) = (real(a), real(b));
        near(a.length(), length(u), 1.0);
        near(a.distance(b), length(along(u, v, -1.0)), 1.0);
        // `f64` itself is out by up to 0.02 ε in products this large.
        near(a.dot(b), dot(u, v), 1.03);
        all_near(a.cross(b), cross(u, v), 1.03);
        if a != Vec3::ZERO {
            all_near(a.normalized().unwrap(), along([0.0; 3], u, 1.0 / length(u)), 0.501);
            all_near(a.with_length(size), along([0.0; 3], u, size.to_f64() / length(u)), 0.501);
            all_near(b.slide_along(a), along(v, u, -dot(u, v).min(0.0) / dot(u, u)), 0.501);
        }
        let normal = cross(u, v);
        if length(normal) > 1e-6 * length(u) * length(v) {
            all_near(a.normal_to(b).unwrap(), along([0.0; 3], normal, 1.0 / length(normal)), 0.501);
        }
    });
}

#[test]
fn directions_and_rotations_keep_to_their_bounds() {
    for_all((angle(), angle(), vec3(), vec3()), |(heading, pitch, axis, vector)| {
        let ((sin_h, cos_h), (sin_p, cos_p)) =
            (radians(heading).sin_cos(), radians(pitch).sin_cos());
        let ahead = [cos_h * cos_p, sin_h * cos_p, sin_p];
        all_near(Vec3::looking(heading, pitch), ahead, 0.501);
        all_near(Quat::looking(heading, pitch).rotate(Vec3::from_ints(1, 0, 0)), ahead, 6.0);

        let turn = Quat::from_axis_angle(axis, heading);
        let [x, y, z, w] = turn.to_array();
        if axis != Vec3::ZERO {
            let (sin, cos) = (radians(heading) / 2.0).sin_cos();
            all_near(
                Vec3::new(x, y, z),
                along([0.0; 3], real(axis), sin / length(real(axis))),
                0.51,
            );
            near(w, cos, 0.51);
        }
        let (q, w, v) = (real(Vec3::new(x, y, z)), w.to_f64(), real(vector));
        let twist = along(cross(q, cross(q, v)), cross(q, v), w);
        all_near(turn.rotate(vector), along(v, twist, 2.0 / (dot(q, q) + w * w)), 0.501);
        assert_eq!(turn * turn.inverse(), Quat::IDENTITY);
    });
}

#[test]
fn wide_numbers_keep_to_their_bounds() {
    let wide = || (any::<i64>(), 0..64).prop_map(|(bits, shift)| Fx64::from_bits(bits >> shift));
    for_all((wide(), wide(), wide()), |(a, b, c)| {
        let (u, v) = (a.to_f64(), b.to_f64());
        let near = |found: Fx64, truth: f64, scale: f64| {
            let truth = truth.clamp(Fx64::MIN.to_f64(), Fx64::MAX.to_f64());
            // One step, and what `f64` cannot tell at this size.
            assert!(
                (found.to_f64() - truth).abs()
                    <= EPSILON * EPSILON + 1e-15 * scale.max(truth.abs()),
                "{found} is not {truth}"
            );
        };
        near(a + b, u + v, u.abs());
        near(a - b, u - v, u.abs());
        near(a * b, u * v, 0.0);
        near(a / b, if a == Fx64::ZERO { 0.0 } else { u / v }, 0.0);
        near(a.sqrt(), u.max(0.0).sqrt(), 0.0);
        near(WideVec3::new(a, b, c).length(), length([u, v, c.to_f64()]), 0.0);
    });
    let (here, there) =
        (WideVec3::from_ints(40_000_000, 0, 0), WideVec3::from_ints(40_000_003, 4, 0));
    assert_eq!(here.offset_to(there).length(), Fx::from_int(5));
}

/// A line with a radius round it, or a box.
#[derive(Clone, Copy, Debug)]
enum Shape {
    Round(Capsule),
    Square(Cuboid),
}

/// The least value of a convex function from 0 to 1.
fn least(function: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..70 {
        let (a, b) = (low + (high - low) * 0.49, low + (high - low) * 0.51);
        if function(a) < function(b) { high = b } else { low = a }
    }
    function(low)
}

impl Shape {
    fn draw(rng: &mut Rng, size: Fx) -> Self {
        let [a, b] = [(); 2].map(|()| point(rng, size));
        let radius = rng.between(Fx::ZERO, size / 2) * rng.below(2) as i32;
        match rng.below(3) {
            0 => Self::Round(Sphere::new(a, radius).into()),
            1 => Self::Round(Capsule::new(a, b, radius)),
            _ => Self::Square(Cuboid::new(a, a.lerp(b, Fx::HALF))),
        }
    }

    fn solid(self) -> Solid {
        match self {
            Self::Round(capsule) => capsule.into(),
            Self::Square(cuboid) => cuboid.into(),
        }
    }

    fn gap_to(self, point: Point) -> f64 {
        match self {
            Self::Round(Capsule { from, to, radius }) => {
                let (span, offset) =
                    (along(real(to), real(from), -1.0), along(point, real(from), -1.0));
                let part = (dot(offset, span) / dot(span, span).max(1e-30)).clamp(0.0, 1.0);
                length(along(offset, span, -part)) - radius.to_f64()
            }
            Self::Square(Cuboid { min, max }) => {
                let (a, b) = (real(min), real(max));
                length([0, 1, 2].map(|i| point[i] - point[i].clamp(a[i].min(b[i]), a[i].max(b[i]))))
            }
        }
    }

    /// The gap to `other`, once this has moved by `shift`. It is 0 or less where they overlap.
    fn gap(self, shift: Point, other: Self) -> f64 {
        match (self, other) {
            (Self::Round(Capsule { from, to, radius }), _) => {
                let (start, span) =
                    (along(real(from), shift, 1.0), along(real(to), real(from), -1.0));
                least(|part| other.gap_to(along(start, span, part))) - radius.to_f64()
            }
            (_, Self::Round(_)) => other.gap(along([0.0; 3], shift, -1.0), self),
            (Self::Square(one), Self::Square(other)) => length([0, 1, 2].map(|i| {
                let [a, b] = [one.min, one.max].map(|corner| real(corner)[i] + shift[i]);
                let [c, d] = [other.min, other.max].map(|corner| real(corner)[i]);
                (a.min(b) - c.max(d)).max(c.min(d) - a.max(b)).max(0.0)
            })),
        }
    }
}

fn point(rng: &mut Rng, size: Fx) -> Vec3 {
    let [x, y, z] = [(); 3].map(|()| rng.between(-size, size));
    Vec3::new(x, y, z)
}

#[test]
fn sweeps_are_never_late_and_miss_only_what_is_clear() {
    let mut hits = 0;
    for seed in 0..3000 {
        let mut rng = Rng::new(seed);
        let size = Fx::from_bits(i32::MAX >> rng.below(30));
        let (moving, other, motion) =
            (Shape::draw(&mut rng, size), Shape::draw(&mut rng, size), point(&mut rng, size));
        let (distance, contact) = match moving {
            Shape::Round(it) => (it.distance(other.solid()), it.sweep(motion, other.solid())),
            Shape::Square(it) => (it.distance(other.solid()), it.sweep(motion, other.solid())),
        };
        let gap = |time: f64| moving.gap(along([0.0; 3], real(motion), time), other);
        near(distance, gap(0.0).max(0.0), 1.0);
        let Some(contact) = contact else {
            assert!(least(gap) > 0.0, "seed {seed} tunnels");
            continue;
        };
        let time = contact.time.to_f64();
        hits += u32::from(time > 0.0);
        assert!(
            time == 0.0 || least(|part| gap(part * time)) > -EPSILON / 100.0,
            "seed {seed} is late"
        );
        assert!(
            time < EPSILON || gap(time - EPSILON) > 0.0 || size < Fx::ONE,
            "seed {seed} is late"
        );
        assert!(least(|part| gap(time + part * EPSILON)) < EPSILON, "seed {seed} is early");
        near(contact.normal.length(), 1.0, 2.0);
    }
    assert!(hits > 100, "{hits}");
}

#[test]
fn a_ray_meets_a_body_and_a_wall_where_it_should() {
    let ray = Ray::new(Vec3::from_ints(0, 0, 1), Vec3::from_ints(32, 0, 1));
    let wall = ray.cast(Cuboid::new(Vec3::from_ints(8, -1, 0), Vec3::from_ints(9, 1, 3))).unwrap();
    assert_eq!((wall.time, wall.normal), (Fx::ratio(1, 4), Vec3::from_ints(-1, 0, 0)));
    let body = |height| Capsule::standing(Vec3::from_ints(17, 0, height), Fx::from_int(4), Fx::ONE);
    assert_eq!(ray.cast(body(-1)).unwrap().time, Fx::HALF);
    assert_eq!(ray.cast(body(2)), None);
}

/// A change to this stops old replays from re-simulating.
#[test]
fn results_in_space_are_pinned() {
    let mut results = Vec::new();
    for seed in 0..1000 {
        let mut rng = Rng::new(seed);
        let size = Fx::from_bits(i32::MAX >> rng.below(24));
        let [a, b, c] = [(); 3].map(|()| point(&mut rng, size));
        let (turn, other) =
            (Quat::from_axis_angle(a, rng.angle()), Quat::looking(rng.angle(), rng.angle()));
        let (body, shape) = (Capsule::new(a, b, c.x / 4), Shape::draw(&mut rng, size).solid());
        let wide = WideVec3::from(a) * Fx64::from(b.x);
        let values = (
            [a.length(), a.dot(b), body.distance(shape)],
            [a.cross(b), a.with_length(c.x), a.slide_along(b), turn.rotate(c)],
            (a.normal_to(b), a.angles(), turn * other, turn.lerp(other, Fx::ratio(1, 3))),
            (wide.length(), wide.x / wide.y, wide.z.sqrt(), wide.normalized()),
            body.sweep(c, shape).map(|contact| (contact.time, contact.normal)),
        );
        results.extend(postcard::to_stdvec(&values).unwrap());
    }
    assert_eq!(xxhash_rust::xxh3::xxh3_64(&results), 0xaf30_e2d8_c7b2_a717);
}
