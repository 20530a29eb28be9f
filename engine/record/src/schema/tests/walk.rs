//! Visiting a value word by word.

use super::arena::{pairs, schema};
use crate::math::Angle;
use crate::schema::walk::Word;
use crate::schema::{Hints, Schema};

fn visit(schema: &Schema, words: &[i64]) -> Option<Vec<Word>> {
    let mut seen = Vec::new();
    schema.walk(|word| {
        seen.push(word);
        words.get(seen.len() - 1).copied()
    })?;
    Some(seen)
}

#[test]
fn a_walk_asks_for_exactly_the_words_of_a_value() {
    let schema = schema();
    for (seed, value, _) in pairs(&schema) {
        let words = value.words();
        let seen = visit(&schema, words).unwrap();
        assert_eq!(seen.len(), words.len(), "seed {seed}");
        assert!(seen.iter().all(|word| word.field < schema.field_count()));
        assert!(visit(&schema, &words[..words.len() - 1]).is_none());
    }
}

#[test]
fn a_field_has_one_number_and_kind_in_every_item() {
    let schema = Schema::of::<Vec<(bool, Angle)>>(&Hints::new()).unwrap();
    let seen = visit(&schema, &[2, 1, 90, 0, 45]).unwrap();
    let kinds: Vec<_> = seen.iter().map(|w| (w.field, w.is_bool(), w.is_angle())).collect();
    let (flag, angle) = ((2, true, false), (3, false, true));
    assert_eq!(kinds, [(0, false, false), flag, angle, flag, angle]);
}

#[test]
fn an_impossible_length_stops_a_walk() {
    let schema = Schema::of::<(Vec<u8>, String)>(&Hints::new()).unwrap();
    for words in [[-1, 0], [i64::MAX, 0], [0, -1], [0, i64::MAX]] {
        let mut words = words.into_iter();
        assert_eq!(schema.walk(|_| words.next().or(Some(0))), None);
    }
}
