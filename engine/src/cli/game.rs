//! What the commands need of a game: its rules, its bots and perhaps a window.

use std::sync::Arc;

use super::Window;
use crate::lab::{Lab, Scenario};
use crate::math::Rng;
use crate::sim::{Networked, Pilot, PlayerId};

/// The game's own pilot, whatever its type.
pub(super) type BoxedPilot<G> = Box<dyn Pilot<G> + Send>;
type RulesFactory<G> = dyn Fn(&Scenario) -> G + Send + Sync;
type BotFactory<G> = dyn Fn(&G, PlayerId, u64) -> BoxedPilot<G> + Send + Sync;

/// A game on the engine's netcode, as a [`Program`](super::Program) plays it.
#[must_use]
pub struct Game<G: Networked> {
    rules: Arc<RulesFactory<G>>,
    bots: Arc<BotFactory<G>>,
    pub(super) window: Option<Arc<dyn Window<G>>>,
}

impl<G: Networked> Clone for Game<G> {
    fn clone(&self) -> Self {
        Self { rules: self.rules.clone(), bots: self.bots.clone(), window: self.window.clone() }
    }
}

impl<G: Networked> Game<G> {
    /// `rules` gives the game for a match's players, tick rate and so on. `bot` gives the pilot
    /// of one player, with a seed that differs for each player and match.
    pub fn new<P: Pilot<G> + Send + 'static>(
        rules: impl Fn(&Scenario) -> G + Send + Sync + 'static,
        bot: impl Fn(&G, PlayerId, u64) -> P + Send + Sync + 'static,
    ) -> Self {
        let bots = move |game: &G, player, seed| Box::new(bot(game, player, seed)) as BoxedPilot<G>;
        Self { rules: Arc::new(rules), bots: Arc::new(bots), window: None }
    }

    /// Lets a person play. Without a window, `play`, `join` and `p2p` need `--bot`.
    pub fn window(self, window: impl Window<G> + 'static) -> Self {
        Self { window: Some(Arc::new(window)), ..self }
    }

    /// The match that `simulate` plays.
    pub fn lab(&self, scenario: &Scenario) -> Lab<'static, G> {
        let (this, seed) = (self.clone(), scenario.seed());
        let rules = self.rules(scenario);
        Lab::with_boxed_pilots(rules, scenario, Box::new(move |game, it| this.bot(game, it, seed)))
    }

    pub(super) fn rules(&self, scenario: &Scenario) -> G {
        (self.rules)(scenario)
    }

    /// One that plays differently in each match and seat.
    pub(super) fn bot(&self, game: &G, player: PlayerId, match_seed: u64) -> BoxedPilot<G> {
        (self.bots)(game, player, Rng::keyed(match_seed, &[player.to_bits().into()]).next_u64())
    }

    pub(super) fn bot_with_seed(&self, game: &G, player: PlayerId, seed: u64) -> BoxedPilot<G> {
        (self.bots)(game, player, seed)
    }
}
