//! Shrine as the engine's commands play it.

use retick::cli::Game;
use retick::lab::{Lab, Scenario};

use crate::{Bot, Shrine};

/// The arena for a match's number of players, and a bot for each.
pub fn game() -> Game<Shrine> {
    let rules = |s: &Scenario| Shrine::new(s.players(), s.settings().tick_rate, s.favor());
    Game::new(rules, |game, _, seed| Bot::new(game, seed))
}

/// The match that `shrine simulate` plays.
pub fn bot_match(scenario: &Scenario) -> Lab<'static, Shrine> {
    game().lab(scenario)
}
