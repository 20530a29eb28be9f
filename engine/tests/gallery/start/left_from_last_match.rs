//! A rematch resets the score but not the wave counter, so whoever played the last match starts
//! otherwise than a newcomer. The fix: build each match's state anew.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Defence {
    score: u32,
    wave: u32,
}

impl Game for Defence {
    fn set_up(&mut self, on: &Machine) {
        let has_played_before = on.slot < 2;
        if has_played_before {
            let last = Self { score: 870, wave: 12 };
            *self = if on.has_bug { Self { score: 0, ..last } } else { Self::default() };
        }
    }

    fn step(&mut self, inputs: &[u8], on: &mut Machine) {
        self.wave += u32::from(on.tick.is_multiple_of(200));
        self.score += u32::from(inputs[0]) * self.wave;
    }
}

#[test]
fn the_newcomer_is_outvoted_but_not_blamed() {
    let case = hunt(|build| Lockstep::THREE.play::<Defence>(build));
    case.is(Kind::Start, 0, "wave").blames(&[]).clues(&[]);
}
