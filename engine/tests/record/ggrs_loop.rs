//! A plain ggrs game of two peers, with the loop that ggrs's own example invites.

use std::path::Path;
use std::sync::{Arc, Mutex};

use retick::analysis::{self, DesyncKind, Report, Verdict};
use retick::p2p::ggrs::{
    self, DesyncDetection, GgrsEvent, GgrsRequest, Message, PlayerType, SessionBuilder,
};
use retick::p2p::{GgrsRecorder, Recording};
use retick::record::RecordError;
use retick::replay::Replay;

use crate::{Mine, digs, place};

struct Types;

impl ggrs::Config for Types {
    type Input = i8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Mine;
    type Address = usize;
}

/// A peer's number, and the letters that wait for each peer.
struct Socket(usize, Arc<Mutex<[Vec<Message>; 2]>>);

impl ggrs::NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, to: &usize) {
        self.1.lock().unwrap()[*to].push(message.clone());
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        self.1.lock().unwrap()[self.0].drain(..).map(|message| (1 - self.0, message)).collect()
    }
}

#[derive(Clone, Copy, Default)]
struct Setup {
    /// How many frames each peer runs in a row, less one. Both must guess.
    burst: usize,
    is_sparse: bool,
    /// From this tick on, peer 1 has more gold.
    fault: Option<u32>,
    /// Whether a peer exits when ggrs finds a desync.
    exits: bool,
}

fn play(folder: &Path, setup: Setup) -> Report {
    let post = Arc::default();
    let mut peers = [0, 1].map(|me| {
        let session = SessionBuilder::<Types>::new()
            .with_sparse_saving_mode(setup.is_sparse)
            .with_desync_detection_mode(if setup.exits {
                DesyncDetection::On { interval: 10 }
            } else {
                DesyncDetection::Off
            });
        let session = session.add_player(PlayerType::Local, me).unwrap();
        let session = session.add_player(PlayerType::Remote(1 - me), 1 - me).unwrap();
        let recorder = Recording::new("mine", 1, me as u8).start::<Types>(folder, &Mine::default());
        (
            session.start_p2p_session(Socket(me, Arc::clone(&post))).unwrap(),
            Mine::default(),
            recorder.ok(),
        )
    });
    for _ in 0..12 {
        peers.iter_mut().for_each(|(session, ..)| session.poll_remote_clients());
    }
    for turn in 0..1200 {
        let me = turn / (setup.burst + 1) % 2;
        let (session, mine, slot) = &mut peers[me];
        let Some(recorder) = slot else { continue };
        // The inputs that this poll brings are confirmed before their rollback is served.
        session.poll_remote_clients();
        recorder.confirm(session.confirmed_frame());

        session.add_local_input(me, digs(session.current_frame() as u32)[me]).unwrap();
        for request in session.advance_frame().unwrap() {
            recorder.before(&request);
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some(mine.clone()), Some(mine.gold as u128))
                }
                GgrsRequest::LoadGameState { cell, .. } => *mine = cell.load().unwrap(),
                GgrsRequest::AdvanceFrame { inputs } => {
                    mine.step([inputs[0].0, inputs[1].0]);
                    mine.gold += i64::from(me == 1 && Some(mine.turn) == setup.fault);
                }
            }
            recorder.after(mine);
        }
        if let Some(GgrsEvent::DesyncDetected { frame, .. }) = session.events().next_back() {
            recorder.bookmark(frame, "desync");
            std::mem::forget(slot.take());
        }
    }
    assert_eq!(peers.iter().all(|(.., recorder)| recorder.is_none()), setup.exits);
    peers
        .into_iter()
        .flat_map(|(.., recorder)| recorder)
        .for_each(|recorder| recorder.finish().unwrap());
    analysis::explain(&Replay::open(folder).unwrap()).unwrap()
}

#[test]
fn confirming_after_a_bare_poll_raises_no_alarm_and_hides_none() {
    for (burst, is_sparse) in (1..6).flat_map(|burst| [(burst, false), (burst, true)]) {
        let setup = Setup { burst, is_sparse, ..Setup::default() };
        let report = play(tempfile::tempdir().unwrap().path(), setup);
        assert_eq!((report.verdict, &report.incidents[..]), (Verdict::Clean, &[][..]), "{report}");
        assert!(report.causes.total() > 20 && report.coverage.compared > 570, "{report}");

        let report = play(tempfile::tempdir().unwrap().path(), Setup { fault: Some(400), ..setup });
        assert_eq!(place(&report), Some((400, "gold".into())), "{report}");
    }
}

#[test]
fn a_game_that_bookmarks_a_desync_and_exits_has_it_on_disk() {
    let setup = Setup { burst: 2, fault: Some(400), exits: true, ..Setup::default() };
    assert_eq!(
        place(&play(tempfile::tempdir().unwrap().path(), setup)),
        Some((400, "gold".into()))
    );
}

/// Serves a sync test's requests. `load` gives what a load makes of the present and the saved state.
fn sync_test(load: fn(&Mine, Mine) -> Mine, tells_of_loads: bool) -> (Report, Option<String>) {
    let mut mine = Mine::default();
    let mut session =
        SessionBuilder::<Types>::new().with_check_distance(3).start_synctest_session().unwrap();
    let mut recorder = GgrsRecorder::new(Recording::new("mine", 1, 0).in_memory(&mine).unwrap());
    for frame in 0..100 {
        (0..2).for_each(|player| session.add_local_input(player, digs(frame)[player]).unwrap());
        for request in session.advance_frame().unwrap() {
            if tells_of_loads || !matches!(request, GgrsRequest::LoadGameState { .. }) {
                recorder.before(&request);
            }
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some(mine.clone()), None)
                }
                GgrsRequest::LoadGameState { cell, .. } => mine = load(&mine, cell.load().unwrap()),
                GgrsRequest::AdvanceFrame { inputs } => mine.step([inputs[0].0, inputs[1].0]),
            }
            recorder.after(&mine);
        }
        recorder.confirm(session.current_frame() - 4);
    }
    let error = recorder.recorder().error().map(RecordError::to_string);
    let bytes = recorder.into_recorder().into_bytes().unwrap();
    (analysis::explain(&Replay::from_bytes([("sync test", bytes)]).unwrap()).unwrap(), error)
}

#[test]
fn a_sync_test_is_clean_by_itself_or_shows_its_lossy_load() {
    let (report, _) = sync_test(|_, saved| saved, true);
    assert_eq!((report.verdict, report.coverage.compared), (Verdict::Clean, 98), "{report}");
    let (report, _) = sync_test(|present, saved| Mine { gold: present.gold, ..saved }, true);
    assert_eq!(place(&report), Some((6, "gold".into())), "{report}");
    assert_eq!(report.desync.unwrap().kind, DesyncKind::BadRestore);
}

#[test]
fn a_request_that_the_recorder_was_not_told_of_is_an_error_and_no_desync() {
    let (report, error) = sync_test(|_, saved| saved, false);
    assert!(error.unwrap().contains("`before` has missed a request"));
    assert_eq!(report.verdict, Verdict::Incomplete, "{report}");
}

/// An engine such as Bevy keeps only such resources. This is checked when it compiles.
const _: fn() = || {
    fn is_send_and_sync<T: Send + Sync>() {}
    is_send_and_sync::<GgrsRecorder<Types>>();
};
