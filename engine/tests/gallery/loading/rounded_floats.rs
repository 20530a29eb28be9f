//! States are saved as text, with six decimals to a float.
//! The fix: save the bits.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Glider {
    speed: f64,
}

impl Game for Glider {
    fn step(&mut self, inputs: &[u8], _: &mut Machine) {
        self.speed += f64::from(inputs[0]) / 3.0;
    }

    fn load(&mut self, saved: Self, on: &Machine) {
        let text = format!("{:.6}", saved.speed);
        self.speed = if on.has_bug { text.parse().unwrap() } else { saved.speed };
    }
}

#[test]
fn a_sync_test_shows_a_save_that_rounds() {
    hunt(sync_test::<Glider>).is(Kind::BadRestore, 26, "speed").blames(&["peer0"]);
}
