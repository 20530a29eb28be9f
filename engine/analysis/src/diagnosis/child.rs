//! Runs steps in a new process of this very program.
//!
//! The two talk through a folder of their own: a job goes in, and the answers come out. An
//! environment variable names the folder, and tells the new process what it is there for.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::process::follow;
use super::watchpoint::{Watchpoint, Watchpoints};
use crate::experiment::approach::Approach;
use crate::experiment::results::Ran;
use crate::experiment::step::Experiment;
use crate::record::{Code, Live};
use crate::replay::{Header, Replay};
use crate::report::{Contrast, Order, Place, StepId};
use crate::schema::{SchemaError, printable};

/// So many new processes miss a choice between two, which each makes once, one time in 256.
pub(super) const PROCESSES: usize = 8;

const FOLDER: &str = "RETICK_EXPERIMENT";
const JOB: &str = "job.json";
const ANSWERS: &str = "answers.json";
/// For so long a process may print nothing: enough to play a match of hours on, unoptimised.
const PATIENCE: Duration = Duration::from_secs(300);

/// One run.
#[derive(Serialize, Deserialize)]
pub(super) struct Answer {
    pub(super) order: Order,
    pub(super) ran: Ran,
    pub(super) panic: Option<Place>,
    pub(super) watchpoint: Option<Watchpoint>,
}

#[derive(Serialize, Deserialize)]
struct Job {
    files: Vec<PathBuf>,
    orders: Vec<Order>,
}

/// Starts this program anew, for one match.
pub(super) struct Launcher {
    args: Vec<OsString>,
    folder: TempDir,
    files: Vec<PathBuf>,
}

impl Launcher {
    pub(super) fn new(args: &[OsString], replay: &Replay) -> io::Result<Self> {
        let (folder, mut files) =
            (tempfile::Builder::new().prefix("retick-").tempdir()?, Vec::new());
        for (number, timeline) in replay.timelines().iter().enumerate() {
            // The timelines of a packed match share one file.
            if replay.timelines()[..number].iter().all(|earlier| !earlier.shares_file(timeline)) {
                files.push(timeline.on_disk(&folder.path().join(number.to_string()))?);
            }
        }
        Ok(Self { args: args.to_vec(), folder, files })
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn run(&self, orders: &[Order]) -> io::Result<Vec<Answer>> {
        self.run_by(Command::new(std::env::current_exe()?), orders, &mut |_| {})
    }

    /// Runs steps in new processes, until one gives something else than it gave in this one.
    pub(super) fn contradict(
        &self,
        runs: &[(StepId, &Ran, &Header)],
    ) -> io::Result<Option<(StepId, Contrast)>> {
        let orders: Vec<_> = runs.iter().map(|run| Order::once(run.0)).collect();
        for _ in 0..PROCESSES {
            let answers = Some(self.run(&orders)?).filter(|answers| !answers.is_empty());
            let answers = answers.ok_or_else(|| io::Error::other("it ran none of the steps"))?;
            for (answer, (step, ran, header)) in answers.iter().zip(runs) {
                if let Some(contrast) = ran.contrast(&answer.ran, [&header.state, &header.event]) {
                    return Ok(Some((*step, contrast)));
                }
            }
        }
        Ok(None)
    }

    /// Makes a `command` that starts this program, if it is given its arguments, carry out `orders`.
    pub(super) fn prepare(&self, command: &mut Command, orders: &[Order]) -> io::Result<()> {
        let (files, orders) = (self.files.clone(), orders.to_vec());
        fs::write(self.folder().join(JOB), serde_json::to_vec(&Job { files, orders })?)?;
        File::create(self.folder().join(ANSWERS))?;
        command.args(&self.args).env(FOLDER, self.folder());
        Ok(())
    }

    /// As [`run`](Self::run) by such a command. `read` gets each line that it prints.
    pub(super) fn run_by(
        &self,
        mut command: Command,
        orders: &[Order],
        read: &mut dyn FnMut(&str),
    ) -> io::Result<Vec<Answer>> {
        self.prepare(&mut command, orders)?;
        follow(command, PATIENCE, read)?;
        let silent = "it ended without an answer. Its arguments must lead to `Diagnosis::relaunch`";
        let answers: Result<_, String> =
            serde_json::from_slice(&fs::read(self.folder().join(ANSWERS))?)
                .map_err(|_| io::Error::other(silent))?;
        answers.map_err(|why| io::Error::other(printable(&why).into_owned()))
    }
}

/// If a [`Launcher`] has started this process, does its job and exits.
pub(super) fn serve(code: &Code) {
    let Some(folder) = std::env::var_os(FOLDER).map(PathBuf::from) else { return };
    let answers = answer(code, &folder).map_err(|error| error.to_string());
    let written = serde_json::to_vec(&answers).map(|bytes| fs::write(folder.join(ANSWERS), bytes));
    std::process::exit(if matches!(written, Ok(Ok(()))) { 0 } else { 2 });
}

/// Where the last panic was. Only a hook is told, and only this process is ours to hook.
static PANIC: Mutex<Option<Place>> = Mutex::new(None);

fn last_panic() -> std::sync::MutexGuard<'static, Option<Place>> {
    PANIC.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

fn answer(code: &Code, folder: &Path) -> Result<Vec<Answer>, Box<dyn std::error::Error>> {
    std::panic::set_hook(Box::new(|panic| {
        *last_panic() = panic.location().map(|at| Place::new(at.file(), at.line()));
    }));
    let Job { files, orders } = serde_json::from_slice(&fs::read(folder.join(JOB))?)?;
    let (replay, watchpoints, mut answers) =
        (Replay::open_all(files)?, Watchpoints::new(folder), Vec::new());
    for order in orders {
        let mut run = |experiment: &Experiment<'_>, mut state: Live| -> Result<Ran, SchemaError> {
            let armed =
                order.target.as_ref().and_then(|field| watchpoints.arm(experiment, &state, field));
            *last_panic() = None;
            let ran = experiment.run(&mut state);
            let watchpoint = armed.map(|armed| watchpoints.disarm(experiment, &state, armed));
            let (ran, panic) = (ran?, last_panic().take());
            answers.push(Answer { order: order.clone(), ran: ran.clone(), panic, watchpoint });
            Ok(ran)
        };
        let gone = "a machine's file is gone";
        let own = replay.timeline(order.step.peer).ok_or(gone)?.header();
        let header = Header { peer: order.peer, ..own.clone() };
        Approach::new(code, &replay, order.step).ok_or(gone)?.under(&header).go(
            order.way,
            |experiment, state, _| {
                let first = run(experiment, state)?;
                experiment.repeat(&first, 1..order.runs, |start| run(experiment, start)).map(drop)
            },
        )?;
    }
    Ok(answers)
}
