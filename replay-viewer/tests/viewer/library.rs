//! Opening files, the library, and watching as a player.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{DroppedFile, Key};
use egui_kittest::kittest::Queryable;
use retick::Tick;
use retick::replay::Replay;
use retick_viewer::Viewer;

use crate::driver::{Shell, User};
use crate::tag::{self, FAULTY, LEAVING, ROUGH};

#[derive(Debug)]
struct Dropped(PathBuf);

impl DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

#[test]
fn a_dropped_match_opens_and_a_bad_file_says_what_is_wrong() {
    let shell = Shell::with(FAULTY);
    let mut user = User::opens(Viewer::library().matches_in(shell.path("none")));
    user.sees("Drop replays here");
    std::fs::write(shell.path("bad.retick"), "not at all").unwrap();
    for (name, text) in [("bad.retick", "this is text, not a replay"), ("m", "Desync on tick 300")]
    {
        user.0.input_mut().dropped_files.push(Arc::new(Dropped(shell.path(name))));
        user.waits();
        user.sees(text);
    }
}

#[test]
fn a_matchs_files_add_up_when_dropped_one_at_a_time() {
    let shell = Shell::with(FAULTY);
    tag::record(ROUGH, &shell.path("other"));
    let mut user = User::opens(Viewer::library().matches_in(shell.path("none")));
    let mut drops = |names: &[&str], text: &str| {
        // One frame apart, so that a file comes while the one before it is being opened.
        for name in names {
            user.0.input_mut().dropped_files.push(Arc::new(Dropped(shell.path(name))));
            user.0.step();
        }
        user.waits();
        user.sees(text);
    };
    drops(&["m/client0.retick"], "client0 only");
    drops(&["m/server.retick", "m/client1.retick"], "· 3 machines");
    drops(&["m/client0.retick"], "· 3 machines");
    drops(&[], "Desync on tick 300");
    drops(&["other/client2.retick"], "client2 only");
}

#[test]
fn a_damaged_chunk_shows_its_message_and_the_rest_still_plays() {
    let shell = Shell::with(FAULTY);
    let mut bytes = std::fs::read(shell.path("m/server.retick")).unwrap();
    let at = bytes.len() * 3 / 4;
    bytes[at] ^= 1;
    std::fs::write(shell.path("m/server.retick"), bytes).unwrap();
    let mut user = User::opens(Viewer::library().matches_in(shell.path("none")));
    user.clicks("Open…");
    user.types("Path", shell.path("m").to_str().unwrap());
    user.presses(Key::Enter);
    user.sees("its file is damaged");
    assert_eq!(user.finds("No desync"), None);
    [Key::Home, Key::F, Key::ArrowRight].into_iter().for_each(|key| user.presses(key));
    user.sees("authoritative");
}

#[test]
fn the_library_lists_searches_and_exports() {
    let shell = Shell::with(FAULTY);
    tag::record(ROUGH, &shell.path("friday\u{7}"));
    std::fs::write(shell.path("broken.retick"), "").unwrap();
    let mut user = User::opens(Viewer::library().matches_in(shell.path("")));
    user.sees("the file is empty");
    user.sees("Tags 4");
    user.types("Search", "FRI 0:12");
    user.sees(r"friday\u0007");
    user.clicks("Export…");
    user.types("Path", shell.path("out.retick").to_str().unwrap());
    user.clicks("Save");
    let copy = Replay::open(shell.path("out.retick")).unwrap();
    assert!(copy.header().shared && copy.timelines().len() == 1);
}

#[test]
fn a_players_own_file_is_enough_to_watch_and_follow() {
    let shell = Shell::with(FAULTY);
    ["server", "client0"]
        .iter()
        .for_each(|p| std::fs::remove_file(shell.path(format!("m/{p}.retick"))).unwrap());
    let mut user = User::opens(Viewer::library().matches_in(shell.path("")));
    user.clicks("Watch");
    user.presses(Key::End);
    user.sees("Tags 4");
    assert_eq!(user.finds("Problems"), None);
    // Only the server can have told it of the other player's tag.
    user.sees("tagged: by 0");
    user.clicks("Whom to follow");
    user.clicks("Runner 1");
    let above =
        user.texts().into_iter().find(|(text, at)| text == "Runner 1" && at.y < 600.0).unwrap().1;
    assert!((above.x - 640.0).abs() < 2.0);
}

#[test]
fn watching_a_servers_file_shows_the_games_events() {
    let mut user = User::opens(Viewer::new(tag::play(FAULTY)));
    user.presses(Key::W);
    user.sees("tagged: by 0");
}

#[test]
fn a_player_is_spared_the_fates_of_shots_until_they_ask() {
    let mut user = User::opens(Viewer::new(tag::play(LEAVING)));
    assert!(user.label("tagged").is_some());
    user.presses(Key::W);
    user.0.state_mut().seek(Tick(470));
    user.waits();
    user.sees("left: runner 1");
    assert_eq!(user.finds("tagged"), None);
    user.clicks("Events");
    user.clicks("Kinds");
    user.0.get_by_label_contains("tagged (").click();
    user.waits();
    user.sees("tagged: by 0");
}
