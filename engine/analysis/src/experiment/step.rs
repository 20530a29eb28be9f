//! One recorded step, run again in the ways that tell why it gave what it gave.

use super::results::Ran;
use crate::record::{Accesses, Live, Stepper, unless_panicked};
use crate::replay::{Version, Written};
use crate::report::{Contrast, Mismatch};
use crate::schema::{Flat, SchemaError};
use crate::sim::{Checkpoint, CheckpointDetail, collect_checkpoints, take_checkpoints};

/// So many runs of a step miss a choice between two orders once in 32,000 times.
pub(crate) const REPEATS: usize = 16;

/// What a run has passed on its way.
#[derive(Clone)]
pub(crate) struct Passed {
    pub(crate) checkpoints: Vec<Checkpoint>,
    pub(crate) accesses: Vec<Written>,
}

/// A recorded step, ready to be run again.
pub(crate) struct Experiment<'a> {
    pub(crate) game: &'a dyn Stepper,
    pub(crate) version: &'a Version,
    pub(crate) start: Flat,
}

impl Experiment<'_> {
    /// Its start, as a load gives it.
    pub(crate) fn loaded(&self) -> Result<Live, SchemaError> {
        self.game.load(&self.start)
    }

    /// Runs it on `state`, which is its start. As on a client, only what is in its scope is kept.
    pub(crate) fn run(&self, state: &mut Live) -> Result<Ran, SchemaError> {
        let (game, Version { tick, commands, scope, .. }) = (self.game, self.version);
        let [schema, _] = game.schemas();
        let events = match unless_panicked(|| game.step(state, *tick, commands, scope)) {
            Ok(events) => events?,
            Err(message) => return Ok(Ran::Panicked(message)),
        };
        match Accesses::within(|| game.save(state)) {
            Ok(saved) => Ok(Ran::Gave(schema.splice(&self.start, &saved, scope), events)),
            Err(error) if schema.is_learnt() => {
                let value = game.value(state).and_then(|all| all.get(error.path()).cloned());
                Ok(Ran::Strayed(error.path().clone(), value))
            }
            Err(error) => Err(error),
        }
    }

    /// Runs it from its loaded start.
    pub(crate) fn run_loaded(&self) -> Result<Ran, SchemaError> {
        self.run(&mut self.loaded()?)
    }

    /// Has `run` run it from its loaded start, once for each of `tries`, until it gives something else
    /// than `first`. Gives that run, and where the two differ.
    pub(crate) fn repeat(
        &self,
        first: &Ran,
        tries: impl Iterator<Item = usize>,
        mut run: impl FnMut(Live) -> Result<Ran, SchemaError>,
    ) -> Result<Option<(Ran, Contrast)>, SchemaError> {
        for _ in tries {
            let again = run(self.loaded()?)?;
            if let Some(contrast) = first.contrast(&again, self.game.schemas()) {
                return Ok(Some((again, contrast)));
            }
        }
        Ok(None)
    }

    /// [Repeats](Self::repeat) it the usual number of times. Gives the other run, and what it passed.
    pub(crate) fn find_other(&self, first: &Ran) -> Result<Option<(Ran, Passed)>, SchemaError> {
        // A step that panics is told as that, and would only fill the terminal.
        let tries = (1..REPEATS).filter(|_| !matches!(first, Ran::Panicked(_)));
        let mut last = None;
        let other = self.repeat(first, tries, |mut start| {
            let (ran, passed) = self.run_noting(&mut start)?;
            last = Some(passed);
            Ok(ran)
        })?;
        Ok(other.map(|(ran, _)| ran).zip(last))
    }

    /// As [`run`](Self::run), with what it passes.
    pub(crate) fn run_noting(&self, state: &mut Live) -> Result<(Ran, Passed), SchemaError> {
        let mut accesses = Accesses::default();
        collect_checkpoints(CheckpointDetail::Values);
        accesses.begin_step();
        let ran = self.run(state);
        let accesses = accesses.take_writes(self.game.schemas()[0]);
        let checkpoints = take_checkpoints().unwrap_or_default();
        Ok((ran?, Passed { checkpoints, accesses }))
    }

    /// How a run departs from the record, if it does.
    pub(crate) fn mismatch(&self, ran: &Ran) -> Option<Mismatch> {
        let (path, [recorded, computed]) = match &self.version.outcome {
            Some(outcome) => ran.against(outcome.into(), self.game.schemas())?,
            None => Default::default(),
        };
        let panic = if let Ran::Panicked(message) = ran { Some(message.clone()) } else { None };
        Some(Mismatch { tick: self.version.tick, path, recorded, computed, panic })
    }
}
