//! Defines the frames and effects that a player is shown, and the pilots that play from them.

use super::{
    Envelope, Event, EventId, Networked, PlayerId, Projectile, Simulation, Tick, ViewTime,
};

/// All that a player, or a bot that plays fair, can see.
#[derive(Debug)]
pub struct Frame<G: Simulation> {
    /// The interpolated world, with the predicted entities in it.
    pub state: G::State,
    /// Whose screen it is. They are missing from `state` until their join is in view.
    pub me: PlayerId,
    /// The tick of the predicted entities.
    pub tick: Tick,
    /// The moment of all others.
    pub view: ViewTime,
    /// Other players' projectiles, where the netcode's settings put them. Draw these
    /// in place of the ones in `state`.
    pub projectiles: Vec<Projectile>,
}

impl<G: Simulation> Clone for Frame<G> {
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), projectiles: self.projectiles.clone(), ..*self }
    }
}

/// What to do about an event's sound or picture.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect<E> {
    /// Start it.
    Play(Event<E>),
    /// It was predicted, but did not happen. Stop it if it still runs.
    Withdraw(EventId),
}

/// Plays one player. A closure of the game and the frame is one too.
pub trait Pilot<G: Networked> {
    /// The next input, given what the screen shows.
    fn act(&mut self, game: &G, frame: &Frame<G>) -> G::Input;

    /// An effect starts or is withdrawn on that screen.
    fn notice(&mut self, _effect: Effect<G::Event>) {}

    /// The message that it joins a server with, such as a loadout.
    fn greeting(&mut self) -> Option<Envelope> {
        None
    }

    /// Its next message for the server. It is asked once after each input.
    fn speak(&mut self) -> Option<Envelope> {
        None
    }

    /// A message has come from the server.
    fn hear(&mut self, _message: Envelope) {}
}

impl<G: Networked, F: FnMut(&G, &Frame<G>) -> G::Input> Pilot<G> for F {
    fn act(&mut self, game: &G, frame: &Frame<G>) -> G::Input {
        self(game, frame)
    }
}
