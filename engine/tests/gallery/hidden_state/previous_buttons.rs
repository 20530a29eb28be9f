//! "Just pressed" compares with the buttons of the last step that ran, which the input layer keeps.
//! After a rollback that is a later tick's. The fix: keep the last buttons in the state.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Platformer {
    dashes: u32,
    held: u32,
}

impl Game for Platformer {
    fn input(player: u8, tick: u32) -> u8 {
        u8::from(tick >= [101, 100][usize::from(player)])
    }

    fn step(&mut self, inputs: &[u8], on: &mut Machine) {
        let held = if on.has_bug { &mut on.global } else { &mut self.held };
        let was_held = std::mem::replace(held, inputs[0].into());
        self.dashes += u32::from(inputs[0] == 0 && was_held == 1);
    }
}

#[test]
fn a_release_that_only_a_rollback_saw_blames_nobody() {
    let case = hunt(|build| Peers::TWO.play::<Platformer>(build));
    case.is(Kind::Step, 100, "dashes").blames(&[]).clues(&[]);
}

#[test]
fn the_code_shows_that_earlier_steps_change_the_result() {
    let case = diagnose(code::<Platformer>, |build| Peers::TWO.play::<Platformer>(build));
    case.is(Kind::Unrepeatable, 100, "dashes").at("self.dashes +=");
}
