//! Every shape of serde's data model goes to numbers and back.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::CString;
use std::marker::PhantomData;
use std::net::IpAddr;
use std::num::NonZeroU8;
use std::sync::Arc;
use std::time::Duration;

use fixed::types::{I24F8, I64F64, U0F16};
use retick::math::{Angle, Fx, Rng, Vec2};
use retick::schema::{Flat, Hints, Schema};
use retick::{Entity, InputSeq, PlayerId, ShotId, Tick};
use serde::{Deserialize, Serialize};

use crate::{assert_round_trips, assert_round_trips_with, path, plain};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Order {
    Wait,
    Hold(Weapon),
    Move(i8, Option<Weapon>),
    Guard { with: Vec<Weapon>, until: Tick },
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Weapon {
    Fist,
    Bow { arrows: u8 },
    Wand(Result<u8, String>),
}

#[test]
fn integers_keep_their_whole_range() {
    assert_round_trips(&[
        (i8::MIN, i16::MIN, i32::MIN, i64::MIN, i128::MIN),
        (-1, -1, -1, -1, -1),
        (i8::MAX, i16::MAX, i32::MAX, i64::MAX, i128::MAX),
    ]);
    assert_round_trips(&[(0, 0, 0, 0), (u8::MAX, u16::MAX, u32::MAX, u64::MAX)]);
    assert_round_trips(&[0, 1, 1 << 63, 1 << 64, u128::MAX]);
}

#[test]
fn floats_keep_their_bits() {
    let singles = [0.0, -0.0, 1.5, f32::INFINITY, f32::NAN, f32::from_bits(0xffc0_1234)];
    let doubles = [0.0, -0.0, 0.1, f64::NEG_INFINITY, f64::NAN, f64::from_bits(u64::MAX)];
    for hints in [Hints::new(), Hints::new().dynamic("")] {
        let schema = Schema::of::<(f32, f64)>(&hints).unwrap();
        let mut previous = schema.flatten(&(9_f32, 9_f64)).unwrap();
        for value in singles.into_iter().zip(doubles) {
            let flat = schema.flatten(&value).unwrap();
            let back: (f32, f64) = schema.restore(&flat).unwrap();
            assert_eq!(back.0.to_bits(), value.0.to_bits());
            assert_eq!(back.1.to_bits(), value.1.to_bits());
            assert_eq!(schema.diff(&flat, &flat), []);
            assert_eq!(schema.diff(&previous, &flat).len(), 2);
            previous = flat;
        }
    }
}

#[test]
fn text_of_every_length_round_trips() {
    assert_round_trips(&(0..18).map(|length| "\0".repeat(length)).collect::<Vec<_>>());
    assert_round_trips(&["a", "ÿÿÿÿ", "日本語の名前"].map(String::from));
    assert_round_trips(&['\0', 'é', char::MAX]);
    assert_round_trips(&[0, 7, 8, 9].map(|length| CString::new(vec![0xff; length]).unwrap()));
}

#[test]
fn text_may_fill_the_whole_value() {
    let (schema, long) = (plain::<(String, u8)>(), ("x".repeat(2 << 20), 7_u8));
    assert!(schema.restore::<(String, u8)>(&schema.flatten(&long).unwrap()).unwrap() == long);
}

#[test]
fn every_kind_of_struct_round_trips() {
    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    struct Unit;
    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    struct Empty {}
    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    struct Newtype<T>(T);
    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    struct Pair(u8, bool);
    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    #[serde(deny_unknown_fields, rename_all = "camelCase")]
    struct All {
        no_words: (Unit, Empty, (), PhantomData<u8>, [u8; 0]),
        twice_wrapped: Newtype<Newtype<i8>>,
        pair: Pair,
    }
    assert_round_trips(&[()]);
    assert_round_trips(&[
        All::default(),
        All { twice_wrapped: Newtype(Newtype(-1)), ..All::default() },
        All { pair: Pair(0, true), ..All::default() },
    ]);
}

#[test]
fn nested_enums_need_no_listing() {
    assert_round_trips(&[
        Order::Wait,
        Order::Hold(Weapon::Fist),
        Order::Hold(Weapon::Bow { arrows: 3 }),
        Order::Move(-1, None),
        Order::Move(-1, Some(Weapon::Wand(Ok(1)))),
        Order::Guard {
            with: vec![Weapon::Wand(Err("spent".into())), Weapon::Fist],
            until: Tick(9),
        },
    ]);
}

#[test]
fn nested_options_stay_apart() {
    assert_round_trips(&[None, Some(None), Some(Some(0_u8))]);
    assert_round_trips(&[None, Some(())]);
}

#[test]
fn lists_and_arrays_round_trip() {
    assert_round_trips(&[vec![], vec![vec![]], vec![vec![], vec![0_u8]], vec![vec![0], vec![]]]);
    assert_round_trips(&[vec![], vec![()], vec![(), ()]]);
    assert_round_trips(&[[[None, Some(1_u8)]; 32], [[Some(1), None]; 32]]);
    assert_round_trips(&[VecDeque::from([1_u8, 2]), VecDeque::from([2, 1])]);
    assert_round_trips(&[BTreeSet::from([-1_i8, 2]), BTreeSet::new()]);
}

#[test]
fn maps_take_any_key() {
    let entry = |key: &str, n: i8| ((key.to_owned(), n), vec![n]);
    assert_round_trips(&[
        BTreeMap::new(),
        BTreeMap::from([entry("b", -1), entry("a long key", 2)]),
        BTreeMap::from([entry("b", 1), entry("a long key", 2)]),
    ]);
    assert_round_trips(&[
        BTreeMap::from([(Weapon::Fist, Order::Wait)]),
        BTreeMap::from([(Weapon::Bow { arrows: 1 }, Order::Wait), (Weapon::Fist, Order::Wait)]),
    ]);
}

#[test]
fn the_standard_librarys_types_round_trip() {
    let value = |n: u8, address: &str| {
        let address: IpAddr = address.parse().unwrap();
        let time = Duration::from_millis(n.into());
        (NonZeroU8::new(n).unwrap(), address, time, 0..n, Box::new(n), Arc::new(n))
    };
    assert_round_trips(&[value(1, "127.0.0.1"), value(200, "::1")]);
}

#[test]
fn the_engines_numbers_and_ids_round_trip() {
    let player = PlayerId::new(255).successor();
    let shot = ShotId::new(player, InputSeq(u32::MAX)).pellet(3);
    let values = [
        (Vec2::new(Fx::MIN, Fx::MAX), -Angle::QUARTER, player, shot, Rng::new(u64::MAX)),
        (Vec2::ZERO, Angle::ZERO, PlayerId::default(), ShotId::default(), Rng::new(0)),
    ];
    assert_round_trips(&values);
    assert_round_trips_with(Hints::new().dynamic(""), &values);
    assert_round_trips(&[Entity::World, player.into(), shot.into(), Entity::of("crates", -1)]);
}

#[test]
fn the_fixed_crates_numbers_round_trip_with_and_without_hints() {
    let values = [(I24F8::MIN, U0F16::MAX, I64F64::MIN), (I24F8::ONE, U0F16::ZERO, I64F64::DELTA)];
    assert_round_trips(&values);
    assert_round_trips_with(Hints::new().fixed("[0]", 8).fixed("[1]", 16), &values);
}

#[test]
fn a_flattened_value_can_be_a_field() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Record {
        input: Flat,
        events: Vec<Option<Flat>>,
    }
    let flat = plain::<Order>().flatten(&Order::Move(-1, Some(Weapon::Fist))).unwrap();
    assert_round_trips(&[
        Record { input: flat.clone(), events: vec![] },
        Record { input: Flat::default(), events: vec![None, Some(flat)] },
    ]);
}

#[test]
fn skipped_fields_and_variants_take_no_part() {
    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    enum Mode {
        #[default]
        #[serde(skip)]
        Loading,
        Playing,
        Over(u8),
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct State {
        #[serde(skip)]
        cache: u8,
        #[serde(default)]
        mode: Mode,
    }
    assert_round_trips(&[Mode::Playing, Mode::Over(1)].map(|mode| State { cache: 0, mode }));
    let schema = plain::<State>();
    let flatten = |cache, mode| schema.flatten(&State { cache, mode });
    assert_eq!(flatten(1, Mode::Playing), flatten(2, Mode::Playing));
    assert_eq!(*flatten(0, Mode::Loading).unwrap_err().path(), path("mode"));
}

#[test]
fn fields_left_out_when_empty_round_trip() {
    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    struct Sparse {
        #[serde(skip_serializing_if = "Option::is_none")]
        target: Option<u8>,
        health: u8,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        items: Vec<u8>,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        name: String,
    }
    assert_round_trips(&[
        Sparse::default(),
        Sparse { target: Some(0), ..Sparse::default() },
        Sparse { items: vec![0], ..Sparse::default() },
        Sparse { name: "a".into(), health: 3, ..Sparse::default() },
    ]);
}

#[test]
fn a_number_that_is_left_out_needs_the_dynamic_hint() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Player {
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        crouched: bool,
    }
    let players = BTreeMap::from([(7_u8, Player { crouched: false })]);
    let error = plain::<BTreeMap<u8, Player>>().flatten(&players).unwrap_err();
    assert_eq!(*error.path(), path("7.crouched"));
    assert!(error.to_string().contains("Hints::dynamic"));
    let values = [true, false].map(|crouched| Player { crouched });
    assert_round_trips_with(Hints::new().dynamic("crouched"), &values);
}

#[test]
fn a_field_that_is_written_but_never_read_is_named() {
    #[derive(Serialize, Deserialize)]
    struct Player {
        #[serde(skip_deserializing)]
        score: u8,
    }
    let error = plain::<Vec<Option<Player>>>().flatten(&vec![None, Some(Player { score: 0 })]);
    assert_eq!(*error.unwrap_err().path(), path("[1].score"));
}

#[test]
fn a_value_of_another_type_is_named_where_it_departs() {
    let error = plain::<(u8, Vec<u8>)>().flatten(&(1_u8, vec!["one"])).unwrap_err();
    assert!(error.to_string().starts_with("`[1][0]`: it is serialised as text"), "{error}");

    let schema = plain::<Vec<Result<u16, ()>>>();
    let flat = schema.flatten(&vec![Ok::<u16, ()>(300)]).unwrap();
    assert_eq!(*schema.restore::<Vec<Result<u8, ()>>>(&flat).unwrap_err().path(), path("[0].Ok"));
}

#[test]
fn an_array_too_large_to_trace_describes_itself() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct World {
        voxels: Box<[[[[u8; 16]; 16]; 16]; 16]>,
        wind: i8,
    }
    let world = World { voxels: [[[[7; 16]; 16]; 16]; 16].into(), wind: -1 };
    // Only a traced field takes a hint.
    assert_round_trips_with(Hints::new().fixed("wind", 4), &[world]);
}

#[test]
fn oversized_values_are_errors() {
    assert!(plain::<Vec<u16>>().flatten(&vec![0_u16; (1 << 22) - 1]).is_ok());
    assert!(plain::<Vec<u16>>().flatten(&vec![0_u16; 1 << 22]).is_err());
    assert!(plain::<Vec<u8>>().flatten(&vec![0_u8; 32 << 20]).is_ok());
    assert!(plain::<Vec<u8>>().flatten(&vec![0_u8; (32 << 20) + 1]).is_err());
    assert!(plain::<Vec<()>>().flatten(&vec![(); (1 << 22) + 1]).is_err());
}
