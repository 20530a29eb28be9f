//! The quick way to flatten a value that is nothing but numbers in structs and tuples.
//!
//! It looks at no schema, so the compiler reduces an item to a row of stores.
//! The checked way takes it for a list's items once the first has
//! passed every check, and goes back to its own way for one that does not fit.

use std::fmt;

use serde::Serialize;
use serde::ser::{self, Impossible, Serializer};

use crate::schema::node::Scalar;

/// Appends the value's words, if they are plain and exactly `width`.
#[inline]
pub(super) fn flatten<T: Serialize + ?Sized>(value: &T, width: usize, out: &mut Vec<i64>) -> bool {
    let start = out.len();
    out.resize(start + width, 0);
    let mut places = Places(out[start..].iter_mut());
    let fits = value.serialize(&mut places).is_ok() && places.0.len() == 0;
    if !fits {
        out.truncate(start);
    }
    fits
}

#[derive(Debug, thiserror::Error)]
#[error("the value is not plain")]
struct NotPlain;

impl ser::Error for NotPlain {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

type Done<T = ()> = Result<T, NotPlain>;
type Never = Impossible<(), NotPlain>;

struct Places<'a>(std::slice::IterMut<'a, i64>);

impl Places<'_> {
    #[inline]
    fn put(&mut self, _: Scalar, word: i64) -> Done {
        self.0.next().map(|place| *place = word).ok_or(NotPlain)
    }
}

macro_rules! refuse {
    ($($method:ident$(<$generic:ident>)?($($argument:ty),*) -> $result:ty;)+) => {$(
        fn $method$(<$generic: Serialize + ?Sized>)?(self, $(_: $argument),*) -> Done<$result> {
            Err(NotPlain)
        }
    )+};
}

impl Serializer for &mut Places<'_> {
    type Ok = ();
    type Error = NotPlain;
    type SerializeSeq = Never;
    type SerializeMap = Never;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeStruct = Self;
    type SerializeStructVariant = Never;

    super::scalars!(put);

    refuse! {
        serialize_str(&str) -> ();
        serialize_bytes(&[u8]) -> ();
        serialize_none() -> ();
        serialize_some<T>(&T) -> ();
        serialize_unit() -> ();
        serialize_unit_struct(&'static str) -> ();
        serialize_unit_variant(&'static str, u32, &'static str) -> ();
        serialize_newtype_variant<T>(&'static str, u32, &'static str, &T) -> ();
        serialize_seq(Option<usize>) -> Never;
        serialize_map(Option<usize>) -> Never;
        serialize_tuple_struct(&'static str, usize) -> Never;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Never;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> Never;
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Done {
        value.serialize(self)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Done<Self> {
        Ok(self)
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Done<Self> {
        Ok(self)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl ser::SerializeTuple for &mut Places<'_> {
    type Ok = ();
    type Error = NotPlain;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        value.serialize(&mut **self)
    }

    #[inline]
    fn end(self) -> Done {
        Ok(())
    }
}

impl ser::SerializeStruct for &mut Places<'_> {
    type Ok = ();
    type Error = NotPlain;

    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, _: &'static str, value: &T) -> Done {
        value.serialize(&mut **self)
    }

    #[inline]
    fn end(self) -> Done {
        Ok(())
    }
}
