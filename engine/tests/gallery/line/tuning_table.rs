//! A client that only records overwrites the game's tuning table with one from its own disk.
//! The fix: use the server's.

use retick::record::{Code, RecordedStep};

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Kart {
    distance: u32,
}

impl Kart {
    fn drive(&mut self, speed: u32) {
        self.distance += speed;
    }
}

impl Game for Kart {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        self.drive(if on.has_bug && on.slot == 0 && on.tick >= 123 { 4 } else { 3 });
    }
}

#[test]
fn a_client_that_only_records_is_blamed_as_a_peer_is() {
    let this_build = |_| Code::from_fn(|kart: &mut Kart, _: &RecordedStep<u8>| kart.drive(3));
    let case = diagnose(this_build, client_and_server::<Kart>);
    case.is(Kind::Machine, 123, "distance")
        .blames(&["client0"])
        .never_says("a recording from there");
    assert_eq!(case.report.to_string().matches("Desync on tick").count(), 1);
}
