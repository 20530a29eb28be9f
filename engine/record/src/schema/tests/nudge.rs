//! Planting the smallest difference.

use super::arena::{Action, Arena, path, schema, with_players};
use crate::math::{Angle, Fx, Vec2};

fn state() -> Arena {
    let mut state = with_players(&[0, 1]);
    state.players[0].name = "longer than a word".into();
    state.players[1].action = Action::Dash { to: Vec2::ZERO };
    state.players[1].aim = Angle::from_bits(u16::MAX);
    state.players[1].items = vec![4, 5];
    state.things.crates = [(3, Vec2::ZERO), (8, Vec2::ZERO)].into();
    state
}

#[test]
fn a_nudge_changes_its_field_alone() {
    let schema = schema();
    let before = schema.flatten(&state()).unwrap();
    let least = format!("{:.5}", Fx::EPSILON);
    for (field, expected) in [
        ("round", "1"),
        ("players[1].action.Dash.to.y", &least),
        ("players[1].aim", "0°"),
        ("players[1].items[1]", "6"),
        ("things.paused", "true"),
        ("things.crates.8.x", &least),
    ] {
        assert!(schema.may_nudge(&path(field)));
        let diff = schema.diff(&before, &schema.nudge(&before, &path(field)).unwrap());
        let [change] = &diff[..] else { panic!("{field}: {diff:?}") };
        assert_eq!(change.path, path(field));
        assert_eq!(change.right.as_ref().unwrap().to_string(), expected);
    }
}

#[test]
fn only_a_number_that_is_there_and_is_no_id_can_be_nudged() {
    let schema = schema();
    let before = schema.flatten(&state()).unwrap();
    for (field, possible) in [
        ("players[2].pos.x", true),
        ("players[0].action.Charge", true),
        ("things.crates.4.x", true),
        ("players[0].id", false),
        ("players[0].name", false),
        ("players[0].pos", false),
        ("weather.speed", false),
        ("score", false),
    ] {
        assert_eq!(schema.may_nudge(&path(field)), possible, "{field}");
        assert_eq!(*schema.nudge(&before, &path(field)).unwrap_err().path(), path(field));
    }
}
