//! Tells from its text that a value is too large to record, before a tree is built for it.
//!
//! The tree takes up to 60 times the memory of the text. What is counted here is a lower bound on
//! the flattened value under any schema.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use xxhash_rust::xxh3::xxh3_64;

use super::LineError;
use crate::schema::{MAX_NODES, MAX_WORDS, SchemaError};

/// Refuses a text that is over the limit, and a long one that is not JSON.
pub(super) fn check(text: &[u8]) -> Result<(), LineError> {
    // Each word that is counted takes two bytes of text or more.
    if text.len() < 2 * MAX_WORDS {
        return Ok(());
    }
    let size: MinSize = serde_json::from_slice(text)?;
    if size.words > MAX_WORDS { Err(LineError::TooLarge(size.into_error())) } else { Ok(()) }
}

#[derive(Default)]
pub(super) struct MinSize {
    pub(super) words: usize,
    /// The error that names a field which takes over half of the limit, if one does.
    in_field: Option<SchemaError>,
}

impl MinSize {
    fn into_error(self) -> SchemaError {
        let problem =
            format_args!("a value may have {MAX_WORDS} numbers, and a list as many items");
        self.in_field.unwrap_or_else(|| SchemaError::new(problem))
    }
}

impl<'a> Deserialize<'a> for MinSize {
    fn deserialize<D: Deserializer<'a>>(parser: D) -> Result<Self, D::Error> {
        parser.deserialize_any(Self::default())
    }
}

#[derive(Deserialize)]
struct BorrowedKey<'a>(#[serde(borrow)] Cow<'a, str>);

macro_rules! one_word {
    ($($method:ident($($type:ty)?)),+) => {$(
        fn $method<E>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(Self { words: 1, ..self })
        }
    )+};
}

impl<'a> Visitor<'a> for MinSize {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    one_word!(visit_unit(), visit_bool(bool), visit_str(&str));
    one_word!(visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Self, A::Error> {
        let (mut words, mut count) = (1, 0);
        while let Some(item) = list.next_element::<Self>()? {
            (words, count) = (words + item.words, count + 1);
        }
        // Empty objects take no words, so their number has a limit of its own.
        Ok(Self { words: if count > MAX_WORDS { words.max(count) } else { words }, ..self })
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut object: A) -> Result<Self, A::Error> {
        let mut fields = Vec::new();
        while let Some((BorrowedKey(key), value)) = object.next_entry::<_, Self>()? {
            fields.push((xxh3_64(key.as_bytes()) as u32, value.words.min(MAX_WORDS + 1) as u32));
            if value.words > MAX_WORDS / 2 {
                self.in_field = Some(value.into_error().in_field(&key));
            }
        }
        // Only one value of a repeated key is kept, and the smallest stands in for it.
        fields.sort_unstable();
        fields.dedup_by_key(|(key, _)| *key);
        // With more keys than a struct may have, it is a map, whose keys take words too.
        let key_words = usize::from(fields.len() > MAX_NODES);
        let words = fields.iter().map(|&(_, words)| key_words + words as usize).sum();
        Ok(Self { words, ..self })
    }
}
