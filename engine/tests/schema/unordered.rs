//! The order of a map or a set never looks like a difference.

use std::collections::{HashMap, HashSet};
use std::fmt::Debug;

use retick::internal::schema::{Data, Hints, Schema};
use serde::{Deserialize, Serialize};

use crate::{assert_round_trips_with, changes, plain};

/// Every hash table has random keys of its own, so no two that `make` gives iterate alike.
#[track_caller]
fn assert_one_form<T: Data + PartialEq + Debug>(hints: Hints, make: impl Fn() -> T) {
    let schema = Schema::of::<T>(&hints).unwrap();
    let first = schema.flatten(&make()).unwrap();
    for _ in 0..4 {
        assert_eq!(schema.flatten(&make()).unwrap(), first);
    }
    assert_round_trips_with(hints, &[make()]);
}

fn set() -> HashSet<i16> {
    (-20..20).collect()
}

fn map() -> HashMap<String, HashSet<i16>> {
    (0..20).map(|length| ("k".repeat(length), set())).collect()
}

#[test]
fn hash_maps_and_sets_have_one_form() {
    assert_one_form(Hints::new(), || (set(), map(), vec![Some(set())]));
}

#[test]
fn they_have_one_form_inside_values_that_describe_themselves() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(transparent)]
    struct Keys(HashSet<i16>);
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Bag {
        Full { keys: Keys, boxed: Box<Option<HashSet<i16>>>, map: HashMap<String, HashSet<i16>> },
    }
    let make = || Bag::Full { keys: Keys(set()), boxed: Some(set()).into(), map: map() };
    assert_one_form(Hints::new(), make);
}

#[test]
fn a_hash_set_of_entities_has_one_form_and_pairs_by_id() {
    #[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
    struct Mine {
        fuse: u8,
        id: u8,
    }
    let mines = |fuse| -> HashSet<_> {
        (0..30).map(|id| Mine { fuse: if id == 4 { fuse } else { 50 - id }, id }).collect()
    };
    let hints = Hints::new().entities("");
    assert_one_form(hints.clone(), || mines(0));
    let schema = Schema::of::<HashSet<Mine>>(&hints).unwrap();
    assert_eq!(changes(&schema, &mines(0), &mines(99)), ["[4].fuse: 0 -> 99"]);
}

#[test]
fn a_set_hint_makes_a_lists_order_meaningless() {
    let (left, right) = (vec![vec![1_u8, 4], vec![2, 3]], vec![vec![3, 2], vec![4, 1]]);
    assert_eq!(changes(&plain::<Vec<Vec<u8>>>(), &left, &right).len(), 4);
    for hints in [Hints::new(), Hints::new().dynamic("")] {
        let schema = Schema::of::<Vec<Vec<u8>>>(&hints.set("").set("[]")).unwrap();
        assert_eq!(schema.flatten(&left), schema.flatten(&right));
    }
    let schema = Schema::of::<(Vec<u8>,)>(&Hints::new().dynamic("").set("[0]")).unwrap();
    assert_eq!(schema.flatten(&(vec![1_u8, 2],)), schema.flatten(&(vec![2_u8, 1],)));
}

#[test]
fn maps_differ_by_key_and_sets_by_member() {
    let scores = |entries: [(&str, u8); 2]| HashMap::from(entries.map(|(k, v)| (k.to_owned(), v)));
    let (left, right) = (scores([("a", 1), ("red team", 2)]), scores([("red team", 3), ("z", 4)]));
    assert_eq!(
        changes(&plain::<HashMap<String, u8>>(), &left, &right),
        ["a: 1 -> -", r#"["red team"]: 2 -> 3"#, "z: - -> 4"]
    );
    let (left, right) = (HashSet::from([1_u8, 2, 3]), HashSet::from([2, 3]));
    assert_eq!(changes(&plain::<HashSet<u8>>(), &left, &right), ["[0]: 1 -> -"]);
}
