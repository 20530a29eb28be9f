//! The only roll of a tick is one that a single run makes, so no other write shows what is the generator's.
//! The fixes: give effects a generator of their own, and treat all players alike.

use std::hash::{BuildHasher, RandomState};

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Dice(u32);

impl Dice {
    /// It shares its name with the method of every iterator.
    fn next(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(22_695_477).wrapping_add(1);
        self.0 >> 16
    }

    fn below(&mut self, limit: u32) -> u32 {
        self.next() % limit
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Duel<const IS_BY_CHANCE: bool> {
    dice: Dice,
}

impl<const IS_BY_CHANCE: bool> Game for Duel<IS_BY_CHANCE> {
    fn step(&mut self, inputs: &[u8], on: &mut Machine) {
        for player in (0..inputs.len()).filter(|_| on.tick >= 90) {
            let is_seen = match IS_BY_CHANCE {
                true => player == 0 && RandomState::new().hash_one(0).is_multiple_of(2),
                false => player == 1 && on.slot == 1,
            };
            let _pitch = if is_seen && on.has_bug { self.dice.below(12) } else { 0 };
        }
    }
}

#[test]
fn the_only_roll_of_a_tick_is_placed_at_its_call() {
    let case = diagnose(code::<Duel<false>>, |build| Lockstep::TWO.play::<Duel<false>>(build));
    case.is(Kind::Step, 90, "dice").at("let _pitch");
}

#[test]
fn so_it_is_in_a_step_that_varies() {
    let case = diagnose(code::<Duel<true>>, |build| Lockstep::TWO.play::<Duel<true>>(build));
    assert_eq!(case.desync().kind, Kind::Unrepeatable);
    case.at("let _pitch");
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Market {
    gold: u32,
}

impl Market {
    fn pay(&mut self, on: &Machine) {
        if std::hint::black_box(on.slot) == 1 || !on.has_bug {
            self.gold += 5;
        }
    }
}

impl Game for Market {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        if on.tick == 90 {
            self.pay(on);
        }
    }
}

#[test]
fn a_write_in_a_function_that_both_runs_enter_keeps_its_line() {
    let case = diagnose(code::<Market>, |build| Lockstep::TWO.play::<Market>(build));
    case.is(Kind::Step, 90, "gold").at("self.gold += 5");
}
