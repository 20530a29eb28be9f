//! An admin's console command writes straight into the server's state, so no replay of the inputs
//! gives that match again. The fix: queue the command as an input.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Moon {
    gravity: u32,
    depth: u32,
}

impl Game for Moon {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        if !on.has_bug && on.tick == 208 {
            self.gravity = 3;
        }
        self.depth += self.gravity;
    }

    fn draw(&mut self, on: &mut Machine) {
        let is_server = on.slot == 1;
        if on.has_bug && is_server && on.tick == 207 {
            self.gravity = 3;
        }
    }
}

#[test]
fn a_console_command_on_the_server_is_not_put_down_to_the_client() {
    let case = hunt(client_and_server::<Moon>);
    case.is(Kind::OutsideStep, 208, "gravity").blames(&["server"]).clues(&[]);
}
