//! Hashes and field diffs.

use std::cell::Cell;
use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use retick::math::{Angle, Fx, Vec2};
use retick::schema::{Hints, Schema};
use retick::{Entity, PlayerId};
use serde::{Deserialize, Serialize};

use crate::{changes, path};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct State {
    over: bool,
    players: Vec<Player>,
    scores: BTreeMap<String, i16>,
    seed: u128,
    wind: (f32, f64),
    rule: Rule,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Player {
    id: PlayerId,
    name: String,
    pos: Vec2,
    aim: Angle,
    action: Option<Action>,
    items: Vec<char>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Action {
    Block,
    Charge { ticks: u8 },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Rule {
    #[default]
    Endless,
    FirstTo {
        points: u8,
    },
}

fn schema() -> Schema {
    Schema::of::<State>(&Hints::new().entities("players")).unwrap()
}

fn state() -> State {
    let player = |slot| Player {
        id: PlayerId::new(slot),
        name: "ann".into(),
        action: Some(Action::Charge { ticks: 2 }),
        items: vec!['k'],
        ..Player::default()
    };
    State {
        players: [4, 5, 6].map(player).into(),
        scores: [("red".into(), -1)].into(),
        rule: Rule::FirstTo { points: 3 },
        ..State::default()
    }
}

#[test]
fn changing_one_field_changes_the_hash_and_names_that_field_alone() {
    type Edit = fn(&mut State);
    let edits: [(&str, Edit); 15] = [
        ("over: false -> true", |s| s.over = true),
        (r#"players[1].name: "ann" -> "annabelle""#, |s| s.players[1].name += "abelle"),
        ("players[1].pos.x: 0 -> 0.00002", |s| s.players[1].pos.x = Fx::EPSILON),
        ("players[1].pos.y: 0 -> -1.5", |s| s.players[1].pos.y = Fx::ratio(-3, 2)),
        ("players[1].aim: 0° -> 90°", |s| s.players[1].aim = Angle::QUARTER),
        ("players[1].action: Charge {ticks: 2} -> none", |s| s.players[1].action = None),
        ("players[1].action: Charge {ticks: 2} -> Block", |s| {
            s.players[1].action = Some(Action::Block);
        }),
        ("players[1].action.Charge.ticks: 2 -> 3", |s| {
            s.players[1].action = Some(Action::Charge { ticks: 3 });
        }),
        (r#"players[1].items[0]: "k" -> "q""#, |s| s.players[1].items[0] = 'q'),
        (r#"players[1].items[1]: - -> "k""#, |s| s.players[1].items.push('k')),
        ("scores.red: -1 -> 1", |s| _ = s.scores.insert("red".into(), 1)),
        ("seed: 0 -> 18446744073709551616", |s| s.seed = 1 << 64),
        ("wind[0]: 0.0 -> -0.0", |s| s.wind.0 = -0.0),
        ("wind[1]: 0.0 -> 0.1", |s| s.wind.1 = 0.1),
        ("rule.points: 3 -> 4", |s| s.rule = Rule::FirstTo { points: 4 }),
    ];
    let schema = schema();
    let before = schema.flatten(&state()).unwrap();
    for (expected, edit) in edits {
        let mut edited = state();
        edit(&mut edited);
        assert_eq!(changes(&schema, &state(), &edited), [expected]);
        let after = schema.flatten(&edited).unwrap();
        assert_ne!(before.hash(), after.hash());
        let owner = expected.starts_with("players").then(|| PlayerId::new(5).into());
        assert_eq!(schema.diff(&before, &after)[0].entity, owner.unwrap_or(Entity::World));
    }
}

#[test]
fn a_reordered_list_is_one_difference() {
    let (schema, mut swapped) = (schema(), state());
    swapped.players.swap(0, 2);
    assert_eq!(changes(&schema, &state(), &swapped), ["players: [4, 5, 6] -> [6, 5, 4]"]);
    let diff = schema.diff(&schema.flatten(&state()).unwrap(), &schema.flatten(&swapped).unwrap());
    assert!(diff[0].reordered && diff[0].entity == Entity::World);
}

#[test]
fn a_leaver_does_not_make_later_items_differ() {
    let mut fewer = state();
    fewer.players.remove(0);
    let diff = |schema: Schema| {
        schema.diff(&schema.flatten(&state()).unwrap(), &schema.flatten(&fewer).unwrap())
    };
    let [gone] = &diff(schema())[..] else { panic!("more than the leaver differs") };
    assert_eq!((&gone.path, &gone.right), (&path("players[0]"), &None));
    assert_eq!(diff(crate::plain::<State>()).len(), 3);
}

/// Few values, so that equal states, repeated ids and mere reorderings are all common.
fn small_state() -> impl Strategy<Value = State> {
    let player = (0..2_u8, prop::bool::weighted(0.15)).prop_map(|(slot, blocks)| Player {
        id: PlayerId::new(slot),
        action: blocks.then_some(Action::Block),
        ..Player::default()
    });
    let rare = || prop::bool::weighted(0.05);
    (prop::collection::vec(player, 0..4), rare(), rare()).prop_map(|(players, scored, ends)| {
        State {
            players,
            scores: scored.then(|| (String::new(), 0)).into_iter().collect(),
            rule: if ends { Rule::FirstTo { points: 0 } } else { Rule::Endless },
            ..State::default()
        }
    })
}

#[test]
fn hashes_differ_exactly_when_the_diff_is_not_empty() {
    let schemas = [Hints::new(), Hints::new().id("players[].id"), Hints::new().entities("players")]
        .map(|hints| Schema::of::<State>(&hints).unwrap());
    let mut runner = TestRunner::new(Config {
        cases: 3_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let equal = Cell::new(0);
    let outcome = runner.run(&(small_state(), small_state()), |(left, right)| {
        for schema in &schemas {
            let [a, b] = [&left, &right].map(|state| schema.flatten(state).unwrap());
            prop_assert_eq!(a.hash() == b.hash(), left == right);
            prop_assert_eq!(schema.diff(&a, &b).is_empty(), left == right);
        }
        equal.update(|count| count + u32::from(left == right));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(equal.get() > 100);
}

/// A change to these makes machines of different releases disagree, and old replays unreadable.
#[test]
fn words_and_hashes_are_pinned() {
    let flat =
        schema().flatten(&State { players: state().players[..1].into(), ..state() }).unwrap();
    let text = |text: &str| text.bytes().rev().fold(0, |word, byte| word << 8 | i64::from(byte));
    let words = [
        &[0, 1, 4, 3, text("ann"), 0, 0, 0, 1, 1, 2, 1, text("k")][..],
        &[1, 3, text("red"), -1, 0, 0, 0, 0],
        &[12, 16, 2, 4, text("kind"), 10, 7, text("FirstTo"), 6, text("points"), 2, 3, 0],
    ];
    assert_eq!(serde_json::json!(flat), serde_json::json!(words.concat()));
    assert_eq!(serde_json::json!(flat.hash()), "339952a097a5b751");
    let pinned = serde_json::json!({"Other": {"list": 0xe40c_292c_u32, "id": 2}});
    assert_eq!(serde_json::json!(Entity::of("a", 2)), pinned);
}
