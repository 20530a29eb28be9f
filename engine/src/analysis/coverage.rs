//! How much of a match was compared, and so how far its verdict reaches.

use std::fmt;
use std::ops::RangeInclusive;

use serde::Serialize;

use super::stretches::{Stretches, length};
use crate::replay::Gap;
use crate::sim::Tick;

/// What the records of a match, or of one of its ticks, allow to be said.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// They show a desync.
    Desync,
    /// They show none, and none of them is missing.
    Clean,
    /// They show none, but some are missing, or there is nothing to compare.
    Incomplete,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Desync => "desync",
            Self::Clean => "clean",
            Self::Incomplete => "incomplete",
        })
    }
}

/// The steps that were set against another run of their tick, and those that were not.
///
/// A tick counts once for each client, or for each peer but one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// How many were.
    pub compared: u64,
    /// How many were not.
    pub not_compared: u64,
    /// Why not. These add up to that.
    pub reasons: Reasons,
    /// Each stretch of records that is missing.
    pub gaps: Vec<Gap>,
}

/// Why steps were not compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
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
    pub(super) fn count_the_rest(
        &mut self,
        ticks: RangeInclusive<Tick>,
        compared: &Stretches,
        gaps: &Stretches,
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
