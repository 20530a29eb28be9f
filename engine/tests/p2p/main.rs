//! Peers under ggrs: in the lab, by hand, and in a game that only records.
#![cfg(feature = "ggrs")]

mod departures;
mod game;
mod matches;
mod recorder;
mod sessions;
mod sync_test;

use retick::Tick;
use retick::internal::analysis::{self, Cause, Report, Track};
use retick::internal::replay::{Check, Peer, Replay};
use retick::lab::Scenario;

use game::Rowers;

fn scenario(toml: &str) -> Scenario {
    format!("mode = 'p2p'\n{toml}").parse().unwrap()
}

/// Plays a match that must end in agreement, with every step reproducing.
fn play(toml: &str) -> (Replay, Report) {
    let replay = game::lab(&scenario(toml)).record().unwrap_or_else(|e| panic!("{e} in\n{toml}"));
    let report = analysis::explain(&replay).unwrap();
    assert_eq!(report.desync, None, "in the p2p scenario\n{toml}");
    assert_eq!(report.causes.of(Cause::RemoteInput), report.causes.total(), "in\n{toml}");
    for timeline in replay.timelines() {
        let verified = analysis::verify::<Rowers>(timeline).unwrap();
        assert_eq!((&verified.mismatch, verified.skipped), (&None, 0), "{verified} in\n{toml}");
    }
    (replay, report)
}

fn checks(replay: &Replay, peer: Peer) -> Vec<Check> {
    replay.timeline(peer).unwrap().chunks().flat_map(|chunk| chunk.unwrap().checks).collect()
}

/// The confirmed ticks on which `peer` has someone leave, with their slots.
fn leaves(replay: &Replay, peer: Peer) -> Vec<(Tick, u8)> {
    let track = Track::new(replay.timeline(peer).unwrap());
    let mut leaves = Vec::new();
    for Check { tick, .. } in checks(replay, peer) {
        let version = track.confirmed_version(tick).unwrap().unwrap();
        leaves.extend(version.commands.leaves.iter().map(|player| (tick, player.slot())));
    }
    leaves
}
