//! Tells the corrections that prediction is bound to have from those that a change would remove.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Cause, Correction};
use crate::replay::Header;
use crate::schema::Schema;
use crate::sim::Entity;

/// How many groups a report has. Corrections of further kinds count by their cause alone.
const MAX_GROUPS: usize = 64;

/// What kind of thing took part in a correction, unpredicted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Party {
    Player,
    Shot,
    /// An item of the list at this path.
    Item(String),
    World,
    JoinOrLeave,
    Message,
}

impl Party {
    pub(super) fn of(schema: &Schema, entity: Entity) -> Self {
        match entity {
            Entity::World => Self::World,
            Entity::Player(_) => Self::Player,
            Entity::Shot(_) => Self::Shot,
            Entity::Other { .. } => Self::Item(schema.list_name(entity)),
        }
    }

    fn words(&self) -> String {
        match self {
            Self::Player => "another player".to_owned(),
            Self::Shot => "another player's shot".to_owned(),
            Self::Item(list) => format!("`{list}`"),
            Self::World => "the state outside the entities".to_owned(),
            Self::JoinOrLeave => "a join or a leave".to_owned(),
            Self::Message => "a message".to_owned(),
        }
    }
}

/// The change that would remove a correction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Remedy {
    Redundancy,
    Queue,
    LagCompensation,
    MaxRewind,
    AlsoPredict,
    MoveField,
}

impl Remedy {
    /// `None` if the settings in `server`'s header are as good as they get, for this cause.
    pub(super) fn of(server: &Header, cause: Cause, with: Option<&Party>) -> Option<Self> {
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

    fn words(self, with: &str) -> String {
        match self {
            Self::Redundancy => {
                "Set `redundancy` to `unacked`, so that each input is sent until it has arrived"
                    .to_owned()
            }
            Self::Queue => {
                "Set `queue` to `upstream`, so that clients keep their queues level".to_owned()
            }
            Self::LagCompensation => "Set `lag-comp` to `on`".to_owned(),
            Self::MaxRewind => "Raise `max-rewind` above the players' round trip".to_owned(),
            Self::AlsoPredict => {
                format!("Have `also_predict` name the {with} that the player is about to touch")
            }
            Self::MoveField => {
                "Move the fields that a player's step reads from there into the player".to_owned()
            }
        }
    }
}

/// The corrections that have one cause, and in which one kind of thing took part.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CorrectionGroup {
    /// Why they happened.
    pub cause: Cause,
    /// What took part that the client did not predict, safe to print.
    pub with: Option<String>,
    /// How many there were.
    pub count: u64,
    /// Their part of all corrections, from 0 to 1: the most that the advice can remove.
    pub share: f64,
    /// Whether they are what this prediction scope costs on this link.
    pub normal: bool,
    /// What to change, if a change would help.
    pub advice: Option<String>,
}

#[derive(Default)]
pub(super) struct Groups(BTreeMap<(Cause, Option<Party>, Option<Remedy>), u64>);

impl Groups {
    pub(super) fn add(&mut self, correction: &Correction) {
        let mut key = (correction.cause, correction.with.clone(), correction.remedy);
        if self.0.len() >= MAX_GROUPS && !self.0.contains_key(&key) {
            key.1 = None;
        }
        *self.0.entry(key).or_default() += 1;
    }

    /// The largest first.
    pub(super) fn finish(self) -> Vec<CorrectionGroup> {
        let total: u64 = self.0.values().sum();
        let group =
            |((cause, with, remedy), count): ((Cause, Option<Party>, Option<Remedy>), u64)| {
                let with = with.as_ref().map(Party::words);
                CorrectionGroup {
                    cause,
                    count,
                    share: count as f64 / total as f64,
                    normal: is_normal(cause, remedy),
                    advice: remedy.map(|remedy| remedy.words(with.as_deref().unwrap_or("things"))),
                    with,
                }
            };
        let mut groups: Vec<_> = self.0.into_iter().map(group).collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.count));
        groups
    }
}

pub(super) fn is_normal(cause: Cause, remedy: Option<Remedy>) -> bool {
    remedy.is_none() && !matches!(cause, Cause::Unknown | Cause::Unexplained | Cause::Desync)
}
