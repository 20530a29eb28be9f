//! Finds where a field of a value lies in memory, for a debugger to watch.
//!
//! Serde hands a serialiser a reference to each field, which gives its address in safe code.

use std::any::type_name;
use std::ops::Range;

use serde::Serialize;
use serde::ser::{self, Serializer};

use super::error::Result;
use super::node::Scalar;
use super::path::Segment;
use super::serializer::{compound_variants, compounds, scalars};
use super::{Path, SchemaError, Value};
use crate::math::access::{Shown, showing};

/// One value on the way to a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Span {
    pub address: usize,
    /// Unknown for a compound value that was reached through a reference.
    pub size: Option<usize>,
    pub holds: Holds,
}

/// Where the values inside a value are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// Within its own bytes.
    Inline,
    /// In the buffer of a `Vec`.
    Buffer,
    /// Anywhere, as in a map.
    Elsewhere,
}

#[doc(hidden)]
pub struct Locator<'a> {
    /// Reads the pointer at an address.
    read: &'a dyn Fn(usize) -> Option<usize>,
    /// The stack, from here down, holds the copies that a `Serialize` makes.
    stack_top: usize,
    /// From the whole value inwards.
    pub spans: Vec<Span>,
    /// Whether they lead all the way.
    pub is_found: bool,
    /// Whether the field is a number with a sign.
    pub is_signed: bool,
}

impl<'a> Locator<'a> {
    pub fn new(read: &'a dyn Fn(usize) -> Option<usize>) -> Self {
        Self { read, stack_top: 0, spans: Vec::new(), is_found: false, is_signed: false }
    }

    /// `value` must be on the heap.
    #[inline(never)]
    pub fn locate<T: Serialize>(&mut self, value: &T, path: &Path) {
        let marker = 0_u8;
        self.stack_top = (&raw const marker).addr();
        // A value that refuses to be serialised leaves the way unfinished, which says enough.
        _ = showing(Shown::All, || self.enter(value, &path.0));
    }

    #[inline(never)]
    fn stack(&self) -> Range<usize> {
        /// The marker lies somewhere in a frame that may also hold copies.
        const FRAME: usize = 4096;
        let marker = 0_u8;
        (&raw const marker).addr()..self.stack_top + FRAME
    }

    fn enter<T: Serialize + ?Sized>(&mut self, value: &T, rest: &[Segment]) -> Result {
        let address = std::ptr::from_ref(value).cast::<u8>().addr();
        self.note(address, size_of_val(value), type_name::<T>(), rest.is_empty());
        value.serialize(Walk { locator: self, rest, position: 0, is_wanted: false })
    }

    fn note(&mut self, address: usize, size: usize, name: &str, is_last: bool) {
        // Lists and maps hand out a reference to a reference to each item.
        let target = name.trim_start_matches('&');
        let mut references = 0..name.len() - target.len();
        let size = references.is_empty().then_some(size);
        let address = references.try_fold(address, |address, _| (self.read)(address));
        let is_vec = target.starts_with("alloc::vec::Vec<");
        let is_text = target == type_name::<String>();
        if let Some(address) = address.filter(|address| !self.stack().contains(address)) {
            let size = size.or((is_vec || is_text).then_some(size_of::<String>()));
            let pointers = ["alloc::boxed::", "alloc::rc::", "alloc::sync::"];
            let holds = match pointers.iter().any(|pointer| target.starts_with(pointer)) {
                true => Holds::Elsewhere,
                false if is_vec => Holds::Buffer,
                false => Holds::Inline,
            };
            self.spans.push(Span { address, size, holds });
            self.is_found = is_last;
        }
    }
}

/// Goes down into the one child that lies on the way.
struct Walk<'l, 'a> {
    locator: &'l mut Locator<'a>,
    rest: &'l [Segment],
    position: usize,
    /// Whether a map's last key is the one.
    is_wanted: bool,
}

impl Walk<'_, '_> {
    fn scalar(self, kind: Scalar, size: usize, _: i64) -> Result {
        self.locator.is_signed = kind == Scalar::Signed;
        self.number(size)
    }

    fn number(self, size: usize) -> Result {
        if let (true, Some(span)) = (self.locator.is_found, self.locator.spans.last_mut()) {
            span.size.get_or_insert(size);
        }
        Ok(())
    }

    fn child<T: Serialize + ?Sized>(
        &mut self,
        is_it: impl Fn(&Segment) -> bool,
        value: &T,
    ) -> Result {
        match self.rest {
            [next, rest @ ..] if is_it(next) => self.locator.enter(value, rest),
            _ => Ok(()),
        }
    }

    fn field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result {
        self.child(|next| matches!(next, Segment::Name(wanted) if wanted == name), value)
    }

    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        let position = self.position;
        self.position += 1;
        self.child(|next| *next == Segment::Index(position), value)
    }

    fn variant(self, _: u32, name: &str) -> Result<Self> {
        match self.rest {
            [Segment::Name(wanted), rest @ ..] if wanted == name => Ok(Self { rest, ..self }),
            _ => Ok(Self { rest: &[], ..self }),
        }
    }

    fn collection(self) -> Result<Self> {
        if let Some(span @ Span { holds: Holds::Inline, .. }) = self.locator.spans.last_mut() {
            span.holds = Holds::Elsewhere;
        }
        Ok(self)
    }

    fn finish(self) -> Result {
        Ok(())
    }
}

macro_rules! leaves {
    ($($method:ident($($type:ty),*) => $size:expr,)+) => {$(
        fn $method(self $(, _: $type)*) -> Result {
            $size.map_or(Ok(()), |size| self.number(size))
        }
    )+};
}

impl Serializer for Walk<'_, '_> {
    type Ok = ();
    type Error = SchemaError;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    scalars!(scalar);
    compound_variants!();

    leaves! {
        serialize_i128(i128) => Some(16),
        serialize_u128(u128) => Some(16),
        serialize_unit_variant(&str, u32, &str) => Some(1),
        serialize_str(&str) => None,
        serialize_bytes(&[u8]) => None,
        serialize_none() => None,
        serialize_unit() => None,
        serialize_unit_struct(&str) => None,
    }

    /// An option at the end of the way is watched whole, tag and all.
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        if self.rest.is_empty() { Ok(()) } else { self.locator.enter(value, self.rest) }
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result {
        self.locator.enter(value, self.rest)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        mut self,
        _: &str,
        _: u32,
        name: &str,
        value: &T,
    ) -> Result {
        self.field(name, value)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self> {
        self.collection()
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self> {
        self.collection()
    }

    fn serialize_tuple(self, _: usize) -> Result<Self> {
        Ok(self)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Self> {
        Ok(self)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

compounds!(lists for Walk<'_, '_> => Result<(), SchemaError>: item, finish);
compounds!(tuples for Walk<'_, '_> => Result<(), SchemaError>: item, finish);
compounds!(structs for Walk<'_, '_> => Result<(), SchemaError>: field, finish);

impl ser::SerializeMap for Walk<'_, '_> {
    type Ok = ();
    type Error = SchemaError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result {
        let is_wanted = |key: Value| self.rest.first() == Some(&Segment::Name(key.key_text()));
        self.is_wanted = !self.rest.is_empty() && Value::of(key).is_some_and(is_wanted);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        let is_wanted = self.is_wanted;
        self.child(|_| is_wanted, value)
    }

    fn end(self) -> Result {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_standard_pointers_are_known_by_their_private_paths() {
        for (name, holds) in [
            (type_name::<Vec<u8>>(), Holds::Buffer),
            (type_name::<Box<u8>>(), Holds::Elsewhere),
            (type_name::<std::rc::Rc<u8>>(), Holds::Elsewhere),
            (type_name::<std::sync::Arc<u8>>(), Holds::Elsewhere),
            (type_name::<Option<Box<u8>>>(), Holds::Inline),
        ] {
            let mut locator = Locator::new(&|_| None);
            locator.note(8, 8, name, true);
            assert_eq!(locator.spans[0].holds, holds, "{name}");
        }
    }
}
