//! Tests circles and segments at rest for overlap and distance.

use serde::{Deserialize, Serialize};

use super::wide::Offset;
use super::{Fx, Vec2};

/// A disc, its edge included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Circle {
    /// The middle.
    pub center: Vec2,
    /// The distance to the edge. A negative radius counts as zero.
    pub radius: Fx,
}

impl Circle {
    /// The circle of `radius` around `center`.
    #[inline]
    pub const fn new(center: Vec2, radius: Fx) -> Self {
        Self { center, radius }
    }

    /// Whether `point` is inside or on the edge. Exact.
    #[inline]
    pub fn contains(self, point: Vec2) -> bool {
        Offset::between(self.center, point).within(self.reach())
    }

    /// Whether the two share a point, if only on their edges. Exact.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        Offset::between(self.center, other.center).within(self.reach() + other.reach())
    }

    /// The radius in ε, never negative.
    #[inline]
    pub(crate) fn reach(self) -> i64 {
        self.radius.wide().max(0)
    }
}

/// A straight line between two ends, both included. They may be the same point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Segment {
    /// The end at fraction 0.
    pub from: Vec2,
    /// The end at fraction 1.
    pub to: Vec2,
}

impl Segment {
    /// The segment between two points.
    #[inline]
    pub const fn new(from: Vec2, to: Vec2) -> Self {
        Self { from, to }
    }

    /// The point a fraction `t` along, each component rounded toward `from` by less than 1 ε.
    #[inline]
    pub fn at(self, t: Fx) -> Vec2 {
        self.from.lerp(self.to, t)
    }

    /// The point of this segment nearest to `point`, each component within 0.5 ε.
    pub fn closest_point(self, point: Vec2) -> Vec2 {
        let span = self.span();
        let along = span.dot(Offset::between(self.from, point));
        let whole = span.length_squared();
        if along <= 0 {
            return self.from;
        }
        if along >= whole {
            return self.to;
        }
        let advance = |start: Fx, extent: i64| {
            let moved = (i128::from(extent.abs()) * along + whole / 2) / whole;
            Fx::saturate(start.wide() + moved as i64 * extent.signum())
        };
        Vec2::new(advance(self.from.x, span.x), advance(self.from.y, span.y))
    }

    /// The distance from `point` to the nearest point of this segment, within 1.71 ε.
    #[inline]
    pub fn distance(self, point: Vec2) -> Fx {
        self.closest_point(point).distance(point)
    }

    /// The fraction along `self` at which `other` crosses or touches it, rounded down by less
    /// than 1 ε. Whether they cross is exact.
    ///
    /// Parallel segments never cross, even on one line, and nor does a segment of no length.
    pub fn crossing(self, other: Self) -> Option<Fx> {
        let apart = Offset::between(self.from, other.from);
        let turn = self.span().cross(other.span());
        let whole = turn.abs();
        let along_self = apart.cross(other.span()) * turn.signum();
        let along_other = apart.cross(self.span()) * turn.signum();
        (whole != 0 && (0..=whole).contains(&along_self) && (0..=whole).contains(&along_other))
            .then(|| Fx::from_bits((along_self * i128::from(Fx::SCALE) / whole) as i32))
    }

    #[inline]
    pub(crate) fn span(self) -> Offset {
        Offset::between(self.from, self.to)
    }
}
