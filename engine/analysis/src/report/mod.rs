//! The report on a match: its verdict, what that rests on, and what to do next.
//!
//! The findings here are data: `judge` and `scan` make them, and `prose` words them.

mod cause;
mod contents;
mod correction;
mod coverage;
mod desync;
mod diagnosis;
mod field;
mod figures;
mod finding;
mod history;
mod holdings;
mod onset;
mod reason;
mod rerun;
mod tick;
mod trace;
mod verified;

use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::replay::{Mode, Peer, Replay};
use crate::schema::Path;
use crate::ticks::TickSet;

pub use cause::*;
pub(crate) use contents::*;
pub use correction::*;
pub use coverage::*;
pub use desync::*;
pub use diagnosis::*;
pub use field::*;
pub use figures::*;
pub use finding::*;
pub use history::*;
pub use holdings::*;
pub use onset::*;
pub use reason::*;
pub use rerun::*;
pub use tick::*;
pub use trace::*;
pub use verified::*;

/// How many findings are told in full.
pub(crate) const MAX_HEADLINES: usize = 8;

/// What [`explain`](crate::explain) found. It prints as a summary for people,
/// and serialises to the JSON of `retick explain`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub struct Report {
    /// What the records allow to be said.
    pub verdict: Verdict,
    /// How much was compared, and what is missing.
    pub coverage: Coverage,
    /// The first desync, or without one the first suspect.
    pub desync: Option<Desync>,
    /// Each place where a new group of fields began to differ, in order, up to 100. Suspects come
    /// last. The first is `desync`.
    pub desyncs: Vec<Onset>,
    /// How many more there were.
    pub unlisted_desyncs: u64,
    /// The first 16 rules in which the machines differ, with their builds' ids and simulation versions.
    pub rules: Vec<Field>,
    /// Time-outs, leaves and marks.
    pub incidents: Vec<Incident>,
    /// What a [`Diagnosis`](crate::Diagnosis) ran again, if the report has its findings.
    pub rerun: Option<Rerun>,
    /// What to do next, as sentences.
    pub next: Vec<String>,
    /// How the machines kept in step.
    #[doc(hidden)]
    pub mode: Mode,
    /// How many ticks were played.
    pub ticks: u32,
    /// The clients, or the peers.
    pub peers: Vec<PeerReport>,
    /// Why they were corrected. These add up to their corrections.
    pub causes: Causes,
    /// The same corrections by what took part as well, with what would remove them.
    pub groups: Vec<CorrectionGroup>,
    /// How far screens and the server agreed about shots.
    pub shots: Shots,
    /// The largest correction whose cause is known.
    pub largest_correction: Option<Correction>,
    pub(crate) game: String,
    pub(crate) tick_rate: u32,
    /// The ticks on which any step was compared, and those on which one differed.
    pub(crate) compared: TickSet,
    pub(crate) differing: TickSet,
    /// The parts of the state that no client simulated.
    pub(crate) unpredicted: Vec<Path>,
    /// Whether the game saw a desync on a tick on which only cosmetic fields differ.
    pub(crate) has_cosmetic_alarm: bool,
    /// Whether the scan was stopped before the files' end.
    pub(crate) is_partial: bool,
    /// Whether the steps were to be run again, and what that showed is not known.
    pub(crate) lacks_rerun: bool,
    #[serde(skip)]
    pub(crate) findings: Option<Arc<Findings>>,
    /// The notes and findings of a long match's scan, to be saved with its summary.
    #[serde(skip)]
    pub(crate) summary: Option<Arc<Contents>>,
}

serde_in_two_forms!(Report);

impl Report {
    fn serialize_readably<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("verdict", &self.verdict)?;
        map.serialize_entry("mode", &self.mode)?;
        map.serialize_entry("ticks", &self.ticks)?;
        map.serialize_entry("coverage", &self.coverage)?;
        map.serialize_entry("peers", &self.peers)?;
        map.serialize_entry("causes", &self.causes)?;
        map.serialize_entry("groups", &self.groups)?;
        map.serialize_entry("shots", &self.shots)?;
        map.serialize_entry("incidents", &self.incidents)?;
        map.serialize_entry("rules", &self.rules)?;
        map.serialize_entry("desync", &self.desyncs.first())?;
        map.serialize_entry("desyncs", &self.desyncs)?;
        map.serialize_entry("unlisted_desyncs", &self.unlisted_desyncs)?;
        map.serialize_entry("rerun", &self.rerun)?;
        map.serialize_entry("next", &self.next)?;
        map.end()
    }

    pub(crate) fn new(replay: &Replay) -> Self {
        let header = replay.header();
        Self {
            mode: header.mode(),
            ticks: replay.tick_count(),
            game: header.game.clone(),
            tick_rate: header.tick_rate,
            ..Self::default()
        }
    }

    /// Notes that running the steps again was interrupted, or its findings are lost. So it is not clean.
    #[doc(hidden)]
    pub fn miss_rerun(&mut self) {
        if self.verdict == Verdict::Clean {
            (self.verdict, self.lacks_rerun) = (Verdict::Incomplete, true);
        }
    }

    /// The findings that are told in full: the first, each other bug with a cause of its own, and a
    /// later difference that lasts or spreads where those do not, unless it is a consequence.
    pub(crate) fn headlines(&self) -> Vec<&Onset> {
        let mut all: Vec<_> = self.desyncs.first().into_iter().collect();
        for onset in self.desyncs.iter().skip(1).filter(|onset| onset.has_own_cause()) {
            if all.len() < MAX_HEADLINES && !all.iter().any(|told| told.is_like(onset)) {
                all.push(onset);
            }
        }
        let weight = |onset: &&Onset| (onset.desync.kind == DesyncKind::Panic, onset.course);
        let roots =
            self.desyncs.iter().filter(|it| it.desync.is_proven() && !self.is_consequence(it));
        let worst = roots.rev().max_by_key(weight);
        all.extend(worst.filter(|worst| {
            all.iter().all(|told| {
                weight(worst) > weight(told) && !(told.has_known_cause() && told.is_like(worst))
            })
        }));
        all.sort_by_key(|onset| onset.desync.tick);
        all
    }

    /// Whether an earlier difference may account for `onset`.
    pub(crate) fn is_consequence(&self, onset: &Onset) -> bool {
        let Onset { desync, follows, .. } = onset;
        // A step that reproduces has done nothing wrong with a start that differed already.
        let is_sound = self.coverage.checked == Checked::Code
            && desync.kind == DesyncKind::Step
            && desync.runs.is_empty();
        !desync.is_settled
            && (follows.is_some() || is_sound && !desync.starts_equal && desync.lead.is_none())
    }

    /// One machine's figures.
    pub fn peer(&self, peer: Peer) -> Option<&PeerReport> {
        self.peers.iter().find(|report| report.name == peer)
    }

    /// What to look at first: the desync, or else the largest correction.
    pub fn highlight(&self) -> Option<Finding> {
        let correction = || self.largest_correction.clone().map(Finding::Correction);
        self.desync.clone().map(Finding::Desync).or_else(correction)
    }
}
