//! A potion wears off by the machine's own clock.
//! The fix: count ticks.

use std::time::SystemTime;

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Alchemy {
    wears_off: u64,
}

/// Waits for the clock to move, since a coarse one could give two runs the same time.
fn now() -> u64 {
    let first = SystemTime::now();
    while SystemTime::now() == first {}
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64
}

impl Game for Alchemy {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        if on.tick == 45 {
            self.wears_off = 300 + if on.has_bug { now() } else { on.tick.into() };
        }
    }
}

#[test]
fn the_files_blame_nobody() {
    hunt(|build| Lockstep::TWO.play::<Alchemy>(build)).is(Kind::Step, 45, "wears_off").blames(&[]);
}

#[test]
fn the_code_shows_that_the_step_does_not_repeat_and_does_not_blame_serde() {
    let case = diagnose(code::<Alchemy>, client_and_server::<Alchemy>);
    case.is(Kind::Unrepeatable, 45, "wears_off").at("now()").never_says("saving loses");
    assert!(case.is_guarded() <= 12);
}
