//! Tells from its text that a line is too large to record, before a tree is built for it.
//!
//! The tree takes up to 60 times the memory of the text. The count stops at the limit.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::LineError;
use crate::schema::{MAX_NODES, MAX_WORDS, SchemaError};

/// Refuses a text that is over the limit, and a long one that is not JSON.
pub(super) fn check(text: &[u8]) -> Result<(), LineError> {
    // Each word that is counted takes two bytes of text or more.
    if text.len() < 2 * MAX_WORDS {
        return Ok(());
    }
    let mut count = WordCount::default();
    let counted = count.deserialize(&mut serde_json::Deserializer::from_slice(text));
    count.refusal.map_or_else(|| Ok(counted?), |refusal| Err(LineError::TooLarge(refusal)))
}

/// Counts a word for each number, text, list and empty object, as flattening would at least.
#[derive(Default)]
struct WordCount {
    words: usize,
    /// It names the field that has taken over half of the limit, if one has.
    refusal: Option<SchemaError>,
}

impl WordCount {
    fn add<E: Error>(&mut self) -> Result<(), E> {
        self.words += 1;
        if self.words <= MAX_WORDS {
            return Ok(());
        }
        let problem = format!("a value may have {MAX_WORDS} numbers, and a list as many items");
        Err(E::custom(self.refusal.insert(SchemaError::new(problem))))
    }
}

impl<'a> DeserializeSeed<'a> for &mut WordCount {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

#[derive(Deserialize)]
struct BorrowedKey<'a>(#[serde(borrow)] Cow<'a, str>);

macro_rules! one_word {
    ($($method:ident($($type:ty)?)),+) => {$(
        fn $method<E: Error>(self $(, _: $type)?) -> Result<(), E> {
            self.add()
        }
    )+};
}

impl<'a> Visitor<'a> for &mut WordCount {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    one_word!(visit_unit(), visit_bool(bool), visit_str(&str));
    one_word!(visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(&mut *self)?.is_some() {}
        self.add()
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<(), A::Error> {
        let mut keys = 0;
        while let Some(BorrowedKey(key)) = object.next_key()? {
            let before = self.words;
            if let Err(error) = object.next_value_seed(&mut *self) {
                let is_large = self.words - before > MAX_WORDS / 2;
                let name = |it: SchemaError| if is_large { it.in_field(&key) } else { it };
                self.refusal = self.refusal.take().map(name);
                return Err(error);
            }
            keys += 1;
            // With more keys than a struct may have, it is a map, whose keys take words too.
            if keys > MAX_NODES {
                self.add::<A::Error>()?;
            }
        }
        if keys == 0 { self.add() } else { Ok(()) }
    }
}
