//! Matches of bots in the lab.

use retick::lab::{Lab, Scenario};
use retick::math::Rng;

use crate::{Bot, Shrine};

/// The match that `shrine simulate` plays: a bot for each player, on the arena for their number.
pub fn bot_match(scenario: &Scenario) -> Lab<'static, Shrine> {
    let game = Shrine::new(scenario.players(), scenario.settings().tick_rate, scenario.favor());
    let seed = scenario.seed();
    Lab::new(game, scenario, move |game, player| {
        Bot::new(game, Rng::keyed(seed, &[player.to_bits().into()]).next_u64())
    })
}
