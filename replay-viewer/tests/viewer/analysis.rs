//! What the timeline and the inspectors take from the engine.

use retick::internal::analysis::{self, Fact, Fate, Index, InputFate, Note, Track};
use retick::internal::replay::{Peer, Replay, VersionId};
use retick::{PlayerId, Tick};

use crate::tag::{FAULTY, ROUGH, play};

const CLIENT: Peer = Peer::Client(PlayerId::new(1));

fn notes(replay: &Replay) -> Vec<Note> {
    let mut told = (Vec::new(), Vec::new());
    analysis::scan(replay, &mut told).unwrap();
    told.1
}

fn track(replay: &Replay, peer: Peer) -> Track {
    Track::new(replay.timeline(peer).unwrap())
}

#[test]
fn the_outline_agrees_with_the_report() {
    for scenario in [ROUGH, "mode = 'p2p'\nseconds = 8\nrtt = 100"] {
        let replay = play(scenario);
        let (notes, report) = (notes(&replay), analysis::explain(&replay).unwrap());
        for peer in &report.peers {
            let own = notes.iter().filter(|note| note.peer == peer.name);
            let rollbacks = own.filter(|note| matches!(note.fact, Fact::Rollback(_))).count();
            assert_eq!(Some(rollbacks as u64), peer.rollbacks);
        }
        assert!(report.peers.iter().any(|peer| peer.rollbacks > Some(0)));
        assert_eq!(notes.iter().filter(|note| note.fact == Fact::Join).count(), report.peers.len());
    }
}

#[test]
fn clocks_are_aligned_from_the_packets_despite_drift() {
    let replay = play("players = 2\nseconds = 20\nrtt = 200\ndrift = 2");
    let chunks = |peer| replay.timeline(peer).unwrap().chunks().map(Result::unwrap);
    let screens: Vec<_> = chunks(CLIENT).flat_map(|chunk| chunk.screens).collect();
    // By the end the client's clock is 24 ticks fast.
    let (notes, mut compared) = (notes(&replay), 0);
    for queues in chunks(Peer::Server).flat_map(|chunk| chunk.queues).skip(120) {
        // The server's records say when each input arrived, and the link took six ticks.
        let queue = &queues.players[1];
        let sent = f64::from(queues.tick.0) - queue.newest_age.0 as f64 * 0.06 - 6.0;
        let tick = screens.iter().find(|screen| screen.seq == queue.newest).unwrap().tick;
        let lead = notes.iter().rev().find_map(|note| match note.fact {
            Fact::Lead(lead) if note.peer == CLIENT && note.tick <= tick => Some(lead),
            _ => None,
        });
        let error = f64::from(tick.0) - f64::from(lead.unwrap()) - sent;
        assert!(error.abs() < 1.0, "tick {tick} is placed {error} ticks off");
        compared += 1;
    }
    assert!(compared > 1000);
}

#[test]
fn a_rollback_discards_the_versions_after_the_mispredicted_one() {
    let attempts = track(&play(FAULTY), CLIENT).attempts(Tick(297)..=Tick(302)).unwrap();
    let fates: Vec<_> = attempts.iter().map(|a| (a.tick.0, a.round, a.fate)).collect();
    let first = [
        Fate::Skipped,
        Fate::Confirmed,
        Fate::Discarded,
        Fate::Mispredicted,
        Fate::Discarded,
        Fate::Discarded,
    ];
    let first = (297..).zip(first).map(|(tick, fate)| (tick, 0, fate));
    assert_eq!(
        fates,
        Vec::from_iter(first.chain([(301, 1, Fate::Skipped), (302, 1, Fate::Confirmed)]))
    );
}

#[test]
fn a_sight_is_of_the_version_asked_for() {
    let replay = play(FAULTY);
    let truth = track(&replay, Peer::Server).sight(Tick(302), VersionId(0)).unwrap().unwrap();
    let differences = |as_of| {
        let sight = track(&replay, CLIENT).sight(Tick(302), VersionId(as_of)).unwrap().unwrap();
        assert!(sight.view.unwrap().to_f64() < 295.0 && sight.drawn != sight.state);
        truth.differences(&sight, &replay.header().state, 0).1
    };
    assert_eq!([differences(0), differences(u64::MAX)], [1, 0]);
}

#[test]
fn flights_mark_the_inputs_that_the_server_lost() {
    let replay = play(&format!("{ROUGH}\nredundancy = 0"));
    let flights = Index::new(&replay).flights(CLIENT, Tick(0)..=Tick(720)).unwrap();
    let lost = flights.iter().filter(|flight| flight.fate == InputFate::Lost).count() as u64;
    assert!(lost > 20);
    assert_eq!(Some(lost), analysis::explain(&replay).unwrap().peer(CLIENT).unwrap().inputs.lost);
}

#[test]
fn the_shooter_and_the_server_see_one_target_unless_the_rewind_is_clamped() {
    for (limit, is_clamped) in [(500, false), (50, true)] {
        let replay = play(&format!("players = 2\nseconds = 6\nrtt = 100\nmax-rewind = {limit}"));
        let shot = notes(&replay).into_iter().find_map(|note| match note.fact {
            Fact::Shot(shot) => Some((shot.id, note.tick)),
            _ => None,
        });
        let story = Index::new(&replay).shot_story(shot.unwrap().0, shot.unwrap().1).unwrap();
        let told = story.server.as_ref().unwrap().to_string();
        assert_eq!(told.contains("clamped"), is_clamped, "{told}");
        assert!(story.target.is_some());
        assert_eq!(
            story.shooter.unwrap().sight.drawn != story.server.unwrap().sight.drawn,
            is_clamped
        );
    }
}
