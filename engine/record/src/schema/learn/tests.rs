//! Whatever values a learner meets, and in whatever order, none is lost or taken for another.

use std::collections::{BTreeMap, HashMap, HashSet};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::{Learner, Widening};
use crate::schema::{Flat, Hints, Schema};

/// Each value with the schema that it was flattened by, as a file would give that back.
fn learn<T: Serialize>(hints: Hints, values: &[T]) -> Vec<(Schema, Flat)> {
    let mut learner = Learner::new(hints);
    let flatten = |value| {
        let flat = learner.flatten(value).unwrap();
        let schema: Schema =
            serde_json::from_str(&serde_json::to_string(learner.schema()).unwrap()).unwrap();
        schema.check(flat.words()).unwrap();
        (schema, flat)
    };
    values.iter().map(flatten).collect()
}

fn widened((from, flat): &(Schema, Flat), to: &Schema) -> Flat {
    let mut flat = flat.clone();
    Widening::new(from, to).apply(&mut flat).unwrap();
    to.check(flat.words()).unwrap();
    flat
}

fn as_json(schema: &Schema, flat: &Flat) -> Json {
    serde_json::to_value(schema.value(flat)).unwrap()
}

fn any_json() -> impl Strategy<Value = Json> {
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        (-2_i64..3).prop_map(Json::from),
        prop_oneof![
            Just(json!(u64::MAX)),
            Just(json!(i64::MIN)),
            Just(json!(0.1)),
            Just(json!(-1e300))
        ],
        "[ab]{0,9}".prop_map(Json::from),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        let fields = prop::collection::vec(("[a-d]|[12]", inner.clone()), 0..4);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Json::from),
            fields.prop_map(Json::from_iter)
        ]
    })
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn two_machines_values_come_back_whole_and_differ_only_where_they_do(
        one in prop::collection::vec(any_json(), 1..6),
        other in prop::collection::vec(any_json(), 1..6),
        finds_entities: bool,
    ) {
        // The second machine meets the first one's values too, and later.
        let other = [other, one.clone()].concat();
        let hints = if finds_entities { Hints::new().find_entities() } else { Hints::new() };
        let learnt = [&one, &other].map(|values| learn(hints.clone(), values));
        let [a, b] = learnt.each_ref().map(|learnt| &learnt.last().unwrap().0);
        let union = a.unite(b).unwrap();
        let flats: Vec<_> = learnt.iter().flatten().map(|stored| widened(stored, &union)).collect();
        let values: Vec<_> = one.iter().chain(&other).collect();
        for (value, flat) in values.iter().zip(&flats) {
            prop_assert_eq!(&as_json(&union, flat), *value);
            for (second, other) in values.iter().zip(&flats) {
                prop_assert_eq!(union.diff(flat, other).is_empty(), value == second);
                prop_assert_eq!(union.agree(flat, other), value == second);
            }
        }
    }

    #[test]
    fn a_diff_is_empty_just_when_the_hashes_agree_whatever_is_cosmetic(
        values in prop::collection::vec(any_json(), 2..5),
        cosmetic in "(a|b|1|\\[\\]|\\[1\\])(\\.a|\\.c|\\[\\]){0,2}",
    ) {
        let learnt = learn(Hints::new().cosmetic(&cosmetic), &values);
        let schema = &learnt.last().unwrap().0;
        let flats: Vec<_> = learnt.iter().map(|stored| widened(stored, schema)).collect();
        for [one, other] in flats.array_windows() {
            prop_assert!(schema.check(schema.compared(one).words()).is_ok());
            let diff = schema.diff(one, other);
            prop_assert_eq!(diff.is_empty(), schema.hash(one) == schema.hash(other));
            let mut changed = diff.iter().filter(|field| field.left.is_some() && field.right.is_some());
            prop_assert!(changed.all(|field| !schema.is_cosmetic(&field.path)), "{diff:?}");
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Game {
    units: Vec<Unit>,
    seen: HashSet<u8>,
    gold: HashMap<String, u32>,
    tree: Tree,
}

#[derive(Clone, Serialize, Deserialize)]
struct Unit {
    id: u32,
    at: (crate::math::Fx, f32),
    task: Option<Task>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Task {
    Idle,
    Walk(i16, i16),
    Build { what: String },
}

#[derive(Clone, Serialize, Deserialize)]
struct Tree(Vec<Tree>);

fn games() -> Vec<Game> {
    let unit = |id, task| Unit { id, at: (crate::math::Fx::ONE, 0.5), task };
    let tasks = [
        None,
        Some(Task::Build { what: "mill".into() }),
        Some(Task::Idle),
        Some(Task::Walk(-1, 2)),
    ];
    let game = |count: usize| Game {
        units: (0..).zip(&tasks[..count]).map(|(id, task)| unit(id, task.clone())).collect(),
        seen: (0..10 * count as u8).collect(),
        gold: (0..count as u32).map(|n| (format!("p{n}"), n)).collect(),
        tree: (0..8 * count).fold(Tree(Vec::new()), |tree, _| Tree(vec![tree])),
    };
    (0..=tasks.len()).map(game).collect()
}

#[test]
fn a_rust_type_is_learnt_as_it_is_traced_so_its_hashes_are_the_same() {
    let (games, hints) = (games(), Hints::new().entities("units"));
    let (traced, learnt) = (Schema::of::<Game>(&hints).unwrap(), learn(hints, &games));
    let last = &learnt.last().unwrap().0;
    for (game, (schema, flat)) in games.iter().zip(&learnt) {
        assert_eq!(*flat, traced.flatten(game).unwrap());
        assert!(Widening::new(schema, last).keeps_words());
        assert_eq!(last.entities(flat), traced.entities(flat));
    }
    assert!(traced.unite(last).is_some());
}

#[test]
fn json_gets_columns_and_objects_of_ids_become_maps() {
    let state = |ids: &[u32]| {
        let units: BTreeMap<_, _> =
            ids.iter().map(|id| (format!("u{id}"), json!({"hp": id}))).collect();
        json!({"units": units, "round": 1})
    };
    let learnt =
        learn(Hints::new().find_entities(), &[state(&[1, 2]), state(&[2, 3]), state(&[7, 8, 9])]);
    let (schema, flat) = learnt.last().unwrap();
    // A count, a key of two words and a number for each unit, and the round.
    assert_eq!((flat.words().len(), schema.entities(flat).len()), (11, 3));
    let text = |schema: &Schema| serde_json::to_string(schema).unwrap();
    assert_eq!(text(&learnt[1].0), text(schema));
}

#[test]
fn a_whole_number_agrees_with_itself_as_a_float_and_is_kept_as_written() {
    let values = [
        json!({"x": 1}),
        json!({"x": 1.0}),
        json!({"x": (1_i64 << 53) + 1}),
        json!({"x": 9007199254740992.0}),
    ];
    let learnt = learn(Hints::new(), &values);
    let schema = &learnt[3].0;
    let flats: Vec<_> = learnt.iter().map(|stored| widened(stored, schema)).collect();
    assert!(schema.agree(&flats[0], &flats[1]) && !schema.agree(&flats[2], &flats[3]));
    assert_eq!(flats.iter().map(|flat| as_json(schema, flat)).collect::<Vec<_>>(), values);
}

#[test]
fn the_deepest_and_most_changeable_json_still_fits_a_header() {
    let nest = |depth, leaf| (0..depth).fold(leaf, |inner, _| json!({"a": inner}));
    let values: Vec<_> = (0..60).map(|depth| nest(depth, json!(1))).collect();
    let learnt = learn(Hints::new(), &values);
    let schema = &learnt[59].0;
    // A header holds it two levels down.
    let text = serde_json::to_string(&[[schema]]).unwrap();
    assert!(serde_json::from_str::<[[Schema; 1]; 1]>(&text).is_ok());
    for (stored, value) in learnt.iter().zip(&values) {
        assert_eq!(as_json(schema, &widened(stored, schema)), *value);
    }
}

#[test]
fn tagged_and_flattened_types_and_missing_fields_get_columns_too() {
    #[derive(Serialize)]
    #[serde(tag = "kind")]
    enum Body {
        Disc { radius: u8, mass: u8 },
        Box { mass: u8, sides: [u8; 2] },
    }
    #[derive(Serialize)]
    struct Thing {
        #[serde(flatten)]
        body: Body,
        #[serde(skip_serializing_if = "Option::is_none")]
        name: Option<&'static str>,
    }
    let things = [
        Thing { body: Body::Disc { radius: 1, mass: 2 }, name: None },
        Thing { body: Body::Box { mass: 3, sides: [4, 5] }, name: Some("crate") },
    ];
    let learnt = learn(Hints::new(), &[&things[..1], &things[..]]);
    let (schema, flat) = &learnt[1];
    assert!(!schema.0.root.any(&crate::schema::node::Node::is_dynamic));
    assert_eq!(as_json(schema, flat), json!(things));
    assert_eq!(as_json(schema, &widened(&learnt[0], schema)), json!(things[..1]));
}

#[test]
fn a_hint_is_refused_only_when_no_later_value_could_fit_it() {
    let wrong = |hints| {
        let mut learner = Learner::new(hints);
        learner.flatten(&games()[0]).unwrap();
        learner.wrong_hint().map(ToString::to_string)
    };
    let fitting = Hints::new().entities("units").cosmetic("units[].at").skip("units[].task");
    assert_eq!(wrong(fitting), None);
    assert!(wrong(Hints::new().entities("unit")).unwrap().contains("only units, seen"));
    assert!(wrong(Hints::new().cosmetic("sparks")).unwrap().starts_with("`sparks`"));
    assert!(wrong(Hints::new().skip("units[]")).is_some());
}
