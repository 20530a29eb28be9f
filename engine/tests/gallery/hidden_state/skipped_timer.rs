//! A timer is neither serialised nor loaded, but the checksum covers it.
//! The fix: roll it back with the rest.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Bomb {
    is_lit: bool,
    #[serde(skip)]
    burnt: u32,
}

impl Game for Bomb {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        self.is_lit |= on.tick == 60;
        self.burnt += u32::from(self.is_lit);
    }

    fn load(&mut self, saved: Self, on: &Machine) {
        *self = Self { burnt: if on.has_bug { self.burnt } else { saved.burnt }, ..saved };
    }

    fn checksum(&self) -> Option<u128> {
        Some(self.burnt.into())
    }
}

#[test]
fn a_sync_test_that_fails_over_equal_records_is_unrecorded_state() {
    // The first load after tick 60 carries the burnt fuse back into the saves from tick 58 on.
    hunt(sync_test::<Bomb>).is(Kind::Unrecorded, 58, "").clues(&[]);
}
