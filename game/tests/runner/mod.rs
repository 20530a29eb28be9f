//! Runs a simulation by itself, with no network.

#![allow(dead_code, reason = "each test program and the benchmark use a part of it")]

use retick::internal::sim::{Commands, Output, Past, Scope, Simulation, Step, Tick};

/// Steps a game with no network and no recording: for tests and benchmarks.
pub(crate) struct Runner<G: Simulation> {
    game: G,
    state: G::State,
    tick: Tick,
    past: Past<G::State>,
}

impl<G: Simulation> Runner<G> {
    /// How many ticks back a command's view time may lie.
    pub(crate) const PAST_TICKS: u32 = 128;

    /// The game at state 0.
    pub(crate) fn new(game: G) -> Self {
        Self { state: game.start(), game, tick: Tick(0), past: Past::default() }
    }

    /// Runs the next step over the whole world.
    pub(crate) fn step(&mut self, commands: &Commands<G::Input>) -> Output<G::Event> {
        self.step_within(commands, &Scope::All)
    }

    /// Runs the next step as a predicting client would, but keeps whatever it changes.
    pub(crate) fn step_within(
        &mut self,
        commands: &Commands<G::Input>,
        scope: &Scope,
    ) -> Output<G::Event> {
        self.past.insert(self.tick, self.state.clone());
        self.tick = self.tick + 1;
        self.past.forget_before(self.tick - Self::PAST_TICKS);
        Step::run(&self.game, &mut self.state, self.tick, commands, scope, &self.past)
    }

    /// The rules and map.
    pub(crate) fn game(&self) -> &G {
        &self.game
    }

    /// The tick of the current state.
    pub(crate) fn current_tick(&self) -> Tick {
        self.tick
    }

    /// The current state.
    pub(crate) fn state(&self) -> &G::State {
        &self.state
    }

    /// The current state, to set a scene for a test.
    pub(crate) fn state_mut(&mut self) -> &mut G::State {
        &mut self.state
    }
}
