//! Moving circles against circles and walls.

use std::cell::Cell;

use retick_math::{Circle, Contact, Fx, Segment, Vec2};

use crate::cases::{CASES, for_all, scene};
use crate::oracle::{
    ONE, SLACK, advance, assert_near_point, closest, crossing, minus, mirrored, norm, point, radius,
};

fn segment(from: (i32, i32), to: (i32, i32)) -> Segment {
    Segment::new(Vec2::from_ints(from.0, from.1), Vec2::from_ints(to.0, to.1))
}

fn contact(time: Fx, x: i32, y: i32) -> Option<Contact> {
    let point = Circle::new(Vec2::ZERO, Fx::ZERO);
    let mut contact = point.sweep_circle(Vec2::ZERO, point).unwrap();
    (contact.time, contact.normal) = (time, Vec2::from_ints(x, y));
    Some(contact)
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

    let Some(Contact { time, normal, .. }) = got else {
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
