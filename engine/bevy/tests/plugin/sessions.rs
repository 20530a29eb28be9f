//! Each kind of session, and the beginning and end of a replay.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use bevy_retick::MatchId;
use retick::internal::replay::{MarkKind, Peer};

use super::*;

#[test]
fn a_spectator_is_compared_with_the_peers() {
    let play = |game: Game| {
        let wire = Wire::default();
        let hosting =
            |host: SessionBuilder<_>| host.add_player(PlayerType::Spectator(2), 2).unwrap();
        let spectating = SessionBuilder::<Config>::new().start_spectator_session(0, wire.end(2));
        let mut apps = [
            game.app(0, peer_session(0, &wire, hosting)),
            game.app(1, peer_session(1, &wire, |session| session)),
            game.app(2, Session::Spectator(spectating)),
        ];
        update(&mut apps, FRAMES);
        (Played::finish(apps), game)
    };
    let (played, _game) = play(Game::new(|_| {}));
    played.assert_clean();
    assert!(played.replay.timeline(Peer::Spectator(0)).is_some());

    let favour = |machine: Res<Machine>, mut purses: Query<&mut Gold>| {
        purses.iter_mut().for_each(|mut gold| gold.0 += u32::from(machine.0 == 2));
    };
    let (played, _game) = play(Game::new(move |app| _ = app.add_systems(GgrsSchedule, favour)));
    assert!(played.desync().to_string().contains("1 on spectator0"), "{}", played.desync());
}

#[test]
fn each_session_has_a_replay_of_its_own() {
    let game = Game::new(|_| {});
    let (mut peers, mut folders) = (game.peers(), Vec::new());
    for round in 0..3 {
        update(&mut peers, FRAMES);
        folders.push(folder_of(&peers[0]));
        let wire = Wire::default();
        for (player, app) in peers.iter_mut().enumerate() {
            // First with a pause between the sessions, and then without.
            if round == 0 {
                app.world_mut().remove_resource::<Session<Config>>();
                app.update();
            }
            app.insert_resource(RollbackFrameCount(0)).insert_resource(MatchId(0xa0 + round));
            app.insert_resource(peer_session(player, &wire, |session| session));
            // The peers have stopped on different ticks.
            let world = app.world_mut();
            world.query::<&mut Transform>().iter_mut(world).for_each(|mut at| *at = default());
        }
    }
    drop(peers);
    let names: Vec<_> = folders.iter().map(|folder| folder.file_name().unwrap()).collect();
    assert_eq!(names, ["match-001", "match-a0-001", "match-a1-001"]);
    folders.iter().for_each(|folder| Played::open(folder).assert_clean());
}

#[test]
fn the_file_is_finished_on_app_exit() {
    let game = Game::new(|_| {});
    let mut peers = game.peers();
    update(&mut peers, FRAMES);
    peers.iter_mut().for_each(|app| _ = app.world_mut().write_message(AppExit::Success));
    update(&mut peers, 3);
    Played::open(&folder_of(&peers[0])).assert_clean();
}

#[derive(Resource, Clone, Hash)]
struct Secret(usize);

#[test]
fn checksums_that_differ_in_something_unrecorded_are_a_desync_without_the_games_help() {
    let game = Game::new(|app| {
        let leak =
            |frame: Res<RollbackFrameCount>, machine: Res<Machine>, mut secret: ResMut<Secret>| {
                secret.0 = if frame.0 >= 43 { machine.0 } else { 0 };
            };
        app.insert_resource(Secret(0))
            .rollback_resource_with_clone::<Secret>()
            .checksum_resource_with_hash::<Secret>()
            .add_systems(GgrsSchedule, leak);
    });
    let played = game.play();
    assert_eq!((played.desync().kind, played.desync().tick.0), (DesyncKind::Unrecorded, 43));
}

#[test]
fn a_sync_test_has_its_finding_by_the_time_of_the_mismatch() {
    let game = Game::new(|app| {
        let count = |mut runs: Local<u32>, mut purses: Query<&mut Gold>| {
            *runs += 1;
            purses.iter_mut().for_each(|mut gold| gold.0 = *runs);
        };
        app.checksum_component_with_hash::<Gold>().add_systems(GgrsSchedule, count);
    });
    let mut app = game.app(0, sync_test_session());
    let mismatches = Arc::new(Mutex::new(0));
    let counted = mismatches.clone();
    app.add_observer(move |_: On<SyncTestMismatch>| *counted.lock().unwrap() += 1);
    assert!((0..FRAMES).any(|_| (app.update(), *mismatches.lock().unwrap()).1 > 0));
    let finding = app.world().resource::<Retick>().finding().expect("a finding");
    assert!(finding.contains("entities.0.Gold"), "{finding}");
}

#[test]
fn a_sound_sync_test_finds_nothing() {
    let game = Game::new(|_| {});
    let (played, logged) = game.sync_test();
    played.assert_clean();
    assert_eq!(logged, None);
}

#[test]
fn a_panic_in_a_step_leaves_a_replay_that_says_so() {
    let game = Game::new(|app| {
        app.add_systems(GgrsSchedule, |frame: Res<RollbackFrameCount>| assert!(frame.0 < 25));
    });
    let mut app = [game.app(0, sync_test_session())];
    catch_unwind(AssertUnwindSafe(|| update(&mut app, FRAMES))).unwrap_err();
    let played = Played::finish(app);
    assert_eq!((played.desync().kind, played.desync().tick.0), (DesyncKind::Panic, 25));
}

#[test]
fn a_mark_is_on_disk_at_once() {
    let game = Game::new(|_| {});
    let mut app = [game.app(0, sync_test_session())];
    update(&mut app, 20);
    app[0].world().resource::<Retick>().mark("that felt wrong");
    let played = Played::open(&folder_of(&app[0]));
    let chunks = played.replay.timelines()[0].chunks();
    let marks = chunks.flat_map(|chunk| chunk.unwrap().marks);
    let marks: Vec<_> = marks.map(|mark| (mark.kind, mark.text)).collect();
    assert_eq!(marks, [(MarkKind::Bookmark, "that felt wrong".to_owned())]);
}

#[test]
fn it_says_once_what_it_cannot_read() {
    let game = Game::new(|app| {
        _ = app.insert_resource(Secret(0)).rollback_resource_with_clone::<Secret>()
    });
    let mut app = [game.app(0, sync_test_session())];
    let log = log_of(|| {
        update(&mut app, 20);
        assert!(folder_of(&app[0]).ends_with("sync-test-001"));
        app[0].world_mut().remove_resource::<Session<Config>>();
        update(&mut app, 1);
        app[0].insert_resource(sync_test_session());
        update(&mut app, 20);
    });
    assert!(folder_of(&app[0]).ends_with("sync-test-002"));
    assert_eq!(log.matches("are not recorded: Secret.").count(), 1, "{log}");
}

#[test]
fn a_folder_that_cannot_be_made_is_logged_once_and_the_game_goes_on() {
    let game = Game::new(|_| {}).plugin(|plugin| plugin.folder("Cargo.toml/replays"));
    let log = log_of(|| {
        let mut app = [game.app(0, sync_test_session())];
        update(&mut app, 20);
        assert!(app[0].world().resource::<RollbackFrameCount>().0 > 10);
    });
    assert_eq!(log.matches("has ended: Cargo.toml/replays").count(), 1, "{log}");
}

#[test]
fn a_disk_that_stalls_as_sessions_begin_and_end_holds_up_no_frame_and_loses_nothing() {
    let game = Game::new(|_| {});
    let stall = std::fs::File::create(game.folder.path().join(".choosing")).unwrap();
    stall.lock().unwrap();
    let mut peers = game.peers();
    update(&mut peers, FRAMES);
    for app in &mut peers {
        app.world_mut().remove_resource::<Session<Config>>();
        app.update();
        assert_eq!(app.world().resource::<Retick>().folder(), None);
    }
    drop(stall);
    drop(peers);
    let folders = ["match-001", "match-002"].map(|name| game.folder.path().join(name));
    let files = folders.iter().flat_map(Replay::open).map(|replay| replay.timelines().len());
    assert_eq!(files.sum::<usize>(), 2);
}

#[test]
fn a_rematch_with_the_handles_swapped_has_a_folder_of_its_own() {
    let (here, there) = (Game::new(|_| {}), Game::new(|_| {}));
    let play = |peers: &mut [App; 2], handle: usize| {
        let wire = Wire::default();
        for (app, player) in peers.iter_mut().zip([handle, 1 - handle]) {
            app.insert_resource(RollbackFrameCount(0));
            app.insert_resource(peer_session(player, &wire, |session| session));
        }
        update(peers, 60);
        folder_of(&peers[0]).file_name().unwrap().to_owned()
    };
    let start = || [&here, &there].map(|game| game.app(0, sync_test_session()));
    let mut peers = start();
    assert_eq!([play(&mut peers, 0), play(&mut peers, 1)], ["match-001", "match-002"]);
    // The same after the game has been started again.
    drop(peers);
    assert_eq!(play(&mut start(), 0), "match-003");
}
