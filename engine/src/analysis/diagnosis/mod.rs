//! Runs a match's steps again with the game's code, and experiments with those that fail.
//!
//! | part | its job |
//! | --- | --- |
//! | `failure`, `inquiry`, `approach` | find the steps that fail, and settle why |
//! | `referee` | give each correction its cause |
//! | `child`, `watch`, `watchpoint`, `gdb` | run a step in a new process, and find the line |
//! | `findings` | keep all that for a scan, and beside the replays |
//! | `clip`, `guard` | make a test of it |

mod approach;
mod child;
mod clip;
mod failure;
mod findings;
mod gdb;
mod guard;
mod inquiry;
mod referee;
mod watch;
mod watchpoint;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;

use child::Launcher;
pub use clip::Clip;
use failure::Survey;
pub(super) use findings::Findings;
use guard::Guard;
use inquiry::Inquiry;
pub(super) use inquiry::Why;
use rayon::prelude::*;
use referee::Experimenter;
use serde::{Deserialize, Serialize};
use watch::{Plan, Target};

use super::verifier::StepId;
use super::{
    Desync, DesyncKind, Report, Trace, Track, VerifyError, at_once, prose, scan_by, scan_with,
};
use crate::record::Code;
use crate::replay::{Peer, Replay, ReplayError, Timeline, shown};
use crate::sim::{Simulation, Tick};

/// How many of the files' desyncs are looked into, and how many findings are traced to their line.
const MAX_EXAMINED: usize = 8;
const MAX_TRACED: usize = 2;

/// What a [`Diagnosis`] has run again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rerun {
    /// The steps of all machines.
    pub steps: u64,
    /// The steps that could not be, since a file lacks their start or what they rewind to.
    pub skipped: u64,
    /// For each machine whose steps this build cannot run, why not. Safe to print.
    pub refused: Vec<String>,
    /// The steps that the files alone take for desyncs, and that have a cause after all.
    pub acquitted: u64,
    /// The first of those.
    pub first_acquitted: Option<Acquittal>,
}

/// A correction whose cause no `touch` reports.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Acquittal {
    /// The tick of the step.
    pub tick: Tick,
    /// The client.
    pub peer: Peer,
    /// The cause, as a clause.
    pub cause: String,
    /// Where the server's step departs from the client's, and so where the `touch` belongs.
    pub trace: Trace,
}

/// Finds out, with the game's code, what the files leave open: the kind, the machine and the line.
///
/// ```no_run
/// # fn run(code: retick::record::Code) -> Result<(), Box<dyn std::error::Error>> {
/// use retick::analysis::Diagnosis;
///
/// // First of all in `main`, since a diagnosis starts this program again.
/// let diagnosis = Diagnosis::new(code).relaunch(std::env::args_os().skip(1));
/// println!("{}", diagnosis.run(&retick::replay::Replay::open("match")?)?);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Diagnosis {
    code: Code,
    relaunch: Option<Vec<OsString>>,
}

/// [Diagnoses](Diagnosis::run) a match of `G` within this process.
///
/// # Errors
/// As for that.
pub fn diagnose<G: Simulation>(replay: &Replay) -> Result<Report, VerifyError> {
    Diagnosis::new(Code::of::<G>()).run(replay)
}

impl Diagnosis {
    /// One that stays within this process, and so finds no line unless the step has checkpoints.
    pub fn new(code: Code) -> Self {
        Self { code, relaunch: None }
    }

    /// Lets it start this program again with `args`: to run a step in a new process, and under
    /// `gdb` where that is installed.
    ///
    /// With those arguments the program must come to this call, and should do nothing on the
    /// way. In such a process the call runs the step, and exits.
    pub fn relaunch(self, args: impl IntoIterator<Item: Into<OsString>>) -> Self {
        child::serve(&self.code);
        Self { relaunch: Some(args.into_iter().map(Into::into).collect()), ..self }
    }

    /// [The same](Self::relaunch) from a `#[test]`, which is started again by its name.
    pub fn relaunch_test(self) -> Self {
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        self.relaunch([&test, "--exact", "--include-ignored"])
    }

    fn launcher(&self, replay: &Replay) -> Option<io::Result<Launcher>> {
        self.relaunch.as_ref().map(|args| Launcher::new(args, replay))
    }

    /// The report of [`explain`](super::explain), with what running each step again adds to it.
    ///
    /// It finds a wrong result in any field on any machine, predicted or not, and settles it as
    /// [`Unrepeatable`](DesyncKind::Unrepeatable), [`Unsaved`](DesyncKind::Unsaved),
    /// [`Machine`](DesyncKind::Machine) or [`Rules`](DesyncKind::Rules). It gives each correction
    /// of the engine's clients its cause by experiment.
    ///
    /// # Errors
    /// If a chunk is corrupt, or this code can run no machine's steps.
    pub fn run(&self, replay: &Replay) -> Result<Report, VerifyError> {
        let mut referee = Experimenter::new(&self.code, replay);
        let (report, surveys) = rayon::join(
            || {
                at_once(scan_by(
                    replay,
                    None,
                    referee.as_mut().map(|referee| referee as _),
                    &mut (),
                ))
            },
            || {
                replay
                    .timelines()
                    .par_iter()
                    .map(|timeline| self.survey(timeline))
                    .collect::<Vec<_>>()
            },
        );
        let (mut report, mut findings) = (report?, Findings::default());
        let is_all_refused = surveys.iter().all(Result::is_err);
        let mut by_peer = BTreeMap::new();
        for (timeline, survey) in replay.timelines().iter().zip(surveys) {
            match survey {
                Ok(survey) => {
                    findings.rerun.steps += survey.steps;
                    findings.rerun.skipped += survey.skipped;
                    by_peer.insert(timeline.peer(), survey);
                }
                Err(error) if is_all_refused => return Err(error),
                Err(error) => findings.rerun.refused.push(error.to_string()),
            }
        }
        let has_failure = by_peer.values().any(|survey: &Survey| !survey.failures.is_empty());
        let acquittal = referee.as_mut().and_then(|referee| referee.first_acquitted.take());
        let is_needed = has_failure || report.desync.is_some() || acquittal.is_some();
        let launcher = is_needed.then(|| self.launcher(replay)).flatten();

        let usable = launcher.as_ref().and_then(|launcher| launcher.as_ref().ok());
        let mut inquiry = Inquiry::new(&self.code, replay, usable, by_peer)?;
        let roots = report.desyncs.iter().filter(|onset| onset.follows.is_none());
        let open =
            roots.map(|onset| &onset.desync).filter(|desync| desync.kind != DesyncKind::Inputs);
        open.take(MAX_EXAMINED).try_for_each(|desync| inquiry.examine(desync))?;
        let trace = |plan: &Plan, trace: &mut Trace| match &launcher {
            Some(Ok(launcher)) => plan.carry_out(launcher, replay.header(), trace),
            Some(Err(error)) => trace.note = Some(prose::of_failed_launch(error)),
            None => trace.note = Some(prose::NO_RELAUNCH.to_owned()),
        };
        for (mut settled, plan) in inquiry.conclude().into_iter().take(findings::MAX_SETTLED) {
            if findings.settled.len() < MAX_TRACED {
                trace(&plan, &mut settled.trace);
            }
            findings.settled.push(settled);
        }
        if let Some((steps @ [_, client], cause)) = acquittal {
            let mut first =
                Acquittal { tick: client.tick, peer: client.peer, cause, trace: Trace::default() };
            if findings.settled.is_empty() {
                trace(&Plan::Machines(steps, departure(replay, steps)?), &mut first.trace);
            }
            findings.rerun.first_acquitted = Some(first);
        }
        if let Some(referee) = referee {
            findings.rerun.acquitted = referee.acquitted;
            findings.rulings = referee.rulings.into_iter().collect();
        }

        let findings = Arc::new(findings);
        if findings.settled.is_empty() {
            report.conclude(replay, Some(findings));
            return Ok(report);
        }
        Ok(scan_with(replay, Some(findings), &mut ())?)
    }

    /// On a thread of its own, so that what one machine's steps leave on theirs reaches no other's.
    fn survey(&self, timeline: &Timeline) -> Result<Survey, VerifyError> {
        let joined =
            std::thread::scope(|scope| scope.spawn(|| Survey::of(&self.code, timeline)).join());
        joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// The shortest clip that still shows `desync`, which a [run](Self::run) on `replay` has found.
    ///
    /// # Errors
    /// If a chunk is corrupt, or the replay lacks that tick.
    pub fn clip(&self, replay: &Replay, desync: &Desync) -> Result<Clip, VerifyError> {
        clip::cut(self, replay, desync)
    }

    /// Demands that each step in the replay at `path` ends, and gives one result: every time, from
    /// a loaded state as when it is played on, and as whichever machine it is run.
    ///
    /// What the steps gave when they were recorded does not count, nor does the simulation's version.
    /// So a [clip](Self::clip) of a bug fails, and passes once that is mended.
    ///
    /// # Panics
    /// If a step does not, or the replay cannot be run.
    #[track_caller]
    pub fn assert_mended(&self, path: impl AsRef<Path>) {
        let check = || {
            let replay = Replay::open(&path)?;
            let launcher = self.launcher(&replay).transpose();
            let launcher = launcher.map_err(|error| ReplayError::new(path.as_ref(), error))?;
            Guard { code: &self.code, launcher: launcher.as_ref(), only: None }.fault(&replay)
        };
        match check() {
            Ok(None) => {}
            Ok(Some(fault)) => panic!("{}: {fault}", shown(path.as_ref())),
            Err(error) => panic!("{error}"),
        }
    }
}

/// The first predicted field in which the recorded results of the server's step and a client's differ.
fn departure(replay: &Replay, steps: [StepId; 2]) -> Result<Option<Target>, ReplayError> {
    let mut versions = Vec::new();
    for (step, timeline) in
        steps.iter().filter_map(|step| Some((step, replay.timeline(step.peer)?)))
    {
        let all = Track::new(timeline).versions(step.tick)?;
        versions.extend(all.into_iter().find(|version| version.id == step.version));
    }
    let [server, client] = &versions[..] else { return Ok(None) };
    let states = server.state().zip(client.state());
    Ok(states.and_then(|both| Target::between(&replay.header().state, both.into(), &client.scope)))
}
