//! Tests of `retick::schema` and `retick::scene` through their public interface.

mod blend;
mod diff;
mod hints;
mod ordered;
mod paths;
mod scene;
mod self_describing;
mod shapes;
mod stored;
mod unordered;
mod values;

use std::fmt::Debug;

use retick::internal::schema::{Data, Hints, Path, Schema};

fn plain<T: Data>() -> Schema {
    Schema::of::<T>(&Hints::new()).unwrap()
}

fn path(text: &str) -> Path {
    text.parse().unwrap()
}

/// Asserts that distinct values restore, also through a stored schema, and hash and diff apart.
#[track_caller]
fn assert_round_trips_with<T: Data + PartialEq + Debug>(hints: Hints, values: &[T]) {
    let schema = Schema::of::<T>(&hints).unwrap();
    let stored: Schema = serde_json::from_str(&serde_json::to_string(&schema).unwrap()).unwrap();
    let flats: Vec<_> = values.iter().map(|value| schema.flatten(value).unwrap()).collect();
    for (i, (value, flat)) in values.iter().zip(&flats).enumerate() {
        assert_eq!(&schema.restore::<T>(flat).unwrap(), value);
        assert_eq!(&stored.restore::<T>(flat).unwrap(), value);
        assert_eq!(&stored.flatten(value).unwrap(), flat);
        for (j, other) in flats.iter().enumerate() {
            assert_eq!(flat.hash() == other.hash(), i == j, "values {i} and {j}");
            assert_eq!(schema.diff(flat, other).is_empty(), i == j, "values {i} and {j}");
        }
    }
}

#[track_caller]
fn assert_round_trips<T: Data + PartialEq + Debug>(values: &[T]) {
    assert_round_trips_with(Hints::new(), values);
}

/// Each difference as `path: left -> right`, with `-` for a missing side.
fn changes<T: Data>(schema: &Schema, left: &T, right: &T) -> Vec<String> {
    let diff = schema.diff(&schema.flatten(left).unwrap(), &schema.flatten(right).unwrap());
    let lines = diff.into_iter().map(|difference| {
        let [left, right] = [difference.left, difference.right]
            .map(|side| side.map_or("-".to_owned(), |value| value.to_string()));
        format!("{}: {left} -> {right}", difference.path)
    });
    lines.collect()
}
