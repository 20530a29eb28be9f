//! Deserialises anything out of a [`Json`], by the conventions with which `serde_json` writes it.

use std::borrow::Cow;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;
use serde_json::{Error, Result};

use super::Json;

fn entries<'a>(
    fields: impl IntoIterator<Item = (Cow<'a, str>, Json<'a>)>,
) -> MapDeserializer<'a, impl Iterator<Item = (KeyDeserializer<'a>, Json<'a>)>, Error> {
    MapDeserializer::new(fields.into_iter().map(|(key, value)| (KeyDeserializer(key), value)))
}

/// For the types that an `f64` or a 64-bit integer would not carry exactly.
macro_rules! from_digits {
    ($($method:ident => $visit:ident,)+) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
            match self {
                Self::Number(text, _) if let Ok(number) = text.parse() => visitor.$visit(number),
                other => other.deserialize_any(visitor),
            }
        }
    )+};
}

impl<'a> Deserializer<'a> for Json<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Null => visitor.visit_unit(),
            Self::Bool(value) => visitor.visit_bool(value),
            Self::Number(..) if let Some(whole) = self.as_integer() => visitor.visit_u64(whole),
            Self::Number(..) if let Some(whole) = self.as_integer() => visitor.visit_i64(whole),
            Self::Number(_, nearest) => visitor.visit_f64(nearest),
            Self::Text(text) => KeyDeserializer(text).deserialize_any(visitor),
            Self::List(items) => SeqDeserializer::new(items.into_iter()).deserialize_any(visitor),
            Self::Object(fields) => entries(fields).deserialize_any(visitor),
        }
    }

    from_digits! {
        deserialize_i128 => visit_i128,
        deserialize_u128 => visit_u128,
    }

    fn deserialize_f32<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        // Rounding twice, by way of an `f64`, can miss the nearest `f32`.
        let Self::Number(text, _) = self else { return self.deserialize_any(visitor) };
        match text.parse::<f32>() {
            Ok(nearest) if nearest.is_finite() => visitor.visit_f32(nearest),
            _ => Err(serde::de::Error::custom("number out of range")),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Null => visitor.visit_none(),
            content => visitor.visit_some(content),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        match self {
            Self::Text(variant) => visitor.visit_enum(variant.into_deserializer()),
            Self::Object(only) if only.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(entries(only)))
            }
            other => other.deserialize_any(visitor),
        }
    }

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f64 char str string bytes byte_buf unit unit_struct seq
        tuple tuple_struct map struct identifier ignored_any
    }
}

/// An object's key, which may be a number or a boolean in quotes.
struct KeyDeserializer<'a>(Cow<'a, str>);

macro_rules! from_quoted {
    ($($method:ident => $visit:ident,)+) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
            match self.0.parse() {
                Ok(value) if Json::parse(self.0.as_bytes()).is_ok() => visitor.$visit(value),
                _ => self.deserialize_any(visitor),
            }
        }
    )+};
}

impl<'a> Deserializer<'a> for KeyDeserializer<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
            Cow::Owned(text) => visitor.visit_string(text),
        }
    }

    from_quoted! {
        deserialize_bool => visit_bool,
        deserialize_i8 => visit_i8,
        deserialize_i16 => visit_i16,
        deserialize_i32 => visit_i32,
        deserialize_i64 => visit_i64,
        deserialize_i128 => visit_i128,
        deserialize_u8 => visit_u8,
        deserialize_u16 => visit_u16,
        deserialize_u32 => visit_u32,
        deserialize_u64 => visit_u64,
        deserialize_u128 => visit_u128,
        deserialize_f32 => visit_f32,
        deserialize_f64 => visit_f64,
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        visitor.visit_enum(self.0.into_deserializer())
    }

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct identifier
        ignored_any
    }
}

impl<'a> IntoDeserializer<'a, Error> for Json<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> IntoDeserializer<'a, Error> for KeyDeserializer<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
