//! Build orders are served in a hash map's order, which each process seeds for itself. All three
//! peers have the bug, and two agree by chance. The fix: a sorted map.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Yard {
    queue: Vec<u32>,
}

impl Game for Yard {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        if on.tick == 180 {
            let seed = if on.has_bug { [0, 2, 0][usize::from(on.slot)] } else { 0 };
            self.queue = vec![11, 12, 13, 14];
            self.queue.sort_by_key(|order| order ^ seed);
        }
    }
}

#[test]
fn a_majority_is_not_offered_as_proof() {
    let peers = Peers { count: 3, roll_back: &[0, 1, 2], ..Peers::TWO };
    let case = hunt(|build| peers.play::<Yard>(build));
    case.is(Kind::Step, 180, "queue[1]").blames(&[]).says("proves nothing");
    assert!(case.desync().clues.contains(&Clue::Reordered));
}

#[test]
fn an_inputs_status_is_no_clue_where_a_peer_that_guessed_agrees_with_one_that_knew() {
    let peers = Peers { count: 3, roll_back: &[0, 1, 2], ..Peers::TWO };
    hunt(|build| peers.play::<Yard>(build)).clues(&[Clue::Reordered]);
}

#[test]
fn the_sort_is_found_inside_the_standard_library() {
    let case = diagnose(code::<Yard>, |build| Lockstep::THREE.play::<Yard>(build));
    case.is(Kind::Step, 180, "queue[1]").at("sort_by_key");
}
