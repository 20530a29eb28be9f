//! When a field changed: `retick history`, and the viewer's jumps.

use std::fs;

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use retick::Tick;
use retick::record::{Input, Recorder, Recording, Source};
use retick::replay::Peer;
use retick_viewer::Viewer;
use serde_json::{Value, json};

use crate::driver::{Shell, User};
use crate::guess::recorded;
use crate::tag::FAULTY;

const LEAK: &str = "\
next_id changed on 4 of the ticks 0 to 300. Here the machines are first seen to differ on tick 120.

  tick  machines      value  how                         recorded writes
     0  peer0, peer1  0      first value
   100  peer0, peer1  1      in the step                 `spawn` (src/units.rs:12)
*  120  peer0         2      between two steps           src/preview.rs:31
*  200  peer0         3      in the step                 `spawn` (src/units.rs:12)
*  200  peer1         2      in the step                 `spawn` (src/units.rs:12)
*  250  peer2         2      first value, by a snapshot
*  300  peer0         4      in the step                 `spawn` (src/units.rs:12)
*  300  peer1, peer2  3      in the step                 `spawn` (src/units.rs:12)

* Another machine did not have this value on that tick.
Not known:
  peer2, ticks 0 to 249: no state is recorded
";

fn source(fields: &str, file: &str, line: u32) -> Source {
    Source::new(fields.parse().unwrap()).at(file, line)
}

fn recorder(slot: u8, state: &Value) -> Recorder {
    Recording::new("unseen", 1, slot).in_memory(state).unwrap()
}

/// The recorders' files as the match `m`. They are those of `peer0`, `peer1`, and so on.
fn saved(recorders: impl IntoIterator<Item = Recorder>) -> Shell {
    let shell = Shell::empty();
    fs::create_dir(shell.path("m")).unwrap();
    for (slot, recorder) in recorders.into_iter().enumerate() {
        let file = shell.path(format!("m/peer{slot}.retick"));
        fs::write(file, recorder.into_bytes().unwrap()).unwrap();
    }
    shell
}

/// One peer's match, in which `state` gives the state of each tick.
fn played(ticks: u32, state: impl Fn(u32) -> Value) -> Shell {
    let mut recorder = recorder(0, &state(0));
    for tick in 1..=ticks {
        recorder.begin([0]);
        recorder.end(&state(tick));
    }
    saved([recorder])
}

#[track_caller]
fn history(shell: &Shell, flags: &str) -> Value {
    shell.json(&format!("history m --json {flags}"), 0).remove(0)
}

/// Those keys of each item of `list`.
fn columns(list: &Value, keys: &[&str]) -> Value {
    let row = |item: &Value| keys.iter().map(|key| item[*key].clone()).collect::<Value>();
    list.as_array().unwrap().iter().map(row).collect()
}

/// Peer 0 takes an id between two steps. Peer 2 joins late, with peer 1's state.
fn leaked() -> Shell {
    let state = |next_id: u32| json!({"next_id": next_id, "name": "leak"});
    let spawn = source("next_id", "src/units.rs", 12).label("spawn");
    saved([0_u8, 1, 2].map(|slot| {
        let (joined, mut next_id) = if slot == 2 { (250_u32, 2_u32) } else { (0, 0) };
        let mut recorder = recorder(slot, &state(0));
        if joined > 0 {
            recorder.snapshot(Tick(joined), &state(next_id));
        }
        for tick in joined + 1..=300 {
            if (slot, tick) == (0, 120) {
                next_id += 1;
                recorder.wrote(&source("next_id", "src/preview.rs", 31), next_id, 0);
                recorder.observe(&state(next_id));
            }
            recorder.begin([0, 0, 0]);
            recorder.wrote(&source("name", "src/other.rs", 1), 1, 0);
            if tick.is_multiple_of(100) {
                next_id += 1;
                recorder.wrote(&spawn, next_id, 0);
            }
            recorder.end(&state(next_id));
        }
        recorder
    }))
}

#[test]
fn a_leak_long_before_a_join_is_shown_with_its_line() {
    let shell = leaked();
    let ran = shell.run("history m --field next_id");
    assert_eq!((ran.status, ran.out.as_str()), (0, LEAK), "{}", ran.err);
    let leak = &history(&shell, "--field next_id")["changes"][2];
    assert_eq!([&leak["how"], &leak["differs"]], [&json!("between_steps"), &json!(true)]);
    assert_eq!(leak["writes"][0]["place"]["line"], 31);
}

#[test]
fn a_range_opens_with_its_first_value_or_with_a_change_on_its_first_tick() {
    let shell = leaked();
    let rows = |ticks: &str| {
        let history = history(&shell, &format!("--field next_id --ticks {ticks}"));
        columns(&history["changes"], &["tick", "how", "value"])
    };
    assert_eq!(rows("50..100"), json!([[50, "first", 0]]));
    assert_eq!(rows("100..101"), json!([[100, "step", 1]]));
}

#[test]
fn only_final_versions_count_and_a_bad_load_is_shown_as_one() {
    let gold = |gold: u32| json!({"gold": gold});
    let mut recorder = recorder(0, &gold(0));
    recorder.begin_with([Input::Known(0), Input::Guessed(0)]);
    recorder.end(&gold(99));
    recorder.restore(Tick(0), &gold(7));
    recorder.begin([0, 1]);
    recorder.end(&gold(8));
    recorder.confirm(Tick(1));
    recorder.begin_with([Input::Known(0), Input::Guessed(1)]);
    recorder.end(&gold(50));
    let history = history(&saved([recorder]), "--field gold");
    assert_eq!(
        columns(&history["changes"], &["tick", "how", "value"]),
        json!([[0, "first", 0], [1, "load", 7], [1, "step", 8]])
    );
    assert_eq!(
        columns(&history["unknown"], &["from", "to", "why"]),
        json!([[2, 2, "unconfirmed"]])
    );
}

#[test]
fn a_change_across_missing_ticks_is_given_to_no_step() {
    let mut recorder = recorder(0, &json!({"gold": 0}));
    recorder.begin([0]);
    recorder.end(&json!({"gold": 0}));
    recorder.jump(Tick(9));
    recorder.begin([0]);
    recorder.wrote(&source("gold", "src/mine.rs", 3), 1, 0);
    recorder.end(&json!({"gold": 5}));
    let history = history(&saved([recorder]), "--field gold");
    assert_eq!(
        columns(&history["changes"], &["tick", "how", "after", "writes"]),
        json!([[0, "first", null, []], [10, "unknown", 1, []]])
    );
    assert_eq!(columns(&history["unknown"], &["from", "to", "why"]), json!([[2, 9, "missing"]]));
}

#[test]
fn an_item_is_followed_by_its_id_from_when_it_appears_until_it_is_gone() {
    let shell = played(60, |tick| {
        let unit = |id: u32| json!({"id": id, "health": 10 * id + u32::from(tick >= 25)});
        json!({"units": (tick / 20..3 + tick / 30).map(unit).collect::<Value>()})
    });
    let first = history(&shell, "--field units[1].health");
    assert_eq!(first["entity"], 1);
    assert_eq!(
        columns(&first["changes"], &["tick", "exists", "value"]),
        json!([[0, true, 10], [25, true, 11], [40, false, null]])
    );
    let later = history(&shell, "--field units[1].health --at 45");
    assert_eq!(columns(&later["changes"], &["tick", "value"]), json!([[0, null], [30, 31]]));
}

#[test]
fn of_a_large_value_the_part_that_changed_is_shown() {
    let shell = played(9, |tick| {
        let tile = |at: u32| u32::from(at == 70 && tick >= 4);
        json!({"tiles": (0..100 + tick / 8).map(tile).collect::<Value>()})
    });
    assert_eq!(
        columns(&history(&shell, "--field tiles")["changes"], &["tick", "text"]),
        json!([[0, "100 items"], [4, "first change: tiles[70] is 1"], [8, "101 items"]])
    );
}

#[test]
fn writes_to_any_item_are_counted_and_not_claimed_for_one() {
    let state = |health: u32| json!({"units": [{"health": health}]});
    let mut recorder = recorder(0, &state(9));
    recorder.begin([0]);
    for line in (1..=6).chain(1..=6) {
        recorder.wrote(&source("units[].health", "src/\u{1b}[2J.rs", line), 1, 0);
    }
    recorder.wrote(&source("units[].health", "src/idle.rs", 1), 0, 0);
    recorder.end(&state(8));
    let out = saved([recorder]).run("history m --field units[0].health").out;
    assert!(out.contains(".rs:4 to units[].health and 2 more"), "{out}");
    assert!(out.contains("do not say which items") && !out.contains('\u{1b}'), "{out}");
}

#[test]
fn a_client_has_its_predictions_and_otherwise_only_snapshots() {
    let history = history(&Shell::with(FAULTY), "--field runners[1].pos.x --ticks 290..310");
    let rows = columns(&history["changes"], &["tick", "peers", "differs"]);
    assert!(rows.as_array().unwrap().contains(&json!([300, ["client1"], true])), "{rows}");
    let unknown = columns(&history["unknown"], &["peer", "why"]);
    let is_unknown = unknown.as_array().unwrap().contains(&json!(["client0", "not_simulated"]));
    assert!(is_unknown, "{unknown}");
}

#[test]
fn damage_is_said() {
    let shell = Shell::with("mode = 'p2p'\nseconds = 12\nrtt = 60");
    let mut bytes = fs::read(shell.path("m/peer1.retick")).unwrap();
    let late = bytes.len() * 4 / 5;
    bytes[late] ^= 0x10;
    fs::write(shell.path("m/peer1.retick"), bytes).unwrap();
    let out = shell.run("history m --field tags").out;
    assert!(out.contains("Not known:") && out.contains("its file is damaged"), "{out}");
}

#[test]
fn a_long_list_ends_at_its_limit_and_says_how_to_go_on() {
    let shell = played(10_050, |tick| json!({"clock": tick}));
    let out = shell.run("history m --field clock").out;
    assert!(out.starts_with("clock changed on 9999 of the ticks 0 to 9999."), "{out:.200}");
    assert!(out.contains("`--ticks 10000..`"));
    let rest = history(&shell, "--field clock --ticks 10000..");
    assert_eq!(rest["changes"].as_array().unwrap().len(), 51);
    assert!(rest["continues_at"].is_null());
}

#[test]
fn a_field_or_ticks_that_the_match_lacks_are_refused() {
    let shell = Shell::with(FAULTY);
    shell.refuses("history m --field tag", "no field `tag`; it has runners and tags");
    shell.refuses("history m --field runners[].pos", "name one item");
    shell.refuses("history m --field runners[7].pos", "no machine has `runners[7].pos`");
    shell.refuses("history m --field tags --ticks 5000..6000", "it has ticks 0 to 720");
}

/// Unit 3 is hurt on ticks 30 and 900, and on peer 0 also on 950. Those before it die in between.
fn watching_a_unit() -> User {
    let replay = recorded(1000, |peer, tick| {
        let hits = [tick >= 30, tick >= 900, tick >= 950 && peer == 0].map(u32::from);
        let health = |id: u32| if id == 3 { 100 - hits.iter().sum::<u32>() } else { tick / 7 };
        let unit = |id: u32| json!({"id": id, "health": health(id)});
        json!({"units": ((tick / 200).min(2)..6).map(unit).collect::<Value>()})
    });
    User::opens(Viewer::new(replay).at(Peer::P2p(1), Tick(5)))
}

#[test]
fn the_viewer_jumps_between_the_changes_of_a_field() {
    let mut user = watching_a_unit();
    user.presses(Key::J);
    user.sees("Click a field");
    user.types("Search fields", "[3].health");
    user.clicks("units[3].health: 100 | 100");
    user.clicks("Next change");
    assert_eq!(user.tick(), 30);
    user.sees("was set in the step");
    for (modifiers, tick, note) in [
        (Modifiers::NONE, 900, "the value of tick 900"),
        (Modifiers::NONE, 900, "No later change is recorded on peer1"),
        (Modifiers::SHIFT, 30, "the value of tick 30"),
        (Modifiers::SHIFT, 30, "No earlier change is recorded on peer1"),
    ] {
        user.holds(modifiers, Key::J);
        assert_eq!(user.tick(), tick);
        user.sees(note);
    }
}

#[test]
fn a_rows_menu_jumps_on_the_other_machine_too() {
    let mut user = watching_a_unit();
    user.types("Search fields", "[3].health");
    user.0.get_by_label("units[3].health: 100 | 100").click_secondary();
    user.waits();
    user.clicks("Next change on peer0");
    for tick in [30, 900, 950] {
        assert_eq!(user.tick(), tick);
        user.presses(Key::J);
    }
    user.sees("No later change is recorded on peer0");
}
