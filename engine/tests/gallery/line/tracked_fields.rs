//! The ways in which two machines' accesses to a tracked field may part, with no debugger and no code.

use std::collections::HashSet;

use retick::math::Rng;
use retick::{Hints, Tracked};

use crate::harness::*;

const OTHER_VALUE: u8 = 0;
const MISSING_CALL: u8 = 1;
const OTHER_ORDER: u8 = 2;
const BETWEEN_STEPS: u8 = 3;
const IN_A_LARGE_VALUE: u8 = 4;
const REPLACED: u8 = 5;
const DROPPED: u8 = 6;
const ON_OTHER_LINES: u8 = 7;

#[derive(Clone, Serialize, Deserialize)]
struct Town<const BUG: u8> {
    houses: Vec<House>,
    weather: [u32; 2],
    dice: Rng,
    roads: Tracked<Vec<u32>>,
    visited: Tracked<HashSet<u32>>,
    smoke: Tracked<u32>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct House {
    gold: Tracked<u32>,
}

impl<const BUG: u8> Default for Town<BUG> {
    fn default() -> Self {
        let (houses, roads) = (vec![House::default(); 30], vec![0; 100].into());
        let (visited, smoke) = Default::default();
        Self { houses, weather: [0; 2], dice: Rng::new(3), roads, visited, smoke }
    }
}

impl<const BUG: u8> Game for Town<BUG> {
    fn describe(recording: Recording, _: &Machine) -> Recording {
        recording.hints(Hints::new().cosmetic("smoke"))
    }

    fn step(&mut self, _: &[u8], on: &mut Machine) {
        let strikes = |bug| on.has_bug && BUG == bug && on.slot == 1 && on.tick == 120;
        (0..on.slot).for_each(|_| *self.smoke += 1);
        self.visited.insert(on.tick % 20);
        for (number, house) in self.houses.iter_mut().enumerate() {
            if number == usize::from(on.slot) {
                let _highlighted: &mut u32 = &mut house.gold;
            }
            *house.gold += 10;
            *house.gold -= 2 + u32::from(strikes(OTHER_VALUE) && number == 17);
            if !(strikes(MISSING_CALL) && number == 9) {
                *house.gold ^= 64;
            }
            *house.gold += 1;
        }
        for turn in 0..2 {
            match turn == u32::from(strikes(OTHER_ORDER)) {
                true => self.weather[0] = self.dice.below(1000),
                false => self.weather[1] = self.dice.below(1000),
            }
        }
        self.roads[0] += 1;
        self.roads[1] += 1 + u32::from(strikes(IN_A_LARGE_VALUE));
        if strikes(REPLACED) {
            self.dice = Rng::new(9);
        }
        self.dice.next_u64();
        if strikes(DROPPED) {
            self.houses.pop();
        }
        // As in two builds, of which one has its lines elsewhere and an access more.
        if strikes(ON_OTHER_LINES) {
            *self.houses[0].gold += 3;
            *self.houses[0].gold += 5;
            *self.houses[0].gold += 7;
        } else if BUG == ON_OTHER_LINES {
            *self.houses[0].gold += 3;
            *self.houses[0].gold += 5;
        }
    }

    fn draw(&mut self, on: &mut Machine) {
        if on.has_bug && BUG == BETWEEN_STEPS && on.slot == 1 && on.tick == 119 {
            *self.houses[4].gold += 1000;
        }
    }
}

fn case<const BUG: u8>() -> Case {
    hunt(|build| Lockstep::TWO.play::<Town<BUG>>(build))
}

#[test]
fn another_value_is_placed_where_it_was_left() {
    case::<OTHER_VALUE>().is(Kind::Step, 120, "houses[17].gold").at("*house.gold -= 2");
}

#[test]
fn a_missing_call_is_placed_where_the_other_machine_made_it() {
    let case = case::<MISSING_CALL>();
    case.is(Kind::Step, 120, "houses[9].gold").at("^= 64").says("only peer0 came");
}

#[test]
fn draws_in_another_order_are_named_though_the_generator_stays_equal() {
    let case = case::<OTHER_ORDER>();
    case.is(Kind::Step, 120, "weather[0]").at("self.weather[0] =").says("The other run came to");
}

#[test]
fn a_write_between_steps_has_its_line_with_and_without_observe() {
    let case = case::<BETWEEN_STEPS>();
    case.is(Kind::OutsideStep, 120, "houses[4].gold").blames(&["peer1"]).at("+= 1000");
    let unobserved = Lockstep { observes: false, ..Lockstep::TWO };
    hunt(|build| unobserved.play::<Town<BETWEEN_STEPS>>(build)).at("+= 1000");
}

#[test]
fn what_the_accesses_do_not_show_gets_no_line() {
    let large = case::<IN_A_LARGE_VALUE>();
    large.is(Kind::Step, 120, "roads[1]").says("Track the field inside it");
    let replaced = case::<REPLACED>();
    replaced.is(Kind::Step, 120, "dice.state").says("replaced as a whole");
    assert_eq!([large, replaced].map(|case| case.desync().trace.place()), [None, None]);
}

#[test]
fn a_dropped_item_and_shifted_lines_each_say_why_they_have_no_line() {
    let (dropped, shifted) = (case::<DROPPED>(), case::<ON_OTHER_LINES>());
    dropped.says("Track the list or map that holds it").never_says("replaced as a whole");
    shifted.says("as after an edit").never_says("replaced as a whole");
    assert_eq!([dropped, shifted].map(|case| case.desync().trace.place()), [None, None]);
}
