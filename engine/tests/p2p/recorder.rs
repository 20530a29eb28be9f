//! A game that drives ggrs itself, and knows none of the engine's traits.

use std::path::Path;

use retick::Tick;
use retick::internal::analysis::{self, Cause};
use retick::p2p::ggrs::{self, GgrsRequest, PlayerType, SessionBuilder};
use retick::record::{RecordError, Recording};
use retick::replay::{Peer, Replay};
use serde::{Deserialize, Serialize};

use crate::checks;
use crate::sessions::{Post, Socket};

struct Types;

impl ggrs::Config for Types {
    type Input = i8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Kites;
    type Address = u8;
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Kites {
    frame: i32,
    heights: [f32; 2],
}

/// Plays 300 frames. Each peer takes three at a time, so each must guess.
/// From frame `drifts_from`, peer 1 rounds differently.
fn play(folder: &Path, sparse: bool, drifts_from: i32) -> Replay {
    let post = Post::default();
    let mut peers = [0_u8, 1].map(|me| {
        let builder = SessionBuilder::<Types>::new().with_sparse_saving_mode(sparse);
        let builder = builder.add_player(PlayerType::Local, me.into()).unwrap();
        let builder = builder.add_player(PlayerType::Remote(1 - me), (1 - me).into()).unwrap();
        let session = builder.start_p2p_session(Socket(me, post.clone())).unwrap();
        let recorder = Recording::new("kites", 7, me).start::<Types>(folder, &Kites::default());
        (me, session, Kites::default(), recorder.unwrap())
    });
    for _ in 0..12 {
        peers.iter_mut().for_each(|(_, session, ..)| session.poll_remote_clients());
    }
    for turn in 0..600 {
        let (me, session, state, recorder) = &mut peers[turn / 3 % 2];
        session.add_local_input((*me).into(), (turn / 25 % 3) as i8).unwrap();
        for request in session.advance_frame().unwrap() {
            recorder.before(&request);
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some(state.clone()), None)
                }
                GgrsRequest::LoadGameState { cell, .. } => *state = cell.load().unwrap(),
                GgrsRequest::AdvanceFrame { inputs } => {
                    for (height, (input, _)) in state.heights.iter_mut().zip(inputs) {
                        *height = *height * 0.9 + f32::from(input);
                    }
                    if *me == 1 && state.frame >= drifts_from {
                        state.heights[1] = state.heights[1].next_up();
                    }
                    state.frame += 1;
                }
            }
            recorder.after(state);
        }
        recorder.confirm(session.confirmed_frame());
    }
    peers.into_iter().for_each(|(.., recorder)| recorder.finish().unwrap());
    Replay::open(folder).unwrap()
}

#[test]
fn a_sound_game_has_rollbacks_with_causes_and_no_desync() {
    for sparse in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let replay = play(folder.path(), sparse, i32::MAX);
        let report = analysis::explain(&replay).unwrap();
        assert_eq!(report.desync, None);
        assert!(report.causes.total() > 10);
        assert_eq!(report.causes.of(Cause::RemoteInput), report.causes.total());

        let track = analysis::Track::new(&replay.timelines()[0]);
        let checks = checks(&replay, Peer::P2p(0));
        assert!(checks.len() > 280);
        for check in checks {
            assert_eq!(track.last_version(check.tick).unwrap().map(|v| v.id), check.version);
        }
    }
}

#[test]
fn the_last_bit_of_a_float_is_found() {
    let folder = tempfile::tempdir().unwrap();
    let replay = play(folder.path(), false, 200);
    let desync = analysis::explain(&replay).unwrap().desync.unwrap();
    assert_eq!((desync.tick, desync.fields[0].path.to_string()), (Tick(201), "heights[1]".into()));
    assert!(desync.inputs_equal && desync.starts_equal);
    assert!(analysis::compare(&replay, Tick(200)).unwrap().fields.is_empty());
    assert_eq!(analysis::compare(&replay, Tick(201)).unwrap().fields, desync.fields);
    // Peer 0 has only guessed at its last tick.
    assert!(analysis::compare(&replay, Tick(300)).unwrap_err().to_string().contains("confirmed"));
}

#[test]
fn peers_that_drop_a_player_on_different_ticks_have_desynced() {
    let folder = tempfile::tempdir().unwrap();
    for (me, dropped_at) in [(0, 20), (1, 23)] {
        let mut state = Kites::default();
        let mut recorder = Recording::new("kites", 7, me).start::<Types>(&folder, &state).unwrap();
        for frame in 0..60 {
            let mut inputs = vec![(1, ggrs::InputStatus::Confirmed); 3];
            if frame >= dropped_at {
                inputs[2] = (0, ggrs::InputStatus::Disconnected);
            }
            state.heights[0] += f32::from(inputs[2].0);
            recorder.before(&GgrsRequest::AdvanceFrame { inputs });
            recorder.after(&state);
            recorder.confirm(frame);
        }
    }
    let desync = analysis::explain(&Replay::open(&folder).unwrap()).unwrap().desync.unwrap();
    assert_eq!((desync.tick, desync.inputs_equal), (Tick(21), false));
}

#[test]
fn a_recording_neither_overwrites_nor_starts_with_a_bad_header() {
    let (folder, state) = (tempfile::tempdir().unwrap(), Kites::default());
    let start = |recording: Recording| recording.start::<Types>(&folder, &state).map(drop);
    let recording = Recording::new("kites", 7, 0);
    assert!(matches!(start(recording.clone().tick_rate(0)), Err(RecordError::Setting(_))));
    start(recording.clone()).unwrap();
    assert!(matches!(start(recording), Err(RecordError::Write { .. })));
}
