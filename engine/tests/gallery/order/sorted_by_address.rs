//! Units that are equally near are told apart by where they lie in memory.
//! The fix: break the tie by the unit's id.

use std::hash::{BuildHasher, RandomState};

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Ambush {
    targets: Vec<u32>,
}

/// A heap that a real game has been using: what is free, and in which order, is up to its past.
#[expect(clippy::vec_box, reason = "each needs an address of its own")]
fn allocate(ids: std::ops::Range<u32>) -> Vec<Box<u32>> {
    let mut spare: Vec<_> = ids.clone().map(Box::new).collect();
    let past = RandomState::new();
    spare.sort_by_key(|id| past.hash_one(id));
    spare.iter_mut().zip(ids).for_each(|(unit, id)| **unit = id);
    spare
}

impl Game for Ambush {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        if on.tick == 77 {
            let mut units = allocate(0..20);
            units.sort_by_key(|unit| {
                if on.has_bug { (&raw const **unit).addr() } else { **unit as usize }
            });
            self.targets = units.iter().map(|unit| **unit).collect();
        }
    }
}

#[test]
fn the_files_show_the_same_units_in_another_order() {
    let case = hunt(|build| Lockstep::TWO.play::<Ambush>(build));
    assert_eq!((case.desync().kind, case.desync().tick.0), (Kind::Step, 77));
    case.blames(&[]).clues(&[Clue::Reordered]).says("targets[");
}

#[test]
fn the_code_shows_that_the_step_does_not_repeat() {
    let case = diagnose(code::<Ambush>, |build| Lockstep::TWO.play::<Ambush>(build));
    assert_eq!((case.desync().kind, case.desync().tick.0), (Kind::Unrepeatable, 77));
    case.blames(&[]).at("self.targets = ");
    assert_eq!(case.is_guarded(), 1);
}
