//! A maths library fuses a multiplication and an addition on one processor, and rounds once less.
//! The fix: use the same operations everywhere, or fixed point.

use retick::internal::replay::{Record, RecordSink, Replay, Timeline, Writer};

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Orbit {
    x: f32,
}

impl Game for Orbit {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        let (speed, time, offset) = (0.1_f32, 10.0, 0.3);
        if on.tick == 90 {
            let fuses = on.has_bug && on.slot == 1;
            self.x = if fuses { speed.mul_add(time, offset) } else { speed * time + offset };
        }
    }
}

/// The file as a machine of `target` would have written it.
fn written_on(target: &str, timeline: &Timeline) -> Vec<u8> {
    let mut header = timeline.header().clone();
    header.target = Some(target.to_owned());
    let mut writer = Writer::new(Vec::new(), header).unwrap();
    for chunk in timeline.chunks().map(Result::unwrap) {
        chunk.snapshots.into_iter().for_each(|state| writer.record(Record::Snapshot(state)));
        for mut version in chunk.versions {
            let outcome = version.outcome.take().unwrap();
            writer.record(Record::Begin(version));
            writer.record(Record::Outcome(outcome));
        }
        chunk.checks.into_iter().for_each(|check| writer.record(Record::Check(check)));
    }
    writer.finish().unwrap()
}

#[test]
fn a_last_bit_between_two_processors_gets_both_clues() {
    let case = hunt(|build| {
        let replay = Lockstep::TWO.play::<Orbit>(build);
        let files = ["x86_64-windows", "aarch64-macos"].into_iter().zip(replay.timelines());
        Replay::from_bytes(files.map(|(target, file)| (target, written_on(target, file)))).unwrap()
    });
    case.is(Kind::Step, 90, "x").blames(&[]).clues(&[Clue::LastBits, Clue::Platform]);
    case.says("aarch64-macos");
}

#[test]
fn code_that_does_not_fuse_names_the_machine_that_did() {
    let case =
        diagnose(|_| code::<Orbit>(Build::Fixed), |build| Lockstep::TWO.play::<Orbit>(build));
    case.is(Kind::Machine, 90, "x").blames(&["peer1"]).at("mul_add");
}
