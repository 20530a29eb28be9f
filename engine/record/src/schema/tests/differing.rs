//! Differences within a selection.

use super::arena::{ME, pairs, schema, scopes, with_players};
use crate::math::{Angle, Fx};
use crate::schema::Entity;
use crate::sim::Scope;

#[test]
fn differing_names_each_entity_of_the_diff_once() {
    let schema = schema();
    for (seed, left, right) in pairs(&schema) {
        for scope in scopes() {
            let mut expected = Vec::new();
            for difference in schema.diff_within(&left, &right, &scope) {
                if !expected.contains(&difference.entity) {
                    expected.push(difference.entity);
                }
            }
            assert!(expected.iter().all(|&entity| scope.contains(entity)));
            assert_eq!(schema.differing(&left, &right, &scope), expected, "seed {seed}");
        }
    }
}

#[test]
fn order_counts_only_for_the_whole_state() {
    let schema = schema();
    let [left, right] = [[0, 1], [1, 0]].map(|s| schema.flatten(&with_players(&s)).unwrap());
    assert_eq!(schema.differing(&left, &right, &Scope::All), [Entity::World]);
    assert_eq!(schema.differing(&left, &right, &Scope::own(ME, Vec::new())), []);
}

#[test]
fn an_aim_scope_compares_the_aim_alone() {
    let (schema, mut state) = (schema(), with_players(&[0, 1]));
    let before = schema.flatten(&state).unwrap();
    state.players[1].pos.x = Fx::ONE;
    state.players.iter_mut().for_each(|player| player.aim = Angle::HALF);
    let diff = schema.diff_within(&before, &schema.flatten(&state).unwrap(), &Scope::Aim(ME));
    assert_eq!(diff.iter().map(|d| d.path.to_string()).collect::<Vec<_>>(), ["players[1].aim"]);
}
