//! A flight recorder leaves nothing behind until something goes wrong.

use retick::Tick;
use retick::analysis::{self, Verdict};
use retick::internal::replay::{Loss, Replay};
use retick::record::RecordError;

use crate::{Disk, Mine, explain, open, place, play, played, recording};

#[test]
fn a_match_in_which_nothing_goes_wrong_leaves_no_file_or_folder() {
    let (home, mut mine) = (tempfile::tempdir().unwrap(), Mine::default());
    let mut recorder =
        recording(0).keep_last(2).create(home.path().join("replays"), &mine).unwrap();
    play(&mut recorder, &mut mine, 2000, |_| {});
    recorder.finish().unwrap();
    assert_eq!(home.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_desync_writes_the_last_seconds_and_no_more() {
    let folder = tempfile::tempdir().unwrap();
    for slot in [0, 1] {
        let mut mine = Mine::default();
        let mut recorder = recording(slot).keep_last(10).create(&folder, &mine).unwrap();
        // The state's shape grows among the ticks that are forgotten.
        play(&mut recorder, &mut mine, 6000 + u32::from(slot) * 9, |mine| {
            mine.tunnels.resize(mine.turn as usize / 2000, 1);
            mine.gold += i64::from(slot == 1 && mine.turn == 5500);
        });
        recorder.desync(Tick(6000));
        std::mem::forget(recorder);
    }
    let replay = Replay::open(&folder).unwrap();
    let first = replay.ticks().unwrap().start().0;
    assert!((6000 - 13 * 60..=6001 - 10 * 60).contains(&first), "it starts on tick {first}");
    assert_eq!(place(&analysis::explain(&replay).unwrap()), Some((5500, "gold".into())));
}

#[test]
fn a_second_mark_adds_to_the_first_and_what_lies_between_is_a_gap() {
    let mut mine = Mine::default();
    let mut recorder = recording(0).keep_last(1).in_memory(&mine).unwrap();
    for last in [120, 480] {
        play(&mut recorder, &mut mine, last, |_| {});
        recorder.mark("here");
    }
    play(&mut recorder, &mut mine, 600, |_| {});
    let report = explain([recorder.into_bytes().unwrap(), played(recording(1), |_| {})]);
    let gaps: Vec<_> =
        report.coverage.gaps.iter().map(|gap| (gap.from.0, gap.to.0, gap.why)).collect();
    assert_eq!(gaps, [(1, 60), (121, 420), (481, 600)].map(|(from, to)| (from, to, Loss::Dropped)));
    assert_eq!(
        (report.verdict, report.coverage.compared, report.incidents.len()),
        (Verdict::Incomplete, 120, 2)
    );
}

#[test]
fn a_panic_anywhere_in_the_game_writes_them_too() {
    let disk = Disk::default();
    let game = std::panic::AssertUnwindSafe(|| {
        let mut mine = Mine::default();
        let mut recorder = recording(0).keep_last(1).write_to(disk.clone(), &mine).unwrap();
        play(&mut recorder, &mut mine, 500, |_| {});
        panic!("the renderer has failed");
    });
    assert!(std::panic::catch_unwind(game).is_err());
    assert_eq!(open([disk.bytes()]).ticks(), Some(Tick(421)..=Tick(500)));
}

#[test]
fn what_would_keep_it_from_writing_is_refused_at_the_start() {
    let (folder, mine) = (tempfile::tempdir().unwrap(), Mine::default());
    let start = |seconds| recording(0).keep_last(seconds).create(&folder, &mine).err();
    assert!(matches!(
        start(0).zip(start(3601)),
        Some((RecordError::Setting(_), RecordError::Setting(_)))
    ));
    std::fs::write(folder.path().join("peer0.retick"), "an earlier match").unwrap();
    assert!(matches!(start(5), Some(RecordError::Write { .. })));
}
