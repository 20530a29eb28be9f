//! One machine's build lets a key skip the title screen, by a branch that this build never takes.
//! The fix: make the key an input.

use retick::record::{Code, RecordedStep};

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Title {
    shown: u32,
}

impl Game for Title {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        self.shown += 1;
        if on.has_bug && on.slot == 1 && on.tick == 60 {
            self.shown = 5000;
        }
    }
}

#[test]
fn a_value_that_no_write_here_gives_has_no_place() {
    let this_build = |_| Code::from_fn(|title: &mut Title, _: &RecordedStep<u8>| title.shown += 1);
    let case = diagnose(this_build, |build| Lockstep::TWO.play::<Title>(build));
    case.is(Kind::Machine, 60, "shown").blames(&["peer1"]).only_lists("title.shown += 1");
    assert!(
        case.desync().trace.runs.is_empty()
            || case.report.to_string().contains("no write here gives that value")
    );
}
