//! The report on a match: its verdict, what that rests on, and what to do next.

use std::path::PathBuf;
use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::diagnosis::Findings;
use super::stretches::Stretches;
use super::{
    Causes, Correction, CorrectionGroup, Coverage, Desync, DesyncKind, Field, Finding, Incident,
    Onset, PeerReport, Rerun, Shots, Verdict,
};
use crate::replay::{Header, Loss, Mode, Peer, Replay, ReplayError};

/// What [`explain`](super::explain) found. It prints as a summary for people,
/// and serialises to the JSON of `retick explain`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// What the records allow to be said.
    pub verdict: Verdict,
    /// How much was compared, and what is missing.
    pub coverage: Coverage,
    /// The first desync.
    pub desync: Option<Desync>,
    /// Each place where a new group of fields began to differ, in order, up to 100. The first is `desync`.
    pub desyncs: Vec<Onset>,
    /// How many more there were.
    pub unlisted_desyncs: u64,
    /// The first 16 rules in which the machines differ, with their builds' ids and simulation versions.
    pub rules: Vec<Field>,
    /// Time-outs, leaves and marks.
    pub incidents: Vec<Incident>,
    /// What a [`Diagnosis`](super::Diagnosis) ran again, if the report has its findings.
    pub rerun: Option<Rerun>,
    /// What to do next, as sentences.
    pub next: Vec<String>,
    /// How the machines kept in step.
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
    pub(super) game: String,
    pub(super) tick_rate: u32,
    /// The ticks on which any step was compared, and those on which one differed.
    pub(super) compared: Stretches,
    pub(super) differing: Stretches,
    /// Whether clients simulate only a part of the state.
    pub(super) compares_in_part: bool,
    /// Whether the game saw a desync that the records can neither show nor rule out.
    pub(super) has_open_alarm: bool,
    /// Whether it saw one on a tick on which only cosmetic fields differ.
    pub(super) has_cosmetic_alarm: bool,
    /// Whether the scan was stopped before the files' end.
    pub(super) is_partial: bool,
    findings: Option<Arc<Findings>>,
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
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
}

impl Report {
    pub(super) fn new(replay: &Replay) -> Self {
        let header = replay.header();
        let (coverage, desync, desyncs, unlisted_desyncs, rules, incidents, next, peers) =
            Default::default();
        let (causes, groups, shots, largest_correction, compared, differing, has_open_alarm) =
            Default::default();
        Self {
            verdict: Verdict::Incomplete,
            coverage,
            desync,
            desyncs,
            unlisted_desyncs,
            rules,
            incidents,
            next,
            mode: header.mode(),
            ticks: replay.tick_count(),
            peers,
            causes,
            groups,
            shots,
            largest_correction,
            game: header.game.clone(),
            tick_rate: header.tick_rate,
            compared,
            differing,
            compares_in_part: header.settings.get("predict").is_some_and(|scope| scope != "all"),
            has_open_alarm,
            has_cosmetic_alarm: false,
            is_partial: false,
            findings: None,
            rerun: None,
        }
    }

    /// Puts the desyncs in order, draws the verdict and says what to do next.
    pub(super) fn conclude(&mut self, replay: &Replay, findings: Option<Arc<Findings>>) {
        self.desyncs
            .sort_by_key(|Onset { desync, .. }| (desync.tick, desync.kind == DesyncKind::Step));
        // What heavy mode proves on one machine may show between two as well.
        self.desyncs.dedup_by(|later, proof| {
            let is_same = (later.desync.tick, later.desync.path())
                == (proof.desync.tick, proof.desync.path())
                && proof.desync.runs.len() == 1
                && [DesyncKind::Step, proof.desync.kind].contains(&later.desync.kind);
            if is_same {
                (proof.course, proof.until) =
                    (proof.course.max(later.course), proof.until.max(later.until));
                let others =
                    later.desync.machines.iter().filter(|m| !proof.desync.machines.contains(m));
                proof.desync.machines.extend(others.copied().collect::<Vec<_>>());
            }
            is_same
        });
        self.desync = self.desyncs.first().map(|onset| onset.desync.clone());
        let is_whole = self.coverage.gaps.is_empty() && self.coverage.compared > 0;
        self.verdict = match self.desync {
            Some(_) => Verdict::Desync,
            None if is_whole && !self.is_partial && !self.has_open_alarm => Verdict::Clean,
            None => Verdict::Incomplete,
        };
        (self.rerun, self.findings) = (findings.as_ref().map(|all| all.rerun.clone()), findings);
        self.next = self.next_steps(replay.header());
    }

    /// Saves what a [`Diagnosis`](super::Diagnosis) has found beside the files of `replay`, and
    /// gives the file's path. From then on every report on just those files has it.
    ///
    /// # Errors
    /// If this is not a diagnosis's report, the replay is in memory, or the file cannot be written.
    pub fn save_findings(&self, replay: &Replay) -> Result<PathBuf, ReplayError> {
        let none = || replay.timelines()[0].unusable("there is no diagnosis to save");
        self.findings.as_ref().ok_or_else(none)?.save(replay)
    }

    /// The first desync, and any later one that matters more: it lasts or spreads where the first
    /// does not, and nothing earlier accounts for it.
    pub(super) fn headlines(&self) -> impl Iterator<Item = &Onset> {
        let weight = |onset: &&Onset| (onset.desync.kind == DesyncKind::Panic, onset.course);
        let roots = self.desyncs.iter().filter(|onset| onset.follows.is_none());
        let first = self.desyncs.first();
        let worst = roots
            .rev()
            .max_by_key(weight)
            .filter(|worst| first.is_some_and(|f| weight(worst) > weight(&f)));
        first.into_iter().chain(worst)
    }

    fn next_steps(&self, header: &Header) -> Vec<String> {
        // A log's game is in another language.
        let can_rerun = self.rerun.is_none() && !header.imported;
        let mut steps: Vec<String> =
            self.headlines().map(|onset| onset.desync.advice().to_owned()).collect();
        let lacks = |why| self.coverage.gaps.iter().any(|gap| gap.why == why);
        let is_open = |desync: &Desync| {
            matches!(desync.kind, DesyncKind::Step | DesyncKind::Unrepeatable | DesyncKind::Panic)
                && desync.trace.author.is_none()
        };
        let is_root = |onset: &&Onset| onset.desync.field_count > 0 && onset.follows.is_none();
        let advice = [
            (
                self.has_cosmetic_alarm,
                "The game's checksums differ on a tick on which only cosmetic or ignored fields do. Take those out of the checksum.",
            ),
            (
                can_rerun && self.desync.as_ref().is_some_and(is_open),
                "Run the game's `diagnose`. It runs the step again, to settle the cause and find the line.",
            ),
            (
                self.desyncs.iter().filter(is_root).count() > 1 && self.rerun.is_none(),
                "If one of these fields is allowed to differ, set it aside with `retick explain --ignore FIELD`.",
            ),
            (
                self.desync.is_none()
                    && (lacks(Loss::NoFile)
                        || self.coverage.compared == 0 && self.coverage.gaps.is_empty()),
                match self.mode {
                    Mode::P2p => "To look for a desync, add another peer's replay.",
                    Mode::Server => {
                        "Add the missing machines' replays: it takes a server's and a client's to show a desync."
                    }
                },
            ),
            (lacks(Loss::RecorderFailed), "Mend what ended the recording, and record again."),
            (
                can_rerun
                    && header.is_of_simulation()
                    && self.desync.is_none()
                    && self.coverage.compared > 0
                    && (self.compares_in_part || self.coverage.not_compared > 0),
                "Run the game's `diagnose`, which also checks the steps and fields that files cannot compare.",
            ),
        ];
        steps.extend(
            advice.iter().filter(|(applies, _)| *applies).map(|(_, text)| (*text).to_owned()),
        );
        steps.dedup();
        steps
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
