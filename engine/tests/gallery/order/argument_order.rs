//! Two rolls are arguments of one call into C++, where each compiler picks which comes first. The
//! generator ends up equal on both machines. The fix: roll in two statements.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Crash {
    dice: u32,
    drift: i64,
}

impl Game for Crash {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        if on.tick == 180 {
            let mut rolls = [roll(&mut self.dice, 1000), roll(&mut self.dice, 1000)];
            let goes_right_to_left = on.has_bug && on.slot == 1;
            if goes_right_to_left {
                rolls.reverse();
            }
            self.drift = i64::from(rolls[0]) - i64::from(rolls[1]);
        }
    }
}

#[test]
fn rolls_in_another_order_leave_the_generator_equal() {
    let case = hunt(|build| Lockstep::TWO.play::<Crash>(build));
    case.is(Kind::Step, 180, "drift").blames(&[]).clues(&[]);
    assert_eq!(case.desync().differing().len(), 1);
}

#[test]
fn the_line_is_the_one_that_uses_both_rolls() {
    let case = diagnose(code::<Crash>, |build| Lockstep::TWO.play::<Crash>(build));
    case.is(Kind::Step, 180, "drift").at("self.drift =");
}
