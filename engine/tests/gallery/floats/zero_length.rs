//! Two units stand on one spot, and the direction between them is 0 / 0. One machine's vector code
//! guards against that, and the other's does not. The fix: test the length first.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Crowd {
    push: f32,
}

impl Game for Crowd {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        let apart = 140.0 - on.tick as f32;
        let is_guarded = !on.has_bug || on.slot == 0;
        self.push += if is_guarded && apart == 0.0 { 0.0 } else { apart / apart.abs() };
    }
}

#[test]
fn a_float_that_is_no_number_gets_that_clue() {
    let case = hunt(|build| Lockstep::TWO.play::<Crowd>(build));
    case.is(Kind::Step, 140, "push").blames(&[]).clues(&[Clue::Nan]);
}

#[test]
fn the_line_is_the_division() {
    let case = diagnose(code::<Crowd>, |build| Lockstep::TWO.play::<Crowd>(build));
    case.is(Kind::Step, 140, "push").at("apart / apart.abs()");
}
