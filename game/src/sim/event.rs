//! Defines the game's events, which get a sound or a spark.

use retick::math::{Angle, Vec2};
use retick::{Entity, PlayerId, ShotId};
use serde::{Deserialize, Serialize};

use super::{CapturePoint, Step, Team};

/// Something that happened in a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// A bullet left a gun.
    Fired {
        /// The bullet.
        shot: ShotId,
        /// The shooter's centre.
        at: Vec2,
        /// The way it went.
        aim: Angle,
    },
    /// A bullet burst on a wall.
    WallImpact {
        /// The bullet.
        shot: ShotId,
        /// Where it stopped.
        at: Vec2,
    },
    /// A bullet burst on a boulder.
    BoulderImpact {
        /// The bullet.
        shot: ShotId,
        /// Where it stopped.
        at: Vec2,
    },
    /// A bullet struck a body. A client predicts this, but not the damage.
    Hit {
        /// The bullet.
        shot: ShotId,
        /// Whom it struck.
        victim: PlayerId,
        /// Where it stopped.
        at: Vec2,
    },
    /// A bullet struck a shield, or a player whom the present saved.
    Blocked {
        /// The bullet.
        shot: ShotId,
        /// Whom it spared.
        defender: PlayerId,
        /// Where it stopped.
        at: Vec2,
    },
    /// A player died.
    Killed {
        /// Who died.
        victim: PlayerId,
        /// The life that ended.
        life: u16,
        /// Who landed the last hit.
        killer: PlayerId,
        /// Where the victim fell.
        at: Vec2,
    },
    /// A dead player came back.
    Respawned {
        /// Who came back.
        player: PlayerId,
        /// The life that began.
        life: u16,
        /// The spawn point.
        at: Vec2,
    },
    /// A team took a shrine.
    Captured {
        /// The shrine's id.
        shrine: u8,
        /// How often it has now been taken.
        captures: u16,
        /// Its new owner.
        team: Team,
        /// Its centre.
        at: Vec2,
    },
    /// A team reached the winning score.
    RoundWon {
        /// The round that ended.
        round: u16,
        /// The winner.
        team: Team,
    },
    /// Everything was put back for another round.
    RoundStarted {
        /// The round that began.
        round: u16,
    },
}

impl Event {
    /// Reports the event, under a name that every machine gives it, whatever the tick.
    pub(super) fn emit<'s>(self, step: &'s mut Step<'_>) -> &'s mut retick::sim::Event<Self> {
        let (subject, kind, serial): (Entity, u64, u16) = match self {
            Self::Fired { shot, .. } => (shot.into(), 0, 0),
            Self::WallImpact { shot, .. } => (shot.into(), 1, 0),
            Self::BoulderImpact { shot, .. } => (shot.into(), 2, 0),
            Self::Hit { shot, .. } => (shot.into(), 3, 0),
            Self::Blocked { shot, .. } => (shot.into(), 4, 0),
            Self::Killed { victim, life, .. } => (victim.into(), 5, life),
            Self::Respawned { player, life, .. } => (player.into(), 6, life),
            Self::Captured { shrine, captures, .. } => {
                (CapturePoint::entity_of(shrine), 7, captures)
            }
            Self::RoundWon { round, .. } => (Entity::World, 8, round),
            Self::RoundStarted { round } => (Entity::World, 9, round),
        };
        step.emit(subject, u64::from(serial) << 4 | kind, self)
    }
}
