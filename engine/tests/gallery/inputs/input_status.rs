//! The step holds back a knockout while an input is predicted. A right guess is never run again,
//! so that machine never has the knockout. The fix: only effects may look at `InputStatus`.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Bout {
    knockouts: u32,
}

impl Game for Bout {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        if on.tick == 130 && !(on.has_bug && on.is_guessing) {
            self.knockouts += 1;
        }
    }
}

#[test]
fn that_one_machine_had_guessed_is_no_clue() {
    hunt(|build| Peers::TWO.play::<Bout>(build)).is(Kind::Step, 130, "knockouts").clues(&[]);
    hunt(client_and_server::<Bout>).is(Kind::Step, 130, "knockouts").blames(&[]).clues(&[]);
}

#[test]
fn the_line_is_the_one_that_the_guess_skips() {
    let case = diagnose(code::<Bout>, |build| Peers::TWO.play::<Bout>(build));
    case.is(Kind::Step, 130, "knockouts").at("self.knockouts += 1");
    case.clues(&[Clue::InputStatus]).never_says("which machine");
}
