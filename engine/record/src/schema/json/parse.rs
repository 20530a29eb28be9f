//! Parses JSON with `serde_json`, but takes each number from the text itself.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Json, size};

impl<'a> Json<'a> {
    /// Reads one value.
    ///
    /// # Errors
    /// If `text` is not JSON, nests over 128 deep, or has a number beyond the range of an `f64`.
    pub fn parse(text: &'a [u8]) -> serde_json::Result<Self> {
        Self::parse_within(text, Limit::None)
    }

    /// Reads an object whose fields are to be recorded one by one, as are the items of the field
    /// `list`, in any letter case. Each that is plainly over the limit is [`Json::TooLarge`].
    ///
    /// # Errors
    /// As for [`Json::parse`].
    pub fn parse_recordable(text: &'a [u8], list: &'static str) -> serde_json::Result<Self> {
        Self::parse_within(text, Limit::EachField { list })
    }

    fn parse_within(text: &'a [u8], limit: Limit) -> serde_json::Result<Self> {
        let mut parser = serde_json::Deserializer::from_slice(text);
        let value = TreeBuilder { lexer: &mut Lexer(text), limit }.deserialize(&mut parser)?;
        parser.end().map(|()| value)
    }
}

/// Which part of a value is held to the limit on a recorded value's size.
#[derive(Clone, Copy)]
enum Limit {
    None,
    Whole,
    EachItem,
    EachField { list: &'static str },
}

/// The text that the parser has yet to read. It moves on by one token for each key and value.
struct Lexer<'a>(&'a [u8]);

fn is_between_tokens(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || b",:]}".contains(byte)
}

impl<'a> Lexer<'a> {
    /// The next string, number, word or opening bracket. The parser judges whether it is valid.
    fn next(&mut self) -> &'a [u8] {
        let rest = &self.0[self.0.iter().take_while(|byte| is_between_tokens(byte)).count()..];
        let length = match rest {
            [b'[' | b'{', ..] => 1,
            [b'"', ..] => {
                let mut end = 1;
                while let Some(&byte) = rest.get(end).filter(|&&byte| byte != b'"') {
                    end += if byte == b'\\' { 2 } else { 1 };
                }
                rest.len().min(end + 1)
            }
            _ => rest.iter().take_while(|byte| !is_between_tokens(byte)).count(),
        };
        self.0 = &rest[length..];
        &rest[..length]
    }
}

struct TreeBuilder<'t, 'a> {
    lexer: &'t mut Lexer<'a>,
    limit: Limit,
}

impl<'a> TreeBuilder<'_, 'a> {
    fn child(&mut self, limit: Limit) -> TreeBuilder<'_, 'a> {
        TreeBuilder { lexer: self.lexer, limit }
    }
}

impl<'a> DeserializeSeed<'a> for TreeBuilder<'_, 'a> {
    type Value = Json<'a>;

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<Json<'a>, D::Error> {
        let (before, token) = (self.lexer.0, self.lexer.next());
        match (token, self.limit) {
            ([b'-' | b'0'..=b'9', ..], _) => IgnoredAny::deserialize(parser)?,
            (_, Limit::None) | (b"[", Limit::EachItem) | (b"{", Limit::EachField { .. }) => {
                return parser.deserialize_any(self);
            }
            _ => {
                let text = &before[before.len() - self.lexer.0.len() - token.len()..];
                let Some((length, error)) = size::oversized(text) else {
                    return parser.deserialize_any(self);
                };
                self.lexer.0 = &text[length..];
                return IgnoredAny::deserialize(parser).map(|_| Json::TooLarge(error));
            }
        };
        let text = str::from_utf8(token).unwrap_or_default();
        match text.parse::<f64>() {
            Ok(nearest) if nearest.is_finite() => Ok(Json::Number(text, nearest)),
            Ok(_) => Err(Error::custom("number out of range")),
            Err(_) => Err(Error::custom("invalid number")),
        }
    }
}

impl<'a> Visitor<'a> for TreeBuilder<'_, 'a> {
    type Value = Json<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json<'a>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json<'a>, E> {
        Ok(Json::Bool(value))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Json<'a>, E> {
        Ok(Json::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'a>, E> {
        Ok(Json::Text(Cow::Owned(text.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut list: A) -> Result<Json<'a>, A::Error> {
        let limit = if let Limit::EachItem = self.limit { Limit::Whole } else { Limit::None };
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(self.child(limit))? {
            items.push(item);
        }
        Ok(Json::List(items))
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut object: A) -> Result<Json<'a>, A::Error> {
        let mut fields = IndexMap::new();
        while let Some(Json::Text(key)) = object.next_key_seed(self.child(Limit::None))? {
            let limit = match self.limit {
                Limit::EachField { list } if key.eq_ignore_ascii_case(list) => Limit::EachItem,
                Limit::EachField { .. } => Limit::Whole,
                _ => Limit::None,
            };
            fields.insert(key, object.next_value_seed(self.child(limit))?);
        }
        Ok(Json::Object(fields))
    }
}
