//! Runs a step and records what it gave, for a server, a predicting client and a peer alike.

use crate::record::Journal;
use crate::replay::{Outcome, RecordSink};
use crate::schema::{Flat, SchemaError};
use crate::sim::{Commands, Model, Output, Past, Scope, Simulation, Tamper};

/// The step that a machine's journal has just begun.
pub(crate) struct BegunStep<'a, G: Simulation> {
    pub(crate) model: &'a Model<G>,
    /// The state that it starts from. A client's journal knows only a part of that.
    pub(crate) start: &'a Flat,
    pub(crate) commands: &'a Commands<G::Input>,
    pub(crate) scope: &'a Scope,
    pub(crate) past: &'a Past<G::State>,
}

impl<G: Simulation> BegunStep<'_, G> {
    /// Steps `state`, which is the start as a value, plants any fault, and ends the step in the
    /// journal. Gives the new state and what the step reported, less the touches.
    pub(crate) fn run(
        self,
        state: &mut G::State,
        tampers: &mut [Tamper],
        journal: &mut Journal,
        recorder: &mut dyn RecordSink,
    ) -> Result<(Flat, Output<G::Event>), SchemaError> {
        let (Self { model, start, commands, scope, past }, tick) = (self, journal.tick());
        let step = |state: &mut G::State| model.advance(state, start, tick, commands, scope, past);
        let (mut flat, mut output) = step(state)?;
        if let Some(changed) = Tamper::apply_all(tampers, &model.state, tick, &mut flat) {
            *state = changed;
        }
        let events = model.flatten_events(&output.events)?;
        let outcome = Outcome::new(flat.clone(), events, std::mem::take(&mut output.touches));
        let rerun = |_: &Flat| -> Result<Flat, SchemaError> {
            Ok(step(&mut model.state.restore::<G::State>(start)?)?.0)
        };
        journal.end(&model.state, outcome, &rerun, recorder);
        Ok((flat, output))
    }
}
