//! When one field changed on each machine.

use serde::Serialize;

use super::trace::Place;
use crate::replay::{Gap, Peer};
use crate::schema::{Path, Value};
use crate::sim::Tick;

/// How many rows a history has at most.
pub(crate) const MAX_HISTORY_ROWS: usize = 10_000;

/// What [`history`](crate::history()) found. It prints as a table for people, and serialises to the
/// JSON of `retick history`.
#[derive(Clone, Debug, Serialize)]
pub struct History {
    pub(crate) field: Path,
    /// The id of the item that has the field.
    pub(crate) entity: Option<Value>,
    /// The state that the positions in `field` refer to, if an item is followed by its id.
    pub(crate) located: Option<FieldLocation>,
    pub(crate) peers: Vec<Peer>,
    /// The first and the last tick that it covers.
    pub(crate) from: Tick,
    pub(crate) to: Tick,
    /// The first tick that was asked for and did not fit.
    pub(crate) continues_at: Option<Tick>,
    pub(crate) changes: Vec<HistoryRow>,
    pub(crate) unknown: Vec<UnknownTicks>,
    /// Those that the files state.
    pub(crate) gaps: Vec<Gap>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct FieldLocation {
    pub(crate) peer: Peer,
    pub(crate) tick: Tick,
}

/// One change, and the machines that made it alike.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct HistoryRow {
    pub(crate) tick: Tick,
    pub(crate) peers: Vec<Peer>,
    /// Whether another machine is known not to have had this value on this tick.
    pub(crate) differs: bool,
    #[serde(flatten)]
    pub(crate) change: FieldChange,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct FieldChange {
    /// Its place within the tick.
    #[serde(skip)]
    pub(crate) order: usize,
    /// A hash of the whole value, if the field exists.
    #[serde(skip)]
    pub(crate) digest: Option<u64>,
    pub(crate) how: ChangedBy,
    /// Whether it is the machine's first value, and so no change.
    pub(crate) is_first: bool,
    /// The last tick that had the old value, if it is not known `how` it changed.
    pub(crate) after: Option<Tick>,
    pub(crate) exists: bool,
    /// `None` also if it is too large to keep.
    pub(crate) value: Option<Value>,
    /// The value in words, which are safe to print.
    pub(crate) text: String,
    pub(crate) writes: Vec<RecordedWrite>,
    pub(crate) more_writes: usize,
}

/// Code that is recorded to have written `fields`, which overlap the field.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct RecordedWrite {
    pub(crate) place: Place,
    pub(crate) fields: Path,
}

/// What gave a field its value. It prints as a phrase, such as `in the step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangedBy {
    /// It is the first value that was looked at.
    First,
    /// The tick's step.
    Step,
    /// A write between the step before and this tick's.
    BetweenSteps,
    /// A load before this tick's step, which did not give what was saved.
    Load,
    /// A state that the machine was sent.
    Snapshot,
    /// The state before is not known, so the change may be of an earlier tick.
    Unknown,
}

/// Ticks on which a machine's value is not known.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct UnknownTicks {
    pub(crate) peer: Peer,
    pub(crate) from: Tick,
    pub(crate) to: Tick,
    pub(crate) why: WhyUnknown,
    /// Whether it stands for several ranges, between which the value is known.
    pub(crate) is_partial: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum WhyUnknown {
    Missing,
    Unconfirmed,
    /// A client neither simulated the field nor got a snapshot.
    NotSimulated,
}
