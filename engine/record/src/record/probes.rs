//! What is done around a step on its own thread: accesses and checkpoints are collected, and heavy
//! mode runs it once more, from a saved and loaded state.

use std::panic::AssertUnwindSafe;

use super::{Accesses, Code, RecordError, Stepper, unless_panicked};
use crate::replay::{Diagnostics, Header, Mark, MarkKind, Outcome, Reloaded, Revision};
use crate::schema::{Flat, Schema, SchemaError, Value, printable};
use crate::sim::{CheckpointDetail, Commands, Scope, Tick, collect_checkpoints, take_checkpoints};

/// A warning waits for the disk, so there is at most one in so many ticks.
const QUIET_TICKS: u32 = 600;

/// Runs a step again from the start that it is given.
pub(crate) type Rerun<'a> = &'a dyn Fn(&Flat) -> Result<Flat, SchemaError>;

#[derive(Default)]
pub(super) struct Probes {
    /// What the running step began from, if it is to be run again.
    start: Option<Flat>,
    has_checkpoints: bool,
    pub(super) accesses: Accesses,
    /// The first difference that heavy mode has found, in words.
    pub(super) finding: Option<String>,
    warned: Option<Tick>,
}

impl Probes {
    /// The step of `tick` is about to run.
    #[inline]
    pub(super) fn begin(
        &mut self,
        diagnostics: Diagnostics,
        tick: Tick,
        start: impl FnOnce() -> Option<Flat>,
    ) {
        let is_due = diagnostics.heavy.is_some_and(|every| tick.0 % every == 0);
        (self.start, self.has_checkpoints) =
            (is_due.then(start).flatten(), diagnostics.checkpoints);
        if diagnostics.checkpoints {
            collect_checkpoints(CheckpointDetail::Hashes);
        }
        self.accesses.begin_step();
    }

    /// Adds its accesses to what that step gave, and then [the diagnostics](Self::end_diagnostics).
    pub(super) fn end(
        &mut self,
        schema: &Schema,
        tick: Tick,
        outcome: &mut Outcome,
        rerun: Rerun<'_>,
    ) -> Option<Mark> {
        outcome.writes = self.accesses.take_writes(schema);
        self.end_diagnostics(schema, tick, outcome, rerun)
    }

    /// Adds its checkpoints and its second run. A warning that comes of that is to be recorded and flushed.
    pub(super) fn end_diagnostics(
        &mut self,
        schema: &Schema,
        tick: Tick,
        outcome: &mut Outcome,
        rerun: Rerun<'_>,
    ) -> Option<Mark> {
        outcome.checkpoints = take_checkpoints().filter(|_| self.has_checkpoints);
        let (reloaded, what) = self.check(schema, &outcome.state, rerun)?;
        outcome.reloaded = Some(reloaded);
        if self.warned.is_some_and(|warned| tick.since(warned) < QUIET_TICKS) {
            return None;
        }
        let text = format!("from a saved and loaded state, tick {tick} {}", printable(&what));
        tracing::error!("{text}");
        self.warned = Some(tick);
        self.finding.get_or_insert_with(|| text.clone());
        Some(Mark::new(tick, MarkKind::Warning, &text))
    }

    /// The states that are held for the running step.
    pub(super) fn states_mut(&mut self) -> impl Iterator<Item = &mut Flat> {
        self.start.iter_mut()
    }

    /// How the second run departs from `result`, if one is due and it does.
    fn check(
        &mut self,
        schema: &Schema,
        result: &Flat,
        rerun: Rerun<'_>,
    ) -> Option<(Reloaded, String)> {
        let start = self.start.take()?;
        let failure = match unless_panicked(|| rerun(&start)) {
            Ok(Ok(again)) => {
                let field = schema.diff(result, &again).into_iter().next()?;
                let [first, second] = [&field.left, &field.right].map(Value::text_of);
                let text = format!("gives {} as {second:.60} and not {first:.60}", field.path);
                return Some((Reloaded::Gave(again), text));
            }
            Ok(Err(error)) => format!("fails: {error}"),
            Err(message) => format!("panics: {message}"),
        };
        Some((Reloaded::Failed, failure))
    }
}

/// What a game that only records needs for that: its code, the running step's commands, and the
/// state that it was shown last.
pub(super) struct SecondRun {
    code: Code,
    header: Header,
    stepper: AssertUnwindSafe<Box<dyn Stepper>>,
    pub(super) commands: Commands<Flat>,
    pub(super) present: Option<Flat>,
}

impl SecondRun {
    /// Fails now, and not on every step, if `code` cannot load the `first` state.
    pub(super) fn new(code: &Code, header: &Header, first: &Flat) -> Result<Self, RecordError> {
        let stepper = Self::stepper(code, header)?;
        stepper.load(first).map_err(|error| unusable(&error.to_string()))?;
        Ok(Self {
            code: code.clone(),
            header: header.clone(),
            stepper,
            commands: Commands::default(),
            present: Some(first.clone()),
        })
    }

    fn stepper(
        code: &Code,
        header: &Header,
    ) -> Result<AssertUnwindSafe<Box<dyn Stepper>>, RecordError> {
        code.stepper(header).map(AssertUnwindSafe).map_err(|why| unusable(&why))
    }

    /// The schemas have grown.
    pub(super) fn revise(&mut self, revision: &Revision) -> Result<(), RecordError> {
        (self.header.state, self.header.input) = (revision.state.clone(), revision.input.clone());
        self.stepper = Self::stepper(&self.code, &self.header)?;
        Ok(())
    }

    pub(super) fn run(&self, start: &Flat, tick: Tick) -> Result<Flat, SchemaError> {
        self.stepper.rerun(start, tick, &self.commands, &Scope::All)
    }
}

fn unusable(why: &str) -> RecordError {
    RecordError::Setting(format!("heavy mode cannot run this recording's steps: {why}"))
}
