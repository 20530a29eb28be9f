//! Lining up two values for a delta.

use super::arena::{Action, pairs, schema, with_players};
use crate::math::Vec2;
use crate::schema::{Schema, WordRun};

fn counterparts(schema: &Schema, new: &[i64], old: &[i64]) -> Vec<i64> {
    let (mut runs, mut out) = (vec![WordRun { from: None, len: 99 }], Vec::new());
    schema.align(new, old, &mut runs);
    for run in runs {
        assert_ne!(run.len, 0);
        out.extend((0..run.len).map(|i| run.from.map_or(0, |from| old[from + i])));
    }
    out
}

#[test]
fn runs_cover_the_new_value() {
    let schema = schema();
    for (seed, new, old) in pairs(&schema) {
        let gathered = counterparts(&schema, new.words(), old.words());
        assert_eq!(gathered.len(), new.words().len(), "seed {seed}");
        assert_eq!(counterparts(&schema, new.words(), &[]), vec![0; gathered.len()]);
    }
}

#[test]
fn an_unchanged_value_is_one_run() {
    let (schema, mut runs) = (schema(), Vec::new());
    for (seed, value, _) in pairs(&schema) {
        schema.align(value.words(), value.words(), &mut runs);
        assert_eq!(runs, [WordRun { from: Some(0), len: value.words().len() }], "seed {seed}");
    }
}

#[test]
fn fields_meet_their_counterparts_after_others_moved_or_left() {
    let (schema, mut state) = (schema(), with_players(&[0, 1, 2, 3]));
    for (i, player) in (1..).zip(&mut state.players) {
        player.pos = Vec2::from_ints(i, -i);
        player.action = Action::Dash { to: player.pos };
    }
    let old = schema.flatten(&state).unwrap();
    state.players.remove(0);
    state.players.swap(0, 2);
    state.players[1].action = Action::Idle;
    let new = schema.flatten(&state).unwrap();
    let gathered = counterparts(&schema, new.words(), old.words());
    let changes: Vec<_> = gathered.iter().zip(new.words()).filter(|(a, b)| a != b).collect();
    // The list's length, and one variant.
    assert_eq!(changes, [(&4, &3), (&2, &0)]);
}
