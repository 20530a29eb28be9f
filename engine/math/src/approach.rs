//! Finds the gap between two convex shapes, and the first moment of a motion at which it closes.
//!
//! Each shape is a core, a line or a box, and a radius round it. The gap is a convex function of
//! time, so its tangent never overtakes it: each step goes to where the tangent is 0, which cannot
//! tunnel, and one that does not close the gap proves a miss.
//!
//! Places are in fine units of 2⁻¹⁶ ε, under 2⁵⁰. Directions are in ε, under 2³³. So the largest
//! product, a direction times the dot product of the two, is under 2¹¹⁸.

use super::triple::Triple;
use super::wide::to_nearest;
use super::{Contact, Fx, Vec3};

const FINE_BITS: u32 = 16;
/// Times, and fractions of a line, have so many bits.
const FRACTION_BITS: u32 = 48;
const WHOLE: i128 = 1 << FRACTION_BITS;
/// A gap of so many fine units, 1/256 ε, is a touch.
const TOUCH: i128 = 256;
/// A path that grazes halves its way with each step, and any other needs a few.
const MAX_STEPS: usize = 64;

/// Any shape in space, or a point: what the tests of [`Sphere`](super::Sphere),
/// [`Capsule`](super::Capsule) and [`Cuboid`](super::Cuboid) take.
#[derive(Clone, Copy, Debug)]
pub struct Solid {
    core: Core,
    /// In fine units.
    radius: i128,
}

#[derive(Clone, Copy, Debug)]
enum Core {
    /// Its start in fine units, and its span in ε.
    Line(Triple, Triple),
    /// Its least corner and its greatest, in fine units.
    Box(Triple, Triple),
}

fn fine(point: Vec3) -> Triple {
    Triple::of(point).map(|part| part << FINE_BITS)
}

/// A `fraction` of a `span` that is in ε, in fine units.
fn part_of(span: Triple, fraction: i128) -> Triple {
    span.map(|part| part * fraction / (1 << (FRACTION_BITS - FINE_BITS)))
}

fn ordered(a: Triple, b: Triple) -> (Triple, Triple) {
    (Triple([0, 1, 2].map(|i| a.0[i].min(b.0[i]))), Triple([0, 1, 2].map(|i| a.0[i].max(b.0[i]))))
}

impl Core {
    fn bounds(self) -> (Triple, Triple) {
        match self {
            Self::Line(from, span) => ordered(from, from + part_of(span, WHOLE)),
            Self::Box(least, greatest) => (least, greatest),
        }
    }

    /// The way to `point` from the nearest point of this.
    fn way_to(self, point: Triple) -> Triple {
        match self {
            Self::Line(from, span) => {
                let (offset, squared) = (point - from, span.dot(span));
                let along = offset.dot(span).clamp(0, squared << FINE_BITS);
                offset - span.map(|part| to_nearest(part * along, squared.max(1)))
            }
            Self::Box(least, greatest) => {
                point - Triple([0, 1, 2].map(|i| point.0[i].clamp(least.0[i], greatest.0[i])))
            }
        }
    }

    /// The shortest way from `other` to this, once this has moved by `shift`.
    fn way_from(self, other: Self, shift: Triple) -> Triple {
        match (self, other) {
            (Self::Line(point, span), _) if span == Triple::default() => {
                other.way_to(point + shift)
            }
            (Self::Line(from, span), Self::Box(..) | Self::Line(..)) if !other.is_point() => {
                // The distance is convex along the line too, so its slope says which half is nearer.
                let way = |fraction| other.way_to(from + shift + part_of(span, fraction));
                let (mut near, mut far) = (0, WHOLE);
                match [near, far].map(|end| way(end).dot(span)) {
                    [(0..), _] => return way(near),
                    [_, ..=0] => return way(far),
                    _ => {}
                }
                while far - near > 1 {
                    let middle = near.midpoint(far);
                    match way(middle).dot(span) {
                        0 => return way(middle),
                        ..0 => near = middle,
                        _ => far = middle,
                    }
                }
                way(near)
            }
            (Self::Box(least, greatest), Self::Box(other_least, other_greatest)) => {
                Self::Box(other_least - greatest, other_greatest - least).way_to(shift)
            }
            _ => Triple::default() - other.way_from(self, Triple::default() - shift),
        }
    }

    fn is_point(self) -> bool {
        matches!(self, Self::Line(_, span) if span == Triple::default())
    }
}

impl Solid {
    pub(crate) fn around_line(from: Vec3, to: Vec3, radius: Fx) -> Self {
        let core = Core::Line(fine(from), Triple::of(to) - Triple::of(from));
        Self { core, radius: i128::from(radius.wide().max(0)) << FINE_BITS }
    }

    pub(crate) fn between_corners(one: Vec3, opposite: Vec3) -> Self {
        let (least, greatest) = ordered(fine(one), fine(opposite));
        Self { core: Core::Box(least, greatest), radius: 0 }
    }

    #[track_caller]
    pub(crate) fn distance(self, other: Self) -> Fx {
        let gap =
            self.core.way_from(other.core, Triple::default()).length() - self.radius - other.radius;
        Fx::fit(to_nearest(gap.max(0), 1 << FINE_BITS) as i64)
    }

    /// The first touch as this moves by the way between two points, which may be too long for a [`Vec3`].
    pub(crate) fn sweep_between(self, from: Vec3, to: Vec3, other: Self) -> Option<Contact<Vec3>> {
        let (motion, reach) = (Triple::of(to) - Triple::of(from), self.radius + other.radius);
        let ((least, greatest), (other_least, other_greatest)) =
            (self.core.bounds(), other.core.bounds());
        // How far this would have to move along each axis, backwards and forwards, to be clear.
        let (back, forth) = (other_least - greatest, other_greatest - least);
        let (lowest, highest) = ordered(Triple::default(), part_of(motion, WHOLE));
        let is_clear =
            |i: usize| (back.0[i] - highest.0[i]).max(lowest.0[i] - forth.0[i]) > reach + TOUCH;
        if (0..3).any(is_clear) {
            return None;
        }
        let (mut time, mut away) = (0, None);
        for _ in 0..MAX_STEPS {
            let way = self.core.way_from(other.core, part_of(motion, time));
            let length = way.length();
            // Between sharp shapes, the last way that had a length is the surface's normal.
            away = Some(way).filter(|_| length > TOUCH).or(away);
            if length - reach <= TOUCH {
                break;
            }
            // The direction in 40 bits, so that the step's numerator fits.
            let closing = -way.map(|part| (part << 40) / length).dot(motion);
            if closing <= 0 {
                return None;
            }
            let step = ((length - reach) << (FRACTION_BITS + 40 - FINE_BITS)) / closing;
            if time == WHOLE {
                return None;
            }
            // A little short, for what has been rounded.
            time = (time + (step - (step >> 24)).max(1)).min(WHOLE);
        }
        let has_box = [self, other].iter().any(|solid| matches!(solid.core, Core::Box(..)));
        let sides = (0..3).flat_map(|axis| [(forth.0[axis], axis, 1), (-back.0[axis], axis, -1)]);
        let nearest_side = sides
            .min()
            .filter(|_| has_box)
            .map(|(_, axis, sign)| Triple([0, 1, 2].map(|i| if i == axis { sign } else { 0 })));
        let normal = away.or(nearest_side).unwrap_or(Triple::default() - motion).unit();
        // A time that falls short of a whole number of ε only by those roundings is that number.
        let gap_at = |time| self.core.way_from(other.core, part_of(motion, time)).length() - reach;
        let mut bits = time >> (FRACTION_BITS - FINE_BITS);
        let next = (bits + 1) << (FRACTION_BITS - FINE_BITS);
        if time > 0
            && next <= WHOLE
            && part_of(motion, next - time).length() <= TOUCH
            && gap_at(next) <= TOUCH
        {
            bits += 1;
        }
        Some(Contact { time: Fx::from_bits(bits as i32), normal: normal.unwrap_or(Vec3::UP) })
    }
}
