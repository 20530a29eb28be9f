//! Runs a match's steps again with the game's code, and experiments with those that fail.
//!
//! | part | its job |
//! | --- | --- |
//! | `failure`, `inquiry` | find the steps that fail, and settle why |
//! | `referee` | give each correction its cause |
//! | `child`, `target`, `watch`, `watchpoint` | run a step in a new process, and watch a field |
//! | `gdb`, `gdb_log`, `writes` | take down the writes, and find the line |
//! | `program` | the same for a program on the C library, which plays the match again |
//! | `clip`, `guard` | make a test of it |

mod child;
mod clip;
mod failure;
mod gdb;
mod gdb_log;
mod guard;
mod inquiry;
mod probes;
mod process;
mod program;
mod referee;
mod target;
mod watch;
mod watchpoint;
mod writes;

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::experiment::error::VerifyError;
use crate::findings::settled::MAX_SETTLED;
use crate::parallel;
use crate::prose;
use crate::record::Code;
use crate::replay::{Peer, Replay, ReplayError, shown};
use crate::report::{
    Acquittal, Breakpoint, Desync, DesyncKind, Findings, Launch, MAX_HEADLINES, Report, Rerun,
    StepId, Target, Trace,
};
use crate::scan::summarise;
use crate::sim::Simulation;
use child::Launcher;
use failure::Survey;
use guard::Guard;
use inquiry::Inquiry;
use referee::Experimenter;
use watch::Plan;

pub use clip::Clip;
pub use program::Programs;

/// How many of the files' desyncs are looked into.
const MAX_EXAMINED: usize = 16;

/// Finds out, with the game's code, what the files leave open: the kind, the machine and the line.
///
/// ```no_run
/// # mod retick { pub use {retick_analysis as analysis, retick_record::internal::*}; }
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
    is_for_verdict: bool,
}

/// [Diagnoses](Diagnosis::run) a match of `G` within this process.
///
/// # Errors
/// As for that.
pub fn diagnose<G: Simulation>(replay: &Replay) -> Result<Report, VerifyError> {
    Diagnosis::new(Code::of::<G>()).run(replay)
}

/// Is told that so many chunks of so many are done, from any thread. It says whether to go on.
pub(crate) type Progress<'a> = dyn Fn(usize, usize) -> bool + Sync + 'a;

impl Diagnosis {
    /// One that stays within this process. It finds no line unless the field is tracked, and
    /// blames no machine unless a `Lab` has played the match in this process.
    pub fn new(code: Code) -> Self {
        Self { code, relaunch: None, is_for_verdict: false }
    }

    /// One that leaves a correction the cause that the files give it. Every step is still run
    /// again, so no verdict changes.
    #[doc(hidden)]
    pub fn for_verdict(code: Code) -> Self {
        Self { is_for_verdict: true, ..Self::new(code) }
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

    /// The report of [`explain`](crate::explain), with what running each step again adds to it.
    ///
    /// It finds a wrong result in any field on any machine, predicted or not, and settles it as
    /// [`Unrepeatable`](DesyncKind::Unrepeatable), [`Unsaved`](DesyncKind::Unsaved),
    /// [`Machine`](DesyncKind::Machine) or [`Rules`](DesyncKind::Rules). It gives each correction
    /// of the engine's clients its cause by experiment.
    ///
    /// # Errors
    /// If a chunk is corrupt, or this code can run no machine's steps.
    pub fn run(&self, replay: &Replay) -> Result<Report, VerifyError> {
        Ok(self.run_while(replay, &|_, _| true)?.expect("nothing stops it"))
    }

    /// [The same](Self::run), or `None` if `progress` has stopped it.
    #[doc(hidden)]
    pub fn run_while(
        &self,
        replay: &Replay,
        progress: &Progress<'_>,
    ) -> Result<Option<Report>, VerifyError> {
        let chunks: usize = replay.timelines().iter().map(|t| t.chunk_ticks().len()).sum();
        let (done, is_stopped) = (AtomicUsize::new(0), AtomicBool::new(false));
        // The surveys and the scan each read every chunk.
        let goes_on = || {
            let stops = !progress(done.fetch_add(1, Relaxed), 2 * chunks);
            !is_stopped.fetch_or(stops, Relaxed) && !stops
        };
        let mut findings = Findings::on(replay);
        let surveys = self.surveys(replay, &goes_on, &mut findings.rerun)?;
        if is_stopped.load(Relaxed) {
            return Ok(None);
        }
        let launcher = LazyCell::new(|| self.launcher(replay));
        let usable = || launcher.as_ref()?.as_ref().ok();
        let trace = |plan: &Plan, trace: &mut Trace| match &*launcher {
            _ if matches!(plan, Plan::None) => {}
            Some(Ok(launcher)) => plan.carry_out(launcher, replay, trace),
            Some(Err(error)) => trace.note = Some(prose::of_failed_launch(error)),
            None if !replay.is_played_here => trace.note = Some(prose::NO_RELAUNCH.to_owned()),
            // With no second run to part from, a debugger can only list the writes.
            None if matches!(plan, Plan::Alone(..)) => {
                trace.note = Some(prose::FOR_THE_WRITERS.to_owned())
            }
            None => trace.note = Some(prose::FOR_THE_LINE.to_owned()),
        };
        let mut traces = BTreeMap::new();
        let mut conclude = |inquiry: &Inquiry<'_>| {
            let mut all = inquiry.conclude();
            all.truncate(MAX_SETTLED);
            for (settled, plan) in all.iter_mut().take(MAX_HEADLINES) {
                let traced = traces.entry((settled.step, settled.kind)).or_insert_with(|| {
                    trace(plan, &mut settled.trace);
                    settled.trace.clone()
                });
                settled.trace.clone_from(traced);
            }
            all.into_iter().map(|(settled, _)| settled).collect::<Vec<_>>()
        };

        // Steps that fail are settled first. Mostly they account for all that the scan then finds.
        let mut inquiry = Inquiry::new(&self.code, replay, &usable, surveys)?;
        findings.settled = conclude(&inquiry);
        let first = Arc::new(findings.clone());
        let mut referee = Experimenter::new(&self.code, replay, &first, self.is_for_verdict);
        let asked = referee.as_mut().map(|referee| referee as _);
        let mut report = summarise(replay, Some(first.clone()), asked, &mut |_, _| goes_on())?;
        if is_stopped.load(Relaxed) {
            return Ok(None);
        }
        // What seems to follow from an earlier desync may be a second bug.
        let (roots, others): (Vec<_>, Vec<_>) =
            report.desyncs.iter().partition(|it| it.follows.is_none());
        let others = others.into_iter().filter(|onset| onset.desync.runs.is_empty());
        let open = (roots.into_iter().chain(others).map(|onset| &onset.desync))
            .filter(|desync| desync.kind != DesyncKind::Inputs && desync.is_proven());
        open.take(MAX_EXAMINED).try_for_each(|desync| inquiry.examine(desync))?;
        findings.settled = conclude(&inquiry);

        if let Some(referee) = referee {
            if let Some((steps @ [_, StepId { tick, peer, .. }], cause)) = referee.first_acquitted {
                let mut acquittal = Acquittal { tick, peer, cause, trace: Trace::default() };
                if findings.settled.is_empty() {
                    trace(&Plan::Machines(steps, departure(replay, steps)?), &mut acquittal.trace);
                }
                findings.rerun.first_acquitted = Some(acquittal);
            }
            findings.rerun.acquitted = referee.acquitted;
            findings.rulings = referee.rulings.into_iter().collect();
        }
        if findings.settled != first.settled {
            return Ok(Some(summarise(replay, Some(Arc::new(findings)), None, &mut ())?));
        }
        report.conclude(replay, Some(Arc::new(findings)));
        Ok(Some(report))
    }

    /// Runs every machine's steps again, and counts them in `rerun`.
    fn surveys(
        &self,
        replay: &Replay,
        goes_on: &(dyn Fn() -> bool + Sync),
        rerun: &mut Rerun,
    ) -> Result<BTreeMap<Peer, Survey>, VerifyError> {
        let timelines = replay.timelines();
        // Each has a new thread, so that what one machine's steps leave on theirs reaches no other's.
        let surveys = parallel::map(timelines, parallel::cores(), |timeline| {
            parallel::on_new_thread(|| Survey::of(&self.code, timeline, goes_on))
        });
        let is_all_refused = surveys.iter().all(Result::is_err);
        let mut by_peer = BTreeMap::new();
        for (timeline, survey) in timelines.iter().zip(surveys) {
            match survey {
                Ok(survey) => {
                    (rerun.steps, rerun.skipped) =
                        (rerun.steps + survey.steps, rerun.skipped + survey.skipped);
                    by_peer.insert(timeline.peer(), survey);
                }
                Err(error) if is_all_refused => return Err(error),
                Err(error) => rerun.refused.push(error.to_string()),
            }
        }
        Ok(by_peer)
    }

    /// Starts `gdb` on the terminal, just after the first write that differs in a `report` that a
    /// [run](Self::run) on `replay` has given. It returns when the user quits.
    ///
    /// # Errors
    /// If the report marks no such write, or `gdb` cannot be started.
    pub fn debug(&self, replay: &Replay, report: &Report) -> io::Result<()> {
        match (Breakpoint::first_in(report), self.launcher(replay)) {
            (Some(at @ Breakpoint { launch: Launch::Step(order), .. }), Some(launcher)) => {
                gdb::debug(&launcher?, order, at)
            }
            _ => Err(io::Error::other(prose::NO_PARTING)),
        }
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
            Ok(Some((step, flaw))) => {
                panic!("{}: {}", shown(path.as_ref()), prose::of_flaw(step, &flaw))
            }
            Err(error) => panic!("{error}"),
        }
    }
}

impl Breakpoint {
    fn first_in(report: &Report) -> Option<&Self> {
        let findings = report.findings.as_ref()?;
        let acquitted = findings.rerun.first_acquitted.iter().map(|it| &it.trace);
        let mut traces = findings.settled.iter().map(|settled| &settled.trace).chain(acquitted);
        traces.find_map(|trace| trace.breakpoint.as_ref())
    }
}

/// The first predicted field in which the recorded results of the server's step and a client's differ.
fn departure(replay: &Replay, steps: [StepId; 2]) -> Result<Option<Target>, ReplayError> {
    let [server, client] = steps.map(|step| step.version_in(replay));
    let Some((server, client)) = server?.zip(client?) else { return Ok(None) };
    let states = server.state().zip(client.state());
    Ok(states.and_then(|both| Target::between(&replay.header().state, both.into(), &client.scope)))
}
