//! Players' names, which come from strangers.

use egui::{Key, MissingGlyphPolicy};
use retick::internal::replay::{Name, Record, Replay};
use retick::{PlayerId, Tick};
use retick_viewer::Viewer;
use serde_json::json;

use crate::driver::{Shell, User};
use crate::tag::{self, FAULTY};

/// It would clear a terminal, turn a line round and leave a folder.
const HOSTILE: &str = "\u{9b}2J\u{202e}../";
const SHOWN: &str = r"\u009b2J\u202e../";

/// Beside the match in `m`, one in `named.retick` whose first players have these names.
fn shell(names: &[&str]) -> Shell {
    let shell = Shell::with(FAULTY);
    let name = |(slot, text): (u8, &&str)| Record::Name(Name::new(PlayerId::new(slot), text));
    let file = tag::amended("players = 4\nseconds = 12", (0..).zip(names).map(name));
    std::fs::write(shell.path("named.retick"), file).unwrap();
    shell
}

#[test]
fn info_lists_names_as_text() {
    let shell = shell(&[HOSTILE, " ", "美咲"]);
    let names = json!([{"player": "0", "name": SHOWN}, {"player": "2", "name": "美咲"}]);
    assert_eq!(shell.json("info named.retick --json", 0)[0]["names"], names);
    let out = shell.run("info named.retick").out;
    assert!(out.contains(&format!("player 0  {SHOWN}\nplayer 2  美咲\n")), "{out}");
    assert_eq!(shell.json("info m --json", 0)[0]["names"], json!([]));
}

#[test]
fn watching_shows_names_in_the_world_the_feed_and_the_menu() {
    let shell = shell(&["elk", HOSTILE, &"long".repeat(16)]);
    let mut user = User::opens(Viewer::new(Replay::open(shell.path("named.retick")).unwrap()));
    user.presses(Key::W);
    user.0.state_mut().seek(Tick(300));
    user.waits();
    for label in ["elk", SHOWN, "longlonglonglonglon…", "Runner 3"] {
        assert!(user.label(label).is_some(), "no {label}");
    }
    user.sees("tagged: by elk");
    user.sees(&format!("tagged: by {SHOWN}"));
    user.sees("tagged: by 3");
    user.clicks("Whom to follow");
    user.clicks("elk");
    assert!(user.texts().iter().any(|(text, at)| text == "elk" && (at.x - 640.0).abs() < 2.0));
}

#[test]
fn the_library_shows_and_finds_names_and_keeps_them_out_of_file_names() {
    let shell = shell(&[HOSTILE, "Ада"]);
    let mut user = User::opens(Viewer::library().matches_in(shell.path("")));
    user.sees(&format!("4: {SHOWN}, Ада"));
    assert!(user.label("m").is_some());
    user.types("Search", "ада");
    assert_eq!(user.label("m"), None);
    user.clicks("Export…");
    let suggested =
        user.texts().into_iter().rfind(|(text, _)| text.ends_with(".retick")).unwrap().0;
    assert!(suggested.ends_with("named.retick") && !suggested.contains(".."), "{suggested}");
}

#[test]
fn a_name_in_a_script_that_the_fonts_lack_stays_text() {
    let shell = shell(&["美咲 \u{10fffd}"]);
    let mut user = User::opens(Viewer::new(Replay::open(shell.path("named.retick")).unwrap()));
    // No system has a font for the last character, so the search for one must end by itself.
    user.0.ctx.set_missing_glyph_policy(MissingGlyphPolicy::Tofu);
    [Key::W, Key::End].into_iter().for_each(|key| user.presses(key));
    user.sees("美咲");
}
