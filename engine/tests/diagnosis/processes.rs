//! A machine is blamed only after the experiments that could clear it have run. Those take new
//! processes, as does the debugger.

use std::collections::HashSet;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use retick::analysis::{DesyncKind, Diagnosis, Verdict};
use retick::record::{Code, RecordedStep, Recording};
use retick::replay::Replay;

/// Names the folder and the slot for which a process is to record.
const RECORD: &str = "RETICK_TEST_RECORD";

/// Has a process give its terminal to gdb.
const DEBUG: &str = "RETICK_TEST_DEBUG";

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

#[test]
fn the_user_is_left_in_gdb_at_the_first_write_that_differs() {
    fn earn(gold: &mut u32, slot: u8) {
        for turn in 0..5 {
            *std::hint::black_box(&mut *gold) += 1 + u32::from(turn == 3 && slot == 1);
        }
    }
    let slot = |step: &RecordedStep<u8>| step.peer().player().unwrap().slot();
    let code = Code::from_fn(move |gold: &mut u32, step| earn(gold, slot(step)));
    let diagnosis = Diagnosis::new(code).relaunch_test();
    let file = |slot| {
        let mut gold = 0;
        let mut recorder = Recording::new("gold", 1, slot).in_memory(&gold).unwrap();
        recorder.begin([0_u8, 0]);
        earn(&mut gold, slot);
        recorder.end(&gold);
        (format!("peer{slot}"), recorder.into_bytes().unwrap())
    };
    let replay = Replay::from_bytes([0, 1].map(file)).unwrap();
    let report = diagnosis.run(&replay).unwrap();
    let trace = &report.desync.as_ref().unwrap().trace;
    if trace.runs.is_empty() {
        return crate::demand_note_on_gdb(trace);
    } else if std::env::var_os(DEBUG).is_some() {
        return diagnosis.debug(&replay, &report).unwrap();
    }

    let mut user = Command::new(std::env::current_exe().unwrap());
    user.args([std::thread::current().name().unwrap(), "--exact"]).env(DEBUG, "1");
    let mut user = user.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    user.stdin.take().unwrap().write_all(b"continue\nquit\n").unwrap();
    let seen = String::from_utf8(user.wait_with_output().unwrap().stdout).unwrap();
    let (before, after) = seen.split_once("(gdb)").unwrap();
    assert!(before.contains("+= 1 + u32::from(turn == 3"), "{seen}");
    assert!(after.contains("Old value = 4") && after.contains("New value = 5"), "{seen}");
}
