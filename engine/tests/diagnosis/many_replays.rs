//! Folders of many replays, which all have one match id.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use retick::analysis::{DesyncKind, Golden, Verdict, VerifyError};
use retick::internal::analysis::verify_files_with;
use retick::record::{Code, RecordedStep, Recording};
use retick::replay::Replay;
use serde::{Deserialize, Serialize};

const TICKS: u32 = 5;

#[derive(Serialize, Deserialize)]
struct Tally {
    total: u32,
}

fn code() -> Code {
    Code::from_fn(|tally: &mut Tally, step: &RecordedStep<u32>| tally.total += step.inputs()[0])
}

/// A replay in which each step adds its tick, and that of `wrong_tick` one more.
fn replay(slot: u8, start: u32, wrong_tick: Option<u32>) -> Vec<u8> {
    let mut tally = Tally { total: start };
    let mut recorder = Recording::new("tally", 1, slot).in_memory(&tally).unwrap();
    for tick in 1..=TICKS {
        recorder.begin([tick]);
        tally.total += tick + u32::from(wrong_tick == Some(tick));
        recorder.end(&tally);
    }
    recorder.into_bytes().unwrap()
}

fn file(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("{number:04}.retick"))
}

fn sound_replays(count: usize) -> tempfile::TempDir {
    let (folder, bytes) = (tempfile::tempdir().unwrap(), replay(0, 0, None));
    (0..count).for_each(|number| fs::write(file(folder.path(), number), &bytes).unwrap());
    folder
}

#[test]
fn every_failure_among_a_thousand_replays_is_listed() {
    let temporary = sound_replays(1000);
    let folder = temporary.path();
    fs::write(file(folder, 7), replay(0, 0, Some(2))).unwrap();
    fs::write(file(folder, 500), "").unwrap();
    fs::write(file(folder, 999), replay(0, 0, Some(4))).unwrap();

    let error = Golden::with(code(), folder).check().unwrap_err();
    assert!(matches!(&error, VerifyError::Several { failures, .. } if failures.len() == 3));
    let text = error.to_string();
    let expected = [
        "3 replays fail:",
        "0007.retick: on peer0, tick 2 ",
        "0500.retick: the file is empty",
        "0999.retick: on peer0, tick 4 ",
    ];
    assert_eq!(text.lines().count(), expected.len(), "{text}");
    assert!(text.lines().zip(expected).all(|(line, words)| line.contains(words)), "{text}");

    let (files, finished) = (Replay::find([folder]).unwrap(), AtomicUsize::new(0));
    let count = || _ = finished.fetch_add(1, Ordering::Relaxed);
    let results = verify_files_with(&code(), &files, &count);
    assert_eq!(finished.load(Ordering::Relaxed), 1000);
    assert!(results.iter().map(|(path, _)| *path).eq(files.iter().map(PathBuf::as_path)));
    let is_clean = |at: usize| results[at].1.as_ref().is_ok_and(|it| it.verdict == Verdict::Clean);
    assert_eq!(Vec::from_iter((0..1000).filter(|&at| !is_clean(at))), [7, 500, 999]);
}

#[test]
fn a_blessing_lists_every_changed_replay_and_leaves_no_file_behind() {
    let temporary = sound_replays(10);
    let folder = temporary.path();
    for number in [3, 8] {
        fs::write(file(folder, number), replay(0, 0, Some(1))).unwrap();
    }
    let error = Golden::with(code(), folder).bless().unwrap_err();
    assert!(matches!(&error, VerifyError::Several { failures, .. } if failures.len() == 2));
    assert_eq!(folder.read_dir().unwrap().count(), 10);
}

#[test]
fn matches_that_share_an_id_are_told_apart_by_their_folders() {
    let root = tempfile::tempdir().unwrap();
    for (name, starts) in [("a", [0, 0]), ("b", [10, 11]), ("c", [20, 20])] {
        let folder = root.path().join(name);
        fs::create_dir(&folder).unwrap();
        for (slot, start) in (0..2).zip(starts) {
            fs::write(folder.join(format!("peer{slot}.retick")), replay(slot, start, None))
                .unwrap();
        }
    }
    let files = Replay::find([&root]).unwrap();
    let mut desyncs = Vec::new();
    for (path, verified) in verify_files_with(&code(), &files, &|| ()) {
        desyncs.extend(verified.unwrap().desync.map(|it| (path.parent().unwrap(), it.kind)));
    }
    assert_eq!(desyncs, [(root.path().join("b").as_path(), DesyncKind::Start)]);
}

#[test]
fn no_replay_sees_what_another_left_in_a_thread_local() {
    thread_local!(static STEPS: Cell<u32> = const { Cell::new(0) });
    let counting = Code::from_fn(|tally: &mut Tally, _: &RecordedStep<u32>| {
        STEPS.set(STEPS.get() + 1);
        tally.total += STEPS.get();
    });
    let folder = sound_replays(100);
    let files = Replay::find([&folder]).unwrap();
    for (_, verified) in verify_files_with(&counting, &files, &|| ()) {
        assert_eq!(verified.unwrap().mismatch, None);
    }
    assert_eq!(Golden::with(counting, folder.path()).check().unwrap(), u64::from(100 * TICKS));
}
