//! The stick is rounded for the wire, but its own machine applies it as it was read.
//! The fix: apply what was sent, on the sender too.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Rally {
    heading: [u32; 2],
}

impl Game for Rally {
    fn input(player: u8, tick: u32) -> u8 {
        if tick >= [300, 80][usize::from(player)] { 37 } else { 0 }
    }

    fn receive(sticks: &mut [u8], on: &Machine) {
        for (slot, stick) in (0..).zip(sticks) {
            if slot != on.slot || !on.has_bug {
                *stick = *stick / 16 * 16;
            }
        }
    }

    fn step(&mut self, sticks: &[u8], _: &mut Machine) {
        self.heading = [0, 1].map(|slot| self.heading[slot] + u32::from(sticks[slot]));
    }
}

#[test]
fn a_receiver_is_not_blamed_when_the_sender_applied_something_else_than_it_sent() {
    let case = hunt(|build| Lockstep::TWO.play::<Rally>(build));
    // No file holds what was on the wire, so none shows which end changed it.
    case.is(Kind::Inputs, 80, "heading[1]").blames(&[]).says("37").says("32");
    case.never_says("sent 37");
}

#[test]
fn a_server_that_keeps_applying_what_its_client_never_had_is_not_taken_for_a_late_input() {
    let case = hunt(client_and_server::<Rally>);
    case.is(Kind::Inputs, 300, "heading[0]").blames(&[]).says("37").says("32");
}
