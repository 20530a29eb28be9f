//! A disk that stalls holds up no call, and costs no tick until the memory for it is used up.

use std::io::ErrorKind;
use std::sync::mpsc;
use std::time::Duration;

use retick::Tick;
use retick::analysis::Verdict;
use retick::internal::replay::{Loss, Peer};
use retick::math::Rng;
use retick::record::RecordError;

use crate::{Disk, Mine, explain, open, play, played, recording};

/// Runs `game` while `disk` takes nothing, and fails if it does not return meanwhile.
fn while_stalled<T: Send>(disk: &Disk, game: impl FnOnce() -> T + Send) -> T {
    /// Only so that a game which waits fails the test, and does not hang it.
    const WATCHDOG: Duration = Duration::from_secs(300);
    let (stall, (done, result)) = (disk.0.lock().unwrap(), mpsc::channel());
    std::thread::scope(|threads| {
        threads.spawn(move || _ = done.send(game()));
        let result = result.recv_timeout(WATCHDOG);
        drop(stall);
        result.expect("the game waits for the disk")
    })
}

#[test]
fn marks_and_desyncs_return_on_a_stalled_disk_and_are_written_when_it_goes_on() {
    for recording_of in [recording, |slot| recording(slot).keep_last(1)] {
        let disk = Disk::default();
        let recorder = while_stalled(&disk, || {
            let mut mine = Mine::default();
            let mut recorder = recording_of(0).write_to(disk.clone(), &mine).unwrap();
            for last in (10..=600).step_by(10) {
                play(&mut recorder, &mut mine, last, |_| {});
                recorder.mark("here");
                recorder.desync(Tick(last));
            }
            recorder
        });
        recorder.finish().unwrap();
        let replay = open([disk.bytes()]);
        let marks = replay.timelines()[0].chunks().flat_map(|chunk| chunk.unwrap().marks);
        assert_eq!(marks.count(), 120);
        let coverage = explain([disk.bytes(), played(recording(1), |_| {})]).coverage;
        assert_eq!((coverage.compared, coverage.gaps), (600, Vec::new()));
    }
}

#[test]
fn a_headless_run_keeps_every_tick_of_states_that_far_outweigh_the_queue() {
    let disk = Disk::default();
    let recorder = while_stalled(&disk, || {
        // Each state takes 4 MB of the queue, and next to nothing once it is coded.
        let mut mine = Mine { tunnels: vec![0; 500_000], ..Mine::default() };
        let mut recorder = recording(0).write_to(disk.clone(), &mine).unwrap();
        play(&mut recorder, &mut mine, 40, |_| {});
        recorder
    });
    recorder.finish().unwrap();
    let report = explain([disk.bytes()]);
    assert_eq!(report.peers[0].steps, Some(40));
    assert!(report.coverage.gaps.iter().all(|gap| gap.peer != Peer::P2p(0)), "{report}");
}

#[test]
fn past_the_bound_the_first_and_the_newest_ticks_are_kept_around_a_marked_gap() {
    const TICKS: u32 = 110;
    let disk = Disk::default();
    let mut recorder = while_stalled(&disk, || {
        let (mut noise, mut rng) = (vec![0_u8; 1 << 20], Rng::keyed(1, &[]));
        let mut recorder = recording(0).write_to(disk.clone(), &noise).unwrap();
        for _ in 0..TICKS {
            recorder.begin([0]);
            noise.fill_with(|| rng.next_u64() as u8);
            recorder.end(&noise);
        }
        recorder.mark("the end");
        recorder
    });
    recorder.flush().unwrap();
    let flushed = disk.bytes();
    assert!(flushed.len() < 80 << 20, "{} bytes have waited", flushed.len());
    assert_eq!(open([flushed]).ticks(), Some(Tick(0)..=Tick(TICKS)));

    recorder.finish().unwrap();
    let report = explain([disk.bytes()]);
    let [gap] = &report.coverage.gaps[..] else { panic!("{report}") };
    assert_eq!((report.verdict, gap.why), (Verdict::Incomplete, Loss::Dropped));
    assert!(gap.to_string().ends_with("(the disk fell behind)"), "{gap}");
    let lost = u64::from(TICKS) - report.peers[0].steps.unwrap();
    assert!((1..=u64::from(gap.to.since(gap.from)) + 1).contains(&lost), "{report}");
    assert!(report.to_string().contains("the end"), "{report}");
}

#[test]
fn finish_gives_up_on_a_stalled_disk_which_still_gets_the_replay_if_it_goes_on() {
    let disk = Disk::default();
    let finished = while_stalled(&disk, || {
        let mut mine = Mine::default();
        let mut recorder = recording(0).write_to(disk.clone(), &mine).unwrap();
        play(&mut recorder, &mut mine, 600, |_| {});
        recorder.finish()
    });
    let Err(RecordError::Write { error, .. }) = finished else { panic!("{finished:?}") };
    assert_eq!(error.kind(), ErrorKind::TimedOut);

    // The recorder's thread drops its output last of all.
    while std::sync::Arc::strong_count(&disk.0) > 1 {
        std::thread::sleep(Duration::from_millis(5));
    }
    let report = explain([disk.bytes(), played(recording(1), |_| {})]);
    assert_eq!((report.verdict, report.coverage.compared), (Verdict::Clean, 600));
}

#[test]
fn a_flush_that_another_thread_awaits_holds_the_game_up_for_nothing() {
    let disk = Disk::default();
    let (recorder, flush) = while_stalled(&disk, || {
        let mut mine = Mine::default();
        let mut recorder = recording(0).write_to(disk.clone(), &mine).unwrap();
        play(&mut recorder, &mut mine, 10, |_| {});
        let flush = recorder.start_flush();
        (recorder, flush)
    });
    flush().unwrap();
    assert_eq!(open([disk.bytes()]).ticks(), Some(Tick(0)..=Tick(10)));
    recorder.finish().unwrap();
}
