//! Reads JSON with exact numbers and with keys in their order.
//!
//! `serde_json` does so only with features that Cargo would turn on in the game's own copy too, and
//! others that a game may turn on change what it reads. This gives the same with any of them.

mod deserializer;
mod log;
mod parse;
mod size;

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::ser::{Serialize, Serializer};

use super::SchemaError;

/// Why a line of a log cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum LineError {
    /// It is not JSON, or it nests too deep.
    #[error(transparent)]
    Syntax(#[from] serde_json::Error),
    /// It has more values than can be recorded.
    #[error(transparent)]
    TooLarge(SchemaError),
}

/// A line of a log.
#[derive(Debug)]
pub struct JsonLine<'a> {
    /// What it holds.
    pub value: Json<'a>,
    /// The first key that one object has twice. Only its later value is kept.
    pub repeated_key: Option<String>,
}

/// A JSON value, which borrows from its text.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Json<'a> {
    /// `null`.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number as it was written, and the nearest `f64`.
    Number(&'a str, f64),
    /// A string.
    Text(Cow<'a, str>),
    /// An array.
    List(Vec<Self>),
    /// An object. Of two equal keys, the later value counts.
    Object(IndexMap<Cow<'a, str>, Self>),
}

/// Reads `T` as [`serde_json::from_slice`] does, but exactly.
#[doc(hidden)]
pub fn from_json<'a, T: Deserialize<'a>>(text: &'a [u8]) -> serde_json::Result<T> {
    T::deserialize(Json::parse(text)?)
}

impl Json<'_> {
    /// The value of an object's key.
    pub fn get(&self, key: &str) -> Option<&Self> {
        if let Self::Object(fields) = self { fields.get(key) } else { None }
    }

    /// Its text, if it is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The nearest float, if it is a number.
    pub fn as_f64(&self) -> Option<f64> {
        if let Self::Number(_, nearest) = self { Some(*nearest) } else { None }
    }

    /// Its value, if it was written as an integer that `T` holds. `-0` is a float.
    pub fn as_integer<T: std::str::FromStr>(&self) -> Option<T> {
        match self {
            Self::Number(text, _) if *text != "-0" => text.parse().ok(),
            _ => None,
        }
    }
}

/// It goes as a recorder is to see it: integers signed wherever they fit, so that a field keeps its
/// type when it crosses zero, and `null` as an option.
impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;
        match self {
            Self::Null => out.serialize_none(),
            Self::Bool(value) => out.serialize_bool(*value),
            Self::Number(..) if let Some(signed) = self.as_integer() => out.serialize_i64(signed),
            Self::Number(..) if let Some(large) = self.as_integer() => out.serialize_u64(large),
            Self::Number(_, nearest) => out.serialize_f64(*nearest),
            Self::Text(text) => out.serialize_str(text),
            Self::List(items) => out.collect_seq(items),
            Self::Object(fields) => {
                // Not `collect_map`, by which Rust's maps say that their keys are data.
                let mut object = out.serialize_map(Some(fields.len()))?;
                fields.iter().try_for_each(|(name, field)| object.serialize_entry(name, field))?;
                object.end()
            }
        }
    }
}

#[cfg(test)]
mod tests;
