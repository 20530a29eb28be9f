//! Describes projectiles and hit tests in terms that any game can use.

use serde::{Deserialize, Serialize};

use super::{Entity, ShotId, ViewTime};
use crate::math::{Capsule, Circle, Fx, Ray, Segment, Vec2};

/// Who wins when the shooter's screen and the server's present disagree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Favor {
    /// Shields and cover count as the shooter saw them.
    #[default]
    Shooter,
    /// A shield raised, or cover reached, in the present also saves the target.
    Defender,
}

/// A shot in flight, as clients need to know it to draw it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Projectile {
    /// Which shot.
    pub shot: ShotId,
    /// Where it is, and how large.
    pub body: Circle,
    /// Its motion in one tick.
    pub velocity: Vec2,
    /// The ticks that it has flown. It was at the muzzle so many ticks earlier.
    pub age: u32,
}

impl Projectile {
    /// A shot at `body` that has flown for `age` ticks.
    pub const fn new(shot: ShotId, body: Circle, velocity: Vec2, age: u32) -> Self {
        Self { shot, body, velocity, age }
    }
}

/// One tick's test of a shot against the world that its owner saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShotTest {
    /// Which shot.
    pub shot: ShotId,
    /// The moment that it was tested against. `None` means the present.
    pub view: Option<ViewTime>,
    /// Where it went during the tick, up to whatever stopped it.
    pub path: Segment,
    /// How thick it is.
    pub radius: Fx,
    /// The target that it hit, or else came nearest to.
    #[doc(hidden)]
    pub target: Option<Target>,
    /// What came of it.
    pub result: ShotResult,
    /// The true shapes of a test in space, of which the others are the view from above.
    #[serde(skip)]
    #[doc(hidden)]
    pub space: Option<ShotInSpace>,
}

/// The shapes of a [`ShotTest`] in three dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShotInSpace {
    /// Where the shot went.
    pub path: Ray,
    /// Its target at the view time, if it has one.
    pub then: Option<Capsule>,
    /// Its target in the present, if that still lives.
    pub now: Option<Capsule>,
}

impl ShotTest {
    /// A test with no target near.
    pub const fn new(
        shot: ShotId,
        view: Option<ViewTime>,
        path: Segment,
        radius: Fx,
        result: ShotResult,
    ) -> Self {
        Self { shot, view, path, radius, target: None, result, space: None }
    }

    /// A test in space, with no target near.
    pub const fn in_space(
        shot: ShotId,
        view: Option<ViewTime>,
        path: Ray,
        radius: Fx,
        result: ShotResult,
    ) -> Self {
        let from_above = Segment::new(path.from.ground(), path.to.ground());
        let space = Some(ShotInSpace { path, then: None, now: None });
        Self { space, ..Self::new(shot, view, from_above, radius, result) }
    }

    /// As [`ShotTest::against`], for a test [in space](Self::in_space). A sphere is a capsule too.
    #[must_use]
    pub fn against_capsule(
        self,
        entity: impl Into<Entity>,
        then: Capsule,
        now: Option<Capsule>,
    ) -> Self {
        let from_above = |body: Capsule| Circle::new(body.center().ground(), body.radius);
        let space = self.space.map(|space| ShotInSpace { then: Some(then), now, ..space });
        Self { space, ..self.against(entity, from_above(then), now.map(from_above)) }
    }

    /// Adds the target: where the shooter saw it, and where it is `now`, if it still lives.
    #[must_use]
    pub fn against(self, entity: impl Into<Entity>, then: Circle, now: Option<Circle>) -> Self {
        Self { target: Some(Target { entity: entity.into(), then, now }), ..self }
    }

    /// The gap that the shot left to its target as the shooter saw it: 0 if it struck.
    pub fn miss_distance(&self) -> Option<Fx> {
        let then = self.target?.then;
        let gap = match self.space {
            Some(ShotInSpace { path, then: Some(then), .. }) => then.distance(path) - self.radius,
            _ => self.path.distance(then.center) - then.radius - self.radius,
        };
        Some(if self.result.struck() { Fx::ZERO } else { gap.max(Fx::ZERO) })
    }
}

/// What a shot was tested against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// Who or what it is.
    pub entity: Entity,
    /// Its shape at the view time.
    pub then: Circle,
    /// Its shape in the present, if it still lives.
    pub now: Option<Circle>,
}

/// What came of a [`ShotTest`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ShotResult {
    /// It flies on.
    Flying,
    /// It ended without striking a target.
    Missed,
    /// It struck the target.
    Hit,
    /// It struck a shield that the shooter saw.
    Blocked,
    /// It struck, but under [`Favor::Defender`] the present saved the target.
    Saved,
    /// It struck, but the target had died since.
    TargetDead,
    /// It was never fired, because the shooter was dead.
    ShooterDead,
}

impl ShotResult {
    /// Whether the shot touched its target, with or without effect.
    pub const fn struck(self) -> bool {
        matches!(self, Self::Hit | Self::Blocked | Self::Saved | Self::TargetDead)
    }
}
