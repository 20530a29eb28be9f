//! Each machine seeds the map's generator from its own clock.
//! The fix: the lobby picks one seed, and sends it to all.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Island {
    dice: u32,
    ore: u32,
}

impl Game for Island {
    fn set_up(&mut self, on: &Machine) {
        let (clock, lobby_seed) = (1_700_000_000 + u32::from(on.slot), 7);
        self.dice = if on.has_bug { clock } else { lobby_seed };
    }

    fn step(&mut self, _: &[u8], _: &mut Machine) {
        self.ore += roll(&mut self.dice, 4);
    }
}

#[test]
fn an_unshared_seed_is_a_different_start() {
    let case = hunt(|build| Lockstep::TWO.play::<Island>(build));
    case.is(Kind::Start, 0, "dice").blames(&[]).clues(&[]);
}

#[test]
fn so_is_that_of_a_client_which_predicts_from_its_own() {
    hunt(client_and_server::<Island>).is(Kind::Start, 0, "dice").blames(&[]).clues(&[]);
}
