//! To save time, the step rolls for smoke only where the local camera looks.
//! The fix: let effects roll their own dice.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Park {
    dice: u32,
}

impl Game for Park {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        let is_on_screen = on.slot == 1 && on.tick >= 230;
        if is_on_screen {
            let _smoke = roll(if on.has_bug { &mut self.dice } else { &mut on.global }, 8);
        }
    }
}

#[test]
fn a_step_that_reads_the_camera_blames_nobody() {
    let case = hunt(|build| Lockstep::TWO.play::<Park>(build));
    case.is(Kind::Step, 230, "dice").blames(&[]).clues(&[]);
}

#[test]
fn the_other_peers_guesses_and_rollbacks_are_no_proof_against_it() {
    hunt(|build| Peers::TWO.play::<Park>(build)).is(Kind::Step, 230, "dice").blames(&[]);
}

#[test]
fn the_write_that_only_one_machine_makes_is_the_line() {
    let case = diagnose(code::<Park>, |build| Lockstep::TWO.play::<Park>(build));
    case.is(Kind::Step, 230, "dice").says("reads which machine it is on").at("_smoke = roll");
    assert_eq!(case.is_guarded(), 1);
}
