//! A game that only records: its closure, its checkpoints and heavy mode.

use std::path::Path;

use retick::analysis::{self, DesyncKind, Diagnosis, Golden, Verdict};
use retick::checkpoint;
use retick::record::{Code, RecordedStep, Recording};
use retick::replay::{Peer, Replay};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
struct Farm {
    wheat: u32,
    gold: u32,
    /// Appears only once the match is under way, so the recorder has to learn it.
    market: Option<Market>,
    #[serde(skip)]
    rain: u32,
}

#[derive(Serialize, Deserialize)]
enum Market {
    Open { price: u32 },
}

#[derive(Clone, Copy, PartialEq)]
enum Quirk {
    None,
    /// A bonus on tick 50 that changes a value between two checkpoints.
    Bonus,
    /// A gift on tick 50, in a branch with a checkpoint of its own.
    Gift,
    /// From tick 50 the harvest reads a field that is not saved.
    Rain,
}

impl Farm {
    fn step(&mut self, tick: u32, work: &[u32], quirk: Quirk) {
        self.rain += 1;
        self.wheat += work.iter().sum::<u32>();
        self.wheat += if quirk == Quirk::Rain && tick >= 50 { self.rain } else { 0 };
        checkpoint("harvest", &self.wheat);
        self.market = (tick >= 20).then_some(Market::Open { price: 3 });
        if let Some(Market::Open { price }) = self.market {
            self.gold += price + u32::from(quirk == Quirk::Bonus && tick == 50);
        }
        if quirk == Quirk::Gift && tick == 50 {
            self.gold += 9;
            checkpoint("gift", &());
        }
        checkpoint("sale", &self.gold);
    }
}

fn code(quirk: Quirk) -> Code {
    Code::from_fn(move |farm: &mut Farm, step: &RecordedStep<u32>| {
        farm.step(step.tick().0, step.inputs(), quirk);
    })
}

/// Gives what heavy mode has found, and on which tick it first said so.
fn record(recording: Recording, quirk: Quirk, folder: &Path) -> Option<(u32, String)> {
    let (mut farm, mut found) = (Farm::default(), None);
    let mut recorder = recording.create(folder, &farm).unwrap();
    for tick in 1..=100 {
        recorder.observe(&farm);
        recorder.begin([tick % 3, 1]);
        farm.step(tick, &[tick % 3, 1], quirk);
        recorder.end(&farm);
        found = found.or(recorder.heavy_finding().map(|text| (tick, text.to_owned())));
    }
    recorder.finish().unwrap();
    found
}

/// Only peer 1 has the quirk.
fn pair(quirk: Quirk, set: fn(Recording) -> Recording) -> (tempfile::TempDir, Replay) {
    let folder = tempfile::tempdir().unwrap();
    for (peer, quirk) in [(0, Quirk::None), (1, quirk)] {
        record(set(Recording::new("farm", 1, peer)), quirk, folder.path());
    }
    let replay = Replay::open(&folder).unwrap();
    (folder, replay)
}

fn line_of(code: &str) -> u32 {
    include_str!("recorded.rs").lines().position(|line| line.contains(code)).unwrap() as u32 + 1
}

#[test]
fn files_alone_say_between_which_checkpoints_the_machines_parted() {
    let desync = crate::desync(&pair(Quirk::Bonus, Recording::checkpoints).1).unwrap();
    let parting = desync.trace.checkpoints.as_ref().unwrap();
    assert_eq!(parting.after.as_ref().unwrap().line, Some(line_of("checkpoint(\"harvest")));
    assert!(!parting.is_branch());
    let place =
        serde_json::json!({"file": file!(), "line": line_of("checkpoint(\"sale"), "label": "sale"});
    assert_eq!(serde_json::to_value(&desync).unwrap()["place"], place);

    let without = crate::desync(&pair(Quirk::Bonus, |recording| recording).1).unwrap();
    assert_eq!((without.tick, without.trace.place()), (desync.tick, None));
}

#[test]
fn and_where_one_took_a_branch() {
    let report = analysis::explain(&pair(Quirk::Gift, Recording::checkpoints).1).unwrap();
    let parting = report.desync.as_ref().unwrap().trace.checkpoints.clone().unwrap();
    let labels = parting.next.clone().map(|next| next.unwrap().label.unwrap());
    assert!(parting.is_branch() && labels == ["sale", "gift"], "{report}");
    assert!(report.to_string().contains("`gift`"), "{report}");
}

#[test]
fn checkpoints_survive_packing_and_change_no_verdict() {
    let packed =
        crate::repack(retick::analysis::Pack::new(), &pair(Quirk::Gift, Recording::checkpoints).1);
    assert!(crate::desync(&packed).unwrap().trace.checkpoints.is_some());
    let sound = pair(Quirk::None, Recording::checkpoints).1;
    assert_eq!(analysis::explain(&sound).unwrap().verdict, Verdict::Clean);
}

#[test]
fn a_closure_verifies_and_guards_golden_files() {
    let (folder, replay) = pair(Quirk::Bonus, |recording| recording);
    let verified =
        |peer| analysis::verify_with(&code(Quirk::None), &replay.timelines()[peer]).unwrap();
    assert_eq!((verified(0).steps, verified(0).mismatch), (100, None));
    let mismatch = verified(1).mismatch.unwrap();
    assert_eq!((mismatch.tick.0, mismatch.path.to_string()), (50, "gold".into()));

    let golden = || Golden::with(code(Quirk::None), folder.path());
    assert!(golden().check().unwrap_err().to_string().contains("tick 50"));
    assert!(golden().faulty(Peer::P2p(1)).check().is_ok());
}

#[test]
fn a_closure_over_another_state_is_refused_by_name() {
    let wrong = Code::from_fn(|_: &mut Vec<String>, _: &RecordedStep<u32>| {});
    let error = Diagnosis::new(wrong).run(&pair(Quirk::None, |r| r).1).unwrap_err().to_string();
    assert!(error.contains("peer0.retick"), "{error}");
}

#[test]
fn heavy_mode_finds_unsaved_state_at_once_on_one_machine() {
    for (every, tick) in [(1, 50), (7, 56)] {
        let folder = tempfile::tempdir().unwrap();
        let recording = Recording::new("farm", 1, 0).heavy(every, code(Quirk::Rain));
        let (told, text) = record(recording, Quirk::Rain, folder.path()).unwrap();
        assert!(told == tick && text.contains("wheat"), "{told}: {text}");

        let replay = Replay::open(&folder).unwrap();
        let desync = crate::desync(&replay).unwrap();
        assert_eq!(
            (crate::place(&desync), desync.kind),
            ((tick, "wheat".into()), DesyncKind::Unrepeatable)
        );
        let settled = Diagnosis::new(code(Quirk::Rain)).run(&replay).unwrap().desync.unwrap();
        assert_eq!((settled.tick.0, settled.kind), (50, DesyncKind::Unsaved));
    }
}

#[test]
fn heavy_mode_is_silent_on_a_sound_game() {
    let folder = tempfile::tempdir().unwrap();
    let recording = Recording::new("farm", 1, 0).checkpoints().heavy(1, code(Quirk::None));
    assert_eq!(record(recording, Quirk::None, folder.path()), None);
    assert_eq!(crate::desync(&Replay::open(&folder).unwrap()), None);
}

#[test]
fn saved_findings_are_shown_for_those_very_files_and_no_others() {
    let diagnosis = Diagnosis::new(code(Quirk::None)).relaunch_test();
    let (folder, replay) = pair(Quirk::Bonus, Recording::checkpoints);
    let report = diagnosis.run(&replay).unwrap();
    let file = report.save_findings(&replay).unwrap();
    let explained = || analysis::explain(&Replay::open(&folder).unwrap()).unwrap();
    let desync = explained().desync.unwrap();
    assert_eq!((desync.kind, &desync.machines[..]), (DesyncKind::Machine, &[Peer::P2p(1)][..]));
    assert_eq!(explained().to_string(), report.to_string());

    let saved = std::fs::read(&file).unwrap();
    std::fs::write(&file, &saved[..saved.len() / 2]).unwrap();
    assert_eq!(explained().desync.unwrap().kind, DesyncKind::Step);
    assert!(explained().next.concat().contains("damaged"));

    std::fs::write(&file, saved).unwrap();
    std::fs::remove_file(folder.path().join("peer1.retick")).unwrap();
    record(Recording::new("farm", 1, 1), Quirk::None, folder.path());
    assert_eq!(explained().desync, None);
    assert!(explained().next.concat().contains("other replays of peer1"));
}
