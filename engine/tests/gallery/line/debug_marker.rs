//! Every unit rolls the one generator, and a debug marker rolls it once more for the local army.
//! The fix: give the marker a generator of its own.

use retick::Tracked;
use retick::math::Rng;

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Battle<const UNITS: u32> {
    dice: u32,
}

impl<const UNITS: u32> Game for Battle<UNITS> {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        for unit in (0..UNITS).filter(|_| on.tick == 90) {
            if roll(&mut self.dice, 4) == 0 {
                let _critical = roll(&mut self.dice, 6);
            }
            if unit > 3 * UNITS / 4 && unit % 2 == u32::from(on.slot) {
                let _marker = roll(if on.has_bug { &mut self.dice } else { &mut on.global }, 8);
            }
        }
    }
}

fn the_line_is_the_markers<const UNITS: u32>() {
    let play = |build| Lockstep::TWO.play::<Battle<UNITS>>(build);
    diagnose(code::<Battle<UNITS>>, play).is(Kind::Step, 90, "dice").at("_marker = roll");
}

#[test]
fn an_extra_roll_is_placed_at_its_call() {
    the_line_is_the_markers::<40>();
}

#[test]
fn so_it_is_among_400_units() {
    the_line_is_the_markers::<400>();
}

#[test]
fn and_after_more_writes_than_are_watched_at_first() {
    the_line_is_the_markers::<2400>();
}

#[derive(Clone, Serialize, Deserialize)]
struct TrackedBattle<const IS_OURS: bool> {
    own: Tracked<u32>,
    engines: Rng,
}

impl<const IS_OURS: bool> Default for TrackedBattle<IS_OURS> {
    fn default() -> Self {
        Self { own: 1.into(), engines: Rng::new(1) }
    }
}

impl<const IS_OURS: bool> Game for TrackedBattle<IS_OURS> {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        for unit in 0..400 {
            if roll(&mut self.own, 4) + self.engines.below(4) == 0 {
                let _critical = roll(&mut self.own, 6) + self.engines.below(6);
            }
            // A generator that is not in the state may be drawn from at will.
            let _sparks = (unit % 3 == u32::from(on.slot)).then(|| Rng::new(7).angle());
            if on.has_bug && on.tick >= 97 && unit > 300 && on.slot == 1 {
                match IS_OURS {
                    true => _ = self.engines.next_u32(),
                    false => _ = roll(&mut self.own, 8),
                }
            }
        }
    }
}

#[test]
fn a_tracked_generator_gives_the_line_from_the_files() {
    let case = hunt(|build| Peers::TWO.play::<TrackedBattle<false>>(build));
    case.is(Kind::Step, 97, "own").at("roll(&mut self.own, 8)").says("only peer1 came");
    case.never_says("Tracked<T>");
}

#[test]
fn the_engines_generator_does_so_by_itself() {
    let case = hunt(client_and_server::<TrackedBattle<true>>);
    assert_eq!(case.desync().tick.0, 97);
    case.at("self.engines.next_u32()").says("only server came");
}
