//! Rollbacks on one machine.

use std::sync::atomic::{AtomicU32, Ordering};

use retick::net::MatchError;
use retick::p2p::SyncTest;
use retick::replay::{Replay, Writer};
use retick::{Simulation, Step, Tick, analysis};
use serde::{Deserialize, Serialize};

use crate::game::{Rowers, Stroke};

#[test]
fn a_sound_game_passes_and_every_run_is_recorded() {
    let mut test = SyncTest::<Rowers>::new(Rowers, 2, 7).unwrap();
    let mut writer = Writer::new(Vec::new(), test.header(60).unwrap()).unwrap();
    for tick in 0..100 {
        test.tick(&[Stroke::pull(tick), Stroke::pull(-1)], &mut writer).unwrap();
    }
    assert_eq!((test.current_tick(), test.state().boats[1].x), (Tick(100), -100));
    assert!(test.tick(&[], &mut ()).is_err());

    let replay = Replay::from_bytes([("test", writer.finish().unwrap())]).unwrap();
    let verified = analysis::verify::<Rowers>(&replay.timelines()[0]).unwrap();
    assert_eq!((verified.steps, verified.mismatch), (100 + 92 * 7, None));
    let report = analysis::explain(&replay).unwrap();
    assert_eq!((report.causes.total(), report.desync), (0, None));
}

/// On tick 30 it takes a number from outside its state.
#[derive(Serialize, Deserialize)]
struct Ticketed;

#[derive(Clone, Serialize, Deserialize)]
struct Counter {
    ticket: u32,
}

impl Simulation for Ticketed {
    const ID: &'static str = "ticketed";
    const VERSION: u32 = 1;

    type State = Counter;
    type Input = ();
    type Event = ();

    fn start(&self) -> Counter {
        Counter { ticket: 0 }
    }

    fn step(&self, state: &mut Counter, step: &mut Step<'_, Self>) {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        if step.tick() == Tick(30) {
            state.ticket = NEXT.fetch_add(1, Ordering::Relaxed);
        }
    }
}

#[test]
fn a_step_that_does_not_repeat_is_named_at_once_and_by_its_replay_alone() {
    let mut test = SyncTest::<Ticketed>::new(Ticketed, 1, 3).unwrap();
    let mut writer = Writer::new(Vec::new(), test.header(60).unwrap()).unwrap();
    let error = (0..40).find_map(|_| test.tick(&[()], &mut writer).err()).unwrap();
    assert!(matches!(error, MatchError::Unrepeatable { tick: Tick(30), .. }));
    assert_eq!(error.to_string(), "tick 30 does not repeat: ticket was 1, and after a rollback 2");

    let replay = Replay::from_bytes([("test", writer.finish().unwrap())]).unwrap();
    let desync = analysis::explain(&replay).unwrap().desync.unwrap();
    let sentence = "Desync on tick 30: ticket came out as 1 on peer0, and after a rollback as 2.";
    assert!(desync.to_string().starts_with(sentence), "{desync}");
    let values = serde_json::json!({"peer0": 1, "peer0 again": 2});
    assert_eq!(serde_json::to_value(&desync).unwrap()["values"], values);
}
