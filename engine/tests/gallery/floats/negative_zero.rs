//! The `max` of 0 and -0 may be either, and processors choose differently. An angle later makes
//! half a turn of that. The fix: add 0, which turns -0 into 0.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Tank {
    speed: f32,
    is_reversing: bool,
}

impl Game for Tank {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        self.is_reversing = self.speed.is_sign_negative();
        if on.tick == 70 {
            let max_of_zeros = [0.0, -0.0][usize::from(on.slot)];
            self.speed = if on.has_bug { max_of_zeros } else { max_of_zeros + 0.0 };
        }
    }
}

#[test]
fn zeros_of_two_signs_get_that_clue() {
    let case = hunt(|build| Lockstep::TWO.play::<Tank>(build));
    case.is(Kind::Step, 70, "speed").blames(&[]).clues(&[Clue::SignedZero]);
}

#[test]
fn the_line_is_the_one_that_stores_the_zero() {
    let case = diagnose(code::<Tank>, |build| Lockstep::TWO.play::<Tank>(build));
    case.is(Kind::Step, 70, "speed").at("self.speed =");
}
