//! Turns a value into words, checking it against its schema on the way.
//!
//! A traced schema is trusted to be the value's own. A learnt one is only what earlier values
//! had, so every difference from it is an error, on which the learner lets it grow.

pub(super) mod bytes;
mod fields;
mod items;
pub(super) mod quick;

use fields::{MapFlattener, StructFlattener};
use items::ListFlattener;
use serde::Serialize;
use serde::ser::{self, Serializer};

use super::collections::is_hash_map;
use super::error::Result;
use super::node::{Family, Node, Scalar, Shape};
use super::path::Segment;
use super::serializer::{compound_variants, compounds, scalars};
use super::words::{over_limit, push_bytes};
use super::{Buffer, MAX_BYTES, SchemaError, dynamic};
use crate::math::access;

#[inline]
pub(super) fn flatten<T: Serialize + ?Sized>(node: &Node, value: &T, out: &mut Buffer) -> Result {
    match &node.shape {
        Shape::Dynamic { sets } => {
            out.detour();
            dynamic::flatten(value, sets, &mut out.words)
        }
        Shape::Skipped => {
            out.detour();
            Ok(())
        }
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
    out: &'a mut Buffer,
}

impl<'a> Flattener<'a> {
    /// Where the node is not what was `written`, moves on to its alternative for that, if any.
    fn alternative(self, family: Family, written: &str) -> Result<Self> {
        let (position, node) = self.node.alternative(family).ok_or_else(|| mismatch(written))?;
        self.out.detour();
        self.out.words.push(position as i64);
        Ok(Self { node, out: self.out })
    }

    #[inline]
    fn scalar(self, kind: Scalar, size: usize, word: i64) -> Result {
        match self.node.shape {
            Shape::Scalar(known) if !self.node.is_learnt || known == kind => {
                self.out.words.push(word);
                Ok(())
            }
            _ => self.other_scalar(kind, size, word),
        }
    }

    fn other_scalar(self, kind: Scalar, size: usize, word: i64) -> Result {
        match self.node.shape {
            Shape::Scalar(known)
                if known.written_as() == kind && known.most().is_none_or(|m| word as u64 <= m) =>
            {
                // The next number of this type may not fit.
                if known.most().is_some_and(|most| most < u64::MAX >> (64 - 8 * size)) {
                    self.out.detour();
                }
                self.out.words.push(word);
                Ok(())
            }
            Shape::I128 if self.node.is_learnt && kind.family() == Family::Integer => {
                self.out.detour();
                self.serialize_i128(kind.integer(word))
            }
            Shape::Either(_) if kind.family() == Family::Integer => {
                let Some(position) = self.node.naming(word) else {
                    return self.alternative(Family::Integer, "a number")?.scalar(kind, size, word);
                };
                self.out.detour();
                self.out.words.extend([position as i64, word]);
                Ok(())
            }
            _ => self.alternative(kind.family(), "a number")?.scalar(kind, size, word),
        }
    }

    /// The words to append to, if the node is `written`, or as traced is `alike`, which has the same.
    fn leaf(self, [written, alike]: [&Shape; 2], what: &str) -> Result<&'a mut Vec<i64>> {
        if self.node.shape == *written || !self.node.is_learnt && self.node.shape == *alike {
            return Ok(&mut self.out.words);
        }
        let family = written.family().ok_or_else(|| mismatch(what))?;
        self.alternative(family, what)?.leaf([written, alike], what)
    }

    fn wide(self, shapes: [&Shape; 2], value: u128) -> Result {
        self.leaf(shapes, "a 128-bit number")?.extend([value as i64, (value >> 64) as i64]);
        Ok(())
    }

    /// Writes the tag and moves on to the content. Serde's `index` is only a
    /// first guess, since skipped variants and aliases shift it.
    #[inline]
    fn variant(self, index: u32, name: &'static str) -> Result<Self> {
        let Shape::Enum(variants) = &self.node.shape else {
            return self.alternative(Family::Enum, "an enum")?.variant(index, name);
        };
        let position = match variants.get(index as usize) {
            Some((known, _)) if same(known, name) => Some(index as usize),
            _ => {
                self.out.detour();
                variants.iter().position(|(known, _)| known == name)
            }
        };
        let position = position.ok_or_else(|| mismatch(name))?;
        self.out.words.push(position as i64);
        Ok(Self { node: &variants[position].1, out: self.out })
    }

    /// Writes the tag and moves on to the content.
    #[inline]
    fn option(self, tag: i64) -> Result<Self> {
        let Shape::Option(content) = &self.node.shape else {
            return self.alternative(Family::Option, "an option")?.option(tag);
        };
        self.out.words.push(tag);
        Ok(Self { node: content, out: self.out })
    }

    /// Whether a list of `count` bytes may lie apart from the words.
    #[inline]
    fn sets_apart(&self, count: usize) -> bool {
        let Shape::List { item, order } = &self.node.shape else { return false };
        count >= bytes::MIN_APART
            && item.shape == Shape::Scalar(Scalar::Unsigned)
            && !order.is_set()
            && self.out.reorderings == 0
    }
}

#[inline]
fn same(known: &str, name: &str) -> bool {
    std::ptr::eq(known, name) || known == name
}

impl<'a> Serializer for Flattener<'a> {
    type Ok = ();
    type Error = SchemaError;
    type SerializeSeq = ListFlattener<'a>;
    type SerializeMap = MapFlattener<'a>;
    type SerializeTuple = TupleFlattener<'a>;
    type SerializeTupleStruct = TupleFlattener<'a>;
    type SerializeTupleVariant = TupleFlattener<'a>;
    type SerializeStruct = StructFlattener<'a>;
    type SerializeStructVariant = StructFlattener<'a>;

    scalars!(scalar);
    compound_variants!();

    fn serialize_i128(self, value: i128) -> Result {
        self.wide([&Shape::I128, &Shape::U128], value as u128)
    }

    fn serialize_u128(self, value: u128) -> Result {
        self.wide([&Shape::U128, &Shape::I128], value)
    }

    fn serialize_str(self, text: &str) -> Result {
        self.leaf([&Shape::Text, &Shape::Bytes], "text").map(|out| push_bytes(out, text.as_bytes()))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result {
        self.leaf([&Shape::Bytes, &Shape::Text], "text").map(|out| push_bytes(out, bytes))
    }

    #[inline]
    fn serialize_none(self) -> Result {
        self.option(0).map(drop)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        let Self { node, out } = self.option(1)?;
        flatten(node, value, out)
    }

    #[inline]
    fn serialize_unit(self) -> Result {
        let Shape::Unit = self.node.shape else {
            return self.alternative(Family::Unit, "nothing").map(drop);
        };
        Ok(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, index: u32, name: &'static str) -> Result {
        self.variant(index, name)?.serialize_unit()
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Result {
        if name == access::MARKER {
            access::claim(self.node.serial.0);
        }
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Result {
        let Self { node, out } = self.variant(index, name)?;
        flatten(node, value, out).map_err(|error| error.in_field(name))
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<ListFlattener<'a>> {
        let Shape::List { item, .. } = &self.node.shape else {
            return self.alternative(Family::Sequence, "a list")?.serialize_seq(None);
        };
        Ok(ListFlattener::new(self.node, item, self.out))
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result {
        let mut items = items.into_iter();
        let Some(count) = bytes::byte_count(&items).filter(|&count| self.sets_apart(count)) else {
            let mut list = self.serialize_seq(None)?;
            return items.try_for_each(|item| list.item(&item)).and_then(|()| list.finish());
        };
        let end = self.out.bytes.len().saturating_add(count);
        if end > MAX_BYTES {
            return Err(over_limit());
        }
        self.out.set_apart(count);
        self.out.bytes.extend(items.map(quick::byte));
        (self.out.bytes.len() == end)
            .then_some(())
            .ok_or_else(|| mismatch("a list of another length"))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<MapFlattener<'a>> {
        match &self.node.shape {
            Shape::Map { value, .. } => {
                Ok(MapFlattener::Map(ListFlattener::new(self.node, value, self.out)))
            }
            Shape::Struct(_) if self.node.is_learnt => {
                Ok(MapFlattener::Object(StructFlattener::new(self.node, self.out), None))
            }
            _ => self.alternative(Family::Keyed, "a map")?.serialize_map(None),
        }
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        map: I,
    ) -> Result {
        let mut entries = self.serialize_map(None)?;
        // A type may be read as an ordered map, or have been one in earlier values.
        if let MapFlattener::Map(items) = &mut entries {
            items.is_sorted = items.is_sorted || is_hash_map(std::any::type_name::<I>());
        }
        for (key, value) in map {
            ser::SerializeMap::serialize_entry(&mut entries, &key, &value)?;
        }
        ser::SerializeMap::end(entries)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<TupleFlattener<'a>> {
        match &self.node.shape {
            Shape::Tuple(nodes) => Ok(TupleFlattener::Tuple { nodes, out: self.out, count: 0 }),
            Shape::List { item, .. } if self.node.is_learnt => {
                self.out.detour();
                Ok(TupleFlattener::List(ListFlattener::new(self.node, item, self.out)))
            }
            _ => self.alternative(Family::Sequence, "a tuple")?.serialize_tuple(0),
        }
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<StructFlattener<'a>> {
        let Shape::Struct(_) = self.node.shape else {
            return self.alternative(Family::Keyed, "a struct")?.serialize_struct("", 0);
        };
        Ok(StructFlattener::new(self.node, self.out))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// A learnt tuple becomes a list when its length varies, or is great.
enum TupleFlattener<'a> {
    Tuple { nodes: &'a [Node], out: &'a mut Buffer, count: usize },
    List(ListFlattener<'a>),
}

impl TupleFlattener<'_> {
    #[inline]
    fn element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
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
    fn finish(self) -> Result {
        match self {
            Self::Tuple { nodes, count, .. } if count < nodes.len() => {
                Err(mismatch("a shorter tuple"))
            }
            Self::Tuple { .. } => Ok(()),
            Self::List(items) => items.finish(),
        }
    }
}

compounds!(tuples for TupleFlattener<'_> => Result<(), SchemaError>: element, finish);
