//! Loading overwrites the entities that were saved, and despawns none. A bullet that was only
//! predicted lives on. The fix: remove whatever the saved state does not have.

use std::collections::BTreeMap;

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Turret {
    /// How far each has flown, by the tick on which it was fired.
    bullets: BTreeMap<u32, u32>,
}

impl Game for Turret {
    fn step(&mut self, inputs: &[u8], on: &mut Machine) {
        self.bullets.values_mut().for_each(|flown| *flown += 1);
        self.bullets.retain(|_, flown| *flown < 30);
        if inputs[1] == 1 && on.tick.is_multiple_of(20) {
            self.bullets.insert(on.tick, 0);
        }
    }

    fn load(&mut self, saved: Self, on: &Machine) {
        if !on.has_bug {
            self.bullets.clear();
        }
        self.bullets.extend(saved.bullets);
    }
}

#[test]
fn a_bullet_that_a_load_leaves_behind_is_named() {
    let case = hunt(|build| Peers::TWO.play::<Turret>(build));
    case.is(Kind::BadRestore, 40, "bullets.40").blames(&["peer0"]);
}

#[test]
fn later_bullets_are_the_same_group_of_fields_and_no_new_desyncs() {
    assert_eq!(hunt(|build| Peers::TWO.play::<Turret>(build)).report.desyncs.len(), 1);
}
