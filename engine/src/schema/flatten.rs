//! Turns a value into words, checking it against its schema on the way.

use serde::Serialize;
use serde::ser::{self, Serializer};

use super::node::{Name, Node, Shape};
use super::path::Segment;
use super::words::{Cursor, push_bytes, sort_items};
use super::{MAX_WORDS, SchemaError, Value, dynamic, plain};

type Done<T = ()> = Result<T, SchemaError>;

#[inline]
pub(super) fn flatten<T: Serialize + ?Sized>(node: &Node, value: &T, out: &mut Vec<i64>) -> Done {
    match &node.shape {
        Shape::Dynamic { sets } => dynamic::flatten(value, sets, out),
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
    #[inline]
    fn scalar(self, word: i64) -> Done {
        let Shape::Scalar(_) = self.node.shape else { return Err(mismatch("a number")) };
        self.out.push(word);
        Ok(())
    }

    /// Writes the tag and moves on to the content. Serde's `index` is only a
    /// first guess, since skipped variants and aliases shift it.
    #[inline]
    fn variant(self, index: u32, name: &'static str) -> Done<Self> {
        let Shape::Enum(variants) = &self.node.shape else { return Err(mismatch("an enum")) };
        let position = match variants.get(index as usize) {
            Some((known, _)) if same(known, name) => Some(index as usize),
            _ => variants.iter().position(|(known, _)| known == name),
        };
        let position = position.ok_or_else(|| mismatch(name))?;
        self.out.push(position as i64);
        Ok(Self { node: &variants[position].1, out: self.out })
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

/// A serialiser's methods for single numbers, which hand their word to the method `$put`.
macro_rules! scalars {
    ($put:ident) => {
        super::flatten::scalars! { $put:
            serialize_bool(v: bool) => v.into(),
            serialize_i8(v: i8) => v.into(),
            serialize_i16(v: i16) => v.into(),
            serialize_i32(v: i32) => v.into(),
            serialize_i64(v: i64) => v,
            serialize_u8(v: u8) => v.into(),
            serialize_u16(v: u16) => v.into(),
            serialize_u32(v: u32) => v.into(),
            serialize_u64(v: u64) => v as i64,
            serialize_f32(v: f32) => v.to_bits().into(),
            serialize_f64(v: f64) => v.to_bits() as i64,
            serialize_char(v: char) => u32::from(v).into(),
        }
    };
    ($put:ident: $($method:ident($value:ident: $type:ty) => $word:expr,)+) => {$(
        #[inline]
        fn $method(self, $value: $type) -> Done {
            self.$put($word)
        }
    )+};
}

pub(super) use scalars;

impl<'a> Serializer for Flattener<'a> {
    type Ok = ();
    type Error = SchemaError;
    type SerializeSeq = Items<'a>;
    type SerializeMap = Items<'a>;
    type SerializeTuple = Elements<'a>;
    type SerializeTupleStruct = Elements<'a>;
    type SerializeTupleVariant = Elements<'a>;
    type SerializeStruct = Fields<'a>;
    type SerializeStructVariant = Fields<'a>;

    scalars!(scalar);

    fn serialize_i128(self, value: i128) -> Done {
        self.serialize_u128(value as u128)
    }

    fn serialize_u128(self, value: u128) -> Done {
        let (Shape::I128 | Shape::U128) = self.node.shape else {
            return Err(mismatch("a 128-bit number"));
        };
        self.out.extend([value as i64, (value >> 64) as i64]);
        Ok(())
    }

    fn serialize_str(self, text: &str) -> Done {
        self.serialize_bytes(text.as_bytes())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Done {
        let (Shape::Text | Shape::Bytes) = self.node.shape else { return Err(mismatch("text")) };
        push_bytes(self.out, bytes);
        Ok(())
    }

    #[inline]
    fn serialize_none(self) -> Done {
        let Shape::Option(_) = self.node.shape else { return Err(mismatch("an option")) };
        self.out.push(0);
        Ok(())
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        let Shape::Option(content) = &self.node.shape else { return Err(mismatch("an option")) };
        self.out.push(1);
        flatten(content, value, self.out)
    }

    #[inline]
    fn serialize_unit(self) -> Done {
        if matches!(self.node.shape, Shape::Unit) { Ok(()) } else { Err(mismatch("nothing")) }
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
        let Shape::List { .. } = self.node.shape else { return Err(mismatch("a list")) };
        Ok(self.items())
    }

    fn serialize_map(self, _: Option<usize>) -> Done<Items<'a>> {
        let Shape::Map { .. } = self.node.shape else { return Err(mismatch("a map")) };
        Ok(self.items())
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Done<Elements<'a>> {
        let Shape::Tuple(nodes) = &self.node.shape else { return Err(mismatch("a tuple")) };
        Ok(Elements { nodes, out: self.out, count: 0 })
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
        let Shape::Struct(rest) = &self.node.shape else { return Err(mismatch("a struct")) };
        Ok(Fields { rest, out: self.out })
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
        self.plain_width = item.width.filter(|_| self.count == 0);
        self.count += 1;
        Ok(())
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

impl ser::SerializeMap for Items<'_> {
    type Ok = ();
    type Error = SchemaError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        let Shape::Map { key, .. } = &self.node.shape else { return Err(mismatch("a map")) };
        self.key_start = self.out.len();
        flatten(key, value, self.out)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.item(value)
    }

    fn end(self) -> Done {
        self.finish()
    }
}

struct Elements<'a> {
    nodes: &'a [Node],
    out: &'a mut Vec<i64>,
    count: usize,
}

macro_rules! elements {
    ($($trait:ident::$method:ident),+) => {$(
        impl ser::$trait for Elements<'_> {
            type Ok = ();
            type Error = SchemaError;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
                let position = self.count;
                self.count += 1;
                let node = self.nodes.get(position).ok_or_else(|| mismatch("a longer tuple"))?;
                flatten(node, value, self.out).map_err(|e| e.inside(Segment::Index(position)))
            }

            #[inline]
            fn end(self) -> Done {
                if self.count < self.nodes.len() { Err(mismatch("a shorter tuple")) } else { Ok(()) }
            }
        }
    )+};
}

elements! {
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
}

struct Fields<'a> {
    rest: &'a [(Name, Node)],
    out: &'a mut Vec<i64>,
}

impl<'a> Fields<'a> {
    #[inline]
    fn next(&mut self, name: &'static str) -> Done<&'a Node> {
        match self.rest {
            [(known, node), rest @ ..] if same(known, name) => {
                self.rest = rest;
                Ok(node)
            }
            _ => self.next_after_gap(name),
        }
    }

    #[cold]
    fn next_after_gap(&mut self, name: &'static str) -> Done<&'a Node> {
        let Some(gap) = self.rest.iter().position(|(known, _)| known == name) else {
            let problem =
                "it is serialised but never deserialised; use `#[serde(skip)]`, or neither";
            return Err(SchemaError::new(problem).in_field(name));
        };
        self.leave_out(gap)?;
        self.next(name)
    }

    /// A field that serde leaves out is taken to be empty, where it has such a value.
    fn leave_out(&mut self, count: usize) -> Done {
        let (absent, rest) = self.rest.split_at(count);
        self.rest = rest;
        for (name, node) in absent {
            use Shape::{Bytes, Dynamic, List, Map, Option, Text};
            match node.shape {
                Option(_) | List { .. } | Map { .. } | Text | Bytes | Dynamic { .. } => {
                    self.out.push(0);
                }
                Shape::Unit => {}
                _ => {
                    let problem = "it is left out when serialised, and has no empty value; \
                                   drop `skip_serializing_if`, or name it in `Hints::dynamic`";
                    return Err(SchemaError::new(problem).in_field(name));
                }
            }
        }
        Ok(())
    }
}

macro_rules! fields {
    ($($trait:ident),+) => {$(
        impl ser::$trait for Fields<'_> {
            type Ok = ();
            type Error = SchemaError;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Done {
                let node = self.next(name)?;
                flatten(node, value, self.out).map_err(|error| error.in_field(name))
            }

            #[inline]
            fn end(mut self) -> Done {
                if self.rest.is_empty() { Ok(()) } else { self.leave_out(self.rest.len()) }
            }
        }
    )+};
}

fields!(SerializeStruct, SerializeStructVariant);
