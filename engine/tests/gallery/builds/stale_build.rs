//! A patch changed one constant and no type, and one player has not updated.
//! The fix: compare the builds' ids in the lobby.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Siege {
    damage: u32,
}

fn is_stale(on: &Machine) -> bool {
    on.has_bug && on.slot == 1
}

impl Game for Siege {
    fn describe(recording: Recording, on: &Machine) -> Recording {
        recording.build_id(if is_stale(on) { "1.4.0" } else { "1.4.1" })
    }

    fn step(&mut self, inputs: &[u8], on: &mut Machine) {
        self.damage += u32::from(inputs[0]) * if is_stale(on) { 12 } else { 10 };
    }
}

#[test]
fn two_builds_with_two_results_are_named_by_their_ids() {
    let case = hunt(|build| Lockstep::TWO.play::<Siege>(build));
    case.is(Kind::Rules, 25, "damage").blames(&[]).clues(&[]).says("1.4.0").says("1.4.1");
}

#[test]
fn so_are_a_server_and_its_client() {
    hunt(client_and_server::<Siege>).is(Kind::Rules, 25, "damage").blames(&[]).says("1.4.0");
}

#[test]
fn the_damage_is_not_proposed_as_cosmetic() {
    hunt(client_and_server::<Siege>).never_says("cosmetic");
}

#[test]
fn the_current_code_names_the_stale_machine() {
    let case =
        diagnose(|_| code::<Siege>(Build::Fixed), |build| Lockstep::TWO.play::<Siege>(build));
    case.is(Kind::Rules, 25, "damage").blames(&["peer1"]).only_lists("self.damage +=");
}
