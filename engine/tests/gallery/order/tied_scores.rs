//! An unstable sort ranks the players, and two standard libraries leave a tie in different orders.
//! The fix: sort by the score and then by the player, so that there is no tie.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct League {
    picks_first: u8,
}

impl Game for League {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        if on.tick == 240 {
            let mut table = [(0, 7), (1, 3), (2, 3)];
            // What the other library's sort does to equal items.
            table.rotate_left(2 * usize::from(on.slot));
            table.sort_by_key(|&(player, score)| (score, if on.has_bug { 0 } else { player }));
            self.picks_first = table[0].0;
        }
    }
}

#[test]
fn a_tie_that_falls_two_ways_blames_nobody() {
    let case = hunt(|build| Lockstep::TWO.play::<League>(build));
    case.is(Kind::Step, 240, "picks_first").blames(&[]).clues(&[]);
}

#[test]
fn the_line_is_the_one_that_reads_the_ranking() {
    let case = diagnose(code::<League>, |build| Lockstep::TWO.play::<League>(build));
    case.is(Kind::Step, 240, "picks_first").at("table[0].0");
}
