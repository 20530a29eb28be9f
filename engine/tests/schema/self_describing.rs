//! Types whose shape only their values reveal.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use retick::math::{Angle, Fx, Vec2};
use retick::schema::Hints;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{assert_round_trips, assert_round_trips_with, changes, path, plain};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Element {
    Fire,
    Ice(u8),
    Mixed(i8, char),
    Storm { heading: Angle },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Spell {
    Rest,
    Blink(Vec2),
    Bolt { power: Fx, element: Option<Element> },
    Summon { from: Ipv4Addr, counts: BTreeMap<i8, u64> },
    Wish { gold: u128 },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Chain {
    End,
    Link(Box<Chain>),
}

fn chain(links: usize) -> Chain {
    (0..links).fold(Chain::End, |rest, _| Chain::Link(rest.into()))
}

#[test]
fn internally_tagged_enums_round_trip() {
    let bolt = |element| Spell::Bolt { power: -Fx::HALF, element };
    assert_round_trips(&[
        Spell::Rest,
        Spell::Blink(Vec2::from_ints(1, -2)),
        bolt(None),
        bolt(Some(Element::Fire)),
        bolt(Some(Element::Ice(1))),
        bolt(Some(Element::Mixed(-1, 'é'))),
        bolt(Some(Element::Storm { heading: Angle::HALF })),
        Spell::Summon { from: Ipv4Addr::LOCALHOST, counts: [(-1, u64::MAX), (1, 0)].into() },
    ]);
}

#[test]
fn adjacently_tagged_enums_round_trip() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "t", content = "c")]
    enum Cast {
        Idle,
        One(Option<Element>),
        Two(u8, i128),
        At { place: Vec2 },
    }
    let values = [
        Cast::Idle,
        Cast::One(None),
        Cast::One(Some(Element::Fire)),
        Cast::Two(1, i128::MIN),
        Cast::At { place: Vec2::ZERO },
    ];
    assert_round_trips(&values);
    assert_round_trips_with(Hints::new().dynamic(""), &values);
}

#[test]
fn untagged_enums_round_trip() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Target {
        Slot(u8),
        Name(String),
        Place { at: Vec2 },
        Nobody,
    }
    assert_round_trips(&[
        Target::Slot(1),
        Target::Name("1".into()),
        Target::Place { at: Vec2::ZERO },
        Target::Nobody,
    ]);
}

#[test]
fn flattened_fields_round_trip() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Body {
        mass: u8,
        #[serde(flatten)]
        pos: Vec2,
        #[serde(flatten)]
        extra: BTreeMap<String, i8>,
    }
    let body = |x, key: &str| Body {
        mass: 1,
        pos: Vec2::from_ints(x, 0),
        extra: [(key.into(), -1)].into(),
    };
    assert_round_trips(&[body(0, "a"), body(1, "a"), body(1, "z")]);
    assert_eq!(changes(&plain::<Body>(), &body(0, "a"), &body(1, "a")), ["x: 0 -> 1"]);
}

#[test]
fn recursive_types_round_trip() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Tree {
        value: i8,
        children: Vec<Tree>,
    }
    let tree = |value, children| Tree { value, children };
    let deep = |value| tree(1, vec![tree(2, vec![]), tree(3, vec![tree(value, vec![])])]);
    assert_round_trips(&[tree(1, vec![]), deep(4), deep(-4)]);
    assert_eq!(
        changes(&plain::<Tree>(), &deep(4), &deep(5)),
        ["children[1].children[0].value: 4 -> 5"]
    );
    assert_round_trips(&[json!(null), json!({"a": [1, -2, 0.5, "x", {}]}), json!([true])]);
}

#[test]
fn whatever_is_not_too_deep_to_flatten_restores() {
    let schema = plain::<Chain>();
    let mut deepest = 0;
    for links in 0..200 {
        if let Ok(flat) = schema.flatten(&chain(links)) {
            assert_eq!(schema.restore::<Chain>(&flat), Ok(chain(links)));
            deepest = links;
        }
    }
    assert_eq!(deepest, 97);
}

#[test]
fn aliases_round_trip() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Stance {
        #[serde(alias = "Erect")]
        Standing,
        #[serde(alias = "Squat")]
        Crouched(u8),
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Strict {
        #[serde(alias = "a")]
        armor: u8,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Player {
        #[serde(alias = "hp")]
        health: u8,
        stance: Stance,
    }
    assert_round_trips(&[Stance::Standing, Stance::Crouched(1)]);
    assert_round_trips(&[Strict { armor: 0 }, Strict { armor: 1 }]);
    assert_round_trips(&[
        Player { health: 1, stance: Stance::Standing },
        Player { health: 2, stance: Stance::Crouched(1) },
    ]);
}

#[test]
fn such_values_mix_with_traced_ones() {
    assert_round_trips(&[(Spell::Rest, 1_u8), (Spell::Blink(Vec2::ZERO), 1), (Spell::Rest, 2)]);
    assert_round_trips(&[(1_u8, vec![None, Some(Spell::Rest)]), (1, vec![Some(Spell::Rest)])]);
}

#[test]
fn the_diff_names_a_field_inside_a_tagged_enum() {
    let bolt = |power| vec![Spell::Bolt { power, element: None }];
    let diff = changes(&plain::<Vec<Spell>>(), &bolt(Fx::HALF), &bolt(Fx::ONE));
    assert_eq!(diff, ["[0].power: 0.5 -> 1"]);
}

#[test]
fn what_serde_cannot_buffer_is_an_error_that_names_the_field() {
    let schema = plain::<Vec<Spell>>();
    let flat = schema.flatten(&vec![Spell::Rest, Spell::Wish { gold: 1 }]).unwrap();
    assert_eq!(*schema.restore::<Vec<Spell>>(&flat).unwrap_err().path(), path("[1]"));
}
