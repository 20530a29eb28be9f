//! One player has a mod that makes a tower cheaper.
//! The fix: the host sends its rules, and everybody plays by those.

use crate::harness::*;

#[derive(Serialize)]
struct Prices {
    wall: u32,
    tower: u32,
}

fn prices(on: &Machine) -> Prices {
    Prices { wall: 5, tower: if on.has_bug && on.slot == 2 { 60 } else { 80 } }
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Castle {
    spent: u32,
}

impl Game for Castle {
    fn describe(recording: Recording, on: &Machine) -> Recording {
        recording.rules(&prices(on))
    }

    fn step(&mut self, _: &[u8], on: &mut Machine) {
        self.spent += if on.tick == 300 { prices(on).tower } else { prices(on).wall };
    }
}

#[test]
fn a_mod_is_named_by_the_rule_that_it_changes() {
    let case = hunt(|build| Lockstep::THREE.play::<Castle>(build));
    case.is(Kind::Rules, 300, "spent").blames(&[]).clues(&[]);
    assert_eq!(case.desync().rule.as_ref().unwrap().path.to_string(), "tower");
}

#[test]
fn code_without_the_mod_names_the_machine_that_has_it() {
    let case =
        diagnose(|_| code::<Castle>(Build::Fixed), |build| Lockstep::THREE.play::<Castle>(build));
    case.is(Kind::Machine, 300, "spent").blames(&["peer2"]).only_lists("self.spent +=");
}
