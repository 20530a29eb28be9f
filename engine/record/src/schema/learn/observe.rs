//! Finds the shape of one value, from what it hands to a serialiser.

use std::any::type_name;
use std::fmt;

use serde::Serialize;
use serde::ser::{self, Serializer};

use super::merge::{MAX_OBJECT_FIELDS, dictionary, merge, merge_all, vacancy};
use crate::math::access::MARKER;
use crate::schema::collections::{is_ordered_map, is_unordered_set};
use crate::schema::flatten::{bytes, flatten, quick};
use crate::schema::hints::{Hint, Hints};
use crate::schema::node::{FieldName, KeyKind, MAX_NAME_BYTES, Node, Order, Scalar, Shape};
use crate::schema::path::Segment;
use crate::schema::serializer::{compounds, leaves, scalars};
use crate::schema::words::Cursor;
use crate::schema::{Buffer, MAX_DEPTH, SchemaError};

/// A tuple with more nodes is a list, so that nested arrays do not use up the limit on fields.
const MAX_TUPLE_NODES: usize = 1024;
/// A variant with a higher index goes to the next free position.
const MAX_VARIANT_INDEX: usize = 1024;
const MAX_REMEMBERED_ITEMS: usize = 64;

pub(super) fn shape_of<T: Serialize + ?Sized>(
    value: &T,
    hints: &Hints,
) -> Result<Node, SchemaError> {
    let hints = hints.paths().collect();
    Observer { hints, ..Observer::default() }.observe(value)
}

fn name_of<T: ?Sized>() -> &'static str {
    type_name::<T>().trim_start_matches('&')
}

/// Why a value was not walked to its end.
#[derive(Debug, thiserror::Error)]
enum ObserveError {
    #[error("the value is inside another of its own type")]
    Recursive,
    #[error(transparent)]
    Failed(#[from] SchemaError),
}

impl ser::Error for ObserveError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        SchemaError::new(message).into()
    }
}

type Observed<T = Node> = Result<T, ObserveError>;

/// Finds the shape of the value at one place in the whole.
#[derive(Default)]
struct Observer<'a> {
    /// The hints that lead here, each with the rest of its path.
    hints: Vec<(Hint, &'a [Segment])>,
    depth: usize,
    /// The types around it, by their names in serde and in Rust. It takes both to tell a
    /// recursive type from a generic one, and from one serialiser for all of reflection.
    entered: Vec<[&'static str; 2]>,
    type_name: &'static str,
}

impl<'a> Observer<'a> {
    fn observe<T: Serialize + ?Sized>(self, value: &T) -> Result<Node, SchemaError> {
        if self.is_hinted(Hint::Skip) {
            return Ok(Shape::Skipped.into());
        } else if self.is_hinted(Hint::Dynamic) || self.depth >= MAX_DEPTH {
            return Ok(Node::dynamic());
        }
        match value.serialize(Self { type_name: name_of::<T>(), ..self }) {
            Ok(node) => Ok(node),
            Err(ObserveError::Recursive) => Ok(Node::dynamic()),
            Err(ObserveError::Failed(error)) => Err(error),
        }
    }

    fn is_hinted(&self, hint: Hint) -> bool {
        self.hints.contains(&(hint, &[]))
    }

    /// The place one level down, with the hints that go by a segment that `leads` there.
    fn below(&self, leads: impl Fn(&Segment) -> bool) -> Self {
        let follow = |&(hint, path): &(Hint, &'a [Segment])| {
            path.split_first().filter(|(first, _)| leads(first)).map(|(_, rest)| (hint, rest))
        };
        let hints = self.hints.iter().filter_map(follow).collect();
        Self { hints, depth: self.depth + 1, entered: self.entered.clone(), ..*self }
    }

    fn named(&self, name: &str) -> Self {
        self.below(|segment| matches!(segment, Segment::Name(hinted) if hinted == name))
    }

    fn item(&self) -> Self {
        let mut place = self.below(|segment| *segment == Segment::Each);
        // Only a field can be left out.
        place.hints.retain(|&hint| hint != (Hint::Skip, &[]));
        place
    }

    fn enter(mut self, name: &'static str) -> Observed<Self> {
        if self.entered.contains(&[name, self.type_name]) {
            return Err(ObserveError::Recursive);
        }
        self.entered.push([name, self.type_name]);
        Ok(self)
    }

    fn leaf(self, scalar: Scalar, _: usize, _: i64) -> Observed {
        Ok(Shape::Scalar(scalar).into())
    }

    fn compound(self) -> Observed<ShapeBuilder<'a>> {
        Ok(ShapeBuilder { place: self, ..ShapeBuilder::default() })
    }

    fn variant(self, of: &'static str, variant: Variant) -> Observed<ShapeBuilder<'a>> {
        let mut place = self.enter(of)?.named(variant.name);
        place.hints.retain(|&hint| hint != (Hint::Skip, &[]));
        Ok(ShapeBuilder { variant: Some(variant), ..place.compound()? })
    }
}

#[derive(Clone, Copy)]
struct Variant {
    index: u32,
    name: &'static str,
}

macro_rules! variants {
    ($($method:ident),+) => {$(
        fn $method(self, of: &'static str, index: u32, name: &'static str, _: usize)
            -> Observed<Self::SerializeStruct> {
            self.variant(of, Variant { index, name })
        }
    )+};
}

impl<'a> Serializer for Observer<'a> {
    type Ok = Node;
    type Error = ObserveError;
    type SerializeSeq = ShapeBuilder<'a>;
    type SerializeTuple = ShapeBuilder<'a>;
    type SerializeTupleStruct = ShapeBuilder<'a>;
    type SerializeTupleVariant = ShapeBuilder<'a>;
    type SerializeMap = ShapeBuilder<'a>;
    type SerializeStruct = ShapeBuilder<'a>;
    type SerializeStructVariant = ShapeBuilder<'a>;

    scalars!(leaf);
    variants!(serialize_tuple_variant, serialize_struct_variant);

    leaves! {
        serialize_i128(_: i128) => Shape::I128,
        serialize_u128(_: u128) => Shape::U128,
        serialize_str(_: &str) => Shape::Text,
        serialize_bytes(_: &[u8]) => Shape::Bytes,
        serialize_none() => Shape::Option(Box::new(Shape::Unknown.into())),
        serialize_unit() => Shape::Unit,
        serialize_unit_struct(_: &'static str) => Shape::Unit,
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Observed {
        Ok(Shape::Option(Self { depth: self.depth + 1, ..self }.observe(value)?.into()).into())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Observed {
        match Scalar::of_newtype(name) {
            Some(scalar) => self.leaf(scalar, 0, 0),
            None if name == MARKER => value.serialize(self),
            // In an example, all the variants of an enum, as the fields of a struct.
            None if name == "retick::Variants" => {
                Ok(Shape::Enum(value.serialize(self)?.fields().to_vec()).into())
            }
            None => value.serialize(Self { type_name: name_of::<T>(), ..self.enter(name)? }),
        }
    }

    fn serialize_unit_variant(self, of: &'static str, index: u32, name: &'static str) -> Observed {
        self.serialize_newtype_variant(of, index, name, &())
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        of: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Observed {
        let ShapeBuilder { place, variant, .. } = self.variant(of, Variant { index, name })?;
        in_variant(variant, place.observe(value).map_err(|error| error.in_field(name))?)
    }

    fn serialize_seq(self, _: Option<usize>) -> Observed<ShapeBuilder<'a>> {
        self.compound()
    }

    /// A set hands itself over here, whatever it is wrapped in.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Observed {
        let (mut list, items) = (self.compound()?, items.into_iter());
        let (mut room, mut seen, any) = ([0; 128], Vec::new(), Node::from(Shape::Unknown));
        // One byte is like the next, and an item like one before it has nothing to teach.
        let count = bytes::byte_count(&items).map_or(usize::MAX, |_| 1);
        for item in items.take(count) {
            let print = quick::flatten(&any, &item, &mut room).map(|(_, print)| print);
            if print.is_none_or(|print| !seen.contains(&print)) {
                seen.extend(print.filter(|_| seen.len() < MAX_REMEMBERED_ITEMS));
                list.item(&item)?;
            }
        }
        list.place.type_name = name_of::<I>();
        list.end_list()
    }

    fn serialize_tuple(self, _: usize) -> Observed<ShapeBuilder<'a>> {
        self.compound()
    }

    fn serialize_tuple_struct(self, name: &'static str, _: usize) -> Observed<ShapeBuilder<'a>> {
        self.enter(name)?.compound()
    }

    /// JSON's objects and flattened structs come this way. Their keys are taken for fields until
    /// they look like data, or a hint says that they are.
    fn serialize_map(self, _: Option<usize>) -> Observed<ShapeBuilder<'a>> {
        let has_items = |(_, path): &(Hint, &[Segment])| path.first() == Some(&Segment::Each);
        let is_object = !self.hints.iter().any(has_items) && !is_ordered_map(self.type_name);
        Ok(ShapeBuilder { is_object, ..self.compound()? })
    }

    /// Rust's maps come this way.
    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        map: I,
    ) -> Observed {
        let mut entries = Self { type_name: name_of::<I>(), ..self }.compound()?;
        for (key, value) in map {
            ser::SerializeMap::serialize_entry(&mut entries, &key, &value)?;
        }
        ser::SerializeMap::end(entries)
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Observed<ShapeBuilder<'a>> {
        self.enter(name)?.compound()
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

fn in_variant(variant: Option<Variant>, content: Node) -> Observed {
    let Some(Variant { index, name }) = variant else { return Ok(content) };
    let before = Some(index as usize).filter(|&index| index <= MAX_VARIANT_INDEX).unwrap_or(0);
    let mut variants = vec![vacancy(); before];
    variants.push((name.into(), content));
    Ok(Shape::Enum(variants).into())
}

#[derive(Default)]
struct ShapeBuilder<'a> {
    place: Observer<'a>,
    variant: Option<Variant>,
    /// The fields of a struct or an object, or the elements of a tuple.
    parts: Vec<(FieldName, Node)>,
    /// What the keys of a map, and the items of a map or a list, have shown so far.
    key: Node,
    item: Node,
    /// Whether the keys of a map are still taken for fields.
    is_object: bool,
    next_key: Option<String>,
}

fn grow(node: &mut Node, more: Node) -> Result<(), SchemaError> {
    *node = merge(std::mem::take(node), more)?;
    Ok(())
}

impl ShapeBuilder<'_> {
    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Observed<()> {
        let grown = self.place.item().observe(value).and_then(|seen| grow(&mut self.item, seen));
        Ok(grown.map_err(|error| error.inside(Segment::Each))?)
    }

    fn field<T: Serialize + ?Sized>(
        &mut self,
        name: impl Into<FieldName>,
        value: &T,
    ) -> Observed<()> {
        let name: FieldName = name.into();
        let node = self.place.named(&name).observe(value).map_err(|e| e.in_field(&name))?;
        self.parts.push((name, node));
        Ok(())
    }

    fn skip(&mut self, name: &'static str) -> Observed<()> {
        let is_skipped = self.place.named(name).is_hinted(Hint::Skip);
        let shape = if is_skipped { Shape::Skipped } else { Shape::Absent };
        self.parts.push((name.into(), shape.into()));
        Ok(())
    }

    fn element<T: Serialize + ?Sized>(&mut self, value: &T) -> Observed<()> {
        let this = Segment::Index(self.parts.len());
        let place = self.place.below(|segment| *segment == this || *segment == Segment::Each);
        self.parts.push((FieldName::default(), place.observe(value).map_err(|e| e.inside(this))?));
        Ok(())
    }

    fn end_list(self) -> Observed {
        let order =
            if is_unordered_set(self.place.type_name) { Order::Set } else { Order::Position };
        Ok(Shape::List { item: self.item.into(), order }.into())
    }

    fn end_struct(self) -> Observed {
        in_variant(self.variant, Node { keys: KeyKind::Typed, ..Shape::Struct(self.parts).into() })
    }

    fn end_tuple(self) -> Observed {
        let mut elements: Vec<_> = self.parts.into_iter().map(|(_, node)| node).collect();
        let shape = if elements.iter_mut().map(count_nodes).sum::<usize>() > MAX_TUPLE_NODES {
            Shape::List { item: merge_all(elements)?.into(), order: Order::Position }
        } else {
            Shape::Tuple(elements)
        };
        in_variant(self.variant, shape.into())
    }

    /// Whether a hint names one of this object's keys, which makes them fields for good.
    fn has_hinted_field(&self) -> bool {
        // A cosmetic path fits a map's entry as well as a field.
        let mut hints = self.place.hints.iter().filter(|(hint, _)| *hint != Hint::Cosmetic);
        hints.any(|(_, path)| matches!(path, [Segment::Name(_), ..]))
    }

    /// `key`, if it can be a field's name and does not look like an id.
    fn field_name<T: Serialize + ?Sized>(&self, key: &T) -> Option<String> {
        let mut spelt = Buffer::default();
        flatten(&Shape::Text.into(), key, &mut spelt).ok()?;
        let name = String::from_utf8(Cursor::new(&spelt.words).bytes()).ok()?;
        let is_id = name.starts_with(|c: char| c.is_ascii_digit() || c == '-')
            || self.parts.len() >= MAX_OBJECT_FIELDS;
        (name.len() <= MAX_NAME_BYTES && (!is_id || self.has_hinted_field())).then_some(name)
    }
}

fn count_nodes(node: &mut Node) -> usize {
    1 + node.children_mut().into_iter().map(count_nodes).sum::<usize>()
}

compounds!(lists for ShapeBuilder<'_> => Result<Node, ObserveError>: item, end_list);
compounds!(tuples for ShapeBuilder<'_> => Result<Node, ObserveError>: element, end_tuple);
compounds!(structs for ShapeBuilder<'_> => Result<Node, ObserveError>: field, end_struct, skip);

impl ser::SerializeMap for ShapeBuilder<'_> {
    type Ok = Node;
    type Error = ObserveError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Observed<()> {
        self.next_key = self.is_object.then(|| self.field_name(key)).flatten();
        if self.next_key.is_none() {
            self.is_object = false;
            grow(&mut self.key, self.place.below(|_| false).observe(key)?)?;
        }
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Observed<()> {
        match self.next_key.take() {
            Some(name) => self.field(name, value),
            None => self.item(value),
        }
    }

    fn end(self) -> Observed {
        if self.is_object {
            let keys = if self.has_hinted_field() { KeyKind::Hinted } else { KeyKind::Open };
            return Ok(Node { keys, ..Shape::Struct(self.parts).into() });
        }
        let ordered = is_ordered_map(self.place.type_name);
        let map = Shape::Map { key: self.key.into(), value: self.item.into(), ordered };
        if self.parts.is_empty() {
            return Ok(map.into());
        }
        Ok(merge(dictionary(self.parts)?.into(), map.into())?)
    }
}
