//! Parses JSON with `serde_json`, but takes each number from the text itself.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Json, JsonLine};

impl<'a> Json<'a> {
    /// Reads one value.
    ///
    /// # Errors
    /// If `text` is not JSON, nests over 128 deep, or has a number beyond the range of an `f64`.
    pub fn parse(text: &'a [u8]) -> serde_json::Result<Self> {
        parse(text, text).map(|line| line.value)
    }
}

/// Reads `json`, but its numbers as they stand at the same places in `written`.
pub(super) fn parse<'a>(json: &'a [u8], written: &'a [u8]) -> serde_json::Result<JsonLine<'a>> {
    let mut parser = serde_json::Deserializer::from_slice(json);
    let mut builder = TreeBuilder { json, lexer: Lexer(written), repeated_key: None, keys: 0 };
    let value = builder.deserialize(&mut parser)?;
    parser.end().map(|()| JsonLine { value, repeated_key: builder.repeated_key })
}

/// The text that the parser has yet to read. It moves on by one token for each key and value.
pub(super) struct Lexer<'a>(pub(super) &'a [u8]);

fn is_between_tokens(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || b",:]}".contains(byte)
}

impl<'a> Lexer<'a> {
    /// The next string, number, word or opening bracket. The parser judges whether it is valid.
    pub(super) fn next(&mut self) -> &'a [u8] {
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

struct TreeBuilder<'a> {
    json: &'a [u8],
    lexer: Lexer<'a>,
    repeated_key: Option<String>,
    /// How many the last object had. The next is likely to have as many.
    keys: usize,
}

impl<'a> DeserializeSeed<'a> for &mut TreeBuilder<'a> {
    type Value = Json<'a>;

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<Json<'a>, D::Error> {
        let token = self.lexer.next();
        let parsed = &self.json[self.json.len() - self.lexer.0.len() - token.len()..];
        let [b'-' | b'0'..=b'9', ..] = parsed else { return parser.deserialize_any(self) };
        IgnoredAny::deserialize(parser)?;
        let text = str::from_utf8(token).unwrap_or_default();
        match text.parse::<f64>() {
            Ok(nearest) if nearest.is_finite() || !parsed.starts_with(token) => {
                Ok(Json::Number(text, nearest))
            }
            Ok(_) => Err(Error::custom("number out of range")),
            Err(_) => Err(Error::custom("invalid number")),
        }
    }
}

impl<'a> Visitor<'a> for &mut TreeBuilder<'a> {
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

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Json<'a>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(&mut *self)? {
            items.push(item);
        }
        Ok(Json::List(items))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Json<'a>, A::Error> {
        let mut fields = IndexMap::with_capacity(self.keys.min(16));
        while let Some(Json::Text(key)) = object.next_key_seed(&mut *self)? {
            if let (at, Some(_)) = fields.insert_full(key, object.next_value_seed(&mut *self)?) {
                let key = fields.get_index(at).map(|(key, _)| key.to_string());
                self.repeated_key = self.repeated_key.take().or(key);
            }
        }
        self.keys = fields.len();
        Ok(Json::Object(fields))
    }
}
