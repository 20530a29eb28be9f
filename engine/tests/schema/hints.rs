//! What each hint does, and how a wrong one is reported.

use std::collections::BTreeMap;

use fixed::types::I24F8;
use retick::schema::{Hints, Schema};
use retick::{Entity, InputSeq, PlayerId, ShotId};
use serde::{Deserialize, Serialize};

use crate::{changes, path};

#[derive(Default, Serialize, Deserialize)]
struct State {
    players: BTreeMap<PlayerId, Thing<()>>,
    field: Field,
    boss: Option<Thing<u8>>,
    wind: I24F8,
    tides: [Option<u16>; 2],
    extra: serde_json::Value,
}

#[derive(Default, Serialize, Deserialize)]
struct Field {
    shots: Vec<Thing<ShotId>>,
    crates: Vec<Thing<i8>>,
    flags: Vec<Thing<String>>,
    ball: Thing<()>,
}

#[derive(Default, Serialize, Deserialize)]
struct Thing<Id> {
    serial: u8,
    id: Id,
    parts: Vec<Part>,
}

#[derive(Serialize, Deserialize)]
struct Part {
    id: u8,
}

fn thing<Id>(serial: u8, id: Id) -> Thing<Id> {
    Thing { serial, id, parts: Vec::new() }
}

fn schema(hints: Hints) -> Schema {
    Schema::of::<State>(&hints).unwrap()
}

#[test]
fn entities_go_by_player_shot_or_list_and_id() {
    let player = PlayerId::new(3);
    let shot = ShotId::new(player.successor(), InputSeq(120));
    let mut state = State { players: [(player, thing(0, ()))].into(), ..State::default() };
    state.field.shots.push(thing(0, shot));
    state.field.crates.push(thing(0, -2));
    let lists = ["field.ball", "players", "field.shots", "field.crates"];
    let schema = schema(lists.into_iter().fold(Hints::new(), Hints::entities));

    let found = schema.entities(&schema.flatten(&state).unwrap());
    let expected = [
        (player.into(), path("players.3")),
        (shot.into(), path("field.shots[0]")),
        (Entity::of("field.crates", -2), path("field.crates[0]")),
        (Entity::of("field.ball", 0), path("field.ball")),
    ];
    assert_eq!(found, expected);
    assert_eq!(
        expected.map(|(entity, _)| schema.entity_name(entity)),
        ["player 3", "shot 3.1:120", "field.crates #-2", "field.ball"]
    );
}

#[test]
fn an_entity_with_a_long_id_keeps_its_name_wherever_it_is() {
    let schema = schema(Hints::new().entities("field.flags"));
    let entities = |names: [&str; 2]| {
        let mut state = State::default();
        state.field.flags = names.map(|name| thing(0, name.to_owned())).into();
        let found = schema.entities(&schema.flatten(&state).unwrap());
        (found[0].0, found[1].0)
    };
    let (red, blue) = entities(["red", "blue"]);
    assert_ne!(red, blue);
    assert_eq!(entities(["blue", "red"]), (blue, red));
}

#[test]
fn an_id_hint_outranks_the_field_called_id() {
    let schema = schema(Hints::new().entities("field.crates").id("field.crates[].serial"));
    let [mut left, mut right] = [State::default(), State::default()];
    left.field.crates.push(thing(7, 1));
    right.field.crates.push(thing(7, 2));
    assert_eq!(changes(&schema, &left, &right), ["field.crates[0].id: 1 -> 2"]);
    assert_eq!(
        schema.entities(&schema.flatten(&left).unwrap())[0].0,
        Entity::of("field.crates", 7)
    );
}

#[test]
fn a_fixed_hint_shows_bits_as_a_number() {
    let moved = State { wind: I24F8::from_num(-1.5), tides: [None, Some(36)], ..State::default() };
    let diff = |hints| changes(&schema(hints), &State::default(), &moved);
    assert_eq!(diff(Hints::new()), ["wind.bits: 0 -> -384", "tides[1]: none -> 36"]);
    assert_eq!(
        diff(Hints::new().fixed("wind", 8).fixed("tides[]", 4)),
        ["wind: 0 -> -1.5", "tides[1]: none -> 2.25"]
    );
}

#[test]
fn a_wrong_hint_names_its_path_and_the_fault() {
    let (none, players) = (Hints::new, || Hints::new().entities("players"));
    for (hints, field, fault) in [
        (none().entities("playres"), "playres", "only players, field, boss"),
        (none().entities("field.shots[].parts"), "field.shots[].parts", "must not lie inside"),
        (none().entities("boss.parts"), "boss.parts", "must not lie inside"),
        (none().entities("field").entities("field.ball"), "field.ball", "must not lie inside"),
        (none().id("field.shots"), "field.shots", "such as players[].id"),
        (none().id("field.shots[].key"), "field.shots[].key", "no field `key`"),
        (none().id("players[].serial"), "players[].serial", "not a list"),
        (none().set("wind"), "wind", "not a list"),
        (none().set("field.shots.parts"), "field.shots.parts", "written `list[]`"),
        (none().fixed("field.shots", 8), "field.shots", "not an integer"),
        (none().fixed("wind", 65), "wind", "at most 64 fraction bits"),
        (none().fixed("tides[2]", 8), "tides[2]", "no such field"),
        (none().fixed("extra.x", 8), "extra.x", "tagged, flattened or recursive"),
        (none().dynamic("field.net"), "field.net", "no field `net`"),
        (none().life("players[].serial"), "players[].serial", "list of entities"),
        (players().life("players[].life"), "players[].life", "no field `life`"),
        (players().aim("players[].parts[].id"), "players[].parts[].id", "directly inside"),
        (none().entities("boss").life("boss.serial"), "boss", "not an option"),
        (none().set("field..shots"), "", "not a field path"),
    ] {
        let error = Schema::of::<State>(&hints).unwrap_err();
        assert_eq!(*error.path(), path(field), "{error}");
        assert!(error.to_string().contains(fault), "{error}");
    }
}
