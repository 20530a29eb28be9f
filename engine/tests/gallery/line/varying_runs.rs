//! Steps whose runs mostly agree: one takes the first of two units by their addresses, and one has
//! a worker thread that may be late. The fixes: go by the ids, and wait for the worker.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU32, Ordering};

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Patrol {
    leader: u32,
}

impl Game for Patrol {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        if on.tick >= 50 {
            // Stands for a heap, which hands out its two free places in either order.
            let units =
                if RandomState::new().hash_one(0).is_multiple_of(5) { [2, 1] } else { [1, 2] };
            let by_address = units.iter().min_by_key(|unit| std::ptr::from_ref(*unit).addr());
            let first = if on.has_bug { by_address } else { units.iter().min() };
            self.leader = first.unwrap() + on.tick;
        }
    }
}

#[test]
fn runs_that_often_agree_are_repeated_until_two_differ() {
    let case = diagnose(code::<Patrol>, |build| Lockstep::TWO.play::<Patrol>(build));
    assert_eq!(case.desync().kind, Kind::Unrepeatable);
    case.at("self.leader =").says("an address");
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Route {
    length: u32,
}

impl Game for Route {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        if !on.tick.is_multiple_of(5) {
            return;
        }
        // Who wins a race depends on the computer, so the worker is held up one time in ten.
        let (found, is_late) =
            (AtomicU32::new(0), RandomState::new().hash_one(0).is_multiple_of(10));
        let (go, held) = std::sync::mpsc::channel::<()>();
        std::thread::scope(|scope| {
            let found = &found;
            let worker = scope.spawn(move || {
                _ = held.recv();
                found.store(7, Ordering::Relaxed);
            });
            if !(on.has_bug && is_late) {
                drop(go);
                worker.join().unwrap();
                self.length = found.load(Ordering::Relaxed) + on.tick;
            } else {
                self.length = found.load(Ordering::Relaxed) + on.tick;
                drop(go);
            }
        });
    }
}

#[test]
fn a_race_is_one_finding_and_blames_no_machine() {
    let case = diagnose(code::<Route>, |build| Lockstep::TWO.play::<Route>(build));
    assert_eq!(case.desync().kind, Kind::Unrepeatable);
    assert!(case.report.desyncs.iter().all(|onset| onset.desync.kind != Kind::Machine));
    assert_eq!(case.report.to_string().matches("Desync on tick").count(), 1);
    case.says("a thread that races the step");
}
