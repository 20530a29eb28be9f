//! The causes of corrections, and what would remove them.

use serde::{Deserialize, Serialize};

use crate::replay::Header;
use crate::schema::Schema;
use crate::sim::Entity;

/// Why a prediction was wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The server passed over an input for good.
    InputLost,
    /// The server's queue ran empty.
    InputLate,
    /// The server merged two inputs.
    InputMerged,
    /// The server applied several inputs on one tick.
    InputBatched,
    /// A guess at another player's input was wrong.
    RemoteInput,
    /// The rewind was clamped, or is off.
    ViewChanged,
    /// Something unpredicted took part.
    OutsideEvent,
    /// An entity entered the prediction from an old snapshot.
    StaleState,
    /// The client started afresh.
    Resync,
    /// The records that would tell are missing.
    Unknown,
    /// The files show no cause, and cannot tell a bug from a missing `touch`.
    Unexplained,
    /// It is a bug: see the [`Desync`](crate::Desync).
    Desync,
}

impl Cause {
    /// Every cause, in the order of the report.
    pub const ALL: &[Self] = &[
        Self::InputLost,
        Self::InputLate,
        Self::InputMerged,
        Self::InputBatched,
        Self::RemoteInput,
        Self::ViewChanged,
        Self::OutsideEvent,
        Self::StaleState,
        Self::Resync,
        Self::Unknown,
        Self::Unexplained,
        Self::Desync,
    ];
}

/// What kind of thing took part in a correction, unpredicted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Party {
    Player,
    Shot,
    /// An item of the list at this path.
    Item(String),
    World,
    JoinOrLeave,
    Message,
}

impl Party {
    pub(crate) fn of(schema: &Schema, entity: Entity) -> Self {
        match entity {
            Entity::World => Self::World,
            Entity::Player(_) => Self::Player,
            Entity::Shot(_) => Self::Shot,
            Entity::Other { .. } => Self::Item(schema.list_name(entity)),
        }
    }
}

/// The change that would remove a correction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Remedy {
    Redundancy,
    Queue,
    LagCompensation,
    MaxRewind,
    AlsoPredict,
    MoveField,
}

pub(crate) fn is_normal(cause: Cause, remedy: Option<Remedy>) -> bool {
    remedy.is_none() && !matches!(cause, Cause::Unknown | Cause::Unexplained | Cause::Desync)
}

impl Remedy {
    /// `None` if the settings in `server`'s header are as good as they get, for this cause.
    pub(crate) fn of(server: &Header, cause: Cause, with: Option<&Party>) -> Option<Self> {
        let differs = |name, best| server.settings.get(name).is_some_and(|value| value != best);
        match (cause, with) {
            (Cause::InputLost, _) if differs("redundancy", "unacked") => Some(Self::Redundancy),
            (
                Cause::InputLost
                | Cause::InputLate
                | Cause::InputMerged
                | Cause::InputBatched
                | Cause::Resync,
                _,
            ) => differs("queue", "upstream").then_some(Self::Queue),
            (Cause::ViewChanged, _) if differs("lag-comp", "on") => Some(Self::LagCompensation),
            (Cause::ViewChanged, _) => Some(Self::MaxRewind),
            // With another scope, nothing more can be predicted.
            _ if differs("predict", "own") || !server.is_of_simulation() => None,
            (Cause::OutsideEvent, Some(Party::Item(_))) => Some(Self::AlsoPredict),
            (Cause::OutsideEvent, Some(Party::World)) => Some(Self::MoveField),
            _ => None,
        }
    }
}
