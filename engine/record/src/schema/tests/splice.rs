//! Splicing entities, and storing only those.

use super::arena::{Arena, ME, pairs, path, schema, scopes, with_players};
use crate::math::{Angle, Vec2};
use crate::schema::Entity;
use crate::sim::Scope;

fn spliced(base: &Arena, other: &Arena, scope: &Scope) -> Arena {
    let schema = schema();
    let [base, other] = [base, other].map(|state| schema.flatten(state).unwrap());
    schema.restore(&schema.splice(&base, &other, scope)).unwrap()
}

#[test]
fn a_splice_has_the_selection_of_one_state_and_the_rest_of_the_other() {
    let schema = schema();
    for (seed, base, other) in pairs(&schema) {
        for scope in scopes() {
            let state = schema.splice(&base, &other, &scope);
            schema.check(state.words()).unwrap();
            assert_eq!(schema.diff_within(&state, &other, &scope), [], "seed {seed}");
            let changes = schema.diff(&state, &base);
            assert!(changes.iter().all(|change| scope.contains(change.entity)), "seed {seed}");
            let restored: Arena = schema.restore(&state).unwrap();
            assert_eq!(schema.flatten(&restored).unwrap(), state, "seed {seed}");
        }
    }
}

#[test]
fn a_sorted_list_stays_sorted_and_any_other_grows_at_its_end() {
    let (other, scope) = (with_players(&[1]), Scope::own(ME, Vec::new()));
    assert_eq!(spliced(&with_players(&[0, 2]), &other, &scope), with_players(&[0, 1, 2]));
    assert_eq!(spliced(&with_players(&[2, 0]), &other, &scope), with_players(&[2, 0, 1]));
}

#[test]
fn an_aim_scope_takes_the_aim_alone() {
    let (base, mut other) = (with_players(&[0, 1]), with_players(&[1, 0]));
    for player in &mut other.players {
        (player.aim, player.pos) = (Angle::HALF, Vec2::from_ints(1, 1));
        player.name = "longer than a word".into();
    }
    let mut expected = base.clone();
    expected.players[1].aim = Angle::HALF;
    assert_eq!(spliced(&base, &other, &Scope::Aim(ME)), expected);
}

#[test]
fn completing_an_extract_gives_the_state_back() {
    let schema = schema();
    for (seed, base, other) in pairs(&schema) {
        for scope in scopes() {
            let state = schema.splice(&base, &other, &scope);
            let overlay = schema.extract(&state, &base, &scope);
            schema.check(overlay.words()).unwrap();
            assert_eq!(schema.complete(&overlay, &base, &scope), state, "seed {seed}, {scope:?}");
        }
    }
}

#[test]
fn an_extract_leaves_out_what_the_base_has() {
    let (schema, scope) = (schema(), Scope::own(ME, Vec::new()));
    let base = schema.flatten(&with_players(&[0, 1, 2])).unwrap();
    let overlay: Arena = schema.restore(&schema.extract(&base, &base, &scope)).unwrap();
    assert_eq!(overlay, with_players(&[1]));
}

#[test]
fn a_nudge_outside_the_selection_survives_extraction() {
    let schema = schema();
    let mut outside = 0;
    for (seed, base, other) in pairs(&schema).take(100) {
        for scope in scopes() {
            let state = schema.splice(&base, &other, &scope);
            let fields = schema.entities(&state).into_iter().map(|(entity, at)| {
                let has_pos = matches!(entity, Entity::Player(_) | Entity::Shot(_));
                (entity, at.join(&path(if has_pos { "pos.x" } else { "x" })))
            });
            for (entity, field) in fields.chain([(Entity::World, path("round"))]) {
                let nudged = schema.nudge(&state, &field).unwrap();
                let overlay = schema.extract(&nudged, &base, &scope);
                let completed = schema.complete(&overlay, &base, &scope);
                assert_eq!(completed, nudged, "seed {seed}, {field}, {scope:?}");
                outside += u32::from(!scope.contains(entity));
            }
        }
    }
    assert!(outside > 1_000);
}
