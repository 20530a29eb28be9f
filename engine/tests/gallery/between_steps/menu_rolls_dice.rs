//! A menu picks its tip of the day with the game's generator, from which the step draws the weather.
//! The fix: give the interface a generator of its own.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Farm {
    weather: u32,
    dice: u32,
}

impl Game for Farm {
    fn step(&mut self, _: &[u8], _: &mut Machine) {
        self.weather = roll(&mut self.dice, 100);
    }

    fn draw(&mut self, on: &mut Machine) {
        if on.slot == 1 && matches!(on.tick, 200 | 310) {
            let _tip = roll(if on.has_bug { &mut self.dice } else { &mut on.global }, 20);
        }
    }
}

#[test]
fn a_menu_that_rolls_the_dice_is_named_and_not_the_weather() {
    let case = hunt(|build| Peers::TWO.play::<Farm>(build));
    case.is(Kind::OutsideStep, 201, "dice").blames(&["peer1"]).clues(&[]);
}

#[test]
fn a_peer_that_rolls_back_is_caught_at_it_too() {
    // A rollback past tick 200 undoes the first roll, which so does no harm.
    let case = hunt(|build| Peers { roll_back: &[0, 1], ..Peers::TWO }.play::<Farm>(build));
    case.is(Kind::OutsideStep, 311, "dice").blames(&["peer1"]);
}

#[test]
fn without_observe_the_step_is_not_said_to_have_begun_from_equal_states() {
    let case = hunt(|build| Lockstep { observes: false, ..Lockstep::TWO }.play::<Farm>(build));
    case.is(Kind::Step, 201, "weather").blames(&[]).says("observe");
    assert!(!case.desync().starts_equal);
}
