//! What logs prove, and what they leave open.

use serde_json::json;

use super::{Logs, shell, text};

fn step(tick: i64, x: i64) -> String {
    json!({"tick": tick, "inputs": [0], "state": {"x": x}}).to_string()
}

fn steps(all: impl IntoIterator<Item = (i64, i64)>) -> String {
    all.into_iter().map(|(tick, x)| step(tick, x) + "\n").collect()
}

#[test]
fn a_tick_that_runs_twice_from_one_start_and_input_is_unrepeatable_even_in_one_log() {
    let log = steps([(1, 1), (2, 2), (3, 3), (4, 4), (3, 103), (4, 104), (5, 105), (6, 106)]);
    for logs in [Logs::new(&[&log, &log], ""), Logs::new(&[&log], "")] {
        assert_eq!(logs.desync(), json!([3, "x", "unrepeatable"]));
        let report = logs.report();
        assert_eq!(report["peers"][0]["rollbacks"], 1);
        assert_eq!(report["desyncs"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_rollback_is_no_fault_where_a_log_lacks_the_input_that_caused_it() {
    for input in [None, Some(1)] {
        let logs = Logs::of(1..=60, |is_second, tick| {
            let inputs = input.map(|input| [input + i64::from(is_second)]);
            let line = |x: i64| json!({"tick": tick, "inputs": inputs, "state": {"x": x}});
            if tick % 10 == 5 { text([line(-1), line(tick)]) } else { line(tick).to_string() }
        });
        let report = logs.report();
        assert_eq!(
            json!([report["verdict"], report["peers"][1]["rollbacks"]]),
            json!(["clean", 6])
        );
    }
}

#[test]
fn a_counter_that_starts_again_is_a_round_of_its_own() {
    for length in [6, 100, 600] {
        let log = |fault: i64| {
            let first = (1..=length).map(|tick| (tick, tick + fault * i64::from(tick >= 4)));
            steps(first.chain((1..=length).map(|tick| (tick, tick + 1000))))
        };
        let shell = shell(&[("a", log(0)), ("b", log(1)), ("c", steps([(1, 1)]))]);
        assert_eq!(
            shell.json("import a b -o m --json", 0)[0]["rounds"].as_array().unwrap().len(),
            2
        );
        assert_eq!(shell.json("explain m/round-1 --json", 1)[0]["desync"]["tick"], 4);
        assert_eq!(shell.json("explain m/round-2 --json", 0)[0]["verdict"], "clean");
        shell.refuses("explain m", "give one match at a time");
        shell.refuses("import c -o m", "exists already");
        shell.json("import c -o m --force --json", 0);
        assert_eq!(shell.path("m").read_dir().unwrap().count(), 1);
    }
}

#[test]
fn an_early_return_to_the_first_tick_is_a_rollback_a_round_or_a_question() {
    let rounds = |first: &str, again: &str| {
        let log = format!(
            "{{\"tick\": 1, \"x\": 1{first}}}\n{{\"tick\": 2, \"x\": 2}}\n{{\"tick\": 1, \"x\": 7{again}}}\n"
        );
        let ran = shell(&[("a", log)]).run("import a -o m");
        assert_eq!(ran.status == 2, ran.err.contains("line 3: the first tick comes again"));
        (ran.status == 0).then(|| 1 + usize::from(ran.out.contains("2 rounds")))
    };
    assert_eq!(rounds(r#", "inputs": [0, 0]"#, r#", "inputs": [0, 1]"#), Some(1));
    assert_eq!(rounds("", r#", "new_round": false"#), Some(1));
    assert_eq!(rounds("", r#", "new_round": true"#), Some(2));
    assert_eq!(rounds("", ""), None);
}

#[test]
fn checksums_that_differ_while_the_states_do_not_show_something_unrecorded() {
    for (stride, fault, state) in
        [(1, 4, Some(1)), (1, 6, Some(1)), (10, 40, Some(1)), (1, 4, None)]
    {
        let logs = Logs::of(1..=6, |is_faulty, number| {
            let tick = number * stride;
            let checksum = format!("{:x}", u64::MAX - u64::from(is_faulty && tick >= fault));
            let state = state.map(|x| format!(r#", "state": {{"x": {x}}}"#)).unwrap_or_default();
            format!(r#"{{"tick": {tick}, "checksum": "{checksum}"{state}}}"#)
        });
        assert_eq!(logs.desync(), json!([fault, null, "unrecorded"]));
    }
}

#[test]
fn a_log_that_starts_late_or_ends_early_makes_the_match_incomplete() {
    let log =
        |ticks: std::ops::Range<i64>| text(ticks.map(|tick| json!({"tick": tick, "x": tick})));
    for (ticks, missing) in [(30..40, [1, 29]), (0..20, [20, 39])] {
        let report = Logs::new(&[&log(0..40), &log(ticks)], "").report();
        let gap = &report["coverage"]["gaps"][0];
        assert_eq!(report["verdict"], "incomplete");
        assert_eq!([&gap["from"], &gap["to"]], missing);
    }
    assert_eq!(Logs::new(&[&log(0..400), &log(1..397)], "").report()["verdict"], "clean");
}

#[test]
fn other_inputs_on_the_last_line_alone_may_be_a_guess() {
    let logs = Logs::of(0..=5, |is_faulty, tick| {
        let input = i64::from(is_faulty && tick == 5);
        json!({"tick": tick, "inputs": [input], "state": {"x": tick + input}}).to_string()
    });
    assert_eq!(logs.report()["verdict"], "incomplete");
}

#[test]
fn a_sampled_log_gives_the_last_tick_that_agreed_and_a_dump_none() {
    let sampled =
        Logs::of(1..=6, |is_faulty, at| step(10 * at, at + i64::from(is_faulty && at >= 4)));
    let dumps = Logs::of(500..=500, |is_faulty, tick| {
        format!("{:#}", json!({"tick": tick, "x": is_faulty}))
    });
    for (logs, tick, last_equal, gaps) in
        [(sampled, 40, json!(30), 2), (dumps, 500, json!(null), 0)]
    {
        let report = logs.report();
        assert_eq!(logs.desync(), json!([tick, "x", "step"]));
        assert_eq!(report["desync"]["last_equal"], last_equal);
        assert_eq!(report["coverage"]["gaps"].as_array().unwrap().len(), gaps);
        assert!(!logs.explained().contains("first state"));
    }
}

#[test]
fn a_log_says_what_is_a_guess_and_what_is_confirmed() {
    let report = |fault: i64, says_confirmed: bool| {
        let logs = Logs::of(1..=20, |is_second, tick| {
            let x = i64::from(is_second && tick >= fault);
            let mut line =
                json!({"tick": tick, "inputs": [0, 0], "guessed": [1], "state": {"x": x}});
            line["confirmed"] = json!(says_confirmed.then_some(tick - 3));
            line.to_string()
        });
        let report = logs.report();
        json!([report["verdict"], report["coverage"]["compared"]])
    };
    assert_eq!(report(18, true), json!(["clean", 17]));
    assert_eq!(report(17, true), json!(["desync", 17]));
    assert_eq!(report(17, false), json!(["desync", 19]));
}

#[test]
fn a_load_that_gives_another_state_is_a_bad_restore_and_a_mark_is_told() {
    let load = json!({"tick": 2, "load": true, "state": {"x": 0}, "mark": "lag spike"});
    let log = steps([(1, 1), (2, 2), (3, 3)]) + &text([load]) + &steps([(3, 1), (4, 2)]);
    let logs = Logs::new(&[&log], "");
    assert_eq!(logs.desync(), json!([3, "x", "bad_restore"]));
    assert!(logs.explained().contains("lag spike"));
}

fn server_and_client(client: &str) -> Logs {
    let server = steps((1..=9).map(|tick| (tick, tick)));
    Logs::new(
        &[
            &format!("{{\"peer\": \"Server\"}}\n{server}"),
            &format!("{{\"peer\": \"client0\"}}\n{client}"),
        ],
        "",
    )
}

#[test]
fn a_clients_wrong_step_is_a_misprediction_if_it_heals_and_else_a_suspect() {
    let healed = server_and_client(&steps((1..=9).map(|tick| (tick, tick + i64::from(tick == 3)))));
    let report = healed.report();
    assert!(healed.summary.contains("server (`Server`): ticks 1 to 9"), "{}", healed.summary);
    assert_eq!(json!([report["verdict"], report["mode"]]), json!(["clean", "server"]));
    assert_eq!(
        [&report["coverage"]["reasons"]["mispredicted"], &report["peers"][0]["corrections"]],
        [1, 1]
    );

    let stayed = server_and_client(&steps((1..=9).map(|tick| (tick, tick + i64::from(tick >= 3)))));
    assert_eq!(stayed.desync(), json!([3, "x", "unexplained"]));
}

#[test]
fn a_client_that_logs_its_snapshots_has_its_rollbacks_and_its_desyncs() {
    let client = |key: &str, fault: i64| {
        let guess = |tick: i64| json!({"tick": tick, "inputs": [1], "state": {"x": -tick}});
        let snapshot = json!({"tick": 3, key: true, "state": {"x": 3}});
        let rest = (4..=9).map(|tick| (tick, tick + fault * i64::from(tick >= 6)));
        steps([(1, 1), (2, 2)]) + &text([guess(3), guess(4), guess(5), snapshot]) + &steps(rest)
    };
    let report = server_and_client(&client("snapshot", 0)).report();
    let peer = &report["peers"][0];
    assert_eq!(report["verdict"], "clean");
    assert_eq!([&peer["corrections"], &peer["rollbacks"], &peer["deepest_rollback"]], [1, 1, 2]);
    for key in ["snapshot", "load", "confirmed"] {
        let logs = server_and_client(&(client(key, 1) + r#"{"mark": "the end"}"#));
        assert_eq!(logs.desync(), json!([6, "x", "step"]));
        assert!(!logs.summary.contains("left out"), "{}", logs.summary);
    }
}

#[test]
fn rounded_floats_are_noticed_and_nothing_is_called_equal() {
    let logs = |print: fn(f64) -> String, fault: f64| {
        Logs::of(1..=300, move |is_faulty, tick| {
            let drift = if is_faulty && tick >= 100 {
                fault * 1.1_f64.powi(tick as i32 - 100)
            } else {
                0.0
            };
            let x = print((tick as f64).sqrt() * 3.3 + drift);
            format!(r#"{{"tick": {tick}, "inputs": [0], "state": {{"x": {x}}}}}"#)
        })
    };
    let rounded: [fn(f64) -> String; 4] = [
        |x| format!("{x:.6}"),
        |x| format!("{x:.13e}"),
        |x| format!("{x:.2}"),
        |x| format!("\"({x:.6}, 0)\""),
    ];
    for print in rounded {
        assert_eq!(logs(print, 0.0).report()["verdict"], "incomplete", "{}", print(0.1));
        let faulty = logs(print, 1e-9);
        let report = faulty.report();
        assert_eq!(report["coverage"]["unseen"][0]["why"], "rounded");
        assert_eq!(report["desync"]["last_equal"], json!(null));
        assert!(!faulty.explained().contains("were equal"));
    }
    let exact: [fn(f64) -> String; 3] = [
        |x| x.to_string(),
        |x| (x as f32).to_string(),
        |x| ((x * 256.0).round() / 256.0).to_string(),
    ];
    for print in exact {
        assert_eq!(logs(print, 0.0).report()["verdict"], "clean", "{}", print(0.1));
    }
    assert_eq!(logs(exact[0], 1e-9).desync(), json!([100, "x", "step"]));
}
