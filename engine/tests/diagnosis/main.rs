//! From a bug in a game to its tick, field and machine.
#![cfg(feature = "ggrs")]

mod bugs;
mod clips;
mod desyncs;
mod game;
mod golden;

use retick::analysis::{self, Desync, Mismatch};
use retick::replay::{Pack, Peer, Replay};

use game::Orchard;

fn desync(replay: &Replay) -> Option<Desync> {
    analysis::explain(replay).unwrap().desync
}

/// The tick and the first field.
fn place(desync: &Desync) -> (u32, String) {
    (desync.tick.0, desync.fields[0].path.to_string())
}

/// The machines whose steps do not reproduce.
fn mismatches(replay: &Replay) -> Vec<(Peer, Mismatch)> {
    let verified = replay.timelines().iter().map(|t| analysis::verify::<Orchard>(t).unwrap());
    verified.filter_map(|verified| Some((verified.peer, verified.mismatch?))).collect()
}

fn repack(pack: Pack, replay: &Replay) -> Replay {
    let mut bytes = Vec::new();
    pack.write(replay, &mut bytes).unwrap();
    Replay::from_bytes([("packed", bytes)]).unwrap()
}
