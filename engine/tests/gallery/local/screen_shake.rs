//! Screen shake is in the state and may differ. It must not hide the real bug: a bounty that only
//! the local player is paid. The fix: pay it everywhere, and hint the shake as cosmetic.

use retick::internal::analysis;
use retick::{Hints, Tick};

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Raid<const IS_HINTED: bool> {
    shake: u32,
    gold: u32,
}

impl<const IS_HINTED: bool> Game for Raid<IS_HINTED> {
    fn describe(recording: Recording, on: &Machine) -> Recording {
        let hints = Hints::new();
        recording.hints(if IS_HINTED || !on.has_bug { hints.cosmetic("shake") } else { hints })
    }

    fn step(&mut self, _: &[u8], on: &mut Machine) {
        self.shake += u32::from(on.slot == 1 && on.tick >= 50);
        self.gold += u32::from(on.tick == 400 && (on.slot == 1 || !on.has_bug));
    }
}

#[test]
fn a_harmless_difference_hides_no_later_one() {
    let case = hunt(|build| Lockstep::TWO.play::<Raid<false>>(build));
    case.is(Kind::Step, 50, "shake").blames(&[]).says("gold");
    let ticks: Vec<_> = case.report.desyncs.iter().map(|onset| onset.desync.tick.0).collect();
    assert_eq!(ticks, [50, 400]);
    assert_eq!(analysis::story(&case.replay, Tick(400)).unwrap().verdict, Verdict::Desync);

    let replay = case.replay.ignoring(&["shake".parse().unwrap()]).unwrap();
    assert_eq!(analysis::explain(&replay).unwrap().desync.unwrap().tick, Tick(400));
}

#[test]
fn with_the_hint_only_the_gold_is_left() {
    let case = hunt(|build| Lockstep::TWO.play::<Raid<true>>(build));
    case.is(Kind::Step, 400, "gold")
        .blames(&[])
        .clues(&[])
        .says("cosmetic, skipped or ignored: shake.");
    assert_eq!(case.report.desyncs.len(), 1);
}

#[test]
fn the_line_is_that_of_the_bounty() {
    let case = diagnose(code::<Raid<true>>, |build| Lockstep::TWO.play::<Raid<true>>(build));
    case.is(Kind::Step, 400, "gold").at("self.gold +=");
}
