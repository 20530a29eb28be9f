//! `retick import --follow`.

use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use retick::Tick;
use retick::replay::Replay;

use super::{line, text};
use crate::driver::Shell;

#[test]
fn logs_are_imported_while_they_grow_and_a_signal_finishes_the_replays() {
    let shell = Shell::empty();
    let mut command = shell.command("import a b -o m --follow");
    let mut import = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut logs = ["a", "b"].map(|name| File::create(shell.path(name)).unwrap());
    let whole = text((1..=400).map(line));
    // The game is in the middle of a line.
    let (start, rest) = whole.as_bytes().split_at(whole.len() / 2);
    logs.iter_mut().for_each(|log| log.write_all(start).unwrap());

    let has_grown = || {
        std::thread::sleep(Duration::from_millis(20));
        let open = |name| Replay::open(shell.path(name)).ok()?.ticks();
        let ticks = ["m/peer0.retick", "m/peer1.retick"].map(open);
        ticks.iter().all(|ticks| ticks.as_ref().is_some_and(|it| *it.end() >= Tick(90)))
    };
    let has_grown = (0..1000).any(|_| has_grown());
    logs.iter_mut().for_each(|log| log.write_all(rest).unwrap());
    Command::new("kill").arg(import.id().to_string()).status().unwrap();
    assert!(import.wait().unwrap().success() && has_grown);

    let report = &shell.json("explain m --json", 0)[0];
    assert_eq!(report["verdict"], "clean");
    assert_eq!(report["coverage"]["compared"], 400);
}

#[test]
fn a_bad_line_ends_the_following_of_every_log() {
    let shell = super::shell(&[("a", text((1..=20).map(line))), ("b", "{\"tick\": 1,,}\n".into())]);
    let ran = shell.run("import a b missing -o m --follow");
    assert!(ran.status == 2 && ran.err.contains("b, line 1: this is not JSON"), "{}", ran.err);
    assert_eq!(shell.json("export m", 0).len(), 20);
}
