//! Makes up the simplest value of a type.
//!
//! Tracing needs one wherever serde insists on order: for a tuple's earlier
//! elements, and for a map's key.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};

use super::error::Result;
use super::variant::Variant;
use super::{MAX_DEPTH, SchemaError};

pub(super) type Names = &'static [&'static str];

#[derive(Clone, Copy, Default)]
pub(super) struct Placeholder {
    depth: usize,
}

impl Placeholder {
    fn deeper(self) -> Result<Self> {
        if self.depth == MAX_DEPTH {
            return Err(SchemaError::new("the simplest value of this type is endless"));
        }
        Ok(Self { depth: self.depth + 1 })
    }
}

macro_rules! simplest {
    ($($($method:ident)+ => $visit:ident($($value:expr)?),)+) => {$(
        simplest!(@each $visit ($($value)?) $($method)+);
    )+};
    (@each $visit:ident $arguments:tt $($method:ident)+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit $arguments
        }
    )+};
}

impl<'de> Deserializer<'de> for Placeholder {
    type Error = SchemaError;

    // Numbers are 1, which the non-zero types accept too.
    simplest! {
        deserialize_any deserialize_ignored_any deserialize_unit => visit_unit(),
        deserialize_bool => visit_bool(false),
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
        deserialize_f32 deserialize_f64 => visit_u64(1),
        deserialize_char => visit_char('a'),
        deserialize_str deserialize_string deserialize_identifier => visit_str(""),
        deserialize_bytes deserialize_byte_buf => visit_bytes(&[]),
        deserialize_option => visit_none(),
        deserialize_seq => visit_seq(SeqDeserializer::new(std::iter::empty::<()>())),
        deserialize_map => visit_map(MapDeserializer::new(std::iter::empty::<((), ())>())),
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self.deeper()?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(SeqDeserializer::new(std::iter::repeat_n(self.deeper()?, len)))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(names.len(), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(Variant { name: names.first().unwrap_or(&""), content: self.deeper()? })
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl IntoDeserializer<'_, SchemaError> for Placeholder {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
