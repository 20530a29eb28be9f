//! The step looks up the unit that the local player has selected, just after it has died.
//! The fix: keep the selection out of the step.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Squad {
    health: Vec<u32>,
}

impl Game for Squad {
    fn set_up(&mut self, _: &Machine) {
        self.health = vec![900, 320];
    }

    fn step(&mut self, _: &[u8], on: &mut Machine) {
        self.health.iter_mut().for_each(|health| *health -= 1);
        self.health.retain(|health| *health > 0);
        if on.has_bug {
            on.global = self.health[usize::from(on.slot)];
        }
    }
}

#[test]
fn a_step_that_never_ends_on_one_peer_is_its_panic() {
    let case = hunt(|build| Lockstep::TWO.play::<Squad>(build));
    case.is(Kind::Panic, 320, "").blames(&["peer1"]).clues(&[]);
}

#[test]
fn the_code_gives_the_line_that_panics() {
    let case = diagnose(code::<Squad>, |build| Lockstep::TWO.play::<Squad>(build));
    case.is(Kind::Panic, 320, "").blames(&["peer1"]).at("on.global = self.health");
    assert_eq!(case.is_guarded(), 1);
}
