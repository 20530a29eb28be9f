//! Games that declare no scene, in two dimensions and three.

use egui::{Key, OutputCommand, Role};
use egui_kittest::kittest::Queryable;
use retick::Tick;
use retick::record::Recording;
use retick::replay::{Peer, Replay};
use retick_viewer::Viewer;
use serde::Serialize;
use serde_json::json;

use crate::driver::{Shell, User};

/// Two peers' match, in which `state` gives each one's state on each tick.
pub(crate) fn recorded<S: Serialize>(ticks: u32, state: impl Fn(u8, u32) -> S) -> Replay {
    let file = |peer| {
        let mut recorder = Recording::new("unseen", 1, peer).in_memory(&state(peer, 0)).unwrap();
        for tick in 1..=ticks {
            recorder.begin([0, 0]);
            recorder.end(&state(peer, tick));
        }
        ("memory", recorder.into_bytes().unwrap())
    };
    Replay::from_bytes([0, 1].map(file)).unwrap()
}

fn opened<S: Serialize>(state: impl Fn(f64) -> S) -> User {
    let replay = recorded(60, |_, tick| state(f64::from(tick) / 10.0));
    User::opens(Viewer::new(replay).at(Peer::P2p(1), Tick(50)))
}

fn code(user: &mut User) -> String {
    copied(user, "Copy code")
}

fn copied(user: &mut User, button: &str) -> String {
    user.0.get_by_label(button).click();
    let copied = (0..4).find_map(|_| {
        user.0.step();
        user.0.output().platform_output.commands.iter().find_map(|command| match command {
            OutputCommand::CopyText(text) => Some(text.clone()),
            _ => None,
        })
    });
    copied.expect("some code")
}

#[test]
fn positions_are_found_under_the_names_that_games_give_them() {
    let cases: [(fn(f64) -> _, _); 10] = [
        (
            |t| json!({"units": [{"vel": {"x": 1, "y": t}, "pos": {"x": t, "y": 2}}]}),
            "units at pos",
        ),
        (|t| json!({"w": {"mobs": [{"hp": 3, "Position": [t, 1.0]}]}}), "w.mobs at Position"),
        (|t| json!({"ships": {"7": {"x": t, "y": 0.5}}}), "ships at x, y"),
        (
            |t| json!({"cars": [{"vel_x": 1, "vel_y": 1, "pos_x": t, "pos_y": 0.0}]}),
            "cars at pos_x, pos_y",
        ),
        (|t| json!({"cars": [{"posX": t, "posY": 0.0}]}), "cars at posX, posY"),
        (|t| json!({"points": [[t, 1.0], [2.0, t]]}), "points at [0], [1]"),
        (
            |t| json!({"ball": {"x": t, "y": 1.0}, "wind": {"x": t, "y": 1.0}, "score": [1, 2]}),
            "ball at x, y",
        ),
        (|t| json!({"score": 1, "ballPosition": [t, 1.0]}), "the state at ballPosition"),
        (|t| json!({"hero": {"pos": {"x": t, "y": 1.0}}}), "hero at pos"),
        (|t| json!({"positions": [[t, 1.0]], "velocities": [[t, 1.0]]}), "positions at [0], [1]"),
    ];
    for (state, summary) in cases {
        let user = opened(state);
        user.sees("Guessed scene");
        assert!(user.label(summary).is_some(), "{summary}: {:?}", user.texts());
    }
}

#[test]
fn with_nothing_to_draw_the_diff_fills_the_main_pane_and_fields_can_be_picked() {
    let replay = recorded(60, |peer, tick| {
        let gold = tick + u32::from(peer == 1 && tick >= 30);
        json!({"towns": [{"name": "Ash", "gold": gold, "guards": 5}, {"name": "Elm", "gold": 0, "guards": 9}]})
    });
    let mut user = User::opens(Viewer::new(replay));
    user.sees("no field looks like a position");
    assert!(user.sees("1 difference").x < 300.0);
    assert_eq!(user.label("Elm"), None);

    user.clicks("Pick fields…");
    user.0.get_by_role_and_label(Role::CheckBox, "towns").click();
    user.waits();
    user.clicks("Done");
    user.sees("towns at gold, guards");
    assert!(user.label("Ash").unwrap().x > user.label("Elm").unwrap().x);
    assert!(code(&mut user).contains(r#"Layer::new("towns", "gold", "guards")"#));
}

/// Where `one` is drawn, as seen from `other`.
fn offset(user: &User, one: &str, other: &str) -> egui::Vec2 {
    user.label(one).unwrap() - user.label(other).unwrap()
}

fn transform([x, y, z]: [f64; 3], [turn_y, turn_w]: [f64; 2]) -> serde_json::Value {
    json!({"translation": {"x": x, "y": y, "z": z}, "rotation": {"x": 0.0, "y": turn_y, "z": 0.0, "w": turn_w}})
}

#[test]
fn transforms_of_a_2d_game_have_y_upwards_and_no_depth() {
    let at = |y: f64, z| json!({"Transform": transform([0.0, y, z], [0.0, 1.0])});
    let mut user = opened(|t| json!({"entities": {"1-bird": at(t, 5.0), "2-nest": at(0.0, 1.0)}}));
    assert!(offset(&user, "1-bird", "2-nest").y < -50.0);
    assert_eq!(user.finds("Orbit"), None);
    assert!(code(&mut user).contains(".y_up()"));
}

#[test]
fn a_3d_world_is_seen_from_the_top_the_side_and_around() {
    let quarter_turn = [0.5_f64.sqrt(); 2];
    let mut user = opened(|t| {
        json!({"entities": {
            "1-mast": {"Transform": transform([0.0, 0.0, 0.0], quarter_turn)},
            "2-kite": {"Transform": transform([0.0, t, -t], [0.0, 1.0])},
            "3-flag": {"Transform": transform([0.0, 0.0, 4.0], [0.0, 1.0]), "ChildOf": "1-mast"},
        }})
    });
    user.clicks("Top");
    let (kite, flag) = (offset(&user, "2-kite", "1-mast"), offset(&user, "3-flag", "1-mast"));
    assert!(kite.y < -40.0 && kite.x.abs() < 2.0, "{kite:?}");
    // The mast is turned, and so is the way to its child.
    assert!(flag.x > 30.0 && flag.y.abs() < 2.0, "{flag:?}");
    user.presses(Key::V);
    let (kite, flag) = (offset(&user, "2-kite", "1-mast"), offset(&user, "3-flag", "1-mast"));
    assert!(kite.y < -40.0 && flag.y.abs() < 2.0, "{kite:?} {flag:?}");

    user.clicks("Orbit");
    let (before, start) = (offset(&user, "2-kite", "1-mast"), egui::pos2(60.0, 250.0));
    user.drags(start, start + egui::vec2(200.0, 0.0));
    assert!((offset(&user, "2-kite", "1-mast") - before).x.abs() > 15.0);
    assert!(code(&mut user).contains(r#".height("Transform.translation.y")"#));
}

#[test]
fn a_desync_selects_the_thing_that_has_the_field_without_any_hint() {
    let replay = recorded(60, |peer, tick| {
        let slip = f64::from(u8::from(peer == 1 && tick >= 30));
        json!({"moths": [{"x": 0.0, "y": 0.0}, {"x": 5.0 + slip, "y": f64::from(tick)}]})
    });
    let user = User::opens(Viewer::new(replay));
    user.sees("Follow moths[1]");
    user.sees("1.00 from peer0");
}

#[test]
fn bodies_are_drawn_where_they_are_and_kinds_of_entity_go_by_their_markers() {
    #[derive(Serialize, Default)]
    #[serde(rename_all = "PascalCase")]
    struct Components {
        position: Option<serde_json::Value>,
        transform: Option<serde_json::Value>,
        ball: Option<()>,
        coin: Option<()>,
        player: Option<u8>,
    }
    #[derive(Serialize)]
    struct World {
        entities: std::collections::BTreeMap<&'static str, Components>,
        resources: serde_json::Value,
    }
    let mut user = opened(|t| {
        let body = |x: f64| Components {
            position: Some(json!({"x": x, "y": t})),
            ..Components::default()
        };
        let coin = Some(transform([4.0, 1.0, 0.0], [0.0, 1.0]));
        let entities = [
            ("0", Components { ball: Some(()), ..body(1.0) }),
            ("1", Components { player: Some(0), ..body(2.0) }),
            ("2", Components { coin: Some(()), transform: coin, ..Components::default() }),
        ];
        let timer = json!({"stopwatch": {"is_paused": false}, "times_finished": 0});
        World { entities: entities.into(), resources: json!({"Round": timer, "Score": 3}) }
    });
    let code = code(&mut user);
    for part in [
        r#"Layer::new("entities", "Position.x", "Position.y")"#,
        r#"Layer::new("entities", "Transform.translation.x", "Transform.translation.y")"#,
        r#".color_by_marker(&["Ball", "Coin", "Player"]"#,
        r#".readout("Score""#,
    ] {
        assert!(code.contains(part), "{part} is not in {code}");
    }
    assert!(!code.contains("Round"), "{code}");
}

#[test]
fn a_fixed_point_log_is_drawn_in_whole_units_and_by_kind_and_its_hints_keep_that_scene() {
    let shell = Shell::empty();
    let line = |tick: i64| {
        let thing = |id: i64| {
            let (x, kind) = ((id * 400 + tick) << 16, ["imp", "barrel", "imp"][id as usize % 3]);
            json!({"id": id, "type": kind, "x": x, "y": id << 24, "radius": 4 << 16})
        };
        format!(
            "{}\n",
            json!({"tick": tick, "state": {"things": Vec::from_iter((0..9).map(thing))}})
        )
    };
    std::fs::write(shell.path("a"), String::from_iter((1..=30).map(line))).unwrap();
    shell.json("import a -o m --json", 0);
    let mut user = User::opens(Viewer::new(Replay::open_all([shell.path("m")]).unwrap()));
    user.sees("things at x, y, coloured by type; read as fixed point with 16 fraction bits");

    std::fs::write(shell.path("hints"), copied(&mut user, "Copy hints")).unwrap();
    let ran = shell.run("import a -o kept --hints hints");
    assert_eq!((ran.status, &*ran.err), (0, ""));
    let replay = Replay::open_all([shell.path("kept")]).unwrap();
    let (header, chunk) = (replay.header(), replay.timelines()[0].chunk(0).unwrap());
    let (scene, state) = (header.scene.as_ref().unwrap(), chunk.versions[0].state().unwrap());
    let sprites = scene.sprites(&header.state, state);
    assert_eq!(sprites[1].center, [401.0, 256.0]);
    assert!(sprites[0].color == sprites[2].color && sprites[0].color != sprites[1].color);
    assert!(sprites[0].radius > 30.0 && scene.bounds()[1][0] < 5000.0, "{scene:?}");
}
