//! The next round starts when the victory animation ends, which takes longer on a slow machine.
//! The fix: start it on a tick that all agree on. A write that every machine makes is no desync.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Duel {
    round: u32,
    damage: u32,
}

impl Game for Duel {
    fn step(&mut self, inputs: &[u8], _: &mut Machine) {
        self.damage += u32::from(inputs[0]);
    }

    fn draw(&mut self, on: &mut Machine) {
        let lateness = if on.has_bug { 3 * u32::from(on.slot) } else { 0 };
        if on.tick == 240 + lateness {
            *self = Self { round: self.round + 1, damage: 0 };
        }
    }
}

#[test]
fn a_round_that_restarts_on_different_ticks_is_a_write_between_steps() {
    let case = hunt(|build| Lockstep::TWO.play::<Duel>(build));
    case.is(Kind::OutsideStep, 241, "round").blames(&[]).clues(&[]).never_says("menu");
    case.says("on peer0 after tick 240, and on peer1 after tick 243");
}
