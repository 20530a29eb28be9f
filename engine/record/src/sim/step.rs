//! Defines `Step`: all that a step may read and write besides its state.

use super::{
    Commands, Entity, Event, EventId, Past, Scope, Seen, ShotTest, Simulation, Tick, Touch,
    ViewTime,
};

/// The context of one call to [`Simulation::step`].
pub struct Step<'a, G: Simulation> {
    tick: Tick,
    commands: &'a Commands<G::Input>,
    scope: &'a Scope,
    past: &'a Past<G::State>,
    output: Output<G::Event>,
}

/// What a step reported.
#[derive(Clone, Debug, PartialEq)]
pub struct Output<E> {
    /// From [`Step::emit`].
    pub events: Vec<Event<E>>,
    /// From [`Step::touch`], sorted and without repeats.
    pub touches: Vec<Touch>,
    /// From [`Step::tested`].
    pub shots: Vec<ShotTest>,
}

impl<'a, G: Simulation> Step<'a, G> {
    /// The one place from which the engine calls a game's step.
    #[doc(hidden)]
    pub fn run(
        game: &G,
        state: &mut G::State,
        tick: Tick,
        commands: &'a Commands<G::Input>,
        scope: &'a Scope,
        past: &'a Past<G::State>,
    ) -> Output<G::Event> {
        let output = Output { events: Vec::new(), touches: Vec::new(), shots: Vec::new() };
        let mut step = Self { tick, commands, scope, past, output };
        game.step(state, &mut step);
        step.output.touches.sort_unstable();
        step.output.touches.dedup();
        step.output
    }

    /// Runs the step that gives `tick` over the whole of `state`, with no past to rewind to, and
    /// returns its events. It is for tests, offline play, and a loop of your own such as one on ggrs.
    pub fn alone(
        game: &G,
        state: &mut G::State,
        tick: Tick,
        commands: &Commands<G::Input>,
    ) -> Vec<Event<G::Event>> {
        Step::run(game, state, tick, commands, &Scope::All, &Past::default()).events
    }

    /// The tick that this step gives.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The leaves, joins and inputs to apply.
    pub fn commands(&self) -> &'a Commands<G::Input> {
        self.commands
    }

    /// Whether to simulate `entity`. On a server it is always so. A predicting
    /// client holds the rest as they were in its latest snapshot, and discards
    /// any change to them.
    #[inline]
    pub fn simulates(&self, entity: impl Into<Entity>) -> bool {
        self.scope.contains(entity.into())
    }

    /// The world at a command's view time. With `None`, or for a moment that
    /// this machine does not hold, use the present.
    pub fn seen(&self, view: Option<ViewTime>) -> Option<Seen<'a, G::State>> {
        self.past.seen(view?)
    }

    /// Reports an event. Its effect plays once, however often the tick is
    /// simulated and whichever machine reports it first.
    ///
    /// `subject` and `key` together must name no other event within ten
    /// seconds. Make the key of things that a misprediction does not shift,
    /// such as an input's number or a life's, and not of the tick.
    pub fn emit(
        &mut self,
        subject: impl Into<Entity>,
        key: u64,
        what: G::Event,
    ) -> &mut Event<G::Event> {
        let id = EventId { subject: subject.into(), key };
        self.output.events.push_mut(Event { id, others: Vec::new(), what })
    }

    /// Notes that one entity affected another, where that deserves no event: a
    /// push, say, or a change of [`Entity::World`] that a player's step reads.
    ///
    /// From the files alone, touches and events are what explains a correction. If a predicted
    /// entity goes wrong and nothing ties it to an unpredicted one, the verdict is `suspect` until
    /// the steps are run again.
    pub fn touch(&mut self, one: impl Into<Entity>, other: impl Into<Entity>) {
        let (one, other) = (one.into(), other.into());
        self.output.touches.push(Touch(one.min(other), one.max(other)));
    }

    /// Reports this tick's test of a shot. Call it on every tick of the flight:
    /// the replay keeps the test that struck, or else the nearest miss.
    pub fn tested(&mut self, test: ShotTest) {
        self.output.shots.push(test);
    }
}
