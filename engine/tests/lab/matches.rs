//! Whole matches: repeatable, free of needless corrections, and explained.

use std::collections::BTreeMap;

use retick::internal::analysis::{self, Cause, Index, InputFate};
use retick::internal::sim::Origin;
use retick::lab::Lab;
use retick::net::MatchError;
use retick::replay::{Peer, Replay};

use crate::{FIRST, Played, scenario, walking, yard};

const ROUGH: &str = "players = 3; seconds = 12; rtt = 150; jitter = 30; loss = 15; duplicate = 5";

fn files(options: &str) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    Lab::new(yard(), &scenario(options), walking).record_to(&folder).unwrap();
    Replay::find([&folder]).unwrap().iter().map(|file| std::fs::read(file).unwrap()).collect()
}

#[test]
fn one_seed_gives_one_match_byte_for_byte() {
    assert_eq!(files(ROUGH).len(), 4);
    assert_eq!(files(ROUGH), files(ROUGH));
    let ends = |seed| Played::by_bots(&format!("{ROUGH}; seed = {seed}")).walker(720, FIRST).pos;
    assert_ne!(ends(1), ends(2));
}

#[test]
fn a_client_that_nothing_disturbs_is_never_corrected() {
    for link in
        ["rtt = 0", "rtt = 100; jitter = 10", "rtt = 400; drift = 1", "tick-rate = 20; rtt = 90"]
    {
        for predict in ["own", "all", "aim"] {
            let played = Played::by_bots(&format!(
                "players = 1; seconds = 10; predict = '{predict}'; {link}"
            ));
            assert_eq!(played.first().corrections, Some(0), "{predict}, {link}");
            assert!(played.first().steps.unwrap() > 180);
        }
    }
}

#[test]
fn each_scope_trades_input_lag_for_steps() {
    let [own, all, aim] = ["own", "all", "aim"]
        .map(|scope| Played::by_bots(&format!("{ROUGH}; predict = '{scope}'")));
    assert!(
        own.first().input_lag_ticks.unwrap() < 1.5 && aim.first().input_lag_ticks.unwrap() > 12.0
    );
    assert!(all.first().steps.unwrap() > 2 * own.first().steps.unwrap());
    assert!(all.report.causes.of(Cause::RemoteInput) > 100);
    assert_eq!(own.report.causes.of(Cause::RemoteInput), 0);
}

#[test]
fn a_state_that_outgrows_a_datagram_is_split() {
    let played = Played::by_bots("players = 64; seconds = 0.5; rtt = 60; jitter = 5");
    let first_second = played.all(Peer::Server, |chunk| chunk.traffic)[0];
    let snapshots = played.all(Peer::Client(FIRST), |chunk| chunk.snapshots);
    assert!(first_second.sent > 2400 && snapshots.len() >= 12);
    let steps = played.server_steps();
    for snapshot in snapshots {
        assert_eq!(Some(&snapshot.state), steps[snapshot.tick.0 as usize - 1].state());
    }
}

#[test]
fn an_inputs_story_follows_it_from_the_sample_to_its_tick() {
    let played = Played::by_bots("players = 1; seconds = 5; rtt = 100; outage = '2:0.2'");
    let steps = played.server_steps();
    let late = steps
        .iter()
        .find(|step| step.commands.of(FIRST).any(|c| c.origin == Origin::Late))
        .unwrap();

    let [before] = &Index::new(&played.replay).input_stories(FIRST, late.tick - 1).unwrap()[..]
    else {
        panic!()
    };
    assert_eq!((before.fate, before.predicted_for), (InputFate::Applied, Some(late.tick - 1)));
    assert!(before.arrived_by.unwrap() < late.tick && before.sampled_at.is_some());

    let story = analysis::story(&played.replay, late.tick).unwrap();
    assert_eq!(
        (story.inputs[0].fate, story.inputs[0].seq),
        (InputFate::Repeated, before.seq.next())
    );
    assert!(story.inputs[0].arrived_by.unwrap() > late.tick + 5);
    assert!(story.to_string().contains("had not arrived, so the server repeated"), "{story}");
}

#[test]
fn a_clients_file_alone_gives_what_one_side_can() {
    let folder = tempfile::tempdir().unwrap();
    let whole = Lab::new(yard(), &scenario(ROUGH), walking).record_to(&folder).unwrap();
    let whole = analysis::explain(&whole).unwrap();
    let alone =
        analysis::explain(&Replay::open(folder.path().join("client0.retick")).unwrap()).unwrap();
    assert!(alone.peers[0].corrections > Some(0));
    assert_eq!(alone.peers[0].corrections, whole.peers[0].corrections);
    assert_eq!(alone.causes.of(Cause::Unknown), alone.causes.total());
    assert_eq!((alone.peers[0].inputs.lost, alone.shots.seen_hits_confirmed), (None, None));
    assert!(alone.to_string().contains("cannot show a desync"), "{alone}");

    let server =
        analysis::explain(&Replay::open(folder.path().join("server.retick")).unwrap()).unwrap();
    assert_eq!(
        (server.peers[0].corrections, server.peers[0].inputs.lost),
        (None, whole.peers[0].inputs.lost)
    );
}

#[test]
fn an_earlier_match_is_replaced_only_on_request_and_then_wholly() {
    let folder = tempfile::tempdir().unwrap();
    let lab = |options| Lab::new(yard(), &scenario(options), walking);
    lab("players = 3; seconds = 1").record_to(&folder).unwrap();
    std::fs::write(folder.path().join("notes.txt"), "mine").unwrap();

    assert!(matches!(
        lab("players = 1; seconds = 1").record_to(&folder),
        Err(MatchError::Exists(_))
    ));
    assert_eq!(Replay::open(&folder).unwrap().timelines().len(), 4);
    lab("players = 1; seconds = 1").overwrite(true).record_to(&folder).unwrap();
    assert_eq!(Replay::open(&folder).unwrap().timelines().len(), 2);
    assert!(folder.path().join("notes.txt").exists());
}

#[test]
fn an_earlier_match_stays_unless_the_new_one_takes_its_place_whole() {
    let folder = tempfile::tempdir().unwrap();
    let lab = |options| Lab::new(yard(), &scenario(options), walking).overwrite(true);
    let contents = || {
        let paths = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), std::fs::read(path).ok())).collect::<BTreeMap<_, _>>()
    };
    lab("players = 1; seconds = 1").record_to(&folder).unwrap();
    std::fs::write(folder.path().join("diagnosis.json"), "{}").unwrap();
    // No file can be moved there.
    std::fs::create_dir(folder.path().join("client2.retick")).unwrap();
    let before = contents();

    let unplanted = "players = 2; seconds = 1; fault = 'server:5:walkers[7].pos.x'";
    assert!(matches!(lab(unplanted).record_to(&folder), Err(MatchError::FaultNeverFired(_))));
    assert!(contents() == before);
    let unmovable = "players = 3; seconds = 1";
    assert!(matches!(lab(unmovable).record_to(&folder), Err(MatchError::Write { .. })));
    assert!(contents() == before);

    lab("players = 2; seconds = 1").record_to(&folder).unwrap();
    assert!(!folder.path().join("diagnosis.json").exists());
}

#[test]
fn a_fault_that_cannot_or_did_not_fire_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let play = |fault: &str| {
        let scenario = scenario(&format!("players = 2; seconds = 1; fault = '{fault}'"));
        Lab::new(yard(), &scenario, walking)
            .record_to(folder.path().join("out"))
            .unwrap_err()
            .to_string()
    };
    assert!(play("client2:5:walkers[0].pos.x").contains("has no client2"));
    assert!(play("server:61:walkers[0].pos.x").contains("the last tick is 60"));
    assert!(play("server:5:walkers[0].pos").contains("is no number or boolean"));
    assert!(!folder.path().join("out").exists());
    assert!(play("server:5:walkers[7].pos.x").contains("never fired"));
}
