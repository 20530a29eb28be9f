//! ggrs saves the world as bytes, and the save has one byte for a counter that outgrows it.
//! The fix: save all four.

use retick::p2p::ggrs::{self, GgrsRequest, SessionBuilder};
use retick::replay::Replay;

use crate::harness::*;

const CHECK_DISTANCE: i32 = 3;

#[derive(Default, Serialize)]
struct Rink {
    spins: u32,
}

impl Rink {
    fn save(&self, build: Build) -> Vec<u8> {
        let kept = if build == Build::Buggy { 1 } else { 4 };
        self.spins.to_le_bytes()[..kept].to_vec()
    }

    fn load(bytes: &[u8]) -> Self {
        Self { spins: bytes.iter().rfold(0, |high, &byte| (high << 8) | u32::from(byte)) }
    }
}

struct Types;

impl ggrs::Config for Types {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Vec<u8>;
    type Address = u8;
}

fn skate(build: Build) -> Replay {
    let (folder, mut rink) = (tempfile::tempdir().unwrap(), Rink::default());
    let builder = SessionBuilder::<Types>::new().with_check_distance(CHECK_DISTANCE as usize);
    let mut session = builder.start_synctest_session().unwrap();
    let mut recorder = Recording::new("gallery", 1, 0).start::<Types>(&folder, &rink).unwrap();
    for _ in 0..300 {
        (0..2).for_each(|player| session.add_local_input(player, 0).unwrap());
        for request in session.advance_frame().unwrap() {
            recorder.before(&request);
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some(rink.save(build)), None);
                }
                GgrsRequest::LoadGameState { cell, .. } => rink = Rink::load(&cell.load().unwrap()),
                GgrsRequest::AdvanceFrame { .. } => rink.spins += 1,
            }
            recorder.after(&rink);
        }
        recorder.confirm(session.current_frame() - CHECK_DISTANCE - 1);
    }
    recorder.finish().unwrap();
    let file = folder.path().join("peer0.retick");
    Replay::from_bytes([(&file, std::fs::read(&file).unwrap())]).unwrap()
}

#[test]
fn a_world_that_ggrs_saves_as_bytes_is_recorded_by_its_fields() {
    hunt(skate).is(Kind::BadRestore, 257, "spins").blames(&["peer0"]);
}
