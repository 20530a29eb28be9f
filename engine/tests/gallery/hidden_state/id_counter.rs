//! New units take their ids from a global counter, which goes on counting when a tick is run again.
//! The fix: keep the counter in the state.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Hive {
    newest: u32,
}

impl Game for Hive {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        if on.tick == 113 {
            on.global += 1;
            self.newest = if on.has_bug { on.global } else { self.newest + 1 };
        }
    }
}

#[test]
fn a_peer_that_runs_a_tick_twice_on_the_same_inputs_proves_it() {
    // With sparse saving, a rollback also covers ticks that were guessed right.
    let case = hunt(|build| Peers { saves_sparsely: true, ..Peers::TWO }.play::<Hive>(build));
    case.is(Kind::Unrepeatable, 113, "newest");
    assert!(case.desync().machines.iter().any(|peer| peer.to_string() == "peer0"));
}

#[test]
fn so_does_a_client() {
    hunt(client_and_server::<Hive>).is(Kind::Unrepeatable, 113, "newest").blames(&["client0"]);
}

#[test]
fn the_line_is_the_one_that_takes_the_id() {
    let case = diagnose(code::<Hive>, client_and_server::<Hive>);
    case.is(Kind::Unrepeatable, 113, "newest").at("self.newest =");
}
