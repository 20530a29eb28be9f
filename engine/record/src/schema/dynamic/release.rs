//! Deserialises anything out of a [`Value`].

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};

use crate::schema::error::Result;
use crate::schema::variant::Variant;
use crate::schema::{SchemaError, Value};

type EntryDeserializer<'de> = MapDeserializer<'de, std::vec::IntoIter<(Value, Value)>, SchemaError>;

/// Maps, structs and variants are all given as this one type, since a game compiles its visitors
/// again for each type that visits them.
fn named<'de>(fields: Vec<(String, Value)>) -> EntryDeserializer<'de> {
    let entries = fields.into_iter().map(|(name, value)| (Value::Text(name), value));
    EntryDeserializer::new(entries.collect::<Vec<_>>().into_iter())
}

impl<'de> Deserializer<'de> for Value {
    type Error = SchemaError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Unit => visitor.visit_unit(),
            Self::Bool(value) => visitor.visit_bool(value),
            Self::Int(value) | Self::Fixed(value, _) => {
                match (u64::try_from(value), i64::try_from(value)) {
                    (Ok(value), _) => visitor.visit_u64(value),
                    (_, Ok(value)) => visitor.visit_i64(value),
                    _ => visitor.visit_i128(value),
                }
            }
            Self::U128(value) => visitor.visit_u128(value),
            Self::F32(bits) => visitor.visit_f32(f32::from_bits(bits)),
            Self::F64(bits) => visitor.visit_f64(f64::from_bits(bits)),
            Self::Angle(bits) => visitor.visit_u16(bits),
            Self::Player(player) => visitor.visit_u32(player.to_bits()),
            Self::Shot(shot) => visitor.visit_u64(shot.to_bits()),
            Self::Text(text) => visitor.visit_string(text),
            Self::Bytes(bytes) => visitor.visit_byte_buf(bytes),
            Self::Option(None) => visitor.visit_none(),
            Self::Option(Some(inner)) => visitor.visit_some(*inner),
            Self::List(items) => SeqDeserializer::new(items.into_iter()).deserialize_any(visitor),
            Self::Map(entries) => {
                EntryDeserializer::new(entries.into_iter()).deserialize_any(visitor)
            }
            Self::Struct(fields) => named(fields).deserialize_any(visitor),
            Self::Variant(name, content) if *content == Self::Unit => visitor.visit_string(name),
            Self::Variant(name, content) => named(vec![(name, *content)]).deserialize_any(visitor),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        match self {
            Self::Variant(name, content) => {
                visitor.visit_enum(Variant { name: &name, content: *content })
            }
            other => other.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, SchemaError> for Value {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
