//! Peer-to-peer matches between processes.

use std::net::UdpSocket;
use std::path::Path;

use retick::analysis::explain;
use retick::internal::replay::{Mode, Replay, Timeline};
use retick::schema::Flat;
use tempfile::tempdir;

use crate::process::Process;
use crate::verify_all;

/// Each must know the other's port beforehand, so two free ones are found and let go.
pub(crate) fn two_peers(library: &Path, flags: [&str; 2]) -> [Process; 2] {
    let sockets = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    let addresses = sockets.each_ref().map(|socket| socket.local_addr().unwrap());
    let mut sockets = sockets.map(Some);
    [0, 1].map(|player| {
        let (own, other, flags) = (addresses[player], addresses[1 - player], flags[player]);
        sockets[player] = None;
        let arguments = format!("p2p --bot --bind {own} --player {player} --peer {other} {flags}");
        let peer = Process::start(library, &arguments);
        assert_eq!(peer.address(), own.to_string());
        peer
    })
}

/// The final state of each tick, from tick 1 on.
fn final_states(timeline: &Timeline) -> Vec<Flat> {
    let mut states = Vec::new();
    for version in timeline.chunks().flat_map(|chunk| chunk.unwrap().versions) {
        states.truncate(version.tick.0 as usize - 1);
        states.push(version.outcome.unwrap().state);
    }
    states
}

#[test]
fn two_peers_leave_one_match_that_lines_up_explains_and_verifies() {
    let library = tempdir().unwrap();
    // Without a delay, each input arrives after it was guessed.
    let flags = ["--input-delay 0 --name left", "--input-delay 0 --name right --seconds 3"];
    let mut peers = two_peers(library.path(), flags);
    peers.iter_mut().for_each(Process::succeeds);
    peers[0].await_line("peer1 left");

    assert_eq!(library.path().read_dir().unwrap().count(), 1);
    let replay = Replay::open(library.path()).unwrap();
    assert!(verify_all(&replay).iter().all(|(_, verified)| verified.complete));
    let [first, second] = replay.timelines() else { panic!("{replay:?}") };
    assert!(final_states(first)[..180] == final_states(second)[..180]);
    for timeline in [first, second] {
        let mut names = timeline.chunk(0).unwrap().names;
        names.sort_by_key(|name| name.player);
        assert_eq!(names.iter().map(|name| &*name.text).collect::<Vec<_>>(), ["left", "right"]);
    }
    let report = explain(&replay).unwrap();
    assert_eq!((report.mode, report.desync), (Mode::P2p, None));
    assert!(report.causes.total() > 0);
}

#[test]
fn a_peer_that_is_killed_is_given_up_and_the_other_saves_the_match() {
    let library = tempdir().unwrap();
    let [mut stays, killed] = two_peers(library.path(), ["--timeout 2"; 2]);
    stays.await_line("playing");
    drop(killed);
    assert_eq!(stays.end(), (Some(0), "warning: peer1 has fallen silent\n".to_owned()));
    stays.await_line("saved");
}

#[test]
fn peers_that_are_set_up_differently_say_how() {
    let library = tempdir().unwrap();
    let [mut slow, mut fast] = two_peers(library.path(), ["--tick-rate 30", ""]);
    slow.fails_with("its tick rate is 60, and here it is 30");
    fast.fails_with("its tick rate is 30, and here it is 60");
}
