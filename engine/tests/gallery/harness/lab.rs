//! The engine's own server and client, for a game that is a `Simulation`.

use std::panic::{self, AssertUnwindSafe};

use retick::Networked;
use retick::lab::Lab;
use retick::replay::Replay;
use retick::sim::Frame;

use super::recorded;

/// Ten seconds, with one player who always holds the button.
pub(crate) fn lab<G: Networked<Input = u8>>(game: G) -> Lab<'static, G> {
    let scenario = "players = 1\nseconds = 10\nrtt = 100".parse().unwrap();
    Lab::new(game, &scenario, |_, _| |_: &G, _: &Frame<G>| 1)
}

/// What the match leaves on disk, even if a step panics.
pub(crate) fn play<G: Networked>(lab: Lab<'_, G>) -> Replay {
    recorded(|folder| {
        if let Ok(played) = panic::catch_unwind(AssertUnwindSafe(|| lab.record_to(folder))) {
            played.unwrap();
        }
    })
}
