//! Flattens what the game shows a recorder, and lets the schemas grow when a value needs that.

use serde::Serialize;

use super::{Input, Recorder};
use crate::record::RecordError;
use crate::replay::{Record, Recorder as _, Revision};
use crate::schema::{Flat, Learner};

impl Recorder {
    pub(super) fn flatten_state(
        &mut self,
        state: &(impl Serialize + ?Sized),
    ) -> Result<Flat, RecordError> {
        let flat = self.states.flatten(state)?;
        self.revise()?;
        Ok(flat)
    }

    pub(super) fn flatten_inputs<T: Serialize>(
        &mut self,
        inputs: &[Input<T>],
    ) -> Result<Vec<Input<Flat>>, RecordError> {
        let flatten = |learner: &mut Learner| {
            let one = |input: &Input<T>| match input {
                Input::Known(input) => learner.flatten(input).map(Input::Known),
                Input::Guessed(input) => learner.flatten(input).map(Input::Guessed),
                Input::Absent => Ok(Input::Absent),
            };
            inputs.iter().map(one).collect::<Result<Vec<_>, _>>()
        };
        let mut flats = flatten(&mut self.inputs)?;
        if !self.inputs.schema().is(&self.revision.input) {
            // The earlier players' inputs were laid out by a schema that has grown since.
            flats = flatten(&mut self.inputs)?;
            self.revise()?;
        }
        Ok(flats)
    }

    /// If a schema has grown, brings all that is held, and the output, up to date.
    fn revise(&mut self) -> Result<(), RecordError> {
        let (state, input) = (self.states.schema(), self.inputs.schema());
        if state.is(&self.revision.state) && input.is(&self.revision.input) {
            return Ok(());
        }
        let number = self.revision.number.saturating_add(1);
        let grown = Revision { number, state: state.clone(), input: input.clone() };
        let [states, inputs] = self.revision.widenings(&grown);
        self.first.iter_mut().try_for_each(|first| states.apply(first))?;
        self.journal.widen(&states)?;
        self.reconciler.widen(&states)?;
        self.finality.widen(&inputs)?;
        self.second_run.iter_mut().try_for_each(|second_run| second_run.revise(&grown))?;
        self.output.record(Record::Revision(grown.clone()));
        self.revision = grown;
        Ok(())
    }
}
