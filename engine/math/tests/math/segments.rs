//! Closest points and crossings.

use retick_math::{Circle, Fx, Segment};

use crate::cases::{for_all, scene};
use crate::oracle::{
    ONE, assert_near, assert_near_point, assert_rounds_toward, closest, crossing, minus, norm,
    point,
};

#[test]
fn segments_find_their_closest_point() {
    for_all(scene(), |(Circle { center, .. }, _, wall)| {
        let exact = closest(wall, point(center));
        assert_near_point(wall.closest_point(center), exact, 0.5);
        assert_near(wall.distance(center), norm(minus(exact, point(center))), 1.71);
        assert_eq!((wall.at(Fx::ZERO), wall.at(Fx::ONE)), (wall.from, wall.to));
    });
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
