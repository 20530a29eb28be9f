//! `retick import --hints`.

use serde_json::json;

use super::{Logs, shell, text};

fn logs(hints: &str) -> Logs {
    let log = |is_faulty: bool| {
        text((0..=5).map(|tick| {
            let unit = |serial: i64| {
                let hp = 100 - i64::from(is_faulty && tick >= 3 && serial == 2);
                json!({"serial": serial, "hp": hp, "x": serial << 15, "kind": serial * 2 - 2})
            };
            let units = if is_faulty { [3, 2, 1] } else { [1, 2, 3] }.map(unit);
            json!({"tick": tick, "state": {"u": units, "sparks": is_faulty && tick >= 1}})
        }))
    };
    Logs::new(&[&log(false), &log(true)], hints)
}

#[test]
fn a_set_an_id_and_a_cosmetic_field_leave_only_the_real_difference() {
    let plain = logs("");
    assert_eq!(plain.report()["desync"]["tick"], 0);
    assert!(plain.explained().contains("`set = ["));
    let hinted = logs("set = ['u']\nid = ['u[].serial']\ncosmetic = ['sparks']");
    assert_eq!(hinted.desync(), json!([3, "u[1].hp", "step"]));
    assert_eq!(hinted.report()["desync"]["entity"], 2);
}

#[test]
fn fixed_point_and_named_values_show_as_such_and_a_value_without_a_name_stays() {
    for names in ["['worker', 'scout', 'archer']", "{ 0 = 'worker', 2 = 'archer', 9 = 'king' }"] {
        let logs = logs(&format!("fixed = {{ 'u[].x' = 16 }}\nnames = {{ 'u[].kind' = {names} }}"));
        let units = &logs.shell.json("export m --peer peer0", 0)[5]["state"]["u"];
        let shown = [0, 1, 2].map(|at| json!([units[at]["x"], units[at]["kind"]]));
        assert_eq!(json!(shown), json!([[0.5, "worker"], [1.0, "archer"], [1.5, 4]]));
    }
}

#[test]
fn the_manuals_hints_file_fits_a_state_of_its_shape() {
    let (_, rest) = include_str!("../../../../docs/state.md").split_once("```toml\nid =").unwrap();
    let hints = format!("id ={}", rest.split("```").next().unwrap());
    let unit = json!({"serial": 1, "sparks": 0, "x": 1, "y": 2, "kind": 1, "hp": 3});
    let log = text([json!({"tick": 1, "state": {"units": [unit], "camera": 0, "phase": 4}})]);
    let ran = shell(&[("a", log), ("h", hints)]).run("import a -o m --hints h");
    assert_eq!((ran.status, &*ran.err), (0, ""));
}

#[test]
fn a_wrong_hint_is_refused_and_one_that_fits_nothing_is_told() {
    let log = text([json!({"tick": 1, "state": {"hp": 0.5}})]);
    for (hints, words) in [
        ("\nsets = ['u']", "line 2: unknown field `sets`, expected one of `id`, `set`"),
        ("set = ['u[']", "line 1:"),
        ("names = { hp = ['a', 'a'] }", "needs a name of its own"),
        ("fixed = { hp = 16 }", "`hp`: this hint is wrong: it is not an integer"),
        ("[scene]\nmin = [0, 0]", "missing field `max`"),
    ] {
        shell(&[("a", &*log), ("h", hints)]).refuses("import a -o m --hints h", words);
    }
    let hints = "\u{feff}set = ['units']\r\n[scene]\nmin = [0, 0]\nmax = [1, 1]\n\
                 layer = [{ items = 'ships', x = 'x', y = 'y' }]";
    let ran = shell(&[("a", &*log), ("h", hints)]).run("import a -o m --hints h");
    let is_told =
        ["there is no field `units`", "`ships` draws nothing"].map(|it| ran.err.contains(it));
    assert_eq!((ran.status, is_told), (0, [true; 2]), "{}", ran.err);
}
