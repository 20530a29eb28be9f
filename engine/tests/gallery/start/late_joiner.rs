//! A late joiner downloads a saved game, which leaves out a cached figure. It is out of step from
//! its first tick. The fix: save the cache, or rebuild it exactly on loading.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Railway {
    wagons: u32,
    cached_weight: u32,
    distance: u32,
}

impl Game for Railway {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        if on.tick.is_multiple_of(90) {
            self.wagons += 1;
            self.cached_weight = 12 * self.wagons;
        }
        self.distance += 100 - self.cached_weight;
    }

    fn load(&mut self, saved: Self, on: &Machine) {
        let cached_weight = if on.has_bug { 0 } else { 12 * saved.wagons };
        *self = Self { cached_weight, ..saved };
    }
}

#[test]
fn a_download_that_loses_a_field_is_the_joiners_start() {
    let case = hunt(|build| Lockstep { join: Some(200), ..Lockstep::THREE }.play::<Railway>(build));
    case.is(Kind::Start, 200, "cached_weight").blames(&[]).clues(&[]);
    assert_eq!(case.desync().suspect().to_string(), "peer2");
}
