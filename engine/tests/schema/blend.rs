//! Interpolating between two states.

use std::collections::BTreeMap;
use std::fmt::Debug;

use fixed::types::{I48F16, U32F32};
use retick::PlayerId;
use retick::internal::schema::{Data, Hints, Schema};
use retick::math::{Angle, Fx, Vec2};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct State {
    wind: Fx,
    players: Vec<Player>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Player {
    id: PlayerId,
    life: u8,
    stance: Stance,
    pos: Vec2,
    aim: Angle,
    health: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Stance {
    #[default]
    Standing,
    Crouched,
}

fn halfway<T: Data>(hints: Hints, from: &T, to: &T) -> T {
    let schema = Schema::of::<T>(&hints).unwrap();
    let [from, to] = [from, to].map(|state| schema.flatten(state).unwrap());
    schema.restore(&schema.blend(&from, &to, Fx::HALF)).unwrap()
}

/// Blends two values as the one entity of a state.
#[track_caller]
fn assert_halfway<T: Data + PartialEq + Debug>(hints: Hints, [from, to, expected]: [T; 3]) {
    assert_eq!(halfway(hints.entities(""), &from, &to), expected);
}

fn blended(from: Vec<Player>, to: Vec<Player>) -> Vec<Player> {
    let hints = Hints::new().entities("players").life("players[].life");
    let to = State { wind: Fx::ONE, players: to };
    let state = halfway(hints, &State { wind: Fx::ZERO, players: from }, &to);
    assert_eq!(state.wind, Fx::ZERO, "the world is not interpolated");
    state.players
}

fn player(slot: u8, x: i32) -> Player {
    Player { id: PlayerId::new(slot), pos: Vec2::from_ints(x, -x), ..Player::default() }
}

#[test]
fn numbers_and_angles_move_and_all_else_stays() {
    let from = Player { aim: -Angle::QUARTER, ..player(0, 0) };
    let to = Player { stance: Stance::Crouched, aim: Angle::HALF, health: 80, ..player(0, 4) };
    let expected = Player { aim: Angle::from_degrees(225), ..player(0, 2) };
    assert_eq!(blended(vec![from], vec![to]), [expected]);
}

#[test]
fn nothing_moves_across_a_life() {
    assert_eq!(
        blended(vec![player(0, 0)], vec![Player { life: 1, ..player(0, 4) }]),
        [player(0, 0)]
    );
}

#[test]
fn the_earlier_state_decides_what_exists() {
    let newcomer = Player { id: PlayerId::new(0).successor(), ..player(0, 8) };
    let (from, to) = (vec![player(0, 0), player(1, 0)], vec![player(1, 4), newcomer]);
    assert_eq!(blended(from, to), [player(0, 0), player(1, 2)]);
}

#[test]
fn a_field_that_changes_shape_holds_up_no_other() {
    let n = Fx::from_int;
    assert_halfway(
        Hints::new(),
        [
            Some((vec![n(0)], Ok(n(0)), Ok(n(0)), String::new(), 0_u128, vec![n(0)])),
            Some((vec![n(2), n(2)], Err(n(2)), Ok::<_, ()>(n(2)), "a".into(), 2, vec![n(2)])),
            Some((vec![n(0)], Ok(n(0)), Ok(n(1)), String::new(), 0, vec![n(1)])),
        ],
    );
}

#[test]
fn entries_of_maps_move_by_key() {
    let n = Fx::from_int;
    let map = |entries: &[(i32, i32)]| {
        let inner: BTreeMap<_, _> = entries.iter().map(|&(key, x)| (n(key), n(x))).collect();
        BTreeMap::from([("outer".to_owned(), inner)])
    };
    let states = [map(&[(1, 0), (2, 0)]), map(&[(2, 4), (3, 4)]), map(&[(1, 0), (2, 2)])];
    assert_halfway(Hints::new(), states);
}

#[test]
fn hinted_numbers_move_over_their_whole_range() {
    let state = |signed: i64, unsigned| (I48F16::from_num(signed), U32F32::from_bits(unsigned));
    assert_halfway(
        Hints::new().fixed("[0]", 16).fixed("[1]", 32),
        [state(-100_000, u64::MAX), state(900_000, 1), state(400_000, 1 << 63)],
    );
}

#[test]
fn floats_move_unless_one_is_not_finite() {
    let states = [(1_f32, -1_f64, 1_f32), (2.0, 0.0, f32::NAN), (1.5, -0.5, 1.0)];
    assert_halfway(Hints::new(), states);
}

#[test]
fn a_rotation_takes_the_short_way_and_a_hidden_single_entity_does_not_glide() {
    use retick::math::{Angle, Fx, Fx64, Quat, Vec3};

    #[derive(Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Sky {
        moon: (Quat, Fx64),
        ghost: Vec3,
    }

    let schema =
        retick::schema::Schema::of::<Sky>(&retick::Hints::new().entities("moon").entities("ghost"))
            .unwrap();
    let turn = Quat::from_axis_angle(Vec3::UP, Angle::from_degrees(60));
    let negated = Quat::from_array(turn.to_array().map(|part| -part));
    let from = Sky { moon: (turn, Fx64::from_int(100_000)), ghost: Vec3::ZERO };
    let to = Sky { moon: (negated, Fx64::from_int(300_000)), ghost: Vec3::from_ints(50, 0, 0) };
    let blended =
        schema.blend(&schema.flatten(&from).unwrap(), &schema.flatten(&to).unwrap(), Fx::HALF);
    assert_eq!(
        schema.restore(&blended),
        Ok(Sky { moon: (turn, Fx64::from_int(200_000)), ghost: Vec3::ZERO })
    );
}
