//! Workers are served in the order of their names, which each machine has in its own language.
//! The fix: sort by something that is not translated.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Village {
    waiting: Vec<Worker>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Worker {
    trade: usize,
    hunger: u32,
}

impl Game for Village {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        let language = if on.has_bug { usize::from(on.slot) } else { 0 };
        let names = [["Carrier", "Smith"], ["Träger", "Schmied"]][language];
        if let 50 | 100 = on.tick {
            self.waiting.push(Worker { trade: self.waiting.len(), hunger: on.tick });
            self.waiting.sort_by_key(|worker| names[worker.trade]);
        }
    }
}

#[test]
fn the_same_workers_in_other_places_get_that_clue() {
    let case = hunt(|build| Lockstep::TWO.play::<Village>(build));
    case.is(Kind::Step, 100, "waiting[0].trade").blames(&[]).clues(&[Clue::Reordered]);
}

#[test]
fn the_sort_is_named_and_not_the_push_before_it() {
    let case = diagnose(code::<Village>, |build| Lockstep::TWO.play::<Village>(build));
    case.is(Kind::Step, 100, "waiting[0].trade").at("sort_by_key");
    assert_eq!(case.is_guarded(), 1);
}
