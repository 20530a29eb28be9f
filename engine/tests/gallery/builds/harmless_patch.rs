//! The builds differ by a patch that changes no result, and a cheat key writes to the state.
//! The fix: make the cheat an input. The builds' ids must not hide it.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Mill {
    wood: u32,
}

impl Game for Mill {
    fn describe(recording: Recording, on: &Machine) -> Recording {
        recording.build_id(["1.4.1", "1.4.1-new-icons"][usize::from(on.slot)])
    }

    fn step(&mut self, inputs: &[u8], _: &mut Machine) {
        self.wood += u32::from(inputs[0]);
    }

    fn draw(&mut self, on: &mut Machine) {
        if on.has_bug && on.slot == 0 && on.tick == 150 {
            self.wood += 1000;
        }
    }
}

#[test]
fn what_the_records_prove_outranks_builds_that_differ() {
    let case = hunt(|build| Lockstep::TWO.play::<Mill>(build));
    case.is(Kind::OutsideStep, 151, "wood").blames(&["peer0"]).says("1.4.1-new-icons");
}
