//! Finds the first contact of a moving circle with another shape.
//!
//! Each test solves for the time of contact in exact integers, so no speed tunnels and nothing
//! slips between the side of a wall and its end.
//!
//! Why nothing overflows: in units of ε, an offset's components and a sum of two radii are under
//! 2³², and a motion's components at most 2³¹. So a product with a motion is under 2⁶⁴, as is the
//! cross product of two offsets from one point (twice the area of a triangle within the range).
//! Only those are squared.

use super::vec2::resize;
use super::wide::{Offset, compare_roots, product, scaled_root, square};
use super::{Circle, Contact, Fx, Segment, Vec2};

impl Circle {
    /// The first touch with `other` as this circle moves by `motion`.
    ///
    /// Whether they touch is exact; [`Contact`] gives the bounds of the rest. Circles that overlap
    /// or touch at the start give time 0 whichever way the motion goes: to let them part, ignore a
    /// contact whose normal points along the motion. If both move, pass the difference of their
    /// motions.
    #[inline]
    pub fn sweep_circle(self, motion: Vec2, other: Circle) -> Option<Contact> {
        let reach = self.reach() + other.reach();
        if boxes_apart(self.center, motion, reach, other.center, other.center) {
            return None;
        }
        let start = Offset::between(other.center, self.center);
        touch_point(start, Offset::of(motion), reach)
    }

    /// The first touch with either side or end of `wall` as this circle moves by `motion`.
    ///
    /// Whether they touch is exact; [`Contact`] gives the bounds of the rest. Touching at the
    /// start gives time 0, as in [`sweep_circle`](Self::sweep_circle).
    #[inline]
    pub fn sweep_segment(self, motion: Vec2, wall: Segment) -> Option<Contact> {
        if boxes_apart(self.center, motion, self.reach(), wall.from, wall.to) {
            return None;
        }
        touch_wall(self.center, Offset::of(motion), self.reach(), wall)
    }
}

/// Whether the box around a path, grown by `reach`, misses the box with corners `a` and `b`.
#[inline]
fn boxes_apart(start: Vec2, motion: Vec2, reach: i64, a: Vec2, b: Vec2) -> bool {
    let apart = |start: Fx, motion: Fx, a: Fx, b: Fx| {
        start.wide() + motion.wide().max(0) + reach < a.min(b).wide()
            || start.wide() + motion.wide().min(0) - reach > a.max(b).wide()
    };
    apart(start.x, motion.x, a.x, b.x) || apart(start.y, motion.y, a.y, b.y)
}

/// When a point that moves from `start` first comes within `reach` of the origin.
fn touch_point(start: Offset, motion: Offset, reach: i64) -> Option<Contact> {
    if start.within(reach) {
        let normal = start.unit().unwrap_or_else(|| against(motion));
        return Some(Contact { time: Fx::ZERO, normal });
    }
    let approach = -start.dot(motion);
    if approach <= 0 {
        return None;
    }

    // |start + t motion| = reach at t = (approach - √discriminant) / speed².
    let speed_squared = motion.length_squared();
    let aside = motion.cross(start);
    let discriminant =
        (speed_squared * product(reach, reach)).unsigned_abs().checked_sub(square(aside))?;
    if approach > speed_squared && square(approach - speed_squared) > discriminant {
        return None;
    }
    let scale = i128::from(Fx::SCALE);
    let root = scaled_root(discriminant);

    // The position at the true time: at the rounded one, a fast circle's normal would be skewed.
    let (x, y) = (i128::from(motion.x), i128::from(motion.y));
    let normal = resize(-y * aside * scale - x * root, x * aside * scale - y * root, Fx::ONE);
    let time = Fx::from_bits(((approach * scale - root) / speed_squared) as i32);
    Some(Contact { time, normal: normal.unwrap_or_else(|| against(motion)) })
}

/// When a point that moves from `center` first comes within `reach` of `wall`.
///
/// The points within reach of the wall's line form a strip. Where along the wall the path first
/// lies in that strip decides which one of the side and the two ends can be touched first.
fn touch_wall(center: Vec2, motion: Offset, reach: i64, wall: Segment) -> Option<Contact> {
    let span = wall.span();
    let length_squared = span.length_squared();
    let from_start = Offset::between(wall.from, center);
    let from_end = Offset::between(wall.to, center);
    if length_squared == 0 {
        return touch_point(from_start, motion, reach);
    }

    // Distances across the wall are all multiplied by its length, which spares a square root.
    let across = span.cross(from_start);
    let drift = span.cross(motion);
    let reach_squared = product(reach, reach);
    let strip_squared = (reach_squared * length_squared).unsigned_abs();
    let side = match across {
        0 if drift > 0 => -1,
        0.. => 1,
        _ => -1,
    };
    let (height, closing) = (across * side, -drift * side);

    let starts_in_strip = square(height) <= strip_squared;
    let (before_start, past_end) = if starts_in_strip {
        (span.dot(from_start) < 0, span.dot(from_end) > 0)
    } else if closing < height && (closing <= 0 || square(height - closing) > strip_squared) {
        return None;
    } else {
        // The path enters the strip level with an end when
        // side (motion × offset) length = (motion · span) reach.
        let entry_against = |offset| {
            let passing = side * motion.cross(offset);
            compare_roots(passing, length_squared, motion.dot(span), reach_squared)
        };
        (entry_against(from_start).is_lt(), entry_against(from_end).is_gt())
    };
    if before_start {
        return touch_point(from_start, motion, reach);
    }
    if past_end {
        return touch_point(from_end, motion, reach);
    }

    let time = if starts_in_strip {
        0
    } else {
        (height * i128::from(Fx::SCALE) - scaled_root(strip_squared)) / closing
    };
    let outward = Offset { x: -span.y * side as i64, y: span.x * side as i64 };
    let normal = outward.unit().expect("the wall has a length");
    Some(Contact { time: Fx::from_bits(time as i32), normal })
}

fn against(motion: Offset) -> Vec2 {
    motion.unit().map_or(Vec2::from_ints(1, 0), |unit| -unit)
}
