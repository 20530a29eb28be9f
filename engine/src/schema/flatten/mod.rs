//! Turns a value into words, checking it against its schema on the way.
//!
//! A traced schema is trusted to be the value's own. A learnt one is only what earlier values
//! had, so every difference from it is an error, on which the learner lets it grow.

mod fields;
mod plain;

use fields::{Entries, Fields};
use serde::Serialize;
use serde::ser::{self, Serializer};

use super::node::{Family, Node, Scalar, Shape};
use super::path::Segment;
use super::words::{Cursor, push_bytes, sort_items};
use super::{MAX_WORDS, SchemaError, Value, dynamic};

type Done<T = ()> = Result<T, SchemaError>;

#[inline]
pub(super) fn flatten<T: Serialize + ?Sized>(node: &Node, value: &T, out: &mut Vec<i64>) -> Done {
    match &node.shape {
        Shape::Dynamic { sets } => dynamic::flatten(value, sets, out),
        Shape::Skipped => Ok(()),
        _ => value.serialize(Flattener { node, out }),
    }
}

#[cold]
fn mismatch(written: &str) -> SchemaError {
    SchemaError::new(format_args!(
        "it is serialised as {written}, but not deserialised so; \
         make the two agree, or name it in `Hints::dynamic`"
    ))
}

struct Flattener<'a> {
    node: &'a Node,
    out: &'a mut Vec<i64>,
}

impl<'a> Flattener<'a> {
    /// Where the node is not what was `written`, moves on to its alternative for that, if any.
    fn alternative(self, family: Family, written: &str) -> Done<Self> {
        let (position, node) = self.node.alternative(family).ok_or_else(|| mismatch(written))?;
        self.out.push(position as i64);
        Ok(Self { node, out: self.out })
    }

    #[inline]
    fn scalar(self, kind: Scalar, word: i64) -> Done {
        match self.node.shape {
            Shape::Scalar(known) if !self.node.is_learnt || known == kind => {
                self.out.push(word);
                Ok(())
            }
            _ => self.other_scalar(kind, word),
        }
    }

    fn other_scalar(self, kind: Scalar, word: i64) -> Done {
        match self.node.shape {
            Shape::Scalar(known)
                if known.written_as() == kind && known.most().is_none_or(|m| word as u64 <= m) =>
            {
                self.out.push(word);
                Ok(())
            }
            Shape::I128 if self.node.is_learnt && kind.family() == Family::Integer => {
                self.serialize_i128(kind.integer(word))
            }
            _ => self.alternative(kind.family(), "a number")?.scalar(kind, word),
        }
    }

    /// Whether the node is `written`, or as traced is `alike`, which has the same words.
    fn is(&self, written: &Shape, alike: &Shape) -> bool {
        self.node.shape == *written || !self.node.is_learnt && self.node.shape == *alike
    }

    fn wide(self, [written, alike]: [Shape; 2], family: Family, value: u128) -> Done {
        if !self.is(&written, &alike) {
            return self.alternative(family, "a 128-bit number")?.wide(
                [written, alike],
                family,
                value,
            );
        }
        self.out.extend([value as i64, (value >> 64) as i64]);
        Ok(())
    }

    fn bytes(self, [written, alike]: [Shape; 2], family: Family, bytes: &[u8]) -> Done {
        if !self.is(&written, &alike) {
            return self.alternative(family, "text")?.bytes([written, alike], family, bytes);
        }
        push_bytes(self.out, bytes);
        Ok(())
    }

    /// Writes the tag and moves on to the content. Serde's `index` is only a
    /// first guess, since skipped variants and aliases shift it.
    #[inline]
    fn variant(self, index: u32, name: &'static str) -> Done<Self> {
        let Shape::Enum(variants) = &self.node.shape else {
            return self.alternative(Family::Enum, "an enum")?.variant(index, name);
        };
        let position = match variants.get(index as usize) {
            Some((known, _)) if same(known, name) => Some(index as usize),
            _ => variants.iter().position(|(known, _)| known == name),
        };
        let position = position.ok_or_else(|| mismatch(name))?;
        self.out.push(position as i64);
        Ok(Self { node: &variants[position].1, out: self.out })
    }

    /// Writes the tag and moves on to the content.
    #[inline]
    fn option(self, tag: i64) -> Done<Self> {
        let Shape::Option(content) = &self.node.shape else {
            return self.alternative(Family::Option, "an option")?.option(tag);
        };
        self.out.push(tag);
        Ok(Self { node: content, out: self.out })
    }

    #[inline]
    fn items(self) -> Items<'a> {
        let start = self.out.len();
        self.out.push(0);
        Items { node: self.node, out: self.out, start, count: 0, key_start: 0, plain_width: None }
    }
}

#[inline]
fn same(known: &str, name: &str) -> bool {
    std::ptr::eq(known, name) || known == name
}

/// A serialiser's methods for single numbers, which hand their kind and word to the method `$put`.
macro_rules! scalars {
    ($put:ident) => {
        $crate::schema::flatten::scalars! { $put:
            serialize_bool(v: bool) => Bool v.into(),
            serialize_i8(v: i8) => Signed v.into(),
            serialize_i16(v: i16) => Signed v.into(),
            serialize_i32(v: i32) => Signed v.into(),
            serialize_i64(v: i64) => Signed v,
            serialize_u8(v: u8) => Unsigned v.into(),
            serialize_u16(v: u16) => Unsigned v.into(),
            serialize_u32(v: u32) => Unsigned v.into(),
            serialize_u64(v: u64) => Unsigned v as i64,
            serialize_f32(v: f32) => F32 v.to_bits().into(),
            serialize_f64(v: f64) => F64 v.to_bits() as i64,
            serialize_char(v: char) => Char u32::from(v).into(),
        }
    };
    ($put:ident: $($method:ident($value:ident: $type:ty) => $kind:ident $word:expr,)+) => {$(
        #[inline]
        fn $method(self, $value: $type) -> Result<Self::Ok, Self::Error> {
            self.$put(Scalar::$kind, $word)
        }
    )+};
}

pub(super) use scalars;

impl<'a> Serializer for Flattener<'a> {
    type Ok = ();
    type Error = SchemaError;
    type SerializeSeq = Items<'a>;
    type SerializeMap = Entries<'a>;
    type SerializeTuple = Elements<'a>;
    type SerializeTupleStruct = Elements<'a>;
    type SerializeTupleVariant = Elements<'a>;
    type SerializeStruct = Fields<'a>;
    type SerializeStructVariant = Fields<'a>;

    scalars!(scalar);

    fn serialize_i128(self, value: i128) -> Done {
        self.wide([Shape::I128, Shape::U128], Family::Integer, value as u128)
    }

    fn serialize_u128(self, value: u128) -> Done {
        self.wide([Shape::U128, Shape::I128], Family::U128, value)
    }

    fn serialize_str(self, text: &str) -> Done {
        self.bytes([Shape::Text, Shape::Bytes], Family::Text, text.as_bytes())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Done {
        self.bytes([Shape::Bytes, Shape::Text], Family::Bytes, bytes)
    }

    #[inline]
    fn serialize_none(self) -> Done {
        self.option(0).map(drop)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        let Self { node, out } = self.option(1)?;
        flatten(node, value, out)
    }

    #[inline]
    fn serialize_unit(self) -> Done {
        let Shape::Unit = self.node.shape else {
            return self.alternative(Family::Unit, "nothing").map(drop);
        };
        Ok(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> Done {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, index: u32, name: &'static str) -> Done {
        self.variant(index, name)?.serialize_unit()
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Done {
        let Self { node, out } = self.variant(index, name)?;
        flatten(node, value, out).map_err(|error| error.in_field(name))
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Done<Items<'a>> {
        let Shape::List { .. } = self.node.shape else {
            return self.alternative(Family::Sequence, "a list")?.serialize_seq(None);
        };
        Ok(self.items())
    }

    fn serialize_map(self, _: Option<usize>) -> Done<Entries<'a>> {
        match self.node.shape {
            Shape::Map { .. } => Ok(Entries::Map(self.items())),
            Shape::Struct(_) if self.node.is_learnt => Ok(Fields::new(self.node, self.out).into()),
            _ => self.alternative(Family::Keyed, "a map")?.serialize_map(None),
        }
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Done<Elements<'a>> {
        match &self.node.shape {
            Shape::Tuple(nodes) => Ok(Elements::Tuple { nodes, out: self.out, count: 0 }),
            Shape::List { .. } if self.node.is_learnt => Ok(Elements::List(self.items())),
            _ => self.alternative(Family::Sequence, "a tuple")?.serialize_tuple(0),
        }
    }

    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Done<Elements<'a>> {
        self.serialize_tuple(len)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        len: usize,
    ) -> Done<Elements<'a>> {
        self.variant(index, name)?.serialize_tuple(len)
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Done<Fields<'a>> {
        let Shape::Struct(_) = self.node.shape else {
            return self.alternative(Family::Keyed, "a struct")?.serialize_struct("", 0);
        };
        Ok(Fields::new(self.node, self.out))
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        len: usize,
    ) -> Done<Fields<'a>> {
        self.variant(index, name)?.serialize_struct(name, len)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

struct Items<'a> {
    node: &'a Node,
    out: &'a mut Vec<i64>,
    /// Where the length goes.
    start: usize,
    count: usize,
    /// Where a map's latest key is.
    key_start: usize,
    /// The items' width, from the second on and for as long as they prove [`plain`].
    plain_width: Option<usize>,
}

impl Items<'_> {
    #[inline]
    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        if self.plain_width.is_some_and(|width| plain::flatten(value, width, self.out)) {
            self.count += 1;
            return Ok(());
        }
        let (Shape::List { item, .. } | Shape::Map { value: item, .. }) = &self.node.shape else {
            return Err(mismatch("a list"));
        };
        flatten(item, value, self.out).map_err(|error| error.inside(self.segment()))?;
        self.plain_width = item.width.filter(|_| self.count == 0 && !item.is_learnt);
        self.count += 1;
        Ok(())
    }

    fn key<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        let Shape::Map { key, .. } = &self.node.shape else { return Err(mismatch("a map")) };
        self.key_start = self.out.len();
        flatten(key, value, self.out)
    }

    #[cold]
    fn segment(&self) -> Segment {
        let Shape::Map { key, .. } = &self.node.shape else { return Segment::Index(self.count) };
        Segment::Name(Value::read(key, &mut Cursor::new(&self.out[self.key_start..])).key_text())
    }

    #[inline]
    fn finish(self) -> Done {
        if self.count > MAX_WORDS {
            return Err(SchemaError::new(format_args!("a list may have {MAX_WORDS} items")));
        }
        self.out[self.start] = self.count as i64;
        let keeps_order = matches!(self.node.shape, Shape::List { order, .. } if !order.is_set());
        if !keeps_order && self.count > 1 {
            sort_items(self.node, &mut self.out[self.start..]);
        }
        Ok(())
    }
}

impl ser::SerializeSeq for Items<'_> {
    type Ok = ();
    type Error = SchemaError;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.item(value)
    }

    fn end(self) -> Done {
        self.finish()
    }
}

/// A learnt tuple becomes a list when its length varies, or is great.
enum Elements<'a> {
    Tuple { nodes: &'a [Node], out: &'a mut Vec<i64>, count: usize },
    List(Items<'a>),
}

macro_rules! elements {
    ($($trait:ident::$method:ident),+) => {$(
        impl ser::$trait for Elements<'_> {
            type Ok = ();
            type Error = SchemaError;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
                let (node, out, position) = match self {
                    Self::Tuple { nodes, out, count } => {
                        (nodes.get(*count), out, std::mem::replace(count, *count + 1))
                    }
                    Self::List(items) => return items.item(value),
                };
                let node = node.ok_or_else(|| mismatch("a longer tuple"))?;
                flatten(node, value, out).map_err(|e| e.inside(Segment::Index(position)))
            }

            #[inline]
            fn end(self) -> Done {
                match self {
                    Self::Tuple { nodes, count, .. } if count < nodes.len() => {
                        Err(mismatch("a shorter tuple"))
                    }
                    Self::Tuple { .. } => Ok(()),
                    Self::List(items) => items.finish(),
                }
            }
        }
    )+};
}

elements! {
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
}
