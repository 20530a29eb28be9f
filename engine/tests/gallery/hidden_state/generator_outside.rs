//! The generator is a global, so a rollback does not take back the rolls of a mispredicted shot.
//! The fix: keep the generator in the state.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Hunt {
    damage: u32,
    dice: u32,
}

impl Game for Hunt {
    fn step(&mut self, inputs: &[u8], on: &mut Machine) {
        let dice = if on.has_bug { &mut on.global } else { &mut self.dice };
        if inputs[1] == 1 && on.tick.is_multiple_of(10) {
            self.damage += roll(dice, 1000);
        }
    }
}

#[test]
fn the_peer_that_never_rolled_back_is_not_blamed() {
    // The shot of tick 40 was only a guess. The next real one is on tick 70.
    let case = hunt(|build| Peers::TWO.play::<Hunt>(build));
    case.is(Kind::Step, 70, "damage").blames(&[]).clues(&[]);
}

#[test]
fn a_sync_test_proves_that_the_step_does_not_repeat() {
    hunt(sync_test::<Hunt>).is(Kind::Unrepeatable, 20, "damage").blames(&["peer0"]);
}

#[test]
fn nor_is_a_server() {
    let case = hunt(client_and_server::<Hunt>);
    case.is(Kind::Step, 30, "damage").blames(&[]).clues(&[]);
}

#[test]
fn the_code_shows_the_roll_that_does_not_repeat() {
    let case = diagnose(code::<Hunt>, |build| Peers::TWO.play::<Hunt>(build));
    case.is(Kind::Unrepeatable, 70, "damage").at("roll(dice");
    case.is_guarded();
}
