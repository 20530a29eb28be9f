//! A game that ships: a flight recorder on each player's own computer.

use super::*;

fn cheat(machine: Res<Machine>, frame: Res<RollbackFrameCount>, mut purses: Query<&mut Gold>) {
    if frame.0 == 100 {
        purses.iter_mut().for_each(|mut gold| gold.0 += machine.0 as u32); // cheat
    }
}

fn shipped(is_sound: bool) -> ([Game; 2], [App; 2]) {
    let games = [0, 1].map(|_| {
        let setup = move |app: &mut App| {
            app.checksum_component_with_hash::<Gold>()
                .add_systems(Inner, cheat.run_if(move || !is_sound));
        };
        Game::nested(setup).plugin(|plugin| plugin.recording(|it| it.keep_last(5).evidence(5)))
    });
    let wire = Wire::default();
    let peers =
        [0, 1].map(|player| games[player].app(player, peer_session(player, &wire, |it| it)));
    (games, peers)
}

/// Plays until the first peer has a folder with evidence, or for `frames`.
fn play(peers: &mut [App; 2], frames: u32) {
    let reticks = peers.each_ref().map(|app| app.world().resource::<Retick>().clone());
    let has_evidence =
        || reticks[0].folder().is_some_and(|it| it.join("evidence/peer1.retick").exists());
    for _ in (0..frames).take_while(|_| !has_evidence()) {
        update(peers, 1);
        for (sender, retick) in reticks.iter().enumerate() {
            retick
                .take_evidence()
                .iter()
                .for_each(|piece| reticks[1 - sender].receive_evidence(sender, piece));
        }
    }
}

#[test]
fn flight_recorders_write_when_checksums_differ_and_the_other_players_file_arrives() {
    let (_games, mut peers) = shipped(false);
    play(&mut peers, 100_000);
    let played = Played::finish(peers);
    assert_eq!(played.desync().tick.0, 100, "{}", played.report);
    assert_names(played.desync(), "cheat", Clue::UnseenValue);
}

#[test]
fn a_sound_match_leaves_nothing_on_disk() {
    let (games, mut peers) = shipped(true);
    play(&mut peers, 2 * FRAMES);
    drop(peers);
    assert_eq!(games.map(|game| game.folder.path().read_dir().unwrap().count()), [0, 0]);
}

#[test]
fn a_game_that_reads_the_events_of_ggrs_keeps_them_all() {
    #[derive(Resource, Default)]
    struct Desyncs(usize);

    let (_games, mut peers) = shipped(false);
    let read = |mut session: ResMut<Session<Config>>, mut desyncs: ResMut<Desyncs>| {
        let Session::P2P(session) = &mut *session else { return };
        desyncs.0 +=
            session.events().filter(|it| matches!(it, GgrsEvent::DesyncDetected { .. })).count();
    };
    peers[0].init_resource::<Desyncs>().add_systems(First, read);
    update(&mut peers, 2 * FRAMES);
    assert!(peers[0].world().resource::<Desyncs>().0 >= 2);
}
