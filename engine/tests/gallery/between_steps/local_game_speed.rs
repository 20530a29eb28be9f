//! The key for the game's speed changes it at once, on the machine where it was pressed.
//! The fix: send it as an input.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Colony {
    day: u32,
    is_fast: bool,
}

impl Game for Colony {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        self.is_fast |= !on.has_bug && on.tick == 281;
        self.day += if self.is_fast { 3 } else { 1 };
    }

    fn draw(&mut self, on: &mut Machine) {
        self.is_fast |= on.has_bug && on.slot == 1 && on.tick == 280;
    }
}

#[test]
fn the_setting_is_named_and_not_the_clock_that_it_drives() {
    let case = hunt(|build| Lockstep::TWO.play::<Colony>(build));
    case.is(Kind::OutsideStep, 281, "is_fast").blames(&["peer1"]).clues(&[]);
}
