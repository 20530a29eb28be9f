//! Whole matches, and the replays that they leave.

use retick::analysis::{Verdict, explain};
use retick::replay::{Peer, Replay, Timeline};
use tempfile::tempdir;

use crate::process::Process;
use crate::verify_all;

/// How many snapshots a client recorded. Each must be the server's state of that tick.
fn snapshots_that_line_up(server: &Timeline, client: &Timeline) -> usize {
    let versions: Vec<_> = server.chunks().flat_map(|chunk| chunk.unwrap().versions).collect();
    let snapshots = client.chunks().flat_map(|chunk| chunk.unwrap().snapshots);
    snapshots
        .inspect(|s| assert_eq!(versions[s.tick.0 as usize - 1].state(), Some(&s.state)))
        .count()
}

#[cfg(unix)]
#[test]
fn clients_that_stay_join_late_and_are_killed_leave_one_match_that_explains_and_verifies() {
    use retick::internal::replay::Name;
    use retick::{PlayerId, Tick};

    let library = tempdir().unwrap();
    let (mut server, address) = Process::serve(library.path(), "--timeout 3");
    let join = |name: &str, flags: &str| {
        let client = Process::start(library.path(), &format!("join {address} --bot {flags}"));
        server.await_line(&format!("{name} joined"));
        client
    };
    let mut stays = join("client0", "--rtt 100 --jitter 10 --loss 5 --name ../first");
    let killed = join("client1", "");
    crate::await_chunk(library.path(), "client1");
    let mut late = join("client2", "");
    drop(killed);
    server.await_line("client1 timed out");
    server.signal("TERM");
    [&mut server, &mut stays, &mut late].into_iter().for_each(Process::succeeds);
    stays.await_line("the server ended the match");

    assert_eq!(library.path().read_dir().unwrap().count(), 1);
    let replay = Replay::open(library.path()).unwrap();
    let verified = verify_all(&replay);
    let complete: Vec<_> = verified.iter().map(|(name, v)| (&**name, v.complete)).collect();
    assert_eq!(
        complete,
        [("server", true), ("client0", true), ("client1", false), ("client2", true)]
    );
    let [server, clients @ ..] = replay.timelines() else { unreachable!() };
    assert!(clients.iter().all(|client| snapshots_that_line_up(server, client) > 0));
    assert!(clients[2].ticks().unwrap().start() >= clients[1].ticks().unwrap().start());
    assert!(*clients[2].ticks().unwrap().start() > Tick(60));
    let report = explain(&replay).unwrap();
    assert_eq!((report.peers.len(), report.desync), (3, None));

    // A name stays out of the file's, and is in the last chunk as in the first.
    for timeline in [server, &clients[0]] {
        let last = timeline.chunk(timeline.chunk_ticks().len() - 1).unwrap();
        assert_eq!(last.names, [Name::new(PlayerId::new(0), "../first")]);
    }

    // A killed process loses two seconds of the inputs that the server had, and a busy machine a third.
    let player = clients[1].peer().player().unwrap();
    let queues = server.chunks().flat_map(|chunk| chunk.unwrap().queues).flat_map(|q| q.players);
    let heard = queues.filter(|queue| queue.player == player).map(|queue| queue.newest).max();
    let kept = clients[1].chunks().flat_map(|chunk| chunk.unwrap().screens).map(|s| s.seq).max();
    assert!(heard.unwrap().since(kept.unwrap()) <= 3 * 60);
}

#[test]
fn play_is_a_match_against_bots_over_the_network_that_its_flags_describe() {
    let library = tempdir().unwrap();
    let flags = "--players 4 --rtt 200 --predict aim --seconds 4 --out elsewhere";
    let mut play = Process::start(library.path(), &format!("play --bot {flags}"));
    play.await_line("Clean: every step reproduces");
    play.succeeds();

    let replay = Replay::open(library.path().join("elsewhere")).unwrap();
    let names: Vec<_> = verify_all(&replay).into_iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["server", "client0"]);
    let (server, client) = (replay.timeline(Peer::Server).unwrap(), &replay.timelines()[1]);
    assert!(snapshots_that_line_up(server, client) > 0);
    // The server's own bots are not missed, and are no clients.
    std::fs::remove_file(library.path().join("elsewhere/diagnosis.json")).unwrap();
    let report = explain(&replay).unwrap();
    assert_eq!((report.verdict, report.peers.len()), (Verdict::Clean, 1), "{report}");
    let joins =
        server.chunks().flat_map(|chunk| chunk.unwrap().versions).flat_map(|v| v.commands.joins);
    assert!(joins.count() >= 4);
    let settings = &client.header().settings;
    assert_eq!((&*settings["rtt"], &*settings["predict"]), ("200", "aim"));
    let mut round_trips =
        client.chunks().flat_map(|c| c.unwrap().checks).filter_map(|c| c.round_trip);
    assert!(round_trips.next().unwrap().0 >= 190);
}

#[test]
fn a_private_server_admits_a_token_and_its_replays_hold_no_secret() {
    let library = tempdir().unwrap();
    let run = |arguments: &str| Process::start(library.path(), arguments);
    run("key key").succeeds();
    run("token --key key -o token").succeeds();
    let (_server, address) = Process::serve(library.path(), "--key key --bots 2");
    run(&format!("join {address} --bot")).fails_with("the server is private");
    run(&format!("join {address} --bot --token token --seconds 0.5")).succeeds();

    let read = |name| std::fs::read_to_string(library.path().join(name)).unwrap();
    let (key, token) = (read("key"), read("token"));
    let replay = Replay::open(library.path()).unwrap();
    assert_eq!(replay.timelines().len(), 2);
    for header in replay.timelines().iter().map(Timeline::header) {
        let text = serde_json::to_string(header).unwrap();
        let secrets = [&key[..16], &token[..16], "127.0.0.1", library.path().to_str().unwrap()];
        assert!(header.started.is_some() && secrets.iter().all(|secret| !text.contains(secret)));
    }
}
