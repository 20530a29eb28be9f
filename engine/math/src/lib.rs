//! Fixed-point numbers, vectors, angles, rotations, swept tests and seeded random numbers, in the
//! plane and in space.
//!
//! - **The same bits everywhere.** Only integer arithmetic is used, so results do not depend on
//!   the platform or the build profile. The float conversions are for presentation.
//! - **No panics.** A result out of range saturates, and angles wrap. Intermediate values are wide
//!   enough for any input. [`find_saturation`] says where a result was not.
//! - **No favoured direction.** Arithmetic rounds alike on both sides of zero, so mirrored play
//!   gives mirrored results, short of saturation ([`Fx::MIN`] has no opposite).
//! - **Exact decisions.** In the plane, whether shapes touch is never a matter of rounding. In
//!   space, a gap of up to 1/256 ε is a touch. Touching counts.
//!
//! # Error bounds
//!
//! ε is [`Fx::EPSILON`], 1/65,536, and a step is 1/65,536 of a turn. A bound is against the true
//! result for the given inputs, clamped to the range of [`Fx`], and holds for each component.
//!
//! | operation | error |
//! | --- | --- |
//! | `+`, `-`, `* i32`, `perp`, `within`, `contains`, `overlaps`, hit or miss | none |
//! | `*`, `/`, `ratio`, `dot`, `cross`, `sqrt`, `length`, `Vec2::distance` | under 1 ε, toward zero |
//! | `lerp`, `Segment::at` | under 1 ε or step, toward the start |
//! | `sin`, `cos`, `direction`, `normalized` | 0.501 ε |
//! | `with_length` | 0.5 ε + length / 2²⁹ |
//! | `rotated` | 0.5 ε + length / 2³¹ |
//! | `from_degrees` | 0.5 steps |
//! | `atan2`, `Vec2::angle` | 0.52 steps |
//! | `Segment::closest_point` | 0.5 ε |
//! | `Segment::distance` | 1.71 ε |
//! | `Segment::crossing`, `Contact::time` in the plane | under 1 ε, never late |
//! | `Contact::normal` in the plane | 1.5 ε |
//! | `Vec3`: `looking`, `normalized`, `normal_to`, `with_length`, `slide_along`; `Quat::rotate` | 0.501 ε |
//! | `distance` between solids | 1 ε |
//! | `Contact::time` in space | never late; 1 ε later, the gap has closed to under 1 ε |
//! | `Fx64`, `WideVec3` | as for `Fx`, in steps of 2⁻³² |
//!
//! # Example
//!
//! ```
//! use retick_math::{Angle, Circle, Fx, Segment, Vec2};
//!
//! let bullet = Circle::new(Vec2::ZERO, Fx::HALF);
//! let motion = Angle::ZERO.direction() * 38;
//! let wall = Segment::new(Vec2::from_ints(10, -5), Vec2::from_ints(10, 5));
//!
//! let contact = bullet.sweep_segment(motion, wall).expect("the wall is in the way");
//! assert_eq!(contact.time, Fx::ratio(1, 4));
//! assert_eq!(contact.normal, Vec2::from_ints(-1, 0));
//! ```

#![deny(clippy::float_arithmetic, clippy::disallowed_types, clippy::disallowed_methods)]

#[doc(hidden)]
pub mod access;
mod angle;
mod approach;
mod contact;
mod decimal;
mod fixed_point;
mod fx;
mod operators;
mod quat;
mod rng;
mod saturation;
mod shape;
mod solid;
mod sweep;
mod trig;
mod triple;
mod vec2;
mod vec3;
mod wide;

pub use angle::Angle;
pub use approach::Solid;
pub use contact::Contact;
pub use fx::{Fx, Fx64};
pub use quat::Quat;
pub use rng::Rng;
pub use saturation::{Saturation, find_saturation};
pub use shape::{Circle, Segment};
pub use solid::{Capsule, Cuboid, Ray, Sphere};
pub use vec2::Vec2;
pub use vec3::{Vec3, WideVec3};

/// By this a debugger's frames in this crate are told from the game's.
#[doc(hidden)]
pub const ROOT_FILE: &str = file!();
