//! Turns words back into the value that they were flattened from.

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::error::Result;
use super::node::{FieldName, Node, Scalar, Shape};
use super::path::Segment;
use super::variant::Variant;
use super::words::{Cursor, content, is_absent};
use super::{SchemaError, dynamic};

#[inline]
pub(super) fn restore<'de, S: DeserializeSeed<'de>>(
    node: &Node,
    cursor: &mut Cursor<'_>,
    seed: S,
) -> Result<S::Value> {
    if node.is_dynamic() {
        return restore_dynamic(cursor, seed);
    }
    seed.deserialize(Restorer { node, cursor })
}

// Out of line, or every field would carry a second copy of its type's deserialiser.
#[cold]
#[inline(never)]
fn restore_dynamic<'de, S: DeserializeSeed<'de>>(
    cursor: &mut Cursor<'_>,
    seed: S,
) -> Result<S::Value> {
    seed.deserialize(dynamic::read(cursor)?)
}

struct Restorer<'a, 'w> {
    node: &'a Node,
    cursor: &'a mut Cursor<'w>,
}

#[cold]
fn out_of_range(word: i64) -> SchemaError {
    SchemaError::new(format_args!("{word} is not a value of this type"))
}

#[cold]
fn no_number() -> SchemaError {
    SchemaError::new("the schema has no number here")
}

#[inline]
fn visit_scalar<'de, V: Visitor<'de>>(scalar: Scalar, word: i64, visitor: V) -> Result<V::Value> {
    let narrow = || u32::try_from(word).map_err(|_| out_of_range(word));
    match scalar {
        Scalar::Bool if word == 0 || word == 1 => visitor.visit_bool(word == 1),
        Scalar::Bool => Err(out_of_range(word)),
        Scalar::Signed | Scalar::Fixed { signed: true, .. } => visitor.visit_i64(word),
        Scalar::F32 => visitor.visit_f32(f32::from_bits(narrow()?)),
        Scalar::F64 => visitor.visit_f64(f64::from_bits(word as u64)),
        Scalar::Char => {
            visitor.visit_char(char::from_u32(narrow()?).ok_or_else(|| out_of_range(word))?)
        }
        _ => visitor.visit_u64(word as u64),
    }
}

// Numbers are most of a state, and get a short path of their own.
macro_rules! scalars {
    ($($($method:ident)+ => $scalar:expr,)+) => {$($(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.node.shape {
                // A learnt field may have held several kinds of value.
                _ if self.node.is_learnt => self.deserialize_any(visitor),
                Shape::Scalar(_) => visit_scalar($scalar, self.cursor.word(), visitor),
                _ => Err(no_number()),
            }
        }
    )+)+};
}

impl<'de> Deserializer<'de> for Restorer<'_, '_> {
    type Error = SchemaError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Self { node, cursor } = self;
        match &node.shape {
            Shape::Unit => visitor.visit_unit(),
            Shape::Scalar(scalar) => visit_scalar(*scalar, cursor.word(), visitor),
            Shape::I128 => visitor.visit_i128(cursor.wide() as i128),
            Shape::U128 => visitor.visit_u128(cursor.wide()),
            Shape::Text => {
                visitor.visit_string(String::from_utf8(cursor.bytes()).map_err(SchemaError::new)?)
            }
            Shape::Bytes => visitor.visit_byte_buf(cursor.bytes()),
            Shape::Option(content) => match cursor.word() {
                0 => visitor.visit_none(),
                1 => restore(content, cursor, SomeOf(visitor)),
                tag => Err(out_of_range(tag)),
            },
            Shape::List { .. } => visitor.visit_seq(Children::new(node, cursor.length(), cursor)),
            Shape::Map { .. } => visitor.visit_map(Children::new(node, cursor.length(), cursor)),
            Shape::Tuple(items) => visitor.visit_seq(Children::new(node, items.len(), cursor)),
            // Only a dynamic field can be absent, and only by name can that be said.
            Shape::Struct(fields) => visitor.visit_map(Children::new(node, fields.len(), cursor)),
            Shape::Enum(_) => {
                let tag = cursor.word();
                let (name, node) = node.variant(tag).ok_or_else(|| out_of_range(tag))?;
                let restored = match node.is_dynamic() {
                    true => visitor.visit_enum(Variant { name, content: dynamic::read(cursor)? }),
                    false => visitor.visit_enum(Variant { name, content: Self { node, cursor } }),
                };
                restored.map_err(|error| error.in_field(name))
            }
            Shape::Dynamic { .. } => dynamic::read(cursor)?.deserialize_any(visitor),
            Shape::Either(_) => {
                let tag = cursor.word();
                let node = content(node, tag).ok_or_else(|| out_of_range(tag))?;
                Self { node, cursor }.deserialize_any(visitor)
            }
            Shape::Skipped | Shape::Unknown | Shape::Absent => {
                Err(SchemaError::new("it was not recorded, so it cannot be restored"))
            }
        }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        match &self.node.shape {
            // Learnt fields are in the order in which values showed them, so they go by name.
            _ if self.node.is_learnt => self.deserialize_any(visitor),
            Shape::Struct(rest) if self.node.width.is_some() || !has_dynamic(rest) => {
                visitor.visit_seq(FieldAccess { rest: rest.iter(), cursor: self.cursor })
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    scalars! {
        deserialize_bool => Scalar::Bool,
        deserialize_f32 => Scalar::F32,
        deserialize_f64 => Scalar::F64,
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 => Scalar::Signed,
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 => Scalar::Unsigned,
    }

    serde::forward_to_deserialize_any! {
        i128 u128 char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct
        map enum identifier ignored_any
    }
}

fn has_dynamic(fields: &[(FieldName, Node)]) -> bool {
    fields.iter().any(|(_, field)| field.is_dynamic())
}

struct SomeOf<V>(V);

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for SomeOf<V> {
    type Value = V::Value;

    fn deserialize<D: Deserializer<'de>>(self, content: D) -> Result<V::Value, D::Error> {
        self.0.visit_some(content)
    }
}

/// The fields of a struct, in order.
struct FieldAccess<'a, 'w> {
    rest: std::slice::Iter<'a, (FieldName, Node)>,
    cursor: &'a mut Cursor<'w>,
}

impl<'de> de::SeqAccess<'de> for FieldAccess<'_, '_> {
    type Error = SchemaError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some((name, field)) = self.rest.next() else { return Ok(None) };
        let field = seed.deserialize(Restorer { node: field, cursor: self.cursor });
        field.map(Some).map_err(|error| error.in_field(name))
    }
}

struct Children<'a, 'w> {
    parent: &'a Node,
    cursor: &'a mut Cursor<'w>,
    next: usize,
    count: usize,
}

impl<'a, 'w> Children<'a, 'w> {
    fn new(parent: &'a Node, count: usize, cursor: &'a mut Cursor<'w>) -> Self {
        Self { parent, cursor, next: 0, count }
    }

    #[inline]
    fn child<'de, S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let position = self.next;
        self.next += 1;
        let child = match &self.parent.shape {
            Shape::List { item, .. } | Shape::Map { value: item, .. } => Some(&**item),
            Shape::Tuple(items) => items.get(position),
            _ => self.parent.fields().get(position).map(|(_, field)| field),
        };
        let child = child.filter(|_| !self.cursor.is_past_end());
        let child = child.ok_or_else(|| SchemaError::new("the words end too soon"))?;
        restore(child, self.cursor, seed).map_err(|error| {
            error.inside(match self.parent.fields().get(position) {
                Some((name, _)) => Segment::name(name),
                None => Segment::Index(position),
            })
        })
    }
}

impl<'de> de::SeqAccess<'de> for Children<'_, '_> {
    type Error = SchemaError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.next < self.count { self.child(seed).map(Some) } else { Ok(None) }
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.count - self.next)
    }
}

impl<'de> de::MapAccess<'de> for Children<'_, '_> {
    type Error = SchemaError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        while self.next < self.count {
            if let Shape::Map { key, .. } = &self.parent.shape {
                return restore(key, self.cursor, seed).map(Some);
            }
            let (name, field) = &self.parent.fields()[self.next];
            let first = self.cursor.rest().first();
            let absent = is_absent(field, first) || field.is_dynamic() && first == Some(&0);
            if !absent {
                return seed.deserialize(StrDeserializer::new(name)).map(Some);
            }
            self.cursor.value(field);
            self.next += 1;
        }
        Ok(None)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        self.child(seed)
    }
}
