//! To feel quick, a client's shop takes the price from the predicted state when it is clicked.
//! The fix: make the purchase an input, and let the step take the price.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Shop {
    gold: u32,
}

impl Game for Shop {
    fn step(&mut self, _: &[u8], _: &mut Machine) {
        self.gold += 1;
    }

    fn draw(&mut self, on: &mut Machine) {
        if on.has_bug && on.slot == 0 && on.tick == 207 {
            self.gold -= 50;
        }
    }
}

#[test]
fn a_client_that_writes_to_its_prediction_is_named() {
    let case = hunt(client_and_server::<Shop>);
    case.is(Kind::OutsideStep, 208, "gold").blames(&["client0"]).clues(&[]);
}

#[test]
fn the_servers_bot_is_no_client_whose_steps_went_uncompared() {
    let report = hunt(client_and_server::<Shop>).report;
    assert_eq!((report.peers.len(), report.coverage.reasons.unconfirmed), (1, 0));
}
