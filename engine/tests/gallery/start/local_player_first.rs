//! Each machine spawns its own player first, so the list is in another order on each.
//! The fix: spawn the players by slot.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Ring {
    fighters: Vec<Fighter>,
}

#[derive(Clone, Serialize)]
struct Fighter {
    slot: u8,
    x: u32,
}

impl Game for Ring {
    fn set_up(&mut self, on: &Machine) {
        let order = if on.has_bug { [on.slot, 1 - on.slot] } else { [0, 1] };
        self.fighters = order.map(|slot| Fighter { slot, x: 100 * u32::from(slot) }).into();
    }

    fn step(&mut self, inputs: &[u8], _: &mut Machine) {
        for fighter in &mut self.fighters {
            fighter.x += u32::from(inputs[usize::from(fighter.slot)]);
        }
    }
}

#[test]
fn players_spawned_in_another_order_are_a_reordered_start() {
    let case = hunt(|build| Lockstep::TWO.play::<Ring>(build));
    case.is(Kind::Start, 0, "fighters[0].slot").blames(&[]).clues(&[Clue::Reordered]);
}
