//! `retick import`, on logs as other engines write them.

#[cfg(unix)]
mod follow;
mod forms;
mod hints;
mod verdicts;

use std::fs;
use std::io::Write;
use std::ops::RangeInclusive;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::driver::Shell;
use crate::tag::ROUGH;

/// Units come and go, and their `x` is sometimes whole.
fn line(tick: u32) -> Value {
    let unit = |id: u32| {
        let x = if tick.is_multiple_of(4) {
            json!(tick / 4)
        } else {
            json!(f64::from(tick) / 4.0 + 0.1)
        };
        json!({"id": id, "x": x, "hp": 100 + id})
    };
    let units: Vec<_> = (tick / 40..=tick / 25).map(unit).collect();
    let mut state = json!({"seed": u64::MAX - u64::from(tick), "debt": i64::MIN + i64::from(tick), "units": units});
    if (60..90).contains(&tick) {
        state["storm"] = json!({"until": 90, "name": null});
    }
    json!({"tick": tick, "inputs": [tick % 3, {"fire": tick.is_multiple_of(5)}], "state": state})
}

fn text(lines: impl IntoIterator<Item = Value>) -> String {
    lines.into_iter().map(|line| format!("{line}\n")).collect()
}

fn shell(logs: &[(&str, impl AsRef<[u8]>)]) -> Shell {
    let shell = Shell::empty();
    logs.iter().for_each(|(name, log)| fs::write(shell.path(name), log).unwrap());
    shell
}

fn states(shell: &Shell, what: &str) -> Vec<[Value; 2]> {
    let lines = shell.json(&format!("export {what}"), 0);
    lines.into_iter().map(|line| [line["tick"].clone(), line["state"].clone()]).collect()
}

/// Logs that have been imported into `m`.
struct Logs {
    shell: Shell,
    summary: String,
}

impl Logs {
    #[track_caller]
    fn new(logs: &[&str], hints: &str) -> Self {
        let names = &["a", "b"][..logs.len()];
        let files = names.iter().copied().zip(logs.iter().copied()).chain([("hints", hints)]);
        let shell = shell(&Vec::from_iter(files));
        let ran = shell.run(&format!("import {} -o m --hints hints", names.join(" ")));
        assert_eq!(ran.status, 0, "{}", ran.err);
        Self { shell, summary: ran.out }
    }

    /// Two logs, for which `line` is told whether it writes the second.
    #[track_caller]
    fn of(ticks: RangeInclusive<i64>, line: impl Fn(bool, i64) -> String) -> Self {
        let log = |is_second| ticks.clone().map(|tick| line(is_second, tick) + "\n").collect();
        let [one, other]: [String; 2] = [false, true].map(log);
        Self::new(&[&one, &other], "")
    }

    fn report(&self) -> Value {
        serde_json::from_str(&self.shell.run("explain m --json").out).unwrap()
    }

    fn explained(&self) -> String {
        self.shell.run("explain m").out
    }

    /// Its tick, its field and its kind.
    fn desync(&self) -> Value {
        let desync = &self.report()["desync"];
        json!([desync["tick"], desync["path"], desync["kind"]])
    }
}

#[test]
fn every_value_comes_back_exactly_whichever_tick_a_log_starts_on() {
    for first in [0, 1, 1000] {
        let lines: Vec<_> = (first..first + 400).map(line).collect();
        let shell = shell(&[("a", text(lines.clone()))]);
        shell.json("import a -o m --json", 0);
        let expected: Vec<_> =
            lines.iter().map(|line| [line["tick"].clone(), line["state"].clone()]).collect();
        assert_eq!(states(&shell, "m"), expected);
        assert_eq!(shell.json("export m", 0)[1]["inputs"][1]["input"], lines[1]["inputs"][1]);
    }
}

#[test]
fn a_desync_is_named_by_its_entity_though_a_log_has_rollbacks_and_its_own_order_of_keys() {
    let other = |fault: u32| {
        let mut lines = Vec::new();
        for tick in 1..=300_u32 {
            // A wrong result, which the tick's next line replaces.
            if tick.is_multiple_of(10) {
                lines.extend(
                    [tick, tick + 1]
                        .map(|tick| json!({"tick": tick, "state": {"seed": "guessed"}})),
                );
                lines.pop_if(|_| tick == 300);
            }
            let mut line = line(tick);
            if tick >= fault {
                line["state"]["units"][1]["hp"] = json!(0);
            }
            lines.push(line);
        }
        // `json!` has sorted the keys, so this puts `debt` last.
        let reordered = |line: &Value| {
            let mut line = line.clone();
            let state = line["state"].as_object_mut().unwrap();
            state.remove("debt").map(|debt| state.insert("zdebt".into(), debt));
            line
        };
        text(lines.iter().map(reordered)).replace("zdebt", "debt")
    };
    let shell = shell(&[("a", text((1..=300).map(line))), ("b", other(301)), ("c", other(205))]);
    shell.json("import a b -o sound --game Duel --tick-rate 30 --json", 0);
    let report = &shell.json("explain sound --json", 0)[0];
    assert_eq!(
        [&report["verdict"], &report["coverage"]["compared"]],
        [&json!("clean"), &json!(300)]
    );
    let info = &shell.json("info sound --json", 0)[0];
    assert_eq!([&info["game"], &info["tick_rate"]], [&json!("Duel"), &json!(30)]);

    shell.json("import a c -o faulty --json", 0);
    let desync = &shell.json("explain faulty --json", 1)[0]["desync"];
    assert_eq!(
        [&desync["tick"], &desync["path"], &desync["kind"]],
        [&json!(205), &json!("units[1].hp"), &json!("step")]
    );
    assert_eq!(shell.json("explain faulty --json --ignore units[].hp", 0)[0]["verdict"], "clean");
    shell.refuses(
        "explain faulty --ignore units[].mana",
        "`units[].mana`: the state has no such field",
    );
    assert_eq!(shell.run("view faulty --size 800x500 --screenshot a.png").status, 0);
}

#[test]
fn a_log_that_is_shorter_or_has_a_hole_makes_the_match_incomplete() {
    let holed = text((1..=300).filter(|tick| !(100..150).contains(tick)).map(line));
    let shell =
        shell(&[("a", text((1..=300).map(line))), ("b", text((1..=200).map(line))), ("c", holed)]);
    shell.json("import a b c -o m --json", 0);
    let report = &shell.json("explain m --json", 0)[0];
    let gaps = report["coverage"]["gaps"].as_array().unwrap().iter();
    let gaps: Vec<_> =
        gaps.map(|gap| json!([gap["peer"], gap["from"], gap["to"], gap["why"]])).collect();
    assert_eq!(
        gaps,
        [json!(["peer1", 201, 300, "cut_off"]), json!(["peer2", 100, 149, "dropped"])]
    );
    assert_eq!(report["verdict"], "incomplete");
}

#[test]
fn the_lines_of_an_export_give_the_same_states_a_machine_at_a_time() {
    for (scenario, first, verdict) in [
        ("mode = 'p2p'\nseconds = 3\nrtt = 100", "peer0", "clean"),
        (ROUGH, "server", "incomplete"),
    ] {
        let shell = Shell::with(scenario);
        fs::write(shell.path("all"), shell.run("export m --all-versions").out).unwrap();
        shell.json("import all -o again --json", 0);
        assert_eq!(
            states(&shell, "again --peer peer0"),
            states(&shell, &format!("m --peer {first}"))
        );
        assert_eq!(shell.json("explain again --json", 0)[0]["verdict"], verdict);
    }
}

#[test]
fn a_log_saved_in_an_ordinary_way_reads_like_a_clean_one() {
    let clean = text((1..=20).map(line));
    let windows =
        format!("\u{feff}\r\n{}", clean.replace('\n', "\r\n\r\n").replace("\"tick\"", "\"Tick\""));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let unended = clean.trim_end().replace("\"tick\":20", "\"tick\":20.0");
    let shell = shell(&[
        ("a", clean.as_bytes()),
        ("b", windows.as_bytes()),
        ("c", &wide),
        ("d", unended.as_bytes()),
    ]);
    let mut import = shell
        .command("import - b c d -o m")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    import.stdin.take().unwrap().write_all(clean.as_bytes()).unwrap();
    assert!(import.wait().unwrap().success());
    let report = &shell.json("explain m --json", 0)[0];
    assert_eq!(
        [&report["verdict"], &report["coverage"]["compared"]],
        [&json!("clean"), &json!(60)]
    );
}

#[test]
fn a_cut_off_last_line_is_a_warning() {
    let whole = text((1..=20).map(line));
    let shell = shell(&[("a", &whole[..whole.len() - 9])]);
    let ran = shell.run("import a -o m");
    assert!(
        ran.status == 0 && ran.err.contains("warning: a, line 20: the last line is cut off"),
        "{}",
        ran.err
    );
    assert_eq!(states(&shell, "m").len(), 19);
}

#[test]
fn a_bad_line_is_named_with_its_file_and_number_and_nothing_is_written() {
    for (bad, words) in [
        (
            "{\"tick\": 601, \"state\": {\"x\": None}}",
            "this is not JSON: expected value at column 30",
        ),
        (
            "{\"tick\": 601, \"sta",
            "this is not JSON: EOF while parsing a string; an object must end",
        ),
        ("{\"inputs\": [], \"state\": 1}", "it has a `state` and `inputs`, but no `tick`"),
        ("{\"tick\": 1.5, \"state\": 1}", "the `tick` is a whole number, not 1.5"),
        ("{\"tick\": -1, \"state\": 1}", "the tick -1 lies far before the first"),
        ("{\"tick\": 1, \"peer\": \"server\", \"x\": 1}", "this machine is server, but an earlier"),
    ] {
        let good = text((1..=600).map(line));
        let shell = shell(&[("a", good.clone()), ("b", format!("{good}{bad}\n{good}"))]);
        shell.refuses("import a b -o m", &format!("b, line 601: {words}"));
    }
    let shell = shell(&[("a", "\n")]);
    shell.refuses("import a -o m", "a has no line with a `tick` and a state");
    shell.refuses("import missing -o m", "cannot read missing");
    shell.refuses("import - - -o m", "only one of the logs");
}

#[test]
fn a_state_over_the_limit_is_refused_once_with_its_field_and_the_limit() {
    let units = "{},".repeat(1 << 22) + "{}";
    let shell = shell(&[("a", format!(r#"{{"tick": 1, "state": {{"units": [{units}]}}}}"#))]);
    let ran = shell.run("import a -o m");
    let error = "error: a, line 1: the game's data cannot be recorded: \
                 `state.units`: a value may have 4194304 numbers, and a list as many items";
    assert_eq!((ran.status, ran.err.trim_end()), (2, error));
}

#[test]
fn an_earlier_match_is_replaced_only_by_force_and_then_wholly() {
    let shell = shell(&[("a", text((1..=20).map(line))), ("bad", "?\n".to_owned())]);
    shell.json("import a a -o m --json", 0);
    shell.refuses("import a -o m", "exists already; give --force");
    shell.refuses("import bad -o m --force", "line 1 is `?`");
    assert_eq!(shell.path("m").read_dir().unwrap().count(), 2);
    shell.json("import a -o m --force --json", 0);
    assert_eq!(shell.path("m").read_dir().unwrap().count(), 1);
}

#[test]
fn keys_keep_their_order_and_floats_every_bit() {
    let floats: Vec<_> = (2..200).map(|n| f64::from(n).sqrt() / 7.0).chain([f64::MAX]).collect();
    let state = format!(r#""state":{{"z":{},"a":{{"y":1,"b":-0.0}}}}"#, json!(floats));
    let shell = shell(&[("a", format!("{{\"tick\":1,{state}}}\n"))]);
    shell.json("import a -o m --json", 0);
    let exported = shell.command("export m").output().unwrap().stdout;
    assert!(String::from_utf8(exported).unwrap().contains(&state));
}

#[test]
fn inputs_that_differ_only_where_a_rollback_may_be_due_are_no_desync() {
    let verdict = |wrong_from: u32, rollback: &[u32]| {
        let shell = Shell::empty();
        for (name, wrong_from) in [("a", u32::MAX), ("b", wrong_from)] {
            let line = |tick: u32| {
                let x = tick + (tick + 1).saturating_sub(wrong_from);
                let input = u32::from(tick >= wrong_from);
                format!("{{\"tick\": {tick}, \"inputs\": [{input}], \"state\": {{\"x\": {x}}}}}\n")
            };
            let ticks = (0..=10).chain(rollback.iter().copied()).chain(11..=20);
            std::fs::write(shell.path(name), ticks.map(line).collect::<String>()).unwrap();
        }
        assert_eq!(shell.run("import a b -o m").status, 0);
        shell.run("explain m").out.split([':', ' ']).next().unwrap().to_owned()
    };
    assert_eq!([verdict(20, &[]), verdict(18, &[])], ["Incomplete", "Desync"]);
    assert_eq!([verdict(18, &[8, 9, 10]), verdict(15, &[8, 9, 10])], ["Incomplete", "Desync"]);
}
