//! A long match keeps a summary, which tells what a scan does and is believed only while that holds.

use std::fs;
use std::path::Path;

use retick::Tick;
use retick::analysis::{Diagnosis, Pack, Report, Verdict};
use retick::internal::analysis::{self, Finding, Note, Observer};
use retick::math::Rng;
use retick::record::{Code, RecordedStep, Recording};
use retick::replay::Replay;

const TICKS: u32 = 1300;

fn step(noise: &mut [u64; 8], tick: u32) {
    *noise = noise.map(|word| Rng::keyed(word, &[tick.into()]).next_u64());
}

/// Over two minutes. The second peer goes wrong on tick 1000, and has a bookmark.
fn record(folder: &Path, peer: u8, seed: u64) {
    let mut noise = std::array::from_fn(|at| seed + at as u64);
    let mut recorder =
        Recording::new("noise", 1, peer).tick_rate(10).create(folder, &noise).unwrap();
    for tick in 1..=TICKS {
        recorder.begin([0_u8, 0]);
        step(&mut noise, tick);
        noise[3] ^= u64::from((peer, tick) == (1, 1000));
        recorder.end(&noise);
        if (peer, tick) == (1, 900) {
            recorder.mark("odd \x1b[2J");
        }
    }
    recorder.finish().unwrap();
}

#[derive(Default)]
struct Told {
    findings: Vec<Finding>,
    notes: Vec<Note>,
    /// How often the scan has paused: before each chunk, if it decodes them.
    turns: usize,
}

impl Observer for Told {
    fn found(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    fn wants_notes(&self) -> bool {
        true
    }

    fn noted(&mut self, notes: Vec<Note>) {
        self.notes.extend(notes);
    }

    fn progress(&mut self, _: usize, _: usize) -> bool {
        self.turns += 1;
        true
    }
}

/// The report, what was told, and whether that came from a summary.
fn scan(replay: &Replay) -> (Report, (Vec<Finding>, Vec<Note>), bool) {
    let mut told = Told::default();
    let report = analysis::scan(replay, &mut told).unwrap();
    told.notes.sort_by_key(|note| (note.tick, note.peer));
    (report, (told.findings, told.notes), told.turns < 10)
}

fn diagnosed_match() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    (0..2).for_each(|peer| record(folder.path(), peer, 1));
    let code = Code::from_fn(|noise, given: &RecordedStep<u8>| step(noise, given.tick().0));
    let replay = Replay::open(&folder).unwrap();
    Diagnosis::new(code).run(&replay).unwrap().save_findings(&replay).unwrap();
    folder
}

#[test]
fn a_summary_tells_what_a_scan_does_beside_the_files_and_packed() {
    let folder = diagnosed_match();
    let replay = Replay::open(&folder).unwrap();
    let (report, told, is_summary) = scan(&replay);
    assert!(is_summary && !told.0.is_empty() && !told.1.is_empty());
    assert_eq!(report.desync.as_ref().unwrap().tick, Tick(1000));

    fs::remove_file(folder.path().join("diagnosis.summary")).unwrap();
    assert_eq!(scan(&replay), (report.clone(), told.clone(), false));

    let mut packed = Vec::new();
    Pack::new().write(&replay, &mut packed).unwrap();
    let (again, told_again, is_summary) = scan(&Replay::from_bytes([("packed", packed)]).unwrap());
    assert_eq!((again.to_string(), told_again, is_summary), (report.to_string(), told, true));
}

#[test]
fn a_summary_is_not_believed_once_anything_that_it_rests_on_has_changed() {
    let changes: [fn(&Path); 4] = [
        |folder| fs::remove_file(folder.join("diagnosis.json")).unwrap(),
        |folder| fs::remove_file(folder.join("peer1.retick")).unwrap(),
        |folder| {
            fs::remove_file(folder.join("peer0.retick")).unwrap();
            record(folder, 0, 2);
        },
        |folder| {
            let mut bytes = fs::read(folder.join("diagnosis.summary")).unwrap();
            let middle = bytes.len() / 2;
            bytes[middle] ^= 1;
            fs::write(folder.join("diagnosis.summary"), bytes).unwrap();
        },
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let folder = diagnosed_match();
        change(folder.path());
        assert!(!scan(&Replay::open(&folder).unwrap()).2, "change {number}");
    }
    let folder = diagnosed_match();
    let replay = Replay::open(&folder).unwrap().ignoring(&["[3]".parse().unwrap()]).unwrap();
    let (report, _, is_summary) = scan(&replay);
    assert_eq!((report.verdict, is_summary), (Verdict::Clean, false));
}
