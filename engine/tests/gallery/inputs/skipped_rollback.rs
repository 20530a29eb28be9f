//! After a slow frame, the loop catches up by dropping ggrs's requests, a rollback among them. A
//! wrong guess stays for good. The fix: serve every request, in order.

use retick::Tick;
use retick::internal::analysis;

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Race {
    x: [u32; 2],
}

impl Game for Race {
    fn step(&mut self, inputs: &[u8], _: &mut Machine) {
        self.x = [0, 1].map(|slot| self.x[slot] + u32::from(inputs[slot]));
    }

    fn skips_rollback(on: &Machine) -> bool {
        on.has_bug && on.slot == 0 && (110..120).contains(&on.tick)
    }
}

#[test]
fn a_guess_that_was_never_corrected_is_the_guessers_wrong_input() {
    let case = hunt(|build| Peers::TWO.play::<Race>(build));
    let story = analysis::story(&case.replay, Tick(115)).unwrap();
    println!("{story}");
    case.is(Kind::Inputs, 115, "x[1]").blames(&["peer0"]).says("Player 1's input was 0");
    assert_eq!(story.verdict, Verdict::Desync);
}
