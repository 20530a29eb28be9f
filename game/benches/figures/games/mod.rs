//! Games that are not ours, as far as a recorder sees them.

mod blob;
mod melee;
mod strategy;

pub(crate) use blob::Blob;
pub(crate) use melee::real_match;
use retick::schema::Hints;
use serde::Serialize;
pub(crate) use strategy::Strategy;

pub(crate) trait Game: Clone {
    type Input: Serialize;
    type State: Serialize;

    fn hints(&self) -> Hints;

    /// Those of the step that gave the state.
    fn inputs(&self) -> &[Self::Input];

    fn state(&self) -> &Self::State;

    fn step(&mut self);
}

pub(crate) trait Faulty: Game {
    /// Changes one number in the middle of the state.
    fn go_wrong(&mut self);
}

/// A match that has been played already.
#[derive(Clone)]
pub(crate) struct Played<I, S> {
    hints: Hints,
    /// From tick 0 on.
    ticks: std::rc::Rc<[(Vec<I>, S)]>,
    tick: usize,
    /// A copy, so that it is in the cache as a game's own state is.
    now: (Vec<I>, S),
}

impl<I: Clone, S: Clone> Played<I, S> {
    pub(crate) fn new(hints: Hints, ticks: Vec<(Vec<I>, S)>) -> Self {
        Self { hints, now: ticks[0].clone(), ticks: ticks.into(), tick: 0 }
    }

    pub(crate) fn steps(&self) -> usize {
        self.ticks.len() - 1
    }
}

impl<I: Clone + Serialize, S: Clone + Serialize> Game for Played<I, S> {
    type Input = I;
    type State = S;

    fn hints(&self) -> Hints {
        self.hints.clone()
    }

    fn inputs(&self) -> &[I] {
        &self.now.0
    }

    fn state(&self) -> &S {
        &self.now.1
    }

    fn step(&mut self) {
        self.tick += 1;
        self.now.clone_from(&self.ticks[self.tick]);
    }
}
