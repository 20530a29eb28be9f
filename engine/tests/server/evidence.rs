//! When something goes wrong, one folder comes to hold every machine's last seconds.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use retick::Tick;
use retick::internal::analysis::{self, DesyncKind, IncidentKind};
use retick::lab::{Lab, Scenario};
use retick::replay::{Evidence, EvidenceFolder, Peer, Replay};
use retick::sim::Frame;

use crate::rig::{Rig, settings};
use crate::station::{Keys, Station};
use crate::{FIRST, SECOND, sound};

fn store(folder: &Path, deliveries: Vec<Evidence>) -> Vec<Result<PathBuf, String>> {
    let (report, results) = mpsc::channel();
    let folder = EvidenceFolder::new(folder, move |stored| report.send(stored).unwrap()).unwrap();
    deliveries.into_iter().for_each(|evidence| folder.store(evidence));
    drop(folder);
    results.into_iter().map(|stored| stored.map_err(|error| error.to_string())).collect()
}

fn await_deliveries(rig: &mut Rig, count: usize) -> Vec<Evidence> {
    let mut all = Vec::new();
    rig.run_until(|rig| {
        all.extend(rig.server.poll_evidence());
        all.len() == count
    });
    all
}

fn two_players(evidence_seconds: u32) -> Rig {
    let game = Station { things: 200, movers: 200, ..Station::default() };
    let mut rig = Rig::new(game, settings(|it| it.evidence_seconds = evidence_seconds));
    (0..2).for_each(|slot| rig.join(slot, None));
    rig
}

fn report(rig: &mut Rig, machine: usize) {
    let machine = &mut rig.machines[machine];
    machine.client.report("that felt wrong", &mut machine.writer);
}

#[test]
fn a_report_brings_everyones_last_seconds_home_at_10_percent_loss_and_delays_no_input() {
    let (mut rig, folder) = (two_players(4), tempfile::tempdir().unwrap());
    rig.run(600);
    let (uploaded, start) = (rig.machines[0].uploaded, rig.server.current_tick());
    rig.loss_percent = 10;
    report(&mut rig, 1);
    let mut deliveries = await_deliveries(&mut rig, 2);
    let (bytes, ticks) =
        (rig.machines[0].uploaded - uploaded, rig.server.current_tick().since(start));
    println!("{bytes} bytes in {ticks} ticks");
    assert!(
        bytes > 50_000 && bytes < ticks as usize * 35_000 / 60,
        "{bytes} bytes in {ticks} ticks"
    );

    // The server's own request adds to the same files.
    rig.run(400);
    rig.server.collect_evidence();
    deliveries.extend(await_deliveries(&mut rig, 2));
    assert!(store(folder.path(), deliveries).iter().all(Result::is_ok));
    fs::write(folder.path().join("server.retick"), rig.files().swap_remove(0)).unwrap();

    let replay = Replay::open(folder.path()).unwrap();
    let peers: Vec<_> = replay.timelines().iter().map(|timeline| timeline.peer()).collect();
    assert_eq!(peers, [Peer::Server, Peer::Client(FIRST), Peer::Client(SECOND)]);
    let report = sound::<Station>(&replay);
    assert!(report.coverage.compared > 4 * 4 * 60, "{report}");
    assert!(
        report
            .incidents
            .iter()
            .any(|it| (it.peer, it.kind) == (Peer::Client(SECOND), IncidentKind::Bookmark))
    );
    assert!(!report.to_string().contains("heard no more"), "{report}");
}

/// At 10% loss some inputs are late whatever else is sent, so this is on a link without.
#[test]
fn sending_evidence_makes_no_input_late() {
    let mut rig = two_players(4);
    rig.run(300);
    report(&mut rig, 0);
    await_deliveries(&mut rig, 2);
    assert!(
        sound::<Station>(&rig.replay()).peers.iter().all(|peer| peer.inputs.repeated == Some(0))
    );
}

#[test]
fn nothing_is_sent_unless_the_game_turns_it_on() {
    let mut rig = two_players(0);
    rig.run(60);
    report(&mut rig, 0);
    rig.server.collect_evidence();
    rig.run(240);
    assert!(rig.server.poll_evidence().is_none() && rig.machines[0].uploaded < 300 * 20);
}

#[test]
fn one_clients_alarms_cost_the_others_only_a_few_deliveries() {
    let mut rig = Rig::unrecorded(
        Station::default(),
        settings(|it| (it.evidence_seconds, it.tick_rate) = (1, 10)),
    );
    (0..2).for_each(|slot| rig.join(slot, None));
    let mut counts = [0; 2];
    for _ in 0..2500 {
        report(&mut rig, 0);
        rig.tick();
        rig.server
            .poll_evidence()
            .into_iter()
            .for_each(|it| counts[usize::from(it.sender() != Peer::Client(FIRST))] += 1);
    }
    assert_eq!(counts, [32, 4]);
}

#[test]
fn a_client_cannot_pose_as_another_machine() {
    let (mut rig, folder) = (two_players(2), tempfile::tempdir().unwrap());
    // Each sends its honest record over the other's connection.
    (rig.machines[0].player, rig.machines[1].player) = (SECOND, FIRST);
    rig.run(30);
    rig.server.collect_evidence();
    for stored in store(folder.path(), await_deliveries(&mut rig, 2)) {
        assert!(stored.unwrap_err().contains("not that machine's record of this match"));
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

/// Plays in the lab, and keeps only the file of `receiver` and the evidence.
fn left_with(receiver: &str, game: Station, options: &str) -> (tempfile::TempDir, Replay) {
    let (folder, scenario) =
        (tempfile::tempdir().unwrap(), options.replace(';', "\n").parse::<Scenario>().unwrap());
    let walk = |_: &Station, _| |_: &Station, _: &Frame<Station>| Keys { stride: 1, hop: false };
    Lab::new(game, &scenario, walk).record_to(&folder).unwrap();
    for file in folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if Peer::of_file(&file).is_some_and(|peer| peer.to_string() != receiver) {
            fs::remove_file(file).unwrap();
        }
    }
    let replay = Replay::open(&folder).unwrap();
    (folder, replay)
}

#[test]
fn a_failed_heavy_check_has_the_server_collect() {
    let game = Station { forgets: true, ..Station::default() };
    let (_folder, replay) = left_with(
        "server",
        game,
        "players = 2; seconds = 6; rtt = 80; loss = 10; heavy = 120; evidence = 5",
    );
    assert_eq!(replay.timelines().len(), 3);
    assert_eq!(
        analysis::diagnose::<Station>(&replay).unwrap().desync.unwrap().kind,
        DesyncKind::Unsaved
    );
}

#[cfg(feature = "ggrs")]
#[test]
fn peers_whose_checksums_differ_send_each_other_what_names_the_desync() {
    let options = "mode = 'p2p'; players = 3; seconds = 16; rtt = 80; loss = 10; evidence = 5; fault = 'peer2:700:crew[1].x'";
    let (_folder, replay) = left_with("peer0", Station::default(), options);
    assert!(replay.timelines()[2].ticks().unwrap().start() > &Tick(300));
    for report in
        [analysis::explain(&replay).unwrap(), analysis::diagnose::<Station>(&replay).unwrap()]
    {
        let desync = report.desync.unwrap();
        assert_eq!(
            (desync.tick, desync.fields[0].path.to_string()),
            (Tick(700), "crew[1].x".to_owned())
        );
    }
}
