//! The ordinary forms of a log, which read like clean ones.

use std::io::Write;

use serde_json::{Value, json};

use super::{Logs, line, shell, states, text};

/// Six ticks, of which `write` is given each one's number and an `x` that is wrong from tick 4 on
/// in the second log.
fn wrong_from_4(write: impl Fn(i64, i64) -> String) -> Logs {
    Logs::of(1..=6, |is_faulty, tick| write(tick, tick + i64::from(is_faulty && tick >= 4)))
}

#[test]
fn the_tick_the_state_and_the_inputs_go_by_the_names_that_games_give_them() {
    for form in [
        r#"{"frame": T, "inputs": [0], "state": {"x": X}}"#,
        r#"{"FrameNumber": "T", "Input": {"dx": 1}, "State": {"x": X}}"#,
        r#"{"tick": T, "x": X}"#,
        r#"{"state": {"tick": T, "x": X}}"#,
        r#"{"tick": T, "inputs": {"1": {"dx": 1}, "1547863926": {"dx": 0}}, "state": {"x": X}}"#,
        r#"12:00:01 [Info] {"tick": T, "state": {"x": X}}"#,
        "{\n  \"tick\": T,\n  \"state\": {\n    \"x\": X, \"a\": \"}\"\n  }\n},",
    ] {
        let fill = |tick: i64, x: i64| {
            form.replace(": T", &format!(": {tick}"))
                .replace("\"T\"", &format!("\"{tick}\""))
                .replace('X', &x.to_string())
        };
        assert_eq!(wrong_from_4(fill).desync(), json!([4, "x", "step"]), "{form}");
    }
}

#[test]
fn inputs_by_name_keep_their_players_whatever_their_order() {
    let logs = Logs::of(1..=9, |is_faulty, tick| {
        let (bob, x) = (i64::from(is_faulty && tick == 4), i64::from(is_faulty && tick >= 4));
        let inputs = match is_faulty {
            true => format!(r#""bob": {bob}, "ann": 5"#),
            false => format!(r#""ann": 5, "bob": {bob}"#),
        };
        format!(r#"{{"tick": {tick}, "inputs": {{{inputs}}}, "state": {{"x": {x}}}}}"#)
    });
    assert_eq!(logs.desync(), json!([4, "x", "inputs"]));
    assert!(logs.explained().contains("Player 1's input was 0 on peer0, but 1 on peer1"));
}

#[test]
fn a_key_beside_the_state_is_compared_or_named() {
    for state in [r#""playing""#, r#"{"x": 1}"#] {
        let logs = Logs::of(0..=5, |is_faulty, tick| {
            let hp = 100 - i64::from(is_faulty && tick >= 3);
            format!(r#"{{"tick": {tick}, "state": {state}, "hp": {hp}}}"#)
        });
        assert_eq!(logs.desync(), json!([3, "hp", "step"]));
        assert!(logs.summary.contains("a: compared as fields of the state: `hp`"));
    }
    let logs = Logs::of(1..=5, |is_late, tick| {
        let time = tick * 16 + i64::from(is_late);
        format!(
            "{{\"tick\": {tick}, \"time\": {time}, \"state\": {{\"time\": 1, \"a\": 1, \"a\": 2}}}}\n\
             {{\"tick\": {tick}, \"event\": \"hit\"}}"
        )
    });
    let report = logs.report();
    assert_eq!(report["verdict"], "clean");
    assert_eq!(report["coverage"]["unseen"], json!([{"what": "line_time", "why": "ignored"}]));
    for note in [
        "recorded, but not compared: `line_time`",
        "left out, on 5 lines without a tick or a state: `event`",
        "twice in one object, where the later counts: `a`",
    ] {
        assert!(logs.summary.contains(note), "{}", logs.summary);
    }
}

#[test]
fn a_field_that_one_machine_lacks_is_nothing_there() {
    let logs = wrong_from_4(|tick, x| {
        let extra = if x == tick { "" } else { r#", "storm": 1"# };
        format!(r#"{{"tick": {tick}, "units": [{{"id": 1}}]{extra}}}"#)
    });
    assert!(logs.explained().contains("storm is nothing on peer0, but 1 on peer1"));
}

#[test]
fn an_engines_own_lines_are_skipped_and_counted() {
    let logs = wrong_from_4(|tick, x| {
        let own = if tick == 1 { "Some Engine 3.2, starting\n{volume:3}\n" } else { "" };
        format!(r#"{own}{{"tick": {tick}, "state": {{"x": {x}}}}}"#)
    });
    assert_eq!(logs.desync(), json!([4, "x", "step"]));
    let note = "b: skipped 2 lines of other text, from line 1 on: `Some Engine 3.2, starting`";
    assert!(logs.summary.contains(note), "{}", logs.summary);
}

#[test]
fn nan_and_infinity_are_read_as_python_and_godot_print_them() {
    for (infinity, nan) in [("Infinity", "NaN"), ("-inf", "nan"), ("1e99999", "-nan")] {
        let logs = wrong_from_4(|tick, x| {
            let dir = if x == tick { "1.0" } else { nan };
            format!(r#"{{"tick": {tick}, "state": {{"best": {infinity}, "dir": {dir}}}}}"#)
        });
        assert_eq!(logs.desync(), json!([4, "dir", "step"]));
        assert_eq!(logs.report()["desync"]["clues"], json!(["nan"]));
    }
}

#[test]
fn vectors_and_hexadecimal_floats_in_text_are_numbers() {
    let texts = [
        ("(1, -0.5)", json!({"x": 1, "y": -0.5})),
        ("Vector3( 1, 2, 3 )", json!({"x": 1, "y": 2, "z": 3})),
        ("((1, 0), (0, 1))", json!([{"x": 1, "y": 0}, {"x": 0, "y": 1}])),
        ("-0x1.8p-1", json!(-0.75)),
    ];
    let kept = ["Move(1, 2)", "(1,5, 2,5)", "(1)", "(1, 2, 3, 4, 5)", "0x10"];
    let all = texts.into_iter().chain(kept.map(|text| (text, json!(text))));
    let (written, read): (Vec<_>, Vec<_>) = all.unzip();
    let shell = shell(&[("a", text([json!({"tick": 1, "state": written})]))]);
    shell.json("import a -o m --json", 0);
    assert_eq!(states(&shell, "m"), [[json!(1), Value::from(read)]]);
}

#[test]
fn a_missing_unit_is_one_difference_whatever_its_id_is_called() {
    for id in ["Id", "entity_id", "UID", "unitId"] {
        let logs = Logs::of(1..=6, |is_faulty, tick| {
            let alive = (100..105).filter(|&unit| !(is_faulty && tick >= 4 && unit == 101));
            let units: Vec<_> = alive.map(|unit| json!({id: unit, "Hp": unit * tick})).collect();
            json!({"Tick": tick, "State": {"Units": units}}).to_string()
        });
        let desync = &logs.report()["desync"];
        assert_eq!([&desync["tick"], &desync["field_count"], &desync["entity"]], [4, 1, 101]);
    }
}

#[test]
fn ticks_below_0_are_moved_up_and_the_report_says_so() {
    let logs = Logs::of(-123..=9, |is_faulty, tick| {
        json!({"frame": tick, "x": is_faulty && tick >= -5}).to_string()
    });
    assert_eq!(logs.desync(), json!([995, "x", "step"]));
    assert!(logs.summary.contains("1000 is added to each"));
    assert!(logs.explained().contains("1000 is added to each"));
}

#[test]
fn gzip_other_line_ends_and_a_list_of_lines_read_like_a_plain_log() {
    let plain = text((1..=20).map(line));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(plain.as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    let list = Value::from_iter((1..=20).map(line));
    let shell = shell(&[
        ("a", plain.as_bytes()),
        ("gzip", &gzip),
        ("cr", plain.replace('\n', "\r").as_bytes()),
        ("list", list.to_string().as_bytes()),
        ("pretty", format!("{list:#}").as_bytes()),
        ("cut", &gzip[..gzip.len() - 30]),
    ]);
    shell.json("import a gzip cr list pretty -o m --json", 0);
    let report = &shell.json("explain m --json", 0)[0];
    assert_eq!(json!([report["verdict"], report["coverage"]["compared"]]), json!(["clean", 80]));
    let ran = shell.run("import cut -o n");
    assert!(ran.status == 0 && ran.err.contains("cut is cut off after line"), "{}", ran.err);
}

#[test]
fn the_limit_on_nesting_is_named() {
    let nested =
        |depth| format!("{{\"tick\": 1, \"state\": {}{}}}\n", "[".repeat(depth), "]".repeat(depth));
    let shell = shell(&[("a", nested(20)), ("b", nested(127))]);
    shell.json("import a -o m --json", 0);
    shell.refuses("import b -o n", "b, line 1: a line may nest 127 levels deep");
}
