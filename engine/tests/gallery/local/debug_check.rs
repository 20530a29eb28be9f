//! The host has turned on a check for stale caches. It recomputes each in place, and so refreshes one
//! that is stale on every other machine. The fix: recompute into a copy.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Train {
    cargo: u32,
    cached_weight: u32,
}

impl Game for Train {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        self.cargo += u32::from(on.tick == 150);
        let checks_caches = on.slot == 0 && on.tick.is_multiple_of(100);
        if checks_caches && on.has_bug {
            self.cached_weight = 12 * self.cargo;
        } else if checks_caches {
            let _is_stale = self.cached_weight != 12 * self.cargo;
        }
    }
}

#[test]
fn a_check_that_writes_strikes_once_the_cache_is_stale() {
    let case = hunt(|build| Lockstep::TWO.play::<Train>(build));
    case.is(Kind::Step, 200, "cached_weight").blames(&[]).clues(&[]);
}

#[test]
fn the_line_is_in_the_check() {
    let case = diagnose(code::<Train>, |build| Lockstep::TWO.play::<Train>(build));
    case.is(Kind::Step, 200, "cached_weight").at("self.cached_weight = 12");
}
