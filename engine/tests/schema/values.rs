//! Values unfolded without their type.

use std::collections::BTreeMap;

use retick::internal::schema::{Data, Value};
use retick::math::{Angle, Fx};
use retick::{InputSeq, PlayerId, ShotId};
use serde::{Deserialize, Serialize};

use crate::{path, plain};

#[derive(Serialize, Deserialize)]
struct Sample {
    height: Option<Fx>,
    aims: BTreeMap<PlayerId, Angle>,
    moves: Vec<Move>,
}

#[derive(Serialize, Deserialize)]
enum Move {
    Stay,
    Jump { by: Fx },
}

fn unfold<T: Data>(value: T) -> Value {
    let schema = plain::<T>();
    schema.value(&schema.flatten(&value).unwrap())
}

fn sample() -> Value {
    unfold(Sample {
        height: Some(Fx::ratio(3, 2)),
        aims: [(PlayerId::new(2), Angle::QUARTER)].into(),
        moves: vec![Move::Stay, Move::Jump { by: -Fx::HALF }],
    })
}

fn json(value: Value) -> String {
    serde_json::to_string(&value).unwrap()
}

#[test]
fn json_has_decimals_and_degrees() {
    let expected = r#"{"height":1.5,"aims":{"2":90.0},"moves":["Stay",{"Jump":{"by":-0.5}}]}"#;
    assert_eq!(json(sample()), expected);
}

#[test]
fn raw_json_has_the_bits() {
    let expected = r#"{"height":98304,"aims":{"2":16384},"moves":["Stay",{"Jump":{"by":-32768}}]}"#;
    assert_eq!(json(sample().raw()), expected);
}

#[test]
fn json_loses_no_number() {
    let value =
        unfold((u64::MAX, i128::MIN, 0.1_f32, f64::NEG_INFINITY, f32::from_bits(0x7fc0_0001)));
    assert_eq!(
        json(value),
        format!(r#"[{},{},0.1,"-inf","NaN(0x7fc00001)"]"#, u64::MAX, i128::MIN)
    );
}

#[test]
fn every_child_is_found_at_its_path() {
    let root = sample();
    let (mut open, mut leaves) = (vec![(path(""), &root)], Vec::new());
    while let Some((at, value)) = open.pop() {
        assert_eq!(root.get(&at), Some(value));
        let children = value.children(&at);
        if children.is_empty() {
            leaves.push(format!("{at} = {value}"));
        }
        open.extend(children.into_iter().rev());
    }
    assert_eq!(
        leaves,
        ["height = 1.5", "aims.2 = 90°", "moves[0] = Stay", "moves[1].Jump.by = -0.5"]
    );
    for missing in ["width", "aims.3", "moves[2]", "moves[0].Jump", "height[0]"] {
        assert_eq!(root.get(&path(missing)), None);
    }
}

#[test]
fn neighbouring_numbers_never_print_alike() {
    let print =
        |make: fn(u16) -> Value| (0..=u16::MAX).map(|n| make(n).to_string()).collect::<Vec<_>>();
    let makers: [fn(u16) -> Value; 3] = [
        Value::Angle,
        |n| Value::Fixed(i128::from(n) - 30_000, 16),
        |n| Value::Fixed(i128::from(i64::MAX) - i128::from(n), 32),
    ];
    for make in makers {
        assert!(print(make).windows(2).all(|pair| pair[0] != pair[1]));
    }
}

#[test]
fn a_value_prints_as_one_safe_line() {
    let shot = ShotId::new(PlayerId::new(1), InputSeq(9)).pellet(2);
    let value = unfold(("a\n\u{1b}\u{202e}".to_owned(), shot, Some(None::<u8>)));
    assert_eq!(value.to_string(), r#"["a\n\u{1b}\u{202e}", 1:9/2, some(none)]"#);
}
