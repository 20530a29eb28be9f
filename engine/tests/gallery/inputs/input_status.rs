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
fn a_step_that_looks_at_the_input_status_gets_that_clue() {
    let case = hunt(|build| Peers::TWO.play::<Bout>(build));
    case.is(Kind::Step, 130, "knockouts").blames(&[]);
    assert!(case.desync().clues.contains(&Clue::InputStatus));
}

#[test]
fn so_does_a_clients() {
    let case = hunt(client_and_server::<Bout>);
    case.is(Kind::Step, 130, "knockouts").blames(&[]);
    assert!(case.desync().clues.contains(&Clue::InputStatus));
}

#[test]
fn the_line_is_the_one_that_the_guess_skips() {
    let case = diagnose(code::<Bout>, |build| Peers::TWO.play::<Bout>(build));
    case.is(Kind::Step, 130, "knockouts").at("self.knockouts += 1");
}
