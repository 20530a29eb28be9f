//! Copies a long list of bytes as it is, though serde presents it a number at a time.

use std::fmt;

use serde::Serialize;
use serde::ser::{self, Impossible, Serializer};

/// A shorter list stays among the words. It is more than the quick way has room for.
pub(super) const MIN_APART: usize = 1024;

/// The length of a list whose items are `u8`s, if it tells that beforehand.
#[inline]
pub(in crate::schema) fn byte_count<I: Iterator>(items: &I) -> Option<usize> {
    let (least, most) = items.size_hint();
    (matches!(std::any::type_name::<I::Item>(), "&u8" | "u8") && most == Some(least))
        .then_some(least)
}

/// The `u8` that `item` is.
#[inline(always)]
pub(super) fn byte(item: impl Serialize) -> u8 {
    item.serialize(Byte).unwrap_or(0)
}

#[derive(Debug, thiserror::Error)]
#[error("the value is no byte")]
struct NoByte;

impl ser::Error for NoByte {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

struct Byte;

type Never = Impossible<u8, NoByte>;

macro_rules! refuse {
    ($($result:ty: $($method:ident$(<$generic:ident>)?($($argument:ty),*)),+;)+) => {$($(
        fn $method$(<$generic: Serialize + ?Sized>)?(self, $(_: $argument),*) -> Result<$result, NoByte> {
            Err(NoByte)
        }
    )+)+};
}

impl Serializer for Byte {
    type Ok = u8;
    type Error = NoByte;
    type SerializeSeq = Never;
    type SerializeMap = Never;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeStruct = Never;
    type SerializeStructVariant = Never;

    #[inline(always)]
    fn serialize_u8(self, byte: u8) -> Result<u8, NoByte> {
        Ok(byte)
    }

    refuse! {
        u8: serialize_bool(bool), serialize_i8(i8), serialize_i16(i16), serialize_i32(i32),
            serialize_i64(i64), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64),
            serialize_f32(f32), serialize_f64(f64), serialize_char(char), serialize_str(&str),
            serialize_bytes(&[u8]), serialize_none(), serialize_some<T>(&T), serialize_unit(),
            serialize_unit_struct(&'static str), serialize_newtype_struct<T>(&'static str, &T),
            serialize_unit_variant(&'static str, u32, &'static str),
            serialize_newtype_variant<T>(&'static str, u32, &'static str, &T);
        Never: serialize_seq(Option<usize>), serialize_map(Option<usize>), serialize_tuple(usize),
            serialize_tuple_struct(&'static str, usize), serialize_struct(&'static str, usize),
            serialize_tuple_variant(&'static str, u32, &'static str, usize),
            serialize_struct_variant(&'static str, u32, &'static str, usize);
    }
}

#[cfg(test)]
mod tests {
    use super::byte_count;

    #[test]
    fn bytes_are_known_by_the_name_of_their_type() {
        let counts = [byte_count(&[0_u8].iter()), byte_count(&(0..2_u8)), byte_count(&(0..2_i8))];
        assert_eq!(counts, [Some(1), Some(2), None]);
    }
}
