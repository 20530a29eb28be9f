//! A sound game holds one `Rc` twice. Its peers agree, but a state that is saved and loaded has two.
//! The twin holds an index.

use std::cell::Cell;
use std::rc::Rc;

use retick::analysis::Diagnosis;
use retick::record::{Code, RecordedStep};
use retick::replay::Replay;

use crate::harness::*;

#[derive(Serialize, Deserialize)]
struct Party {
    hero: Rc<Cell<u32>>,
    leader: Option<Rc<Cell<u32>>>,
}

fn step(party: &mut Party, tick: u32) {
    party.hero.set(party.hero.get() + u32::from(tick >= 7));
}

fn diagnosed(is_shared: bool) -> Case {
    let folder = tempfile::tempdir().unwrap();
    for slot in 0..2 {
        let hero = Rc::new(Cell::new(0));
        let mut party = Party { leader: is_shared.then(|| hero.clone()), hero };
        let mut recorder = Recording::new("party", 1, slot).create(&folder, &party).unwrap();
        for tick in 1..=30 {
            recorder.begin([0, 0]);
            step(&mut party, tick);
            recorder.end(&party);
        }
        recorder.finish().unwrap();
    }
    let code = Code::from_fn(|party: &mut Party, it: &RecordedStep<u8>| step(party, it.tick().0));
    let replay = Replay::open(&folder).unwrap();
    let report = Diagnosis::new(code).run(&replay).unwrap();
    println!("\n{report}");
    Case { replay, report }
}

#[test]
fn peers_that_agree_are_told_that_saving_splits_a_pointer() {
    let case = diagnosed(true);
    case.is(Kind::Unexplained, 7, "leader").blames(&[]).never_says("Desync on");
    case.says("peer0 and peer1 agreed").says("splits a pointer");
    assert_eq!(diagnosed(false).report.verdict, Verdict::Clean);
}
