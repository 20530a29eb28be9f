//! A tracked value looks to everything else as the value itself does.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use retick::math::{Fx, Rng};
use retick::record::Recording;
use retick::replay::Replay;
use retick::schema::Schema;
use retick::{Hints, Tracked};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
struct Shop<Gold, Items, Price> {
    gold: Gold,
    items: Items,
    price: Price,
}

type Plain = Shop<u32, HashSet<u8>, Option<Fx>>;
type Wrapped = Shop<Tracked<u32>, Tracked<HashSet<u8>>, Tracked<Option<Fx>>>;

#[test]
fn it_changes_no_schema_and_no_hash() {
    let plain = Plain { gold: 7, items: (0..40).collect(), price: Some(Fx::HALF) };
    let mut wrapped = Wrapped::default();
    let mut recorder = Recording::new("shop", 1, 0).in_memory(&wrapped).unwrap();
    recorder.begin([()]);
    (*wrapped.gold, *wrapped.price) = (7, Some(Fx::HALF));
    wrapped.items.extend(0..40);
    recorder.end(&wrapped);
    let mut other = Recording::new("shop", 1, 1).in_memory(&Plain::default()).unwrap();
    other.begin([()]);
    other.end(&plain);
    let files = [("a", recorder), ("b", other)].map(|(name, it)| (name, it.into_bytes().unwrap()));
    let report = retick::analysis::explain(&Replay::from_bytes(files).unwrap()).unwrap();
    assert_eq!((report.desync, report.coverage.compared), (None, 1));

    let schemas = [Schema::of::<Plain>(&Hints::new()), Schema::of::<Wrapped>(&Hints::new())];
    let [one, other] = schemas.map(Result::unwrap);
    assert_eq!(serde_json::to_string(&one).unwrap(), serde_json::to_string(&other).unwrap());
    assert_eq!(
        one.hash(&one.flatten(&plain).unwrap()),
        other.hash(&other.flatten(&wrapped).unwrap())
    );
    let hasher = RandomState::new();
    assert_eq!(hasher.hash_one(wrapped.gold), hasher.hash_one(plain.gold));
}

#[test]
fn a_games_own_serialiser_sees_no_trace_of_it_even_in_a_step() {
    let mut state = (Tracked::new(1), Rng::new(5));
    let mut recorder = Recording::new("shop", 1, 0).in_memory(&state).unwrap();
    recorder.begin([()]);
    *state.0 += 1;
    let json = serde_json::to_string(&state).unwrap();
    assert_eq!(json, r#"[2,{"state":5}]"#);
    assert_eq!(serde_json::from_str::<(Tracked<i32>, Rng)>(&json).unwrap(), state);
    assert_eq!(format!("{state:?}"), "(2, Rng { state: 5 })");
}
