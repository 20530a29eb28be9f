//! What is said of a single tick.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::coverage::{Checked, Unseen, Verdict};
use super::desync::Desync;
use super::field::Field;
use super::finding::{Finding, Incident};
use super::onset::Onset;
use crate::replay::{Gap, Millis, Peer};
use crate::schema::Value;
use crate::sim::{Command, InputSeq, Origin, Tick};

/// What [`story`](crate::story()) found. It prints for people, and serialises to the JSON of `retick explain --tick`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Story {
    /// The tick.
    pub tick: Tick,
    /// What was applied for each player, by slot.
    pub inputs: Vec<InputStory>,
    /// The desyncs, corrections and disputes that involve the tick. They serialise as sentences.
    #[serde(serialize_with = "sentences")]
    pub findings: Vec<Finding>,
    /// What the records allow to be said of this tick.
    pub verdict: Verdict,
    /// What that rests on.
    pub checked: Checked,
    /// The earlier desyncs that still stand on it.
    pub standing: Vec<Onset>,
    /// The gaps in which it lies.
    pub gaps: Vec<Gap>,
    /// The time-outs, leaves and marks on it.
    pub incidents: Vec<Incident>,
    /// The tick of the match's first desync.
    pub first_desync: Option<Tick>,
}

fn sentences<S: serde::Serializer>(findings: &[Finding], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(findings.iter().map(Finding::to_string))
}

/// One input's way from the player to a tick. It prints as a few sentences.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct InputStory {
    /// The machine that made it.
    pub peer: Peer,
    /// Its number. For a repeat, that of the input which was missing.
    pub seq: InputSeq,
    /// What became of it.
    pub fate: InputFate,
    /// The tick that this story is about.
    pub tick: Tick,
    /// What was applied on that tick.
    pub input: Value,
    /// When it was sampled and first sent, on its own machine's clock.
    pub sampled_at: Option<Millis>,
    /// The tick that its machine predicted it on.
    pub predicted_for: Option<Tick>,
    /// The first tick that could have used it, if it ever arrived.
    pub arrived_by: Option<Tick>,
    /// How many inputs were queued then, itself included.
    pub queue_depth: Option<u32>,
    /// The peers that ran the tick before they had it, and always guessed it right.
    pub guessed_right: Vec<Peer>,
    /// The peers that guessed something else, and rolled back.
    pub guessed_wrong: Vec<Peer>,
    /// The peers that applied something else, or nothing, for good.
    pub applied_instead: Vec<(Peer, Option<Value>)>,
}

/// What a tick did about an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum InputFate {
    /// It was applied.
    Applied,
    /// It had not arrived, so the one before was repeated. It got a later tick.
    Repeated,
    /// It was merged with its neighbour.
    Merged,
    /// It had not arrived, so the one before was repeated, and it was passed over for good.
    Lost,
    /// It was predicted. Its confirmation is not in these files.
    Predicted,
}

impl InputFate {
    /// That of the input which `command` stands for.
    pub(crate) fn of<I>(command: &Command<I>) -> Self {
        match command.origin {
            Origin::Player => Self::Applied,
            Origin::Late => Self::Repeated,
            Origin::Lost => Self::Lost,
            Origin::Merged { .. } => Self::Merged,
            Origin::Guessed => Self::Predicted,
        }
    }

    /// How many inputs such a command brings along, as opposed to those that it passes over.
    pub(crate) fn carried(self) -> u32 {
        match self {
            Self::Applied => 1,
            Self::Merged => 2,
            Self::Repeated | Self::Lost | Self::Predicted => 0,
        }
    }
}

/// What [`compare`](crate::compare()) found. It prints for people, and serialises to the JSON of `retick diff`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The tick.
    pub tick: Tick,
    /// The machines that have it. The others are compared with the first.
    pub peers: Vec<Peer>,
    /// Each field that differs, with the values of the machines that simulated it.
    pub fields: Vec<Field>,
    /// The clients that simulated only a part of the state, and the entities of that part.
    pub predicted: BTreeMap<Peer, Vec<String>>,
    /// Whether any two machines simulated the same thing. If not, nothing could be compared.
    #[serde(rename = "compared")]
    pub has_overlap: bool,
    /// The machines that ran ticks before and after this one, or whose records end early, and lack it.
    pub missing: Vec<Peer>,
    /// The gaps in which it lies, as far as the files state them.
    pub gaps: Vec<Gap>,
    /// What is never compared.
    pub unseen: Vec<Unseen>,
    /// What a diagnosis has found on this tick, whether or not two machines' records show it.
    pub diagnosed: Vec<Desync>,
}

impl Comparison {
    /// Whether anything differs, or did when the step was run again.
    pub fn has_difference(&self) -> bool {
        !self.fields.is_empty() || !self.diagnosed.is_empty()
    }
}
