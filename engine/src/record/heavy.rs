//! Heavy mode: runs a step once more, from a saved and loaded state, while the match goes on.

use std::panic::AssertUnwindSafe;

use super::{Code, RecordError, Stepper, unless_panicked};
use crate::replay::{Header, Mark, MarkKind, Record, Recorder, Reloaded, Revision};
use crate::schema::{Flat, Schema, SchemaError, printable};
use crate::sim::{Commands, Scope, Tick};

/// A warning waits for the disk, so there is at most one in so many ticks.
const QUIET_TICKS: u32 = 600;

/// Runs a step again from the start that it is given.
pub(crate) type Rerun<'a> = &'a dyn Fn(&Flat) -> Result<Flat, SchemaError>;

#[derive(Default)]
pub(super) struct Heavy {
    /// What the running step began from, if it is to be run again.
    pub(super) start: Option<Flat>,
    /// The first difference, in words.
    pub(super) finding: Option<String>,
    warned: Option<Tick>,
}

impl Heavy {
    /// How the second run departs from `result`, if one is due and it does.
    pub(super) fn check(
        &mut self,
        schema: &Schema,
        result: &Flat,
        rerun: Rerun<'_>,
    ) -> Option<(Reloaded, String)> {
        let start = self.start.take()?;
        let failure = match unless_panicked(|| rerun(&start)) {
            Ok(Ok(again)) => {
                let field = schema.diff(result, &again).into_iter().next()?;
                let [first, second] = [field.left, field.right]
                    .map(|value| value.map_or("nothing".to_owned(), |value| value.to_string()));
                let text = format!("gives {} as {second:.60} and not {first:.60}", field.path);
                return Some((Reloaded::Gave(again), text));
            }
            Ok(Err(error)) => format!("fails: {error}"),
            Err(message) => format!("panics: {message}"),
        };
        Some((Reloaded::Failed, failure))
    }

    /// Tells of a difference, which is on disk when this returns.
    pub(super) fn report(&mut self, tick: Tick, what: &str, out: &mut dyn Recorder) {
        if self.warned.is_some_and(|warned| tick.since(warned) < QUIET_TICKS) {
            return;
        }
        let text = format!("from a saved and loaded state, tick {tick} {}", printable(what));
        tracing::error!("{text}");
        out.record(Record::Mark(Mark::new(tick, MarkKind::Warning, &text)));
        out.record(Record::Flush);
        self.warned = Some(tick);
        self.finding.get_or_insert(text);
    }
}

/// What a game that only records needs for that: its code, and the running step's commands.
pub(super) struct SecondRun {
    code: Code,
    header: Header,
    stepper: AssertUnwindSafe<Box<dyn Stepper>>,
    pub(super) commands: Commands<Flat>,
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
        let mut state = self.stepper.load(start)?;
        self.stepper.step(&mut state, tick, &self.commands, &Scope::All)?;
        self.stepper.save(&state)
    }
}

fn unusable(why: &str) -> RecordError {
    RecordError::Setting(format!("heavy mode cannot run this recording's steps: {why}"))
}
