//! Runs a game's step on states from a replay, without the game's types showing.
//!
//! So the code that experiments with steps is compiled once, and not again for each game.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::RecordedStep;
use crate::replay::{Header, Mode, Peer};
use crate::schema::{Flat, Hints, Locator, Path, Schema, SchemaError, Value};
use crate::sim::{Commands, Event, Model, Origin, Past, Scope, Simulation, Step, Tick, ViewTime};

/// A state of the game's own type, with all that serde would leave out.
pub struct Live(Box<dyn Any>);

impl Live {
    fn get<S: 'static>(&self) -> &S {
        self.0.downcast_ref().expect("a stepper is given only its own states")
    }

    fn get_mut<S: 'static>(&mut self) -> &mut S {
        self.0.downcast_mut().expect("a stepper is given only its own states")
    }
}

/// A game with one machine's rules.
#[doc(hidden)]
pub trait Stepper: Send + Sync {
    /// The schemas of states and of events.
    fn schemas(&self) -> [&Schema; 2];

    /// State 0 as the game makes it, if the code knows how.
    fn start(&self) -> Option<Live> {
        None
    }

    fn load(&self, state: &Flat) -> Result<Live, SchemaError>;

    fn save(&self, state: &Live) -> Result<Flat, SchemaError>;

    /// A state that [`Stepper::save`] refuses can still be shown.
    fn value(&self, state: &Live) -> Option<Value>;

    fn locate(&self, state: &Live, path: &Path, locator: &mut Locator<'_>);

    /// Runs one step, and gives its events.
    fn step(
        &self,
        state: &mut Live,
        tick: Tick,
        commands: &Commands<Flat>,
        scope: &Scope,
    ) -> Result<Vec<Event<Flat>>, SchemaError>;

    /// The state that one step gives from a loaded `start`.
    fn rerun(
        &self,
        start: &Flat,
        tick: Tick,
        commands: &Commands<Flat>,
        scope: &Scope,
    ) -> Result<Flat, SchemaError> {
        let mut state = self.load(start)?;
        self.step(&mut state, tick, commands, scope)?;
        self.save(&state)
    }

    /// Lets later steps rewind to `state`.
    fn remember(&mut self, _tick: Tick, _state: &Live) {}

    fn forget_before(&mut self, _oldest: Tick) {}

    /// Whether a step can rewind to `view`.
    fn holds(&self, _view: ViewTime) -> bool {
        true
    }
}

thread_local! {
    static IS_PANIC_EXPECTED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Whether this thread is within [`unless_panicked`], for a panic hook to ask.
pub fn is_panic_expected() -> bool {
    IS_PANIC_EXPECTED.get()
}

/// What `step` gives, or the message with which it panics.
#[doc(hidden)]
pub fn unless_panicked<T>(step: impl FnOnce() -> T) -> Result<T, String> {
    let was_expected = IS_PANIC_EXPECTED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(step));
    IS_PANIC_EXPECTED.set(was_expected);
    result.map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message").to_owned()
    })
}

pub(super) struct SimulationStepper<G: Simulation> {
    model: Model<G>,
    mode: Mode,
    past: Past<G::State>,
}

impl<G: Simulation> SimulationStepper<G> {
    pub(super) fn new(header: &Header) -> Result<Self, String> {
        let changed = match header.simulation_version == G::VERSION {
            true => {
                "the game's types have changed since, so its simulation version should have been raised"
            }
            false => "the game's types have changed since, so it cannot be carried over",
        };
        let (stored, rules) = header.rules.as_ref().ok_or("it was recorded without its rules")?;
        let schema = Schema::of::<G>(&Hints::new()).ok().filter(|own| own.is_compatible(stored));
        let game: G = schema.and_then(|schema| schema.restore(rules).ok()).ok_or(changed)?;
        let mut model = Model::new(Arc::new(game)).map_err(|error| error.to_string())?;
        let own = [&model.state, &model.input, &model.event];
        let stored = [&header.state, &header.input, &header.event];
        if !own.iter().zip(stored).all(|(own, stored)| own.is_compatible(stored)) {
            return Err(changed.to_owned());
        }
        // A replay may hold an ordered map sorted, and a step's result must compare with that.
        for (own, stored) in [(&mut model.state, &header.state), (&mut model.event, &header.event)]
        {
            *own = own.with_sorted_maps_of(stored).map_err(|error| error.to_string())?;
        }
        // The replay may have been told to set more fields aside.
        model.state = model.state.with_cosmetic_of(&header.state).unwrap_or(model.state);
        Ok(Self { model, mode: header.mode(), past: Past::default() })
    }
}

impl<G: Simulation> Stepper for SimulationStepper<G> {
    fn schemas(&self) -> [&Schema; 2] {
        [&self.model.state, &self.model.event]
    }

    fn start(&self) -> Option<Live> {
        Some(Live(Box::new(self.model.game.start())))
    }

    fn load(&self, state: &Flat) -> Result<Live, SchemaError> {
        Ok(Live(Box::new(self.model.state.restore::<G::State>(state)?)))
    }

    fn save(&self, state: &Live) -> Result<Flat, SchemaError> {
        self.model.state.flatten(state.get::<G::State>())
    }

    fn value(&self, state: &Live) -> Option<Value> {
        Value::of(state.get::<G::State>())
    }

    fn locate(&self, state: &Live, path: &Path, locator: &mut Locator<'_>) {
        locator.locate(state.get::<G::State>(), path);
    }

    fn step(
        &self,
        state: &mut Live,
        tick: Tick,
        commands: &Commands<Flat>,
        scope: &Scope,
    ) -> Result<Vec<Event<Flat>>, SchemaError> {
        let mut commands = commands.try_map(|input| self.model.input.restore(input))?;
        // A peer records which inputs it guessed, but does not tell its step.
        if self.mode == Mode::P2p {
            commands.inputs.iter_mut().for_each(|command| command.origin = Origin::Player);
        }
        let game = &*self.model.game;
        let output = Step::run(game, state.get_mut(), tick, &commands, scope, &self.past);
        self.model.flatten_events(&output.events)
    }

    fn remember(&mut self, tick: Tick, state: &Live) {
        self.past.insert(tick, state.get::<G::State>().clone());
    }

    fn forget_before(&mut self, oldest: Tick) {
        self.past.forget_before(oldest);
    }

    fn holds(&self, view: ViewTime) -> bool {
        self.past.seen(view).is_some()
    }
}

type StepFn<S, I> = dyn Fn(&mut S, &RecordedStep<I>) + Send + Sync;

pub(super) struct FnStepper<S, I> {
    step: Arc<StepFn<S, I>>,
    peer: Peer,
    state: Schema,
    input: Schema,
    event: Schema,
}

impl<S, I> FnStepper<S, I> {
    pub(super) fn new(header: &Header, step: Arc<StepFn<S, I>>) -> Self {
        let [state, input, event] = [&header.state, &header.input, &header.event].map(Clone::clone);
        Self { step, peer: header.peer, state, input, event }
    }
}

impl<S: Serialize + DeserializeOwned + 'static, I: DeserializeOwned> Stepper for FnStepper<S, I> {
    fn schemas(&self) -> [&Schema; 2] {
        [&self.state, &self.event]
    }

    fn load(&self, state: &Flat) -> Result<Live, SchemaError> {
        Ok(Live(Box::new(self.state.restore::<S>(state)?)))
    }

    fn save(&self, state: &Live) -> Result<Flat, SchemaError> {
        self.state.flatten(state.get::<S>())
    }

    fn value(&self, state: &Live) -> Option<Value> {
        Value::of(state.get::<S>())
    }

    fn locate(&self, state: &Live, path: &Path, locator: &mut Locator<'_>) {
        locator.locate(state.get::<S>(), path);
    }

    fn step(
        &self,
        state: &mut Live,
        tick: Tick,
        commands: &Commands<Flat>,
        _: &Scope,
    ) -> Result<Vec<Event<Flat>>, SchemaError> {
        let inputs = commands.inputs.iter().map(|command| self.input.restore(&command.input));
        let slots = commands.inputs.iter().map(|c| (c.player.slot(), c.origin == Origin::Guessed));
        let (inputs, slots) = (inputs.collect::<Result<_, _>>()?, slots.collect());
        (self.step)(state.get_mut(), &RecordedStep { tick, peer: self.peer, inputs, slots });
        Ok(Vec::new())
    }
}
