//! From a bug in a game to its tick, field and machine.
#![cfg(feature = "ggrs")]

mod brawl;
mod bugs;
mod clips;
mod desyncs;
mod experiments;
mod game;
mod golden;
mod many_replays;
mod processes;
mod recorded;

use retick::analysis::Pack;
use retick::internal::analysis::{self, Desync, Mismatch};
use retick::replay::{Peer, Replay};

use game::Orchard;

fn desync(replay: &Replay) -> Option<Desync> {
    analysis::explain(replay).unwrap().desync
}

/// What the files of a match show by themselves, without the findings of the lab.
fn files_alone<G: retick::Networked>(lab: retick::lab::Lab<'_, G>) -> Replay {
    let folder = tempfile::tempdir().unwrap();
    lab.record_to(&folder).unwrap();
    let files = Replay::find([&folder]).unwrap();
    Replay::from_bytes(files.iter().map(|file| (file, std::fs::read(file).unwrap()))).unwrap()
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

/// A trace may lack its line only for want of gdb, and not where CI has installed that.
#[track_caller]
fn demand_note_on_gdb(trace: &analysis::Trace) {
    assert!(trace.note.as_ref().is_some_and(|note| note.contains("gdb")), "{trace:?}");
    assert!(std::env::var_os("RETICK_NEEDS_GDB").is_none(), "{trace:?}");
}
