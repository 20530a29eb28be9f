//! How much of a match was compared, and so how far its verdict reaches.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::replay::Gap;
use crate::sim::Tick;
use crate::ticks::{TickSet, length};

/// What the records of a match, or of one of its ticks, allow to be said.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The records, or the game's code, prove a desync.
    Desync,
    /// Something is unexplained, and what is at hand cannot settle it.
    Suspect,
    /// None was found, and nothing is missing.
    Clean,
    /// None was found, but records are missing, or a part of the state could not be read.
    #[default]
    Incomplete,
}

impl Verdict {
    /// Whether something was found. A command then exits with 1.
    pub fn is_finding(self) -> bool {
        matches!(self, Self::Desync | Self::Suspect)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The steps that were set against another run of their tick, and those that were not.
///
/// A tick counts once for each client, or for each peer but one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coverage {
    /// What the verdict rests on.
    pub checked: Checked,
    /// How many were.
    pub compared: u64,
    /// How many were not.
    pub not_compared: u64,
    /// Why not. These add up to that.
    pub reasons: Reasons,
    /// Each stretch of records that is missing.
    pub gaps: Vec<Gap>,
    /// The parts of the state that were not compared on any tick.
    pub unseen: Vec<Unseen>,
}

/// What a verdict rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Checked {
    /// The machines' records were set against each other.
    #[default]
    Files,
    /// Their steps were also run again.
    Code,
}

/// A part of the state that was never compared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unseen {
    /// A path, a type or systems, safe to print.
    pub what: String,
    /// Why not.
    pub why: Blindness,
}

/// Why something is [`Unseen`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Blindness {
    /// The files do not hold its values.
    Unreadable,
    /// Only the server simulated it.
    NotPredicted,
    /// No load restores it, and the machines never agreed in it.
    Local,
    /// Nothing orders these systems, and the recorder ran them in one order.
    Unordered,
    /// A hint or `--ignore` set it aside.
    Ignored,
    /// A log has not kept the last digits of its floats.
    Rounded,
}

/// Why steps were not compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reasons {
    /// They lie in a gap.
    pub missing: u64,
    /// A client had other premises than the server, so a different result proves nothing.
    pub mispredicted: u64,
    /// No second machine has a final run of them: a client did not predict them, or the match
    /// ended before they were confirmed.
    pub unconfirmed: u64,
}

impl Coverage {
    /// Counts the steps of `ticks` that are not among the `compared`. Those outside the
    /// `gaps` are unconfirmed, but for so many as were `mispredicted`.
    pub(crate) fn count_the_rest(
        &mut self,
        ticks: RangeInclusive<Tick>,
        compared: &TickSet,
        gaps: &TickSet,
        mispredicted: u64,
    ) {
        let rest = |ticks: RangeInclusive<Tick>| length(&ticks) - compared.count(ticks);
        let within = |gap: RangeInclusive<Tick>| {
            *gap.start().max(ticks.start())..=*gap.end().min(ticks.end())
        };
        let missing: u64 = gaps.runs().map(within).filter(|gap| !gap.is_empty()).map(rest).sum();
        let all = if ticks.is_empty() { 0 } else { rest(ticks.clone()) };
        let mispredicted = mispredicted.min(all - missing);
        self.not_compared += all;
        self.reasons.missing += missing;
        self.reasons.mispredicted += mispredicted;
        self.reasons.unconfirmed += all - missing - mispredicted;
    }
}
