//! Shapes in space.

use serde::{Deserialize, Serialize};

use super::approach::Solid;
use super::{Contact, Fx, Vec3};

/// A ball. A negative radius counts as 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sphere {
    /// Its middle.
    pub center: Vec3,
    /// Its radius.
    pub radius: Fx,
}

/// All that lies within a radius of a line, such as a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Capsule {
    /// One end of the line.
    pub from: Vec3,
    /// The other.
    pub to: Vec3,
    /// Its radius. A negative one counts as 0.
    pub radius: Fx,
}

/// A box with its edges along the axes. For a turned one, [turn](super::Quat::rotate) the other
/// shape and the motion back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cuboid {
    /// One corner.
    pub min: Vec3,
    /// The opposite one.
    pub max: Vec3,
}

/// A line from one point to another, such as a shot's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ray {
    /// Where it starts.
    pub from: Vec3,
    /// Where it ends.
    pub to: Vec3,
}

impl Sphere {
    /// The ball of `radius` round `center`.
    pub const fn new(center: Vec3, radius: Fx) -> Self {
        Self { center, radius }
    }
}

impl Capsule {
    /// All within `radius` of the line between two points.
    pub const fn new(from: Vec3, to: Vec3, radius: Fx) -> Self {
        Self { from, to, radius }
    }

    /// An upright body with its lowest point at `feet`. It is at least as high as it is wide.
    #[track_caller]
    pub fn standing(feet: Vec3, height: Fx, radius: Fx) -> Self {
        Self::new(feet + Vec3::UP * radius, feet + Vec3::UP * (height - radius).max(radius), radius)
    }

    /// Its middle.
    pub fn center(self) -> Vec3 {
        self.from.lerp(self.to, Fx::HALF)
    }
}

impl From<Sphere> for Capsule {
    fn from(Sphere { center, radius }: Sphere) -> Self {
        Self::new(center, center, radius)
    }
}

impl Cuboid {
    /// The box between two opposite corners.
    pub const fn new(min: Vec3, max: Vec3) -> Self {
        Self { min, max }
    }

    /// The box that reaches `half` from `center` along each axis.
    #[track_caller]
    pub fn around(center: Vec3, half: Vec3) -> Self {
        Self::new(center - half, center + half)
    }
}

impl Ray {
    /// The line between two points.
    pub const fn new(from: Vec3, to: Vec3) -> Self {
        Self { from, to }
    }

    /// The point a fraction `t` along it.
    #[track_caller]
    pub fn at(self, t: Fx) -> Vec3 {
        self.from.lerp(self.to, t)
    }

    /// Where along it it first meets `target`. From inside, that is at 0.
    pub fn cast(self, target: impl Into<Solid>) -> Option<Contact<Vec3>> {
        Solid::from(self.from).sweep_between(self.from, self.to, target.into())
    }
}

macro_rules! solids {
    ($($shape:ty: |$it:ident| $solid:expr;)+) => {$(
        impl From<$shape> for Solid {
            fn from($it: $shape) -> Self {
                $solid
            }
        }
    )+};
}

solids! {
    Vec3: |point| Solid::around_line(point, point, Fx::ZERO);
    Ray: |ray| Solid::around_line(ray.from, ray.to, Fx::ZERO);
    Sphere: |sphere| Solid::around_line(sphere.center, sphere.center, sphere.radius);
    Capsule: |capsule| Solid::around_line(capsule.from, capsule.to, capsule.radius);
    Cuboid: |cuboid| Solid::between_corners(cuboid.min, cuboid.max);
}

macro_rules! tests {
    ($($shape:ty),+) => {$(
        impl $shape {
            /// The first touch with `other` as this moves by `motion`. No speed tunnels.
            ///
            /// Shapes that overlap or touch at the start give time 0 whichever way the motion goes:
            /// to let them part, ignore a contact whose normal points along the motion. If both
            /// move, pass the difference of their motions.
            pub fn sweep(self, motion: Vec3, other: impl Into<Solid>) -> Option<Contact<Vec3>> {
                Solid::from(self).sweep_between(Vec3::ZERO, motion, other.into())
            }

            /// The gap to `other`, within 1 ε, or 0 if they overlap.
            #[track_caller]
            pub fn distance(self, other: impl Into<Solid>) -> Fx {
                Solid::from(self).distance(other.into())
            }

            /// Whether it overlaps or touches `other`.
            pub fn overlaps(self, other: impl Into<Solid>) -> bool {
                self.sweep(Vec3::ZERO, other).is_some()
            }
        }
    )+};
}

tests!(Sphere, Capsule, Cuboid);
