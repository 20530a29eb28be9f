//! A machine is blamed only after the experiments that could clear it have run.

use std::collections::HashSet;
use std::process::Command;
use std::sync::LazyLock;

use retick::analysis::{DesyncKind, Diagnosis, Verdict};
use retick::record::{Code, RecordedStep, Recording};
use retick::replay::Replay;

/// Names the folder and the slot for which a process is to record.
const RECORD: &str = "RETICK_TEST_RECORD";

/// Its order is one for the life of a process, and another in the next.
static TIED: LazyLock<HashSet<u32>> = LazyLock::new(|| (1..=100_000).collect());

fn step(winner: &mut u32, tick: u32) {
    if tick == 10 {
        *winner = *TIED.iter().next().unwrap();
    }
}

fn record(folder: &std::path::Path, slot: u8) {
    let mut winner = 0;
    let mut recorder = Recording::new("tie", 1, slot).create(folder, &winner).unwrap();
    for tick in 1..=20 {
        recorder.observe(&winner);
        recorder.begin([0, 0]);
        step(&mut winner, tick);
        recorder.end(&winner);
    }
    recorder.finish().unwrap();
}

#[test]
fn a_tie_that_each_process_breaks_its_own_way_blames_no_machine() {
    if let Some(folder) = std::env::var_os(RECORD) {
        return record(folder.as_ref(), 1);
    }
    let code = Code::from_fn(|winner: &mut u32, it: &RecordedStep<u8>| step(winner, it.tick().0));
    let relaunching = Diagnosis::new(code.clone()).relaunch_test();

    // This process is peer 0, so its steps reproduce here and those of peer 1 do not.
    let folder = tempfile::tempdir().unwrap();
    record(folder.path(), 0);
    let mut other = Command::new(std::env::current_exe().unwrap());
    other.args([std::thread::current().name().unwrap(), "--exact"]).env(RECORD, folder.path());
    assert!(other.output().unwrap().status.success());
    let replay = Replay::open(&folder).unwrap();

    let report = Diagnosis::new(code).run(&replay).unwrap();
    let desync = report.desync.as_ref().unwrap();
    assert_eq!((report.verdict, desync.tick.0), (Verdict::Desync, 10));
    assert_eq!((desync.kind, &desync.machines[..]), (DesyncKind::Step, &[][..]), "{report}");
    assert!(report.to_string().contains("blames no machine"), "{report}");

    let desync = relaunching.run(&replay).unwrap().desync.unwrap();
    assert_eq!((desync.kind, desync.machines), (DesyncKind::Unrepeatable, Vec::new()));
}
