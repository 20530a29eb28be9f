//! Large states, grids, pins, and what a desync opens on.

use egui::Key;
use egui_kittest::kittest::Queryable;
use retick::replay::Peer;
use retick::{Tick, analysis};
use retick_viewer::Viewer;
use serde::Serialize;
use serde_json::json;

use crate::driver::User;
use crate::guess::recorded;
use crate::tag::{ROUGH, play};

#[derive(Serialize)]
struct Unit {
    id: u32,
    health: u8,
    ammo: u8,
}

#[derive(Serialize)]
struct Army {
    units: Vec<Unit>,
}

#[test]
fn among_100_000_units_one_is_found_by_path_and_by_differing() {
    let replay = recorded(3, |peer, tick| {
        let health = |id| 100 - u8::from(peer == 1 && tick >= 2 && id == 73_211);
        Army { units: (0..100_000).map(|id| Unit { id, health: health(id), ammo: 7 }).collect() }
    });
    let mut user = User::opens(Viewer::new(replay));
    user.0.get_by_label_contains("units: 100000 items").click();
    user.waits();
    assert!(user.label("[3]").is_some() && user.label("[73211]").is_none());
    user.clicks("Only differing");
    assert!(user.label("[3]").is_none() && user.label("[73211]").is_some());
    user.clicks("Only differing");
    user.types("Search fields", "UNITS[99999].*o");
    user.0.get_by_label("units[99999].ammo: 7 | 7");
    assert_eq!(user.finds("99999].health"), None);
}

#[test]
fn a_long_list_unfolds_a_page_at_a_time() {
    let replay = recorded(3, |_, _| json!({"names": vec!["x"; 103]}));
    let mut user = User::opens(Viewer::new(replay));
    user.0.set_size([1280.0, 4200.0].into());
    user.0.get_by_label_contains("names: 103 items").click();
    user.waits();
    assert_eq!(user.label("[102]"), None);
    user.clicks("3 more…");
    user.sees("[102]");
}

#[test]
fn a_desync_in_a_map_opens_on_its_picture() {
    let flat = recorded(9, |peer, tick| {
        let mut tiles = vec![1_u8; 40 * 30];
        tiles[7 * 40 + 5] += u8::from(peer == 1 && tick >= 4);
        json!({"map": {"width": 40, "tiles": tiles}})
    });
    let mut user = User::opens(Viewer::new(flat));
    user.sees("1 differing cell, the first [285], at x 5, y 7");
    user.presses(Key::Comma);
    user.sees("No cell differs");

    let nested = recorded(9, |peer, tick| {
        let mut rows = vec![vec!["grass"; 12]; 10];
        rows[3][8..].fill(if peer == 1 && tick >= 4 { "ash" } else { "grass" });
        json!({"rows": rows})
    });
    let mut user = User::opens(Viewer::new(nested));
    user.sees("4 differing cells, the first [3][8]");
    user.clicks("Fields");
    user.0.get_by_label_contains("rows: 10 items").click();
    user.waits();
    user.sees("12 × 10");
}

#[test]
fn a_pin_follows_its_unit_when_those_before_it_die() {
    let replay = recorded(60, |_, tick| Army {
        units: (tick / 20..5).map(|id| Unit { id, health: 110 + id as u8, ammo: 0 }).collect(),
    });
    let mut user = User::opens(Viewer::new(replay).at(Peer::P2p(1), Tick(5)));
    user.types("Search fields", "[3].health");
    user.0.get_by_label("units[3].health: 113 | 113").click();
    user.waits();
    user.types("Search fields", "nothing");
    user.0.state_mut().seek(Tick(30));
    user.waits();
    assert!(user.label("113").is_some() && user.label("114").is_none());
}

#[test]
fn a_desync_opens_on_its_kind_its_evidence_and_how_it_spread() {
    let replay = recorded(200, |peer, tick| {
        let from = |first| u32::from(peer == 1 && tick >= first);
        json!({"seed": from(100), "loot": from(107), "score": from(130), "blink": from(20) - from(23)})
    });
    let user = User::opens(Viewer::new(replay).at(Peer::P2p(1), Tick(100)));
    user.sees("One step gave different results");
    user.sees("The records do not show which machine is at fault");
    user.sees("had equal inputs");
    let rows = ["seed from tick 100", "loot from tick 107", "score from tick 130"]
        .map(|row| user.sees(row));
    assert!(rows.is_sorted_by(|a, b| a.x < b.x && a.y < b.y), "{rows:?}");
    assert_eq!(user.finds("blink from"), None);
}

#[test]
fn problems_are_grouped_and_normal_corrections_are_folded_away() {
    let mut user = User::opens(Viewer::new(play("mode = 'p2p'\nseconds = 4\nrtt = 100")));
    let rows = |user: &User| {
        user.texts().iter().filter(|(text, _)| text.starts_with("Wrong guess · ")).count()
    };
    assert_eq!(rows(&user), 0);
    user.0.get_by_label_contains("Wrong guess, normal: ").click();
    user.waits();
    assert_eq!(rows(&user), 3);
}

#[test]
fn the_viewer_opens_where_the_printed_command_does() {
    let replay = play(ROUGH);
    let (peer, tick) = analysis::explain(&replay).unwrap().highlight().unwrap().place();
    let by_itself = User::opens(Viewer::new(replay.clone()));
    let by_command = User::opens(Viewer::new(replay).at(peer, tick));
    assert_eq!([by_itself.tick(), by_command.tick()], [tick.0; 2]);
    assert_eq!(by_itself.texts(), by_command.texts());
}

#[test]
fn a_link_to_a_desync_is_readable_on_a_phone() {
    let replay = recorded(200, |peer, tick| json!({"seed": u32::from(peer == 1 && tick >= 100)}));
    let mut user = User::opens(Viewer::new(replay).at(Peer::P2p(1), Tick(100)));
    user.0.set_size([390.0, 780.0].into());
    user.waits();
    assert!(user.sees("One step gave different results").x < 195.0);
    assert_eq!([user.finds("Worlds"), user.finds("Line up by")], [None; 2]);
}
