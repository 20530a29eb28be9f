//! A field that serde skips is in the game's checksum, and depends on the machine.
//! The fix: make it equal everywhere, or take it out of the checksum.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Maze {
    steps: u32,
    #[serde(skip)]
    cached_paths: u32,
}

impl Game for Maze {
    fn step(&mut self, inputs: &[u8], on: &mut Machine) {
        self.steps += u32::from(inputs[1]);
        let hovers_over_a_unit = on.slot == 1 && on.tick == 60;
        self.cached_paths += u32::from(on.has_bug && hovers_over_a_unit);
    }

    fn checksum(&self) -> Option<u128> {
        Some(u128::from(self.steps) << 32 | u128::from(self.cached_paths))
    }
}

#[test]
fn checksums_that_differ_over_equal_records_are_unrecorded_state() {
    let case = hunt(|build| Peers::TWO.play::<Maze>(build));
    case.is(Kind::Unrecorded, 60, "").blames(&[]).clues(&[]);
}

#[test]
fn the_code_cannot_add_a_line_for_a_field_that_is_not_recorded() {
    let case = diagnose(code::<Maze>, |build| Peers::TWO.play::<Maze>(build));
    case.is(Kind::Unrecorded, 60, "");
    assert_eq!(case.desync().trace.place(), None);
}
