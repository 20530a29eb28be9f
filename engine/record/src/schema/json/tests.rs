use std::collections::BTreeMap;
use std::fmt::Debug;

use indexmap::IndexMap;
use proptest::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Json, JsonLine, from_json};
use crate::schema::MAX_WORDS;

#[track_caller]
fn assert_reads_back<T: Serialize + DeserializeOwned + Debug>(value: T) {
    for text in [serde_json::to_vec(&value), serde_json::to_vec_pretty(&value)] {
        let read: T = from_json(&text.unwrap()).unwrap();
        // Unlike `==`, this tells the zeros apart, and the orders of a map.
        assert_eq!(format!("{read:?}"), format!("{value:?}"));
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    Disc { radius: f64 },
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Shape {
    Unit,
    Newtype(Option<u8>),
    Tuple(i8, char),
    Struct { inner: Vec<Shape> },
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Id(i16);

#[test]
fn the_extreme_numbers_read_back() {
    assert_reads_back((f64::MAX, f64::MIN_POSITIVE, 5e-324, -0.0, f32::MAX, 7.038531e-26_f32));
    assert_reads_back((u128::MAX, i128::MIN, u64::MAX, i64::MIN));
}

#[test]
fn every_shape_and_kind_of_key_reads_back() {
    let inner = vec![Shape::Unit, Shape::Newtype(None), Shape::Tuple(-1, '"')];
    assert_reads_back((Shape::Struct { inner }, Shape::Newtype(Some(1)), (), [0_u8; 0]));
    assert_reads_back(BTreeMap::from([(Id(-3), BTreeMap::from([(true, 1)]))]));
    assert_reads_back(BTreeMap::from([(Shape::Unit, BTreeMap::from([(u128::MAX, 1)]))]));
    assert_reads_back(IndexMap::from([('z', 1), ('a', 2), ('7', 3)]));
}

#[test]
fn a_repeated_key_keeps_its_first_place_and_its_last_value() {
    let value = Json::parse(br#"{"b": 1, "a": -0, "b": [2.50]}"#).unwrap();
    assert_eq!(serde_json::to_string(&value).unwrap(), r#"{"b":[2.5],"a":-0.0}"#);
}

#[test]
fn what_is_not_json_is_refused() {
    let deep = "[".repeat(200) + &"]".repeat(200);
    for text in ["", "[1,]", "[,1]", "01", "1.", "-", "-inf", "1x", "1e999", "{1:2}", "\"\\", &deep]
    {
        assert!(Json::parse(text.as_bytes()).is_err(), "{text}");
    }
    assert!(from_json::<f32>(b"1e39").is_err());
    assert!(from_json::<(u8,)>(b"[1, 2]").is_err());
}

#[test]
fn a_line_over_the_limit_is_refused_whatever_numbers_it_has() {
    let text = format!(r#"{{"z": NaN, "list": [{}0]}}"#, "0,".repeat(MAX_WORDS));
    let error = JsonLine::parse(text.as_bytes(), &mut Vec::new()).unwrap_err();
    assert!(error.to_string().starts_with("`list`: a value may have"), "{error}");
}

#[test]
fn a_line_may_have_numbers_that_are_not_finite() {
    let (text, mut scratch) = (br#"[NaN,-Infinity, inf,0,"nan",-1e99999,-nan]"#, Vec::new());
    let line = JsonLine::parse(text, &mut scratch).unwrap();
    let Json::List(items) = line.value else { panic!("it is a list") };
    let numbers: Vec<_> = items.iter().map(Json::as_f64).collect();
    assert_eq!(
        format!("{numbers:?}"),
        "[Some(NaN), Some(-inf), Some(inf), Some(0.0), None, Some(-inf), Some(NaN)]"
    );
    assert!(JsonLine::parse(b"{nan: 1}", &mut Vec::new()).is_err());
}

proptest! {
    #[test]
    fn floats_read_back_exactly_among_any_text(
        entries in prop::collection::vec((r#"[\\"0-9,:\[\]{} a\né]{0,6}"#, any::<f64>(), any::<f32>()), 0..8),
    ) {
        let entries = entries.into_iter().map(|(text, radius, narrow)| {
            (text.clone(), (radius, text, narrow, Tagged::Disc { radius }))
        });
        assert_reads_back(entries.collect::<IndexMap<_, _>>());
    }

    #[test]
    fn it_takes_what_serde_json_takes(text in r#"([\[\]{},: ]|"a"|"\\""|-|0|1|\.5|e1|true|null){0,9}"#) {
        let theirs = serde_json::from_str::<serde::de::IgnoredAny>(&text);
        let ours = Json::parse(text.as_bytes());
        let is_vast = ours.as_ref().is_err_and(|error| error.to_string().contains("out of range"));
        prop_assert!(ours.is_ok() == theirs.is_ok() || is_vast);
    }
}
