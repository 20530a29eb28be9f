//! Flattens what the game shows a recorder, lets the schemas grow when a value needs that, and hands
//! the words on. Only the flattening is compiled for each game.

use serde::Serialize;

use super::{Input, Recorder};
use crate::record::calls::{Call, QueuedState};
use crate::record::{Accessed, Accesses, Finality, RecordError};
use crate::replay::{Diagnostics, Outcome, Revision};
use crate::schema::{Flat, Schema, Widening};
use crate::sim::Tick;

const MAX_PLAYERS: usize = 256;

impl Recorder {
    #[inline]
    pub(super) fn flatten_state(
        &mut self,
        state: &(impl Serialize + ?Sized),
    ) -> Result<(), RecordError> {
        Accesses::within(|| self.states.flatten_into(state, &mut self.state))?;
        if self.states.schema().is(&self.revision.state) { Ok(()) } else { self.revise() }
    }

    /// Flattens the state between two steps, and gives the accesses since it was last shown.
    #[inline]
    pub(super) fn flatten_present(
        &mut self,
        state: &(impl Serialize + ?Sized),
    ) -> Result<Option<Accessed>, RecordError> {
        self.probes.accesses.begin_look();
        let flattened = self.flatten_state(state);
        let accesses = self.probes.accesses.take(self.states.schema());
        flattened.map(|()| accesses)
    }

    /// Hands on what has written the state that is sent next.
    pub(super) fn send_accesses(&mut self, accessed: Option<Accessed>) {
        if let Some(accessed) = accessed {
            self.output.push(accessed.words(), |batch| batch.calls.push(Call::Accessed(accessed)));
        }
    }

    #[inline]
    pub(super) fn flatten_inputs<T: Serialize>(
        &mut self,
        inputs: impl IntoIterator<Item = Input<T>>,
    ) -> Result<(), RecordError> {
        self.input_words.clear();
        self.input_lengths.clear();
        for input in inputs.into_iter().take(MAX_PLAYERS + 1) {
            if let Input::Known(value) | Input::Guessed(value) = &input {
                self.inputs.flatten_into(value, &mut self.input)?;
                if !self.inputs.schema().is(&self.revision.input) {
                    self.widen_inputs(&self.revision.input.clone())?;
                    self.revise()?;
                }
                self.input.stored().append_to(&mut self.input_words);
            }
            self.input_lengths.push(input.map(|_| self.input.stored().len()));
        }
        Ok(())
    }

    fn flat_inputs(&self) -> impl Iterator<Item = Input<Flat>> {
        let mut rest = &self.input_words[..];
        self.input_lengths.iter().map(move |input| {
            input.map(|len| Flat::from(rest.split_off(..len).unwrap_or_default()))
        })
    }

    /// The earlier players' inputs were laid out by a `schema` that has grown since.
    #[cold]
    fn widen_inputs(&mut self, schema: &Schema) -> Result<(), RecordError> {
        let (widening, inputs) =
            (Widening::new(schema, self.inputs.schema()), self.flat_inputs().collect::<Vec<_>>());
        self.input_words.clear();
        for (input, length) in inputs.into_iter().zip(&mut self.input_lengths) {
            if let Input::Known(mut flat) | Input::Guessed(mut flat) = input {
                widening.apply(&mut flat)?;
                self.input_words.extend(flat.words());
                *length = length.map(|_| flat.len());
            }
        }
        Ok(())
    }

    #[cold]
    fn revise(&mut self) -> Result<(), RecordError> {
        let (state, input) = (self.states.schema().clone(), self.inputs.schema().clone());
        let grown = Revision { number: self.revision.number.saturating_add(1), state, input };
        if let Some(second_run) = &mut self.second_run {
            let [states, _] = self.revision.widenings(&grown);
            second_run
                .present
                .iter_mut()
                .chain(self.probes.states_mut())
                .try_for_each(|held| states.apply(held))?;
            second_run.revise(&grown)?;
        }
        self.output.call(Call::Revise(grown.clone().into()));
        self.revision = grown;
        Ok(())
    }

    /// Hands on the inputs that have been flattened.
    pub(super) fn begin_step(&mut self) -> Result<(), RecordError> {
        if self.input_lengths.len() > MAX_PLAYERS {
            return Err(RecordError::Setting(format!("a step may have {MAX_PLAYERS} players")));
        } else if self.tick >= Tick(u32::MAX - 1) {
            return Err(RecordError::Setting(format!("a match may have {} ticks", u32::MAX - 1)));
        }
        let (tick, Self { input_words, input_lengths, output, .. }) = (self.tick + 1, &mut *self);
        output.push(input_words.len() + 2 * input_lengths.len(), |batch| {
            batch.words.extend_from_slice(input_words);
            batch.inputs.extend_from_slice(input_lengths);
            batch.calls.push(Call::Begin(input_lengths.len()));
        });
        if self.second_run.is_some() {
            let commands = Finality::default().commands(tick, self.flat_inputs());
            self.second_run
                .iter_mut()
                .for_each(|second_run| second_run.commands.clone_from(&commands));
        }
        self.probes.begin(self.diagnostics, tick, || self.second_run.as_ref()?.present.clone());
        Ok(())
    }

    /// Hands on the state that has been flattened, as the running step's.
    pub(super) fn end_step(&mut self) -> Result<(), RecordError> {
        let (mut probed, mut warning) = (None, None);
        let accesses = self.probes.accesses.take(self.states.schema());
        self.send_accesses(accesses);
        if self.diagnostics != Diagnostics::default() {
            let state =
                self.second_run.as_ref().map_or_else(Flat::default, |_| self.state.to_flat());
            let outcome = probed.insert(Box::new(Outcome::new(state, Vec::new(), Vec::new())));
            let rerun = |start: &Flat| {
                self.second_run.as_ref().expect("only heavy mode has a start").run(start, self.tick)
            };
            warning = self.probes.end_diagnostics(self.states.schema(), self.tick, outcome, &rerun);
        }
        self.send_state(true, |state| Call::End(state, probed));
        self.is_in_step = false;
        warning.into_iter().for_each(|warning| self.put_mark(warning));
        self.output.error().map_or(Ok(()), Err)
    }

    /// Hands on the state that has been flattened. With `is_present`, the game goes on from it.
    #[inline]
    pub(super) fn send_state(&mut self, is_present: bool, call: impl FnOnce(QueuedState) -> Call) {
        if let Some(second_run) = self.second_run.as_mut().filter(|_| is_present) {
            second_run.present = Some(self.state.to_flat());
        }
        let words = self.state.stored().weight();
        self.output.push(words, |batch| {
            // Only now that there is room, so that a buffer is likely to have come back.
            let state = self.pool.hand_over(&mut self.state);
            batch.words.extend_from_slice(&self.state.words);
            batch.calls.push(call(state));
        });
    }
}
