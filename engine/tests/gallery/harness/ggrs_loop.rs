//! Real ggrs sessions, recorded with `before`, `after` and `confirm`.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use retick::p2p::GgrsRecorder;
use retick::p2p::ggrs::{
    self, DesyncDetection, GgrsError, GgrsEvent, GgrsRequest, InputStatus, Message, PlayerType,
    SessionBuilder,
};
use retick::replay::Replay;

use super::{Build, Game, Machine, Recording, TICKS, recorded, start};

/// It hides the delay of a good link, so a peer on one never guesses.
const INPUT_DELAY: u32 = 2;
/// The frames that a message takes to a peer that rolls back, which so guesses two ticks or more.
const LAG: u32 = 5;
const CHECK_DISTANCE: i32 = 3;

struct Types<G>(PhantomData<G>);

impl<G: Game> ggrs::Config for Types<G> {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = G;
    type Address = u8;
}

#[derive(Default)]
struct Network {
    frame: u32,
    lagging: &'static [u8],
    inboxes: [VecDeque<Letter>; 3],
}

struct Letter {
    due: u32,
    from: u8,
    message: Message,
}

struct Socket(u8, Arc<Mutex<Network>>);

impl ggrs::NonBlockingSocket<u8> for Socket {
    fn send_to(&mut self, message: &Message, to: &u8) {
        let mut network = self.1.lock().unwrap();
        // Messages that are sent in one frame are read in a later one, whoever runs first.
        let due = network.frame + if network.lagging.contains(to) { LAG } else { 1 };
        let letter = Letter { due, from: self.0, message: message.clone() };
        network.inboxes[usize::from(*to)].push_back(letter);
    }

    fn receive_all_messages(&mut self) -> Vec<(u8, Message)> {
        let Network { frame, inboxes, .. } = &mut *self.1.lock().unwrap();
        let inbox = &mut inboxes[usize::from(self.0)];
        let due = inbox.iter().take_while(|letter| letter.due <= *frame).count();
        inbox.drain(..due).map(|letter| (letter.from, letter.message)).collect()
    }
}

struct Peer<G: Game> {
    game: G,
    on: Machine,
    recorder: GgrsRecorder<Types<G>>,
}

impl<G: Game> Peer<G> {
    fn new(slot: u8, build: Build, folder: &Path) -> Self {
        let on = Machine::new(slot, build);
        let (game, recording) = start::<G>(Recording::new("gallery", 1, slot), &on);
        Self { recorder: recording.start(folder, &game).unwrap(), game, on }
    }

    fn serve(&mut self, mut requests: Vec<GgrsRequest<Types<G>>>) {
        let Self { game, on, recorder } = self;
        if G::skips_rollback(on) {
            // What is left saves the present frame and runs the next.
            requests.drain(..requests.len() - 2);
        }
        for request in requests {
            recorder.before(&request);
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some(game.clone()), game.checksum());
                }
                GgrsRequest::LoadGameState { cell, frame } => {
                    on.tick = frame as u32;
                    game.load(cell.load().unwrap(), on);
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    let (inputs, statuses): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
                    on.tick += 1;
                    on.is_guessing = statuses.contains(&InputStatus::Predicted);
                    game.step(&inputs, on);
                }
            }
            recorder.after(game);
        }
        game.draw(on);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Peers {
    pub(crate) count: u8,
    /// The peers that get the others' inputs late.
    pub(crate) roll_back: &'static [u8],
    pub(crate) saves_sparsely: bool,
}

impl Peers {
    /// Only peer 0 rolls back.
    pub(crate) const TWO: Self = Self { count: 2, roll_back: &[0], saves_sparsely: false };

    pub(crate) fn play<G: Game>(self, build: Build) -> Replay {
        recorded(|folder| self.run::<G>(build, folder))
    }

    fn run<G: Game>(self, build: Build, folder: &Path) {
        let network = Arc::<Mutex<Network>>::default();
        let next_frame = || network.lock().unwrap().frame += 1;
        let mut sessions: Vec<_> =
            (0..self.count).map(|slot| self.session::<G>(Socket(slot, network.clone()))).collect();
        for _ in 0..20 {
            next_frame();
            sessions.iter_mut().for_each(|session| session.poll_remote_clients());
        }
        network.lock().unwrap().lagging = self.roll_back;

        let mut peers: Vec<_> = (0..self.count).map(|i| Peer::<G>::new(i, build, folder)).collect();
        let mut rolled_back = Vec::new();
        for _ in 0..TICKS {
            next_frame();
            for (session, peer) in sessions.iter_mut().zip(&mut peers) {
                // A peer may have had to wait, so its tick is not the network's.
                let (slot, tick) = (peer.on.slot, session.current_frame() as u32 + 1);
                session.add_local_input(slot.into(), G::input(slot, tick + INPUT_DELAY)).unwrap();
                let requests = session.advance_frame().unwrap();
                if requests.iter().any(|r| matches!(r, GgrsRequest::LoadGameState { .. })) {
                    rolled_back.push(slot);
                }
                peer.serve(requests);
                peer.recorder.confirm(session.confirmed_frame());
                for event in session.events() {
                    if let GgrsEvent::DesyncDetected { frame, .. } = event {
                        peer.recorder.desync(frame);
                    }
                }
            }
        }
        peers.into_iter().for_each(|peer| peer.recorder.finish().unwrap());
        rolled_back.sort_unstable();
        rolled_back.dedup();
        // Sparse saving has every peer load its last save.
        assert!(self.saves_sparsely || rolled_back == self.roll_back, "{rolled_back:?}");
    }

    fn session<G: Game>(self, socket: Socket) -> ggrs::P2PSession<Types<G>> {
        let detection = match G::default().checksum() {
            Some(_) => DesyncDetection::On { interval: 30 },
            None => DesyncDetection::Off,
        };
        let mut builder = SessionBuilder::new()
            .with_num_players(self.count.into())
            .unwrap()
            .with_input_delay(INPUT_DELAY as usize)
            .with_sparse_saving_mode(self.saves_sparsely)
            .with_desync_detection_mode(detection)
            // ggrs reads the real clock, and a busy machine must not time out.
            .with_disconnect_timeout(Duration::from_secs(3600));
        for slot in 0..self.count {
            let player =
                if slot == socket.0 { PlayerType::Local } else { PlayerType::Remote(slot) };
            builder = builder.add_player(player, slot.into()).unwrap();
        }
        builder.start_p2p_session(socket).unwrap()
    }
}

/// One machine that goes back three ticks on every frame, until ggrs finds that checksums differ.
pub(crate) fn sync_test<G: Game>(build: Build) -> Replay {
    recorded(|folder| {
        let builder =
            SessionBuilder::<Types<G>>::new().with_check_distance(CHECK_DISTANCE as usize);
        let mut session = builder.start_synctest_session().unwrap();
        let mut peer = Peer::<G>::new(0, build, folder);
        for tick in 1..=TICKS {
            (0..2).for_each(|i| session.add_local_input(i.into(), G::input(i, tick)).unwrap());
            match session.advance_frame() {
                Err(GgrsError::MismatchedChecksum { mismatched_frames, .. }) => {
                    peer.recorder.desync(mismatched_frames[0]);
                    break;
                }
                requests => peer.serve(requests.unwrap()),
            }
            peer.recorder.confirm(session.current_frame() - CHECK_DISTANCE - 1);
        }
        peer.recorder.finish().unwrap();
    })
}
