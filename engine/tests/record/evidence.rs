//! What reaches the output when a game exits or fails.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use retick::Tick;
use retick::analysis::{self, DesyncKind, Verdict};
use retick::internal::replay::{Loss, Peer, Replay};
use retick::record::RecordError;
use tracing::span;

use crate::{Disk, Mine, explain, open, place, play, played, recording};

#[test]
fn a_mark_and_a_reported_desync_are_on_disk_when_their_calls_return() {
    let folder = tempfile::tempdir().unwrap();
    for slot in [0, 1] {
        let mut mine = Mine::default();
        let mut recorder = recording(slot).create(&folder, &mine).unwrap();
        play(&mut recorder, &mut mine, 410, |mine| {
            mine.gold += i64::from(slot == 1 && mine.turn == 400)
        });
        if slot == 0 {
            recorder.mark("that felt wrong")
        } else {
            recorder.desync(Tick(405))
        }
        // As `process::exit` would.
        std::mem::forget(recorder);
    }
    let report = analysis::explain(&Replay::open(&folder).unwrap()).unwrap();
    assert_eq!(place(&report), Some((400, "gold".into())));
    assert!(report.to_string().contains("tick 410: peer0's bookmark: that felt wrong"), "{report}");
}

#[test]
fn a_flush_in_the_middle_of_a_step_loses_nothing() {
    let mut mine = Mine::default();
    let mut recorder = recording(0).in_memory(&mine).unwrap();
    recorder.begin(crate::digs(1));
    recorder.mark("inside");
    mine.step(crate::digs(1));
    recorder.end(&mine);
    play(&mut recorder, &mut mine, 600, |_| {});
    let report = explain([recorder.into_bytes().unwrap(), played(recording(1), |_| {})]);
    assert_eq!((report.verdict, report.coverage.compared), (Verdict::Clean, 600));
}

/// Keeps the text of each event.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<String>>);

impl tracing::Subscriber for Log {
    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }

    fn event(&self, event: &tracing::Event<'_>) {
        event.record(&mut |_: &tracing::field::Field, text: &dyn std::fmt::Debug| {
            *self.0.lock().unwrap() += &format!("{}: {text:?}\n", event.metadata().level());
        });
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[test]
fn a_state_over_the_limit_is_in_the_file_and_the_log_with_its_field_and_the_game_goes_on() {
    // For the whole process, since `tracing` remembers for each event whether anyone listens.
    let (log, folder) = (Log::default(), tempfile::tempdir().unwrap());
    tracing::subscriber::set_global_default(log.clone()).unwrap();
    // Just within the limit on a list, the state as a whole is over its own.
    for (slot, length) in [(0, 5_000_000), (1, 1 << 22)] {
        let mut mine = Mine::default();
        let mut recorder = recording(slot).create(&folder, &mine).unwrap();
        play(&mut recorder, &mut mine, 600, |mine| {
            mine.tunnels.resize(usize::from(mine.turn >= 200) * length, 0)
        });
        assert!(matches!(recorder.error(), Some(RecordError::Schema(_))));
        assert_eq!(recorder.tick(), Tick(600));
    }
    let replay = Replay::open(&folder).unwrap();
    let report = analysis::explain(&replay).unwrap();
    assert_eq!(
        (report.verdict, report.coverage.compared, report.coverage.not_compared),
        (Verdict::Incomplete, 199, 401)
    );
    assert_eq!((report.coverage.gaps.len(), replay.warnings().len()), (2, 2));
    for gap in &report.coverage.gaps {
        assert_eq!((gap.from, gap.to, gap.why), (Tick(200), Tick(600), Loss::RecorderFailed));
        assert!(
            gap.to_string().contains("`tunnels`") && gap.to_string().contains("4194304"),
            "{gap}"
        );
    }
    let log = log.0.lock().unwrap();
    assert!(
        log.lines().any(|line| line.starts_with("ERROR")
            && line.contains("peer1")
            && line.contains("`tunnels`")),
        "{log}"
    );
}

#[test]
fn a_panic_in_a_step_is_named_with_its_inputs() {
    let disk = Disk::default();
    let game = std::panic::AssertUnwindSafe(|| {
        let mut mine = Mine::default();
        let mut recorder = recording(1).write_to(disk.clone(), &mine).unwrap();
        play(&mut recorder, &mut mine, 600, |mine| assert!(mine.turn < 300, "the roof came down"));
    });
    assert!(std::panic::catch_unwind(game).is_err());
    let desync = explain([played(recording(0), |_| {}), disk.bytes()]).desync.unwrap();
    assert_eq!(
        (desync.tick, desync.kind, &desync.machines[..]),
        (Tick(300), DesyncKind::Panic, &[Peer::P2p(1)][..])
    );
    assert!(desync.evidence.ends_with("0 from player 0 and 1 from player 1."), "{desync}");
}

struct Broken(bool);

impl Write for Broken {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        assert!(!self.0, "the output panics");
        Err(io::ErrorKind::StorageFull.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn an_output_that_fails_or_panics_holds_nothing_up() {
    for panics in [false, true] {
        let mut mine = Mine::default();
        let mut recorder = recording(0).write_to(Broken(panics), &mine).unwrap();
        recorder.mark("lost");
        play(&mut recorder, &mut mine, 600, |_| {});
        assert!(matches!(recorder.error(), Some(RecordError::Write { .. })));
        assert!(recorder.finish().is_err());
    }
}

#[test]
fn the_bytes_that_are_taken_as_they_come_make_the_replay() {
    let (mut mine, mut bytes) = (Mine::default(), Vec::new());
    let mut recorder = recording(0).in_memory(&mine).unwrap();
    for last in [100, 400, 600] {
        play(&mut recorder, &mut mine, last, |_| {});
        bytes.extend(recorder.take_bytes());
    }
    assert_eq!(open([bytes.clone()]).ticks(), Some(Tick(0)..=Tick(540)));
    bytes.extend(recorder.into_bytes().unwrap());
    assert_eq!(bytes, played(recording(0), |_| {}));
}
