//! Words that no value was flattened to.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::arena::{Arena, Weather, pairs, path, schema, scopes};
use crate::math::{Angle, Fx, Rng};
use crate::schema::{Flat, Hints, MAX_WORDS, Schema};

fn plain<T: DeserializeOwned>() -> Schema {
    Schema::of::<T>(&Hints::new()).unwrap()
}

fn damaged(value: &Flat, rng: &mut Rng) -> Flat {
    let extremes = [-1, 0, 1, 2, 3, 14, 15, 1 << 20, 1 << 32, i64::MIN, i64::MAX];
    let mut words = value.words().to_vec();
    let at = rng.below(words.len() as u32) as usize;
    let word = extremes[rng.below(extremes.len() as u32) as usize];
    match rng.below(8) {
        0 => words.truncate(at),
        1 => words.insert(at, word),
        2 => _ = words.remove(at),
        _ => words[at] = word,
    }
    Flat::from(words)
}

#[test]
fn damaged_words_are_refused_or_show_as_a_difference() {
    let schema = schema();
    let mut outcomes = [0; 2];
    for (seed, good, other) in pairs(&schema) {
        let mut rng = Rng::keyed(seed, &[1]);
        for _ in 0..8 {
            let bad = damaged(&good, &mut rng);
            let passes = schema.check(bad.words()).is_ok();
            outcomes[usize::from(passes)] += 1;
            let diff = schema.diff(&good, &bad);
            assert!(!passes || diff.is_empty() == (good == bad), "seed {seed}");

            // Nothing below may panic, checked or not.
            _ = schema.restore::<Arena>(&bad);
            _ = (schema.value(&bad).to_string(), schema.entities(&bad));
            _ = (schema.blend(&bad, &other, Fx::HALF), schema.blend(&other, &bad, Fx::HALF));
            _ = schema.nudge(&bad, &path("things.crates.1.x"));
            schema.align(bad.words(), other.words(), &mut Vec::new());
            schema.align(other.words(), bad.words(), &mut Vec::new());
            for scope in scopes() {
                for (a, b) in [(&bad, &other), (&other, &bad)] {
                    _ = (schema.splice(a, b, &scope), schema.differing(a, b, &scope));
                    _ = (schema.extract(a, b, &scope), schema.complete(a, b, &scope));
                }
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 500), "{outcomes:?}");
}

#[test]
fn words_that_no_value_has_are_refused() {
    let cases: [(Schema, &[i64], &[i64]); 9] = [
        (plain::<(u8, u8)>(), &[1, 2], &[1]),
        (plain::<u8>(), &[1], &[1, 2]),
        (plain::<bool>(), &[1], &[2]),
        (plain::<char>(), &[0x41], &[0xd800]),
        (plain::<Angle>(), &[0xffff], &[0x1_0000]),
        (plain::<Option<u8>>(), &[1, 5], &[2, 5]),
        (plain::<Result<(), ()>>(), &[1], &[2]),
        (plain::<String>(), &[1, 0x41], &[1, 0x4141]),
        (plain::<Weather>(), &[1, 0], &[1, 99]),
    ];
    for (schema, good, bad) in cases {
        assert_eq!(schema.check(good), Ok(()));
        assert!(schema.check(bad).is_err(), "{bad:?}");
    }
}

#[test]
fn a_few_words_cannot_claim_millions_of_fields() {
    let mut words = [MAX_WORDS as i64; 101];
    words[0] = 100;
    assert!(plain::<Vec<Vec<()>>>().check(&words).is_err());
}

#[test]
fn a_long_list_of_an_enum_with_many_variants_passes() {
    let variants: Vec<_> = (0..200).map(|i| (format!("V{i}"), "unit")).collect();
    let list = serde_json::json!({"list": {"item": {"enum": variants}, "order": "position"}});
    let schema: Schema =
        serde_json::from_value(serde_json::json!({"type": list, "entities": []})).unwrap();
    let mut words = vec![199; 65_537];
    words[0] = 65_536;
    assert_eq!(schema.check(&words), Ok(()));
}

#[test]
fn a_map_out_of_order_is_a_difference() {
    let [sorted, unsorted] = [[2, 1, 10, 2, 20], [2, 2, 20, 1, 10]].map(Flat::from);
    let diff = plain::<BTreeMap<u8, u8>>().diff(&sorted, &unsorted);
    assert!(matches!(&diff[..], [difference] if difference.reordered));
}

#[test]
fn keys_inside_keys_print_at_their_own_size() {
    // Each level is a map of one entry, whose key is the next level and whose value is a unit.
    let words = [vec![3 * 60 + 1], [15, 1].repeat(60), vec![0; 61]].concat();
    let schema = plain::<Weather>();
    schema.check(&words).unwrap();
    let json = serde_json::to_string(&schema.value(&Flat::from(words))).unwrap();
    assert!((300..1_000).contains(&json.len()), "{json}");
}

#[test]
fn endless_nesting_is_refused() {
    let words = [vec![100_001], vec![13; 100_000], vec![0]].concat();
    assert!(plain::<Weather>().check(&words).is_err());
}

#[test]
fn hints_of_meaning_leave_schemas_compatible() {
    let with = |hints| Schema::of::<Vec<i32>>(&hints).unwrap();
    assert!(with(Hints::new()).is_compatible(&with(Hints::new().fixed("[]", 8))));
    assert!(!with(Hints::new()).is_compatible(&with(Hints::new().set(""))));
    assert!(!with(Hints::new()).is_compatible(&plain::<Option<i32>>()));
}

#[test]
fn a_value_that_changes_on_loading_is_named() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Lossy {
        #[serde(deserialize_with = "halved")]
        fuel: u8,
    }
    fn halved<'de, D: serde::Deserializer<'de>>(from: D) -> Result<u8, D::Error> {
        serde::Deserialize::deserialize(from).map(|fuel: u8| fuel / 2)
    }
    let schema = plain::<Lossy>();
    assert!(schema.check_round_trip(&Lossy { fuel: 0 }).is_ok());
    assert_eq!(*schema.check_round_trip(&Lossy { fuel: 8 }).unwrap_err().path(), path("fuel"));
}
