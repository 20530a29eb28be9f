//! Pairs a game with the schemas of its types, to step states that are flattened.

use std::sync::Arc;

use super::{Commands, Event, Output, Past, Scope, Simulation, Step, Tick};
use crate::math::access::{Shown, showing};
use crate::schema::{Flat, Hints, Schema, SchemaError};

/// What every driver of a game needs: its rules, and the way between its values and numbers.
#[doc(hidden)]
pub struct Model<G> {
    pub game: Arc<G>,
    pub state: Schema,
    pub input: Schema,
    pub event: Schema,
}

#[doc(hidden)]
impl<G: Simulation> Model<G> {
    /// Describes the game's types, so that one that cannot work fails now and not mid-match.
    pub fn new(game: Arc<G>) -> Result<Self, SchemaError> {
        let state = Schema::of_restorable::<G::State>(&G::hints())?;
        let input = Schema::of_restorable::<G::Input>(&Hints::new())?;
        if state.skips_a_field() {
            let problem = "a simulation's state must be restorable, so no hint may skip a field; \
                           use `#[serde(skip)]`";
            return Err(SchemaError::new(problem));
        }
        state.check_round_trip(&game.start())?;
        input.check_round_trip(&G::Input::default())?;
        Ok(Self { game, state, input, event: Schema::of_restorable::<G::Event>(&Hints::new())? })
    }

    pub fn flatten_commands(
        &self,
        commands: &Commands<G::Input>,
    ) -> Result<Commands<Flat>, SchemaError> {
        commands.try_map(|input| self.input.flatten(input))
    }

    pub fn flatten_events(
        &self,
        events: &[Event<G::Event>],
    ) -> Result<Vec<Event<Flat>>, SchemaError> {
        events.iter().map(|event| Ok(event.with(self.event.flatten(&event.what)?))).collect()
    }

    /// Runs a step and keeps only what lies in its scope; the rest stays as in `start`.
    pub fn advance(
        &self,
        state: &mut G::State,
        start: &Flat,
        tick: Tick,
        commands: &Commands<G::Input>,
        scope: &Scope,
        past: &Past<G::State>,
    ) -> Result<(Flat, Output<G::Event>), SchemaError> {
        let output = Step::run(&*self.game, state, tick, commands, scope, past);
        let flat = showing(Shown::Accessed, || self.state.flatten(state))?;
        Ok((self.state.splice(start, &flat, scope), output))
    }
}
