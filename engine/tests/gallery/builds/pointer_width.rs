//! The map's generator multiplies in `usize`, which wraps at 32 bits in the browser's build.
//! The fix: a type of one width.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Dungeon {
    room: u64,
}

impl Game for Dungeon {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        let usize_max = if on.has_bug && on.slot == 1 { u32::MAX.into() } else { u64::MAX };
        if on.tick.is_multiple_of(100) {
            self.room = ((u64::from(on.tick) * 16_777_619) & usize_max) % 97;
        }
    }
}

#[test]
fn it_strikes_only_once_the_product_overflows() {
    let case = hunt(|build| Lockstep::TWO.play::<Dungeon>(build));
    case.is(Kind::Step, 300, "room").blames(&[]).clues(&[]);
}

#[test]
fn a_diagnosis_on_a_64_bit_machine_names_the_other() {
    let case =
        diagnose(|_| code::<Dungeon>(Build::Fixed), |build| Lockstep::TWO.play::<Dungeon>(build));
    case.is(Kind::Machine, 300, "room").blames(&["peer1"]).only_lists("16_777_619");
}
