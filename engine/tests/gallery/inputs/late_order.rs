//! An order reaches one machine late, and that machine goes on without it.
//! The fix: wait for every player's orders before each turn.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Barracks {
    soldiers: [u32; 3],
}

impl Game for Barracks {
    fn receive(orders: &mut [u8], on: &Machine) {
        if on.has_bug && on.slot == 2 && on.tick == 130 {
            orders[0] = 0;
        }
    }

    fn step(&mut self, orders: &[u8], _: &mut Machine) {
        self.soldiers = [0, 1, 2].map(|slot| self.soldiers[slot] + u32::from(orders[slot]));
    }
}

#[test]
fn an_order_that_one_of_three_machines_missed_points_to_that_machine() {
    let case = hunt(|build| Lockstep::THREE.play::<Barracks>(build));
    case.is(Kind::Inputs, 130, "soldiers[0]").blames(&[]).clues(&[]).says("Player 0");
    assert_eq!(case.desync().suspect().to_string(), "peer2");
}
