//! Schemas as replays store them.

use std::collections::{BTreeMap, HashSet};

use retick::PlayerId;
use retick::math::{Angle, Fx, Rng};
use retick::schema::{Flat, Hints, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

#[derive(Serialize, Deserialize)]
struct State {
    players: Vec<Player>,
    rest: (HashSet<char>, BTreeMap<String, Result<u128, ()>>, Json),
}

#[derive(Serialize, Deserialize)]
struct Player {
    id: PlayerId,
    aim: Angle,
    height: Option<Fx>,
}

fn schema() -> Schema {
    let hints = Hints::new().entities("players").aim("players[].aim").life("players[].id");
    Schema::of::<State>(&hints).unwrap()
}

fn flat(height: Fx) -> Flat {
    let players = vec![Player { id: PlayerId::new(1), aim: Angle::HALF, height: Some(height) }];
    let rest = (['k'].into(), [("a".into(), Ok(1))].into(), json!([1]));
    schema().flatten(&State { players, rest }).unwrap()
}

/// A change to this makes old replays unreadable.
fn stored() -> Json {
    let player = json!({"struct": [
        ["id", {"scalar": "player"}],
        ["aim", {"scalar": "angle"}],
        ["height", {"option": {"scalar": {"fixed": {"signed": true, "fraction_bits": 16}}}}],
    ]});
    let rest = json!({"tuple": [
        {"list": {"item": {"scalar": "char"}, "order": "set"}},
        {"map": {"key": "text", "value": {"enum": [["Ok", "u128"], ["Err", "unit"]]}}},
        {"dynamic": {"sets": []}},
    ]});
    let players = json!({"list": {"item": player, "order": {"id": 0}}});
    json!({
        "type": {"struct": [["players", players], ["rest", rest]]},
        "entities": [{"path": "players", "life": 0, "aim": [1]}],
    })
}

#[test]
fn a_stored_schema_reads_values_as_the_original_does() {
    assert_eq!(json!(schema()), stored());
    let from_json: Schema = serde_json::from_value(stored()).unwrap();
    let from_bytes = postcard::from_bytes(&postcard::to_stdvec(&schema()).unwrap()).unwrap();
    let (low, high) = (flat(Fx::ZERO), flat(Fx::ONE));
    for read in [from_json, from_bytes] {
        assert_eq!(read.value(&low), schema().value(&low));
        assert_eq!(read.diff(&low, &high), schema().diff(&low, &high));
        assert_eq!(read.blend(&low, &high, Fx::HALF), flat(Fx::HALF));
    }
}

#[test]
fn the_deepest_type_fits_in_json() {
    #[derive(Serialize, Deserialize)]
    struct In<T> {
        inner: T,
    }
    type Five<T> = In<In<In<In<In<T>>>>>;
    let schema = crate::plain::<Five<Five<Five<Five<Five<Five<u8>>>>>>>();
    let text = serde_json::to_string(&schema).unwrap();
    assert_eq!(text.matches("inner").count(), 24);
    serde_json::from_str::<Schema>(&text).unwrap();
}

#[test]
fn an_impossible_schema_is_refused() {
    let deep = (0..30).fold(json!("unit"), |inner, _| json!({"option": inner}));
    let many_lists = vec![stored()["entities"][0].clone(); 300];
    for (pointer, replacement, fault) in [
        ("/type/struct/1/1", deep, "nest 24 deep"),
        ("/type/struct/1/1", json!({"tuple": vec!["unit"; 50_000]}), "50000 fields"),
        ("/type/struct/1/0", json!("n".repeat(129)), "128 bytes"),
        ("/type/struct/0/1/list/order/id", json!(3), "id is not a field"),
        ("/entities/0/path", json!("rest[0]"), "must not lie inside"),
        ("/entities/0/path", json!("["), "not a field path"),
        ("/entities/0/life", json!(u32::MAX), "a life or an aim"),
        ("/entities/0/aim/0", json!(3), "a life or an aim"),
        ("/entities", json!(many_lists), "256 lists"),
    ] {
        let mut schema = stored();
        *schema.pointer_mut(pointer).unwrap() = replacement;
        let error = serde_json::from_value::<Schema>(schema).unwrap_err().to_string();
        assert!(error.contains(fault), "{pointer}: {error}");
    }
}

#[test]
fn a_damaged_schema_is_refused_or_harmless() {
    let intact = postcard::to_stdvec(&schema()).unwrap();
    let (low, high) = (flat(Fx::ZERO), flat(Fx::ONE));
    let mut accepted = 0;
    for seed in 0..3_000 {
        let (mut rng, mut bytes) = (Rng::new(seed), intact.clone());
        for _ in 0..=rng.below(2) {
            bytes[rng.below(intact.len() as u32) as usize] = rng.below(14) as u8;
        }
        let Ok(schema) = postcard::from_bytes::<Schema>(&bytes) else { continue };
        accepted += 1;
        assert_eq!(schema.diff(&low, &low), [], "seed {seed}");
        _ = (schema.restore::<State>(&low), schema.value(&low), schema.entities(&low));
        _ = (schema.diff(&low, &high), schema.blend(&low, &high, Fx::HALF));
    }
    assert!((300..2_700).contains(&accepted), "{accepted}");
}
