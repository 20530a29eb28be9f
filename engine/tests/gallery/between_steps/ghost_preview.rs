//! The build tool previews a piece by placing it and taking it away again. Placing a brake also
//! switches the ride's mode, which stays. The fix: a preview has no side effects.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Coaster {
    distance: u32,
    brakes: u32,
    is_in_block_mode: bool,
}

impl Game for Coaster {
    fn step(&mut self, _: &[u8], _: &mut Machine) {
        self.distance += if self.is_in_block_mode { 2 } else { 3 };
    }

    fn draw(&mut self, on: &mut Machine) {
        let hovers_with_a_brake = on.slot == 1 && on.tick == 140;
        if hovers_with_a_brake {
            self.brakes += 1;
            self.is_in_block_mode |= on.has_bug;
            self.brakes -= 1;
        }
    }
}

#[test]
fn what_a_preview_leaves_behind_is_named_and_not_what_it_takes_back() {
    let case = hunt(|build| Lockstep::TWO.play::<Coaster>(build));
    case.is(Kind::OutsideStep, 141, "is_in_block_mode").blames(&["peer1"]).clues(&[]);
    assert_eq!(case.desync().differing().len(), 1);
}
