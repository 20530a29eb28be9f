//! Reads a [`Path`] from its text.

use std::str::FromStr;

use super::path::{Segment, is_plain};
use super::{Path, SchemaError};

impl FromStr for Path {
    type Err = SchemaError;

    fn from_str(text: &str) -> Result<Self, SchemaError> {
        let mut segments = Vec::new();
        let mut rest = text;
        while !rest.is_empty() {
            let (segment, tail) = first_segment(rest, segments.is_empty()).ok_or_else(|| {
                SchemaError::new(format_args!(
                    "{text:?} is not a field path such as players[3].pos.x: it goes wrong at {rest:?}"
                ))
            })?;
            segments.push(segment);
            rest = tail;
        }
        Ok(Self(segments))
    }
}

fn first_segment(text: &str, leading: bool) -> Option<(Segment, &str)> {
    let Some(inner) = text.strip_prefix('[') else {
        let text = if leading { text } else { text.strip_prefix('.')? };
        let (name, tail) = text.split_at(text.find(|c| !is_plain(c)).unwrap_or(text.len()));
        return (!name.is_empty()).then(|| (Segment::name(name), tail));
    };
    if inner.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(inner).into_iter::<String>();
        let name = strings.next()?.ok()?;
        return Some((Segment::Name(name), inner[strings.byte_offset()..].strip_prefix(']')?));
    }
    match inner.split_once(']')? {
        ("", tail) => Some((Segment::Each, tail)),
        (digits, tail) => Some((Segment::Index(digits.parse().ok()?), tail)),
    }
}

impl TryFrom<String> for Path {
    type Error = SchemaError;

    fn try_from(text: String) -> Result<Self, SchemaError> {
        text.parse()
    }
}
