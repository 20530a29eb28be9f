//! A count of units misses one that dies, long before a player joins, whose load counts them anew.
//! The fix: count each death.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Army {
    units: Vec<u32>,
    count: usize,
}

impl Game for Army {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        if on.tick.is_multiple_of(20) {
            self.units.push(on.tick);
            self.count += 1;
        }
        if on.tick == 70 {
            self.units.pop();
            self.count -= usize::from(!on.has_bug);
        }
    }

    fn load(&mut self, saved: Self, _: &Machine) {
        *self = Self { count: saved.units.len(), ..saved };
    }
}

#[test]
fn a_joiner_is_no_more_suspect_than_those_who_played_all_along() {
    let case = hunt(|build| Lockstep { join: Some(300), ..Lockstep::THREE }.play::<Army>(build));
    case.is(Kind::Start, 300, "count").blames(&[]).says("Either side may be stale");
    case.says("retick history");
    assert_eq!(case.desync().odd_one_out, None);
}
