//! The slot that the local player has selected stays marked as taken. The mask's top bit is set, and
//! the function's name ends as the allocator's does. The fix: free every slot alike.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Pool {
    free: u32,
}

#[inline(never)]
fn mark_free(mask: &mut u32, slots: u32) {
    *mask |= slots;
}

impl Game for Pool {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        if on.tick == 33 {
            let selected = u32::from(on.has_bug) << on.slot;
            mark_free(&mut self.free, 0xF000_000F & !selected);
            mark_free(&mut self.free, 0x100);
            mark_free(&mut self.free, 0x200);
        }
    }
}

#[test]
fn a_function_that_ends_in_free_is_the_games_and_its_number_has_no_sign() {
    let case = diagnose(code::<Pool>, |build| Lockstep::TWO.play::<Pool>(build));
    case.is(Kind::Step, 33, "free").at("*mask |= slots").never_says("sets -");
    let first = case.desync().trace.runs.first().map(|run| run.writes[0].value.as_deref());
    assert!(first.is_none_or(|value| value == Some("4026531854")), "{first:?}");
}
