//! The report on a match: its verdict, what that rests on, and what to do next.

use std::path::PathBuf;
use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::diagnosis::Findings;
use super::stretches::Stretches;
use super::{
    Blindness, Causes, Checked, Correction, CorrectionGroup, Coverage, Desync, DesyncKind, Field,
    Finding, Incident, Onset, PeerReport, Rerun, Shots, Unseen, Verdict,
};
use crate::replay::{Header, Loss, Mode, Peer, Replay, ReplayError};
use crate::schema::Path;

/// What [`explain`](super::explain) found. It prints as a summary for people,
/// and serialises to the JSON of `retick explain`.
#[derive(Clone, Debug, PartialEq)]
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
    /// The parts of the state that no client simulated.
    pub(super) unpredicted: Vec<Path>,
    /// Whether the game saw a desync on a tick on which only cosmetic fields differ.
    pub(super) has_cosmetic_alarm: bool,
    /// Whether the scan was stopped before the files' end.
    pub(super) is_partial: bool,
    /// Whether the steps were to be run again, and what that showed is not known.
    pub(super) lacks_rerun: bool,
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
        let (causes, groups, shots, largest_correction, compared, differing, unpredicted) =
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
            unpredicted,
            has_cosmetic_alarm: false,
            is_partial: false,
            lacks_rerun: false,
            findings: None,
            rerun: None,
        }
    }

    /// Puts the desyncs in order, draws the verdict and says what to do next.
    pub(super) fn conclude(&mut self, replay: &Replay, findings: Option<Arc<Findings>>) {
        self.desyncs.sort_by_key(|Onset { desync, .. }| {
            (!desync.is_proven(), desync.tick, desync.kind == DesyncKind::Step)
        });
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
        // Peers that differ from a clip's first tick on do so because of what was found before it.
        if let [first, rest @ ..] = &mut self.desyncs[..] {
            let is_inherited = |Onset { desync, .. }: &&mut Onset| {
                desync.kind == DesyncKind::Start
                    && desync.last_equal.is_none()
                    && replay.header().clip
            };
            rest.iter_mut()
                .filter(is_inherited)
                .for_each(|it| it.follows = Some(first.desync.tick));
        }
        self.desync = self.desyncs.first().map(|onset| onset.desync.clone());
        (self.rerun, self.findings) = (findings.as_ref().map(|all| all.rerun.clone()), findings);
        let coverage = &mut self.coverage;
        coverage.unseen = Unseen::in_files(replay);
        // The code checks every field of every step, whoever else simulated it.
        let is_all_rerun = self.rerun.as_ref().is_some_and(Rerun::is_whole);
        coverage.checked = if is_all_rerun { Checked::Code } else { Checked::Files };
        if !is_all_rerun {
            coverage.unseen.extend(Unseen::all(&self.unpredicted, Blindness::NotPredicted));
        }
        // A shared copy has lost what the other machines' files showed, and a server's its touches.
        let is_checked = match replay.header().shared {
            true => coverage.compared > 0 && self.mode == Mode::P2p,
            false => coverage.compared > 0 || is_all_rerun,
        };
        let is_readable = coverage.unseen.iter().all(|part| part.why != Blindness::Unreadable);
        let is_whole = is_checked && is_readable && coverage.gaps.is_empty() && !self.is_partial;
        let otherwise = if is_whole { Verdict::Clean } else { Verdict::Incomplete };
        self.verdict = self.desync.as_ref().map_or(otherwise, Desync::verdict);
        self.next = self.next_steps(replay.header());
    }

    /// Notes that running the steps again was interrupted, or its findings are lost. So it is not clean.
    #[doc(hidden)]
    pub fn miss_rerun(&mut self) {
        if self.verdict == Verdict::Clean {
            (self.verdict, self.lacks_rerun) = (Verdict::Incomplete, true);
        }
    }

    /// Saves what a [`Diagnosis`](super::Diagnosis) has found beside the files of `replay`, and
    /// gives the file's path. From then on every report on those files has it.
    ///
    /// # Errors
    /// If this is not a diagnosis's report, the replay is in memory, the file cannot be written, or
    /// it has the findings on a machine whose file is beside these and was left out.
    pub fn save_findings(&self, replay: &Replay) -> Result<PathBuf, ReplayError> {
        let none = || replay.timelines()[0].unusable("there is no diagnosis to save");
        self.findings.as_ref().ok_or_else(none)?.save(replay)
    }

    /// Makes what a diagnosis has found a part of `replay`: beside its files, or else in memory.
    #[doc(hidden)]
    pub fn add_findings_to(&self, replay: &mut Replay) -> Result<(), ReplayError> {
        if replay.findings_paths().next().is_some() {
            return self.save_findings(replay).map(drop);
        }
        replay.findings = self.findings.as_ref().map(|findings| findings.to_json().into());
        Ok(())
    }

    /// The first desync, and any later one that matters more: it lasts or spreads where the first
    /// does not, and nothing earlier accounts for it.
    pub(super) fn headlines(&self) -> impl Iterator<Item = &Onset> {
        let weight = |onset: &&Onset| (onset.desync.kind == DesyncKind::Panic, onset.course);
        let roots = self.desyncs.iter().filter(|o| o.follows.is_none() && o.desync.is_proven());
        let first = self.desyncs.first();
        let worst = roots
            .rev()
            .max_by_key(weight)
            .filter(|worst| first.is_some_and(|f| weight(worst) > weight(&f)));
        first.into_iter().chain(worst)
    }

    fn next_steps(&self, header: &Header) -> Vec<String> {
        // A log's game is in another language.
        let can_rerun = self.coverage.checked == Checked::Files && !header.imported;
        let mut steps: Vec<String> =
            self.headlines().map(|onset| onset.desync.advice().to_owned()).collect();
        let lacks = |why| self.coverage.gaps.iter().any(|gap| gap.why == why);
        let is_open = |desync: &Desync| {
            matches!(desync.kind, DesyncKind::Step | DesyncKind::Unrepeatable | DesyncKind::Panic)
                && desync.trace.author.is_none()
        };
        let is_root = |Onset { desync, follows, .. }: &&Onset| {
            desync.field_count > 0 && desync.is_proven() && follows.is_none()
        };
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
                self.verdict == Verdict::Incomplete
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
                    && (!self.unpredicted.is_empty() || self.coverage.not_compared > 0),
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
