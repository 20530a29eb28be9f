//! The causes of corrections, and what would remove them.

use std::fmt;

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

    /// Its key in the report's JSON.
    pub const fn name(self) -> &'static str {
        self.words().0
    }

    /// What it means, in a few words.
    pub const fn meaning(self) -> &'static str {
        self.words().1
    }

    const fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::InputLost => ("input_lost", "an input never reached the server"),
            Self::InputLate => ("input_late", "an input came too late for its tick"),
            Self::InputMerged => ("input_merged", "the server merged two inputs"),
            Self::InputBatched => ("input_batched", "the server applied several inputs at once"),
            Self::RemoteInput => ("remote_input", "another player's input was guessed wrong"),
            Self::ViewChanged => ("view_changed", "a shot was tested against another moment"),
            Self::OutsideEvent => ("outside_event", "something unpredicted took part"),
            Self::StaleState => ("stale_state", "a body was predicted from an old snapshot"),
            Self::Resync => ("resync", "the client started afresh"),
            Self::Unknown => ("unknown", "the records that would tell are missing"),
            Self::Unexplained => ("unexplained", "a bug, or an interaction that nothing reports"),
            Self::Desync => ("desync", "equal premises gave different results"),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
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
