//! The figures of a match. A figure that the files cannot give is `None`.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::stretches::Stretches;
use super::{
    Cause, Correction, CorrectionGroup, Coverage, Desync, DesyncKind, Field, Finding, Incident,
    Onset, Rerun, Verdict,
};
use crate::replay::{Loss, Mode, Peer, Replay};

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
    /// What [`diagnose`](super::diagnose) ran again, if this is its report.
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
            rerun: None,
        }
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

    /// What to do next. `can_rerun` if the game has a `Simulation`, and the steps have yet to be run with it.
    pub(super) fn next_steps(&self, can_rerun: bool) -> Vec<String> {
        let mut steps: Vec<String> =
            self.headlines().map(|onset| onset.desync.advice().to_owned()).collect();
        let lacks = |why| self.coverage.gaps.iter().any(|gap| gap.why == why);
        let is_open =
            |desync: &Desync| desync.machines.is_empty() && desync.kind == DesyncKind::Step;
        let is_root = |onset: &&Onset| onset.desync.field_count > 0 && onset.follows.is_none();
        let advice = [
            (
                self.has_cosmetic_alarm,
                "The game's checksums differ on a tick on which only cosmetic or ignored fields do. Take those out of the checksum.",
            ),
            (
                can_rerun && self.desync.as_ref().is_some_and(is_open),
                "Run the game's `diagnose`. It runs the steps again, and names a machine whose step does not reproduce, if there is one.",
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

/// How many corrections had each cause.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Causes([u64; Cause::ALL.len()]);

impl Causes {
    pub(super) fn count(&mut self, cause: Cause) {
        self.0[cause as usize] += 1;
    }

    /// The corrections with this cause.
    pub fn of(&self, cause: Cause) -> u64 {
        self.0[cause as usize]
    }

    /// All corrections.
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }
}

impl Serialize for Causes {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(Cause::ALL.iter().map(|&cause| (cause.name(), self.of(cause))))
    }
}

/// The figures of one client or peer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PeerReport {
    /// The machine.
    pub name: Peer,
    /// The snapshots, or confirmed inputs, that differed from the prediction.
    pub corrections: Option<u64>,
    /// The corrections after which ticks were simulated again.
    pub rollbacks: Option<u64>,
    /// The most ticks that one of them simulated again.
    pub deepest_rollback: Option<u32>,
    /// Every step that the machine ran: what prediction cost.
    pub steps: Option<u64>,
    /// What became of its inputs.
    pub inputs: Inputs,
    /// From the last tick before an input arrived to the one that applied it.
    pub queue_wait_ticks: Wait,
    /// The mean ticks from the tick on the screen to the one that its input is applied
    /// on, for the player's own movement. It is 1 when that is predicted.
    pub input_lag_ticks: Option<f64>,
    /// What was sent each way, without the transport's headers.
    pub payload_bytes_per_s: Bandwidth,
    /// The packets that either end dropped as malformed, oversized or stale.
    pub packets_dropped: Option<u64>,
}

impl PeerReport {
    pub(super) fn new(name: Peer) -> Self {
        Self {
            name,
            corrections: None,
            rollbacks: None,
            deepest_rollback: None,
            steps: None,
            inputs: Inputs::default(),
            queue_wait_ticks: Wait::default(),
            input_lag_ticks: None,
            payload_bytes_per_s: Bandwidth::default(),
            packets_dropped: None,
        }
    }
}

/// What became of a player's inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Inputs {
    /// How many the player made.
    pub sent: Option<u64>,
    /// How many the server passed over for good. Those on their way at the end do not count.
    pub lost: Option<u64>,
    /// How often it repeated one, in place of one that was late or lost.
    pub repeated: Option<u64>,
    /// How often it merged two.
    pub merged: Option<u64>,
}

/// A distribution of waits, in ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Wait {
    /// The mean.
    pub mean: Option<f64>,
    /// What 99 in 100 do not exceed.
    pub p99: Option<u32>,
    /// The longest.
    pub max: Option<u32>,
}

/// Bytes a second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Bandwidth {
    /// From the client.
    pub up: Option<u64>,
    /// To the client.
    pub down: Option<u64>,
}

/// How far screens and the server agreed about shots.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Shots {
    /// The shots that the server tested, or that their owner saw leave.
    pub fired: Option<u64>,
    /// Those that were tested against the past.
    pub rewound: Option<u64>,
    /// Those whose view time the server changed.
    pub clamped: Option<u64>,
    /// Those whose shooter was dead before firing, or whose target before they
    /// arrived. They count in none of the figures below.
    pub moot: Option<u64>,
    /// Those that struck a living enemy on the shooter's screen.
    pub seen_hits: Option<u64>,
    /// The seen hits that counted.
    pub seen_hits_confirmed: Option<u64>,
    /// How often one passed within three body radii on a victim's screen, without touching.
    pub seen_dodges: Option<u64>,
    /// The seen dodges that did not hit.
    pub seen_dodges_confirmed: Option<u64>,
    /// The hits by a shot that was never drawn approaching.
    pub unseen_hits: Option<u64>,
    /// The seen dodges of a shot that was drawn where the server tests it.
    pub caught_up_dodges: Option<u64>,
    /// Those of them that did not hit.
    pub caught_up_dodges_confirmed: Option<u64>,
    /// The same by the distance from the muzzle, nearest first.
    pub by_range: Vec<RangeBand>,
}

/// The figures of [`Shots`] within one band of distances.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RangeBand {
    /// Where it starts, in the target's body radii. It ends where the next starts.
    pub from_radii: u32,
    /// See [`Shots::seen_hits`].
    pub seen_hits: u64,
    /// See [`Shots::seen_hits_confirmed`].
    pub seen_hits_confirmed: u64,
    /// See [`Shots::seen_dodges`].
    pub seen_dodges: u64,
    /// See [`Shots::seen_dodges_confirmed`].
    pub seen_dodges_confirmed: u64,
    /// The hits on players whose screens were recorded.
    pub hits: u64,
    /// Those that were drawn as hits: the shot touched the victim, or ended on course to.
    pub hits_drawn: u64,
    /// See [`Shots::unseen_hits`].
    pub unseen_hits: u64,
}

/// To two decimals, which is all that a mean of this kind can tell.
pub(super) fn mean(sum: u64, count: u64) -> Option<f64> {
    (count > 0).then(|| (sum as f64 / count as f64 * 100.0).round() / 100.0)
}
