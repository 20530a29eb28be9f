//! The keys, the worlds and the inspectors.

use egui::{Key, Modifiers, OutputCommand, Theme};
use egui_kittest::kittest::Queryable;
use retick::analysis::{Diagnosis, Pack};
use retick::record::Code;
use retick::replay::{Peer, Replay};
use retick::{PlayerId, Tick};
use retick_viewer::Viewer;

use crate::driver::{Shell, User};
use crate::tag::{self, FAULTY, ROUGH, Tag, play};

const CLIENT: Peer = Peer::Client(PlayerId::new(1));

#[test]
fn a_match_opens_at_its_desync_with_the_field_and_both_values() {
    let mut user = User::opens(Viewer::new(play(FAULTY)));
    assert_eq!(user.tick(), 300);
    user.sees("Desync on tick 300");
    user.sees("1.5e-5 from server");
    user.clicks("State");
    user.sees("1 difference");
    user.clicks("Raw bits");
    let row = user.0.get_by_label_contains("runners[1].pos.x: ");
    let text = egui_kittest::kittest::NodeT::accesskit_node(&row).label().unwrap();
    let values: Vec<i64> = text.split(' ').filter_map(|word| word.parse().ok()).collect();
    assert_eq!(values[1] - values[0], 1, "{text}");
}

#[test]
fn the_keys_move_the_playhead() {
    let mut user = User::opens(Viewer::new(play(FAULTY)).at(CLIENT, Tick(100)));
    for (key, tick) in [
        (Key::Period, 101),
        (Key::ArrowRight, 161),
        (Key::Comma, 160),
        (Key::ArrowLeft, 100),
        (Key::End, 720),
        (Key::Period, 720),
        (Key::Home, 0),
    ] {
        user.presses(key);
        assert_eq!(user.tick(), tick, "after {key:?}");
    }
    user.presses(Key::Space);
    let before = user.tick();
    user.0.run_steps(20);
    assert!((59..=61).contains(&(user.tick() - before)));
    user.presses(Key::Space);
    let paused = user.tick();
    user.0.run_steps(5);
    assert_eq!(user.tick(), paused);
    user.presses(Key::Questionmark);
    user.sees("next or previous problem");
}

#[test]
fn n_and_shift_n_walk_the_problems_that_the_filter_admits() {
    let mut user = User::opens(Viewer::new(play(ROUGH)).at(CLIENT, Tick(0)));
    user.clicks("Filter by peer");
    user.0.get_by_role_and_label(egui::Role::Button, "client2").click();
    user.waits();
    let mut visit = |modifiers| {
        user.holds(modifiers, Key::N);
        user.sees("Follow player 2");
        user.tick()
    };
    let ticks = [Modifiers::NONE, Modifiers::NONE, Modifiers::SHIFT].map(&mut visit);
    assert!(ticks[0] < ticks[1] && ticks[2] == ticks[0], "{ticks:?}");
}

#[test]
fn a_rollback_is_stepped_through_in_the_order_that_it_ran() {
    let mut user = User::opens(Viewer::new(play(FAULTY)));
    let mut ticks = vec![user.tick()];
    while ticks.is_sorted() && ticks.len() < 30 {
        user.presses(Key::CloseBracket);
        ticks.push(user.tick());
    }
    assert_eq!(ticks.last(), Some(&301), "{ticks:?}");
    assert_eq!(user.finds("from server"), None);
    user.presses(Key::OpenBracket);
    assert_eq!(user.tick(), ticks[ticks.len() - 2]);
    user.sees("from server");
}

#[test]
fn by_the_moment_a_client_is_ahead_of_the_server() {
    let mut user = User::opens(Viewer::new(play(FAULTY)).at(CLIENT, Tick(200)));
    let shown = |user: &User| -> Vec<u32> {
        let left_of_the_inspector = user.texts().into_iter().filter(|(_, at)| at.x < 900.0);
        left_of_the_inspector
            .filter_map(|(text, _)| text.strip_prefix("tick ")?.parse().ok())
            .collect()
    };
    assert_eq!(shown(&user), [200, 200]);
    user.clicks("Moment");
    // Half the round trip is three ticks, and the queue holds about two.
    assert!(matches!(shown(&user)[..], [200, 204..=207]), "{:?}", shown(&user));
    user.clicks("3");
    assert_eq!(shown(&user).len(), 3);
}

#[test]
fn a_click_selects_an_entity_and_a_field_can_be_found_and_pinned() {
    let mut user = User::opens(Viewer::new(play(FAULTY)).at(CLIENT, Tick(100)));
    let body = user.sees("Runner 0") + egui::vec2(0.0, 14.0);
    user.drags(body, body);
    user.sees("Follow player 0");
    user.clicks("State");
    user.types("Search fields", "1].POS.y");
    assert!(user.finds("runners[1].pos.y").is_some() && user.finds("runners[0].pos.y").is_none());
    user.0.get_by_label_contains("runners[1].pos.y: ").click();
    user.waits();
    user.sees("runners[1].pos.y on server (grey) and client1");
}

#[test]
fn the_shot_and_input_inspectors_tell_their_stories() {
    let mut user = User::opens(Viewer::new(play(FAULTY)).at(CLIENT, Tick(250)));
    user.clicks("Shot");
    user.sees("server tested it against the world of tick");
    user.sees("Target's screen");
    user.clicks("Input");
    user.sees("was applied on tick 250");
}

#[test]
fn a_loop_is_saved_as_a_clip_and_a_moment_as_a_command() {
    let shell = Shell::with(FAULTY);
    let mut user = User::opens(Viewer::new(Replay::open(shell.path("m")).unwrap()));
    [Key::I, Key::ArrowRight, Key::O].into_iter().for_each(|key| user.presses(key));
    user.clicks("Save clip…");
    user.sees("tag--2J-300-360.retick");
    user.types("Path", shell.path("clip.retick").to_str().unwrap());
    user.clicks("Save");
    user.sees("Saved");
    assert_eq!(shell.json("export clip.retick --peer server", 0).last().unwrap()["tick"], 360);

    user.0.key_down(Key::C);
    user.0.step();
    let command = format!("retick view {} --tick 360 --peer client1", shell.path("m").display());
    let is_it = |it: &OutputCommand| {
        matches!(it, OutputCommand::CopyText(text)
            if text.starts_with(&command) && text.contains(" --loop 300-360"))
    };
    assert!(user.0.output().platform_output.commands.iter().any(is_it));
    user.clicks("Light");
    assert_eq!(user.0.ctx.theme(), Theme::Light);
}

#[test]
fn every_panel_opens_on_every_kind_of_replay_at_any_size() {
    let shell = Shell::with(ROUGH);
    let own = Replay::open(shell.path("m/client1.retick")).unwrap();
    let mut shared = Vec::new();
    Pack::new().share().write(&own, &mut shared).unwrap();
    let header =
        retick::replay::Writer::new(Vec::new(), own.header().clone()).unwrap().finish().unwrap();
    for (replay, text) in [
        (own, "One side cannot show a desync"),
        (Replay::open(shell.path("m/server.retick")).unwrap(), "server only"),
        (Replay::from_bytes([("shared", shared)]).unwrap(), "a snapshot"),
        (Replay::from_bytes([("empty", header)]).unwrap(), "has no tick 0"),
        (play("mode = 'p2p'\nseconds = 4\nrtt = 100"), "Wrong guess"),
        (play("players = 64\nseconds = 0.5"), "65 machines"),
        (tag::lab(Tag { has_scene: false }, FAULTY).record().unwrap(), "Guessed scene"),
    ] {
        let mut user = User::opens(Viewer::new(replay).at(CLIENT, Tick(120)));
        user.sees(text);
        for size in [[1920.0, 1080.0], [60.0, 40.0]] {
            user.0.set_size(size.into());
            for key in [
                Key::Num2,
                Key::Num3,
                Key::Num4,
                Key::Num5,
                Key::V,
                Key::Num1,
                Key::N,
                Key::A,
                Key::CloseBracket,
                Key::F,
                Key::W,
                Key::End,
                Key::W,
            ] {
                user.0.key_press(key);
                user.0.step();
            }
        }
    }
}

#[test]
fn captions_in_a_crowd_do_not_overlap() {
    let mut user = User::opens(Viewer::new(play("players = 8\nseconds = 1")).at(CLIENT, Tick(40)));
    user.presses(Key::W);
    user.0.set_size([1280.0, 330.0].into());
    user.waits();
    let texts = user.texts().into_iter();
    let captions: Vec<_> =
        texts.filter(|(text, _)| text.starts_with("Runner")).map(|(_, at)| at).collect();
    assert!((4..8).contains(&captions.len()), "{captions:?}");
    for (position, a) in captions.iter().enumerate() {
        let is_apart = |b: &egui::Pos2| (a.x - b.x).abs() > 35.0 || (a.y - b.y).abs() > 7.0;
        assert!(captions[..position].iter().all(is_apart), "{captions:?}");
    }
}

#[test]
fn a_saved_diagnosis_shows_its_checkpoints_and_its_line_without_the_games_code() {
    let diagnosis = Diagnosis::new(Code::of::<Tag>()).relaunch_test();
    let folder = tempfile::tempdir().unwrap();
    let scenario =
        "mode = 'p2p'\nseconds = 2\ncheckpoints = 'on'\nfault = 'peer1:60:runners[1].pos.x'";
    let replay = tag::record(scenario, folder.path());
    let mut user = User::opens(Viewer::new(replay.clone()));
    user.sees("parted after the last one, `moved`");
    assert_eq!(user.finds("Run again here"), None);

    let report = diagnosis.run(&replay).unwrap();
    report.save_findings(&replay).unwrap();
    user = User::opens(Viewer::new(replay));
    user.sees("Run again here, the step of peer1");
    let trace = report.desync.unwrap().trace;
    match trace.runs.first() {
        Some(run) => user.sees(&format!("{} sets", run.writes[0].stack[0])),
        None => user.sees("gdb"),
    };
}
