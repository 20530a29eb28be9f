//! On a fast display the renderer draws between two ticks, and leaves that position in the state.
//! The fix: interpolate into a copy.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Rink {
    puck: Puck,
}

#[derive(Clone, Default, Serialize)]
struct Puck {
    x: f32,
    speed: f32,
}

impl Game for Rink {
    fn step(&mut self, inputs: &[u8], _: &mut Machine) {
        self.puck.speed = f32::from(inputs[0]) * 2.0;
        self.puck.x += self.puck.speed;
    }

    fn draw(&mut self, on: &mut Machine) {
        let ahead = if on.slot == 0 { 0.5 } else { 0.0 };
        let drawn = self.puck.x + self.puck.speed * ahead;
        if on.has_bug {
            self.puck.x = drawn;
        }
    }
}

#[test]
fn a_renderer_that_moves_the_puck_is_named_on_its_first_frame() {
    let case = hunt(|build| Lockstep::TWO.play::<Rink>(build));
    case.is(Kind::OutsideStep, 26, "puck.x").blames(&["peer0"]).clues(&[]);
}

#[test]
fn a_sync_test_cannot_show_it_since_every_frame_begins_with_a_load() {
    assert_eq!(hunt(sync_test::<Rink>).report.verdict, Verdict::Clean);
}
