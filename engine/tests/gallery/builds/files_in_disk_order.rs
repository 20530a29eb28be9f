//! Two data files set the same value, and the last to load wins. Each file system lists them in an
//! order of its own. The fix: sort the files by name.

use crate::harness::*;

#[derive(Default, Serialize)]
struct Stats {
    imp_wage: u32,
}

fn load_stats(on: &Machine) -> Stats {
    let mut files = [("base.cfg", 10), ("patch.cfg", 12)];
    // What the other file system lists.
    files.rotate_left(on.slot.into());
    if !on.has_bug {
        files.sort_unstable();
    }
    let mut stats = Stats::default();
    for (_, wage) in files {
        stats.imp_wage = wage;
    }
    stats
}

#[derive(Clone, Default, Serialize)]
struct Keep {
    paid: u32,
}

impl Game for Keep {
    fn describe(recording: Recording, on: &Machine) -> Recording {
        recording.rules(&load_stats(on))
    }

    fn step(&mut self, _: &[u8], on: &mut Machine) {
        if on.tick.is_multiple_of(120) {
            self.paid += load_stats(on).imp_wage;
        }
    }
}

#[test]
fn equal_files_that_load_in_another_order_are_other_rules() {
    let case = hunt(|build| Lockstep::TWO.play::<Keep>(build));
    case.is(Kind::Rules, 120, "paid").blames(&[]).clues(&[]);
    assert_eq!(case.desync().rule.as_ref().unwrap().path.to_string(), "imp_wage");
}
