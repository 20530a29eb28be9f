//! What a step is given, as a game hands it to a recorder and as it gets it back.

use crate::replay::Peer;
use crate::sim::Tick;

/// One player's input to a step, as [`begin_with`](super::Recorder::begin_with) takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input<T> {
    /// What the player really did.
    Known(T),
    /// A prediction, which a rollback may replace.
    Guessed(T),
    /// Nobody plays in this slot, or this machine does not simulate them.
    Absent,
}

impl<T> Input<T> {
    pub(super) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Input<U> {
        match self {
            Self::Known(input) => Input::Known(convert(input)),
            Self::Guessed(input) => Input::Guessed(convert(input)),
            Self::Absent => Input::Absent,
        }
    }
}

/// What a step was given, as [`Code::from_fn`](super::Code::from_fn) hands it back.
#[derive(Debug)]
pub struct RecordedStep<I> {
    pub(super) tick: Tick,
    pub(super) peer: Peer,
    pub(super) inputs: Vec<I>,
    /// For each of those, its slot and whether it was a guess.
    pub(super) slots: Vec<(u8, bool)>,
}

impl<I> RecordedStep<I> {
    /// The tick that it gives.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The machine that ran it. If the game's step can tell who its local player is, set that from
    /// this, and a diagnosis finds the line that depends on it.
    pub fn peer(&self) -> Peer {
        self.peer
    }

    /// The inputs of the players who were there, by slot.
    pub fn inputs(&self) -> &[I] {
        &self.inputs
    }

    /// The input of the player in `slot`, as [`begin_with`](super::Recorder::begin_with) took it.
    pub fn input(&self, slot: u8) -> Input<&I> {
        match self.slots.iter().zip(&self.inputs).find(|((own, _), _)| *own == slot) {
            Some(((_, true), input)) => Input::Guessed(input),
            Some((_, input)) => Input::Known(input),
            None => Input::Absent,
        }
    }
}
