//! The things in a match that deserve a look.

use std::fmt;

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::Desync;
use super::advice::{self, Party, Remedy};
use crate::replay::{Peer, VersionId};
use crate::schema::{Difference, Flat, Path, Schema, Value};
use crate::sim::{Entity, ShotId, Tick};

/// How many fields a finding lists.
pub(super) const MAX_FIELDS: usize = 16;

/// Something that went wrong, or looked so to a player. It prints as a sentence or two.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Finding {
    /// A bug: equal premises gave different results. Or a suspect, if it is not
    /// [proven](Desync::is_proven).
    Desync(Desync),
    /// A prediction was wrong.
    Correction(Correction),
    /// A screen and the server disagreed about a shot.
    Dispute(Dispute),
}

impl Finding {
    /// The machine and the tick at which to look.
    pub fn place(&self) -> (Peer, Tick) {
        match self {
            Self::Desync(desync) => (desync.suspect(), desync.tick),
            Self::Correction(correction) => (correction.peer, correction.since),
            Self::Dispute(dispute) => (dispute.peer, dispute.tick),
        }
    }
}

/// Why a prediction was wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    /// It is a bug: see the [`Desync`].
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

impl Serialize for Cause {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.name())
    }
}

/// A field, and what each machine had in it. It serialises as `path` and `values`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// Where it is in the first machine's state, or else in that of one that has it.
    pub path: Path,
    /// The entity that it belongs to.
    pub entity: Entity,
    /// That entity's id, if it is an item of a list or map.
    pub(super) id: Option<Box<Value>>,
    /// `None` where a machine has no such field. One that ran a step twice appears twice. There
    /// are none if a diagnosis names the field, and the machine's records of that tick are not here.
    pub values: Vec<(Peer, Option<Value>)>,
}

impl Field {
    pub(super) fn between([left, right]: [Peer; 2], difference: Difference) -> Self {
        let values = vec![(left, difference.left), (right, difference.right)];
        Self { path: difference.path, entity: difference.entity, id: None, values }
    }

    /// One that lies in no entity.
    pub(super) fn of_world(path: Path, values: Vec<(Peer, Option<Value>)>) -> Self {
        Self { path, entity: Entity::World, id: None, values }
    }

    /// Gives each of `fields` its entity's id, from the first of `states` that has the entity.
    pub(super) fn identify<'a>(
        fields: impl Iterator<Item = &'a mut Self>,
        schema: &Schema,
        states: impl IntoIterator<Item = &'a Flat>,
    ) {
        let mut open: Vec<_> = fields.filter(|field| field.entity != Entity::World).collect();
        for state in states {
            if open.is_empty() {
                break;
            }
            let ids = schema.entity_ids(state, &open.iter().map(|field| field.entity).collect());
            open.iter_mut()
                .for_each(|field| field.id = ids.get(&field.entity).cloned().map(Box::new));
            open.retain(|field| field.id.is_none());
        }
    }
}

pub(super) struct Values<'a>(pub(super) &'a [(Peer, Option<Value>)]);

impl Serialize for Values<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            [(peer, first), (same, second)] if peer == same => {
                out.collect_map([(peer.to_string(), first), (format!("{peer} again"), second)])
            }
            values => out.collect_map(values.iter().map(|(peer, value)| (peer, value))),
        }
    }
}

impl Serialize for Field {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("path", &self.path)?;
        map.serialize_entry("values", &Values(&self.values))?;
        map.end()
    }
}

/// A snapshot, or a confirmed input, that differed from the prediction.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Correction {
    /// The machine that predicted.
    pub peer: Peer,
    /// The tick whose truth showed the mistake, and to which the machine rolled back.
    pub tick: Tick,
    /// The tick on which the prediction went wrong.
    pub since: Tick,
    /// The prediction that was compared.
    pub version: Option<VersionId>,
    /// How many ticks were simulated again.
    pub resimulated: u32,
    /// Why.
    pub cause: Cause,
    /// What the records show of that, as a clause that is safe to print.
    pub evidence: String,
    /// The first 16 fields that differed at `tick`, with the truth on the left.
    pub fields: Vec<Difference>,
    /// The unpredicted entities that took part, as far as they are known.
    pub involved: Vec<Entity>,
    pub(super) with: Option<Party>,
    pub(super) remedy: Option<Remedy>,
}

impl Correction {
    /// Whether it is what this way of predicting costs on this link, and no change would remove it.
    pub fn is_normal(&self) -> bool {
        advice::is_normal(self.cause, self.remedy)
    }

    /// The largest error in a fixed-point or floating-point field, such as a position.
    pub fn size(&self) -> f64 {
        let number = |value: &Option<Value>| match value {
            Some(value @ (Value::Fixed(..) | Value::F32(_) | Value::F64(_))) => value.to_f64(),
            _ => None,
        };
        let errors = self.fields.iter().filter_map(|f| Some(number(&f.left)? - number(&f.right)?));
        errors.filter(|error| error.is_finite()).map(f64::abs).fold(0.0, f64::max)
    }
}

/// A shot about which a screen and the server disagree.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dispute {
    /// Whose screen misled.
    pub peer: Peer,
    /// The tick of the server's deciding test, or else of what the screen showed.
    pub tick: Tick,
    /// Which shot.
    pub shot: ShotId,
    /// In what way.
    pub kind: DisputeKind,
    /// What the records show of why, as a clause.
    pub evidence: String,
}

/// How a screen misled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DisputeKind {
    /// The shooter saw a hit that did not count.
    DeniedHit,
    /// The victim saw a shot pass, and was hit.
    FalseDodge,
    /// The victim was hit by a shot that they never saw coming.
    UnseenHit,
}
