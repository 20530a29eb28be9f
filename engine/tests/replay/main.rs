//! Replay files: whole, cut off, damaged and foreign.

#[path = "../games/flat_walker_bot.rs"]
mod bot;
mod damage;
mod frozen;
#[path = "../games/flat_walker.rs"]
mod game;
mod large_states;
mod opening;
mod summaries;
mod writing;

use game::Yard;
use retick::internal::replay::{Chunk, Replay, ReplayError};
use retick::lab::{Lab, Scenario};
use retick::math::Fx;
use tempfile::TempDir;

fn yard() -> Yard {
    Yard { half_width: Fx::from_int(15) }
}

/// A folder with a match, at few ticks a second to keep it small. A chunk has 15 of them.
fn recorded(seed: u64) -> TempDir {
    lasting(12, seed)
}

fn lasting(seconds: u32, seed: u64) -> TempDir {
    let options =
        format!("players = 2\nseconds = {seconds}\ntick-rate = 10\nrtt = 150\nseed = {seed}");
    let (scenario, folder): (Scenario, _) =
        (options.parse().unwrap(), tempfile::tempdir().unwrap());
    Lab::new(yard(), &scenario, |_, me| bot::bot(me, me.to_bits().into()))
        .record_to(&folder)
        .unwrap();
    folder
}

fn bytes_of(peer: &str) -> Vec<u8> {
    std::fs::read(recorded(1).path().join(format!("{peer}.retick"))).unwrap()
}

fn open(bytes: &[u8]) -> Result<Replay, ReplayError> {
    Replay::from_bytes([("test.retick", bytes.to_vec())])
}

fn chunks(replay: &Replay) -> Result<Vec<Chunk>, ReplayError> {
    replay.timelines().iter().flat_map(|timeline| timeline.chunks()).collect()
}
