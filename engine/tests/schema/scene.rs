//! A scene turns a state into things to draw.

use std::collections::BTreeMap;
use std::f64::consts::{FRAC_PI_2, PI};

use retick::internal::scene::{Color, Figure, Layer, Look, Scene, Sprite};
use retick::math::{Angle, Fx, Vec2};
use retick::schema::{Flat, Hints, Schema};
use retick::{InputSeq, PlayerId, ShotId};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::path;

const PALETTE: [Color; 3] = [Color::rgb(1, 0, 0), Color::rgb(0, 1, 0), Color::rgb(0, 0, 1)];
const GREY: Color = Color::rgb(150, 150, 150);

#[derive(Serialize, Deserialize)]
struct State {
    round: u8,
    players: Vec<Player>,
    sparks: BTreeMap<u8, (f32, f32)>,
    ball: Option<Vec2>,
}

#[derive(Serialize, Deserialize)]
struct Player {
    id: PlayerId,
    name: Option<String>,
    team: Team,
    pos: Vec2,
    aim: Angle,
    health: i8,
    last_shot: Option<ShotId>,
}

#[derive(Serialize, Deserialize)]
enum Team {
    Red,
    Blue,
}

fn state() -> (Schema, Flat) {
    let first = Player {
        id: PlayerId::new(4),
        name: Some("ann\u{1b}".into()),
        team: Team::Blue,
        pos: Vec2::new(Fx::HALF, Fx::from_int(-2)),
        aim: Angle::QUARTER,
        health: -1,
        last_shot: Some(ShotId::new(PlayerId::new(2), InputSeq(1))),
    };
    let second = Player {
        id: PlayerId::new(5),
        name: None,
        team: Team::Red,
        health: 0,
        last_shot: None,
        ..first
    };
    let state = State {
        round: 3,
        players: vec![first, second],
        sparks: [(1, (f32::NAN, 0.0)), (2, (3.0, 4.0))].into(),
        ball: Some(Vec2::from_ints(7, 8)),
    };
    let schema = Schema::of::<State>(&Hints::new().entities("players")).unwrap();
    let flat = schema.flatten(&state).unwrap();
    (schema, flat)
}

fn empty() -> Scene {
    Scene::new([0.0, 0.0], [40.0, 30.0])
}

fn players() -> Layer {
    Layer::new("players", "pos.x", "pos.y")
}

fn sprites(layers: impl IntoIterator<Item = Layer>) -> Vec<Sprite> {
    let (schema, state) = state();
    layers.into_iter().fold(empty(), Scene::layer).sprites(&schema, &state)
}

#[test]
fn a_sprite_shows_the_fields_that_its_layer_names() {
    let layer = players().look(Look::Square).radius_by("pos.y").heading("aim").label("name");
    let layer = layer.present_while("health").arc("last_shot", 180.0, PALETTE[0]);
    let [first, second] = &sprites([layer])[..] else { panic!("there are two players") };
    assert_eq!((first.entity, &first.path), (Some(PlayerId::new(4).into()), &path("players[0]")));
    assert_eq!((first.center, first.radius, first.look), ([0.5, -2.0], 2.0, Look::Square));
    assert_eq!((first.heading, first.arcs[0].width), (Some(FRAC_PI_2), PI));
    assert_eq!((first.label.as_deref(), first.present), (Some("ann\\u001b"), true));
    assert_eq!((&second.label, second.present, second.arcs.len()), (&None, false, 0));
}

#[test]
fn bars_stay_between_empty_and_full() {
    let bars = [("pos.x", 2.0), ("pos.x", 0.25), ("pos.y", 1.0)];
    let layer = bars.iter().fold(players(), |layer, (field, full)| layer.bar(field, *full, GREY));
    let fills: Vec<_> = sprites([layer])[0].bars.iter().map(|bar| bar.fill).collect();
    assert_eq!(fills, [0.25, 1.0, 0.0]);
}

#[test]
fn a_field_picks_from_the_palette() {
    let [a, b, c] = PALETTE;
    for (field, expected) in
        [("team", [b, a]), ("id", [b, c]), ("health", [c, a]), ("last_shot", [c, GREY])]
    {
        let drawn = sprites([players().color_by(field, &PALETTE)]);
        assert_eq!([drawn[0].color, drawn[1].color], expected, "{field}");
    }
    assert_eq!(sprites([players().color_by("id", &[])])[0].color, GREY);
    assert_eq!(sprites([players().color(c)])[0].color, c);
}

#[test]
fn maps_and_single_values_are_drawn_in_layer_order_where_finite() {
    let drawn = sprites([Layer::new("ball", "x", "y"), Layer::new("sparks", "[0]", "[1]")]);
    let places: Vec<_> = drawn.into_iter().map(|s| (s.entity, s.path, s.center)).collect();
    assert_eq!(places, [(None, path("ball"), [7.0, 8.0]), (None, path("sparks.2"), [3.0, 4.0])]);
}

#[test]
fn what_a_scene_names_in_vain_is_not_drawn() {
    let lost = [("ghosts", "x"), ("players[", "pos.x"), ("players", "pos.z"), ("round", "x")];
    assert_eq!(sprites(lost.map(|(items, x)| Layer::new(items, x, x))), []);
    let vain = players().radius_by("size").heading("yaw").label("..").color_by("side", &PALETTE);
    let vain = vain.bar("mana", 1.0, GREY).arc("shield", 90.0, GREY);
    assert_eq!(sprites([vain]), sprites([players()]));
}

#[test]
fn readouts_give_the_fields_that_exist() {
    let (schema, state) = state();
    let scene = empty().readout("Round", "round").readout("Lost", "score").readout("X", "ball.x");
    let value = schema.value(&state);
    let line = |(label, field)| Some(format!("{label} {}", value.get(&field)?));
    let lines: Vec<_> = scene.readout_fields().filter_map(line).collect();
    assert_eq!(lines, ["Round 3", "X 7"]);
}

#[test]
fn a_scene_survives_json_whatever_its_numbers() {
    for n in [1.5, f64::INFINITY, f64::NAN] {
        let scene = Scene::new([-n, 0.0], [n, 1.0])
            .backdrop(Figure::line([n, 0.0], [0.0, n], n), Color([9; 4]))
            .backdrop(Figure::disc([n, n], n), GREY)
            .backdrop(Figure::polygon([[0.0, 0.0], [n, 0.0], [0.0, n]]), GREY)
            .layer(players().look(Look::Ring).radius(n).bar("health", n, GREY).arc("id", n, GREY))
            .readout("Round", "round");
        let text = serde_json::to_string(&scene).unwrap();
        assert_eq!(serde_json::from_str::<Scene>(&text).unwrap(), scene);
    }
}

#[test]
fn a_scene_of_a_later_release_still_opens() {
    let scene = empty().backdrop(Figure::disc([0.0, 0.0], 1.0), GREY).layer(players());
    let mut stored = json!(scene);
    stored["backdrop"][0][0] = json!({"kind": "spline", "knots": [1, 2]});
    stored["layers"][0]["look"] = json!("star");
    stored["layers"][0]["trail"] = json!(true);
    let expected = empty().backdrop(Figure::Unknown, GREY).layer(players());
    assert_eq!(serde_json::from_value::<Scene>(stored).unwrap(), expected);
}

#[test]
fn a_layer_whose_path_matches_nothing_is_named() {
    #[derive(serde::Deserialize)]
    #[expect(dead_code, reason = "only described")]
    struct Pond {
        ducks: Vec<[f32; 2]>,
        swan: Option<retick::math::Vec2>,
    }

    let schema = retick::schema::Schema::of::<Pond>(&retick::Hints::new()).unwrap();
    let check = |items, x| {
        Scene::new([0.0; 2], [1.0; 2])
            .layer(Layer::new(items, x, x))
            .check(&schema)
            .map_err(|e| e.to_string())
    };
    assert_eq!(
        [check("ducks", "[1]"), check("swan", "y"), check("", "swan.x")],
        [Ok(()), Ok(()), Ok(())]
    );
    assert!(
        check("geese", "x")
            .unwrap_err()
            .contains("`geese` draws nothing: the state has no such field")
    );
    assert!(check("swan", "pos.x").unwrap_err().contains("its items have no field `pos.x`"));
}

#[test]
fn a_wording_that_names_nothing_in_the_events_is_refused() {
    #[derive(Deserialize)]
    #[expect(dead_code, reason = "only described")]
    enum Event {
        Scored { by: PlayerId, at: Vec2 },
        Passed(PlayerId, PlayerId),
        Left(PlayerId),
        Whistle,
    }

    let schema = Schema::of::<Event>(&Hints::new()).unwrap();
    let scene =
        |kind: &str, wording: &str| Scene::default().event(kind, wording, Look::Ring, GREY, 2);
    for (kind, wording) in [
        ("Scored", "{by} scored at {at.x}"),
        ("Passed", "{0} to {1}"),
        ("Left", "{} left"),
        ("Whistle", "Foul by {subject}"),
    ] {
        scene(kind, wording).check_events(&schema).unwrap();
    }
    for (kind, wording, problem) in [
        ("scored", "Goal", "`scored`: the game's event has no such variant"),
        ("event", "Goal", "no such variant"),
        ("Scored", "{who} scored", "`who` is none of its fields"),
        ("Scored", "{by scored", "lacks a `}`"),
        ("Passed", "{2}", "`2` is none of its fields"),
        ("Whistle", "!".repeat(257).as_str(), "may have 256 bytes"),
    ] {
        let error = scene(kind, wording).check_events(&schema).unwrap_err().to_string();
        assert!(error.contains(problem), "{error}");
    }
    let pair = Schema::of::<(PlayerId, u8)>(&Hints::new()).unwrap();
    scene("event", "{0} got {1}").check_events(&pair).unwrap();
}

#[test]
fn only_a_scene_that_words_events_stores_any() {
    let plain = Scene::new([0.0; 2], [1.0; 2]);
    assert_eq!(serde_json::to_value(&plain).unwrap().get("events"), None);
    let worded = plain.event("Left", "{} left", Look::Ring, GREY, 2);
    let stored = serde_json::to_value(&worded).unwrap();
    let style = json!({"wording": "{} left", "look": "ring", "color": [150, 150, 150, 255], "importance": 2});
    assert_eq!(stored["events"], json!({"Left": style}));
    assert_eq!(serde_json::from_value::<Scene>(stored).unwrap(), worded);
}
