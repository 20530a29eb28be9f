//! Checks that a field which serde leaves out is empty, since that is how it is restored.
//!
//! Serde does not show the value that it leaves out. But if that is the empty one, the restored
//! value leaves the field out again. One such trial settles it for a field.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::flatten::flatten;
use super::node::Node;
use super::{Buffer, Data, Hints, Path, Schema, SchemaError, SchemaRepr};

#[derive(Debug)]
pub(super) struct LeftOutCheck {
    /// Restores a value of the schema's type, and flattens it again.
    round_trip: fn(&Schema, &[i64]) -> Result<Buffer, SchemaError>,
    /// By the nodes' numbers.
    has_passed: Box<[AtomicBool]>,
}

impl Schema {
    /// As [`Schema::of`], for values that must restore as they were. Flattening one fails if it
    /// leaves out a field that is not empty.
    pub(crate) fn of_restorable<T: Data>(hints: &Hints) -> Result<Self, SchemaError> {
        let schema = Self::of::<T>(hints)?;
        let has_passed = (0..schema.0.root.size).map(|_| AtomicBool::new(false)).collect();
        let check = LeftOutCheck { round_trip: round_trip::<T>, has_passed };
        SchemaRepr::from(schema).describe(Some(check))
    }
}

fn round_trip<T: Data>(schema: &Schema, words: &[i64]) -> Result<Buffer, SchemaError> {
    let mut again = Buffer::default();
    flatten(&schema.0.root, &schema.restore_words::<T>(words)?, &mut again).map(|()| again)
}

impl LeftOutCheck {
    /// `flattened` holds a value of `schema`.
    pub(super) fn run(&self, schema: &Schema, flattened: &Buffer) -> Result<(), SchemaError> {
        let is_new = |&&number: &&usize| !self.has_passed[number].load(Relaxed);
        if !flattened.left_out.iter().any(|number| is_new(&number)) {
            return Ok(());
        }
        let again = (self.round_trip)(schema, &flattened.stored().to_words())?;
        for &number in flattened.left_out.iter().filter(is_new) {
            if !again.left_out.contains(&number) {
                return Err(not_empty(&schema.0.root, number));
            }
            self.has_passed[number].store(true, Relaxed);
        }
        Ok(())
    }
}

/// The error for the field with this `number`, which lies in `node`.
fn not_empty(node: &Node, number: usize) -> SchemaError {
    let mut found = Vec::new();
    node.find(&|node| node.number == number, &Path::default(), &mut found);
    let problem = "it is left out when serialised, but is not empty, and so would not be restored; \
                   drop `skip_serializing_if`, or name it in `Hints::dynamic`";
    SchemaError::at(&found.pop().unwrap_or_default(), problem)
}

#[cfg(test)]
mod tests {
    use serde::{Deserialize, Serialize};

    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Unit {
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        orders: Vec<u8>,
        #[serde(default = "full", skip_serializing_if = "is_full")]
        shield: Option<u8>,
    }

    fn full() -> Option<u8> {
        Some(100)
    }

    fn is_full(shield: &Option<u8>) -> bool {
        *shield == full()
    }

    #[test]
    fn a_field_that_is_left_out_though_not_empty_is_an_error_with_a_remedy() {
        let units = |shield| vec![Unit { orders: Vec::new(), shield }];
        let schema = Schema::of_restorable::<Vec<Unit>>(&Hints::new()).unwrap();
        assert!(schema.flatten(&units(Some(5))).is_ok() && schema.flatten(&units(None)).is_ok());
        let error = schema.flatten(&units(full())).unwrap_err();
        assert_eq!(error.path().to_string(), "[].shield");

        let schema =
            Schema::of_restorable::<Vec<Unit>>(&Hints::new().dynamic("[].shield")).unwrap();
        for units in [units(full()), units(None)] {
            assert_eq!(schema.restore(&schema.flatten(&units).unwrap()), Ok(units));
        }
    }
}
