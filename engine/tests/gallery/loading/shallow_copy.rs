//! The terrain is behind a shared pointer, so a saved state changes along with the live one.
//! The fix: copy the terrain before writing to it.

use std::sync::{Arc, Mutex};

use crate::harness::*;

#[derive(Clone, Default)]
struct Terrain(Arc<Mutex<u32>>);

impl Serialize for Terrain {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(out)
    }
}

#[derive(Clone, Default, Serialize)]
struct Quarry {
    depth: Terrain,
}

impl Game for Quarry {
    fn step(&mut self, inputs: &[u8], on: &mut Machine) {
        let depth = *self.depth.0.lock().unwrap() + u32::from(inputs[1]);
        match on.has_bug {
            true => *self.depth.0.lock().unwrap() = depth,
            false => self.depth = Terrain(Arc::new(Mutex::new(depth))),
        }
    }
}

#[test]
fn a_save_that_shares_memory_with_the_present_is_a_bad_restore() {
    let case = hunt(|build| Peers::TWO.play::<Quarry>(build));
    case.is(Kind::BadRestore, 40, "depth").blames(&["peer0"]);
}
