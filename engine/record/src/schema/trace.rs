//! Learns the shape of a type from its `Deserialize` implementation.
//!
//! Each pass steers the implementation along one route to one node, notes what
//! it asks for there, and gives up. No valid value has to be invented, and
//! every variant of every nested enum is found without the user listing it.
//! What cannot be learnt this way (tagged, untagged, flattened and recursive
//! types, and huge arrays) becomes a dynamic node, whose values describe themselves.

use std::any::type_name;
use std::fmt;

use serde::de::value::{StrDeserializer, U64Deserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};

use super::collections::{is_ordered_map, is_unordered_set};
use super::node::{FieldName, Node, Order, Scalar, Shape};
use super::placeholder::{Names, Placeholder};
use super::variant::Variant;
use super::{MAX_DEPTH, MAX_NODES};

/// What a type asked for at the end of a route.
#[derive(Debug)]
enum Found {
    Leaf(Shape),
    Option,
    List(Order),
    Map {
        ordered: bool,
    },
    Tuple(usize),
    /// A tuple whose elements are of one type.
    Array(usize),
    Struct(Names),
    Enum(Names),
}

/// Every pass ends in this "error".
#[derive(Debug, thiserror::Error)]
#[error("the end of a tracing pass")]
enum PassEnd {
    Found(Found),
    /// The type has no field of the number that it was given.
    NoSuchField,
    /// The type rejected the route.
    Refused,
}

type Pass<T> = Result<T, PassEnd>;

#[derive(Clone, Copy)]
enum RouteStep {
    Child(usize),
    /// Enters a struct's field by number instead of by name.
    Numbered(usize),
}

pub(super) fn trace<T: DeserializeOwned>() -> Node {
    let pass = |route: &[RouteStep]| match T::deserialize(Probe { route, entered: Vec::new() }) {
        Ok(_) => PassEnd::Refused,
        Err(end) => end,
    };
    Tracer { pass: &pass, route: Vec::new(), nodes: 0 }.node().unwrap_or_else(Node::dynamic)
}

struct Tracer<'a> {
    pass: &'a dyn Fn(&[RouteStep]) -> PassEnd,
    route: Vec<RouteStep>,
    nodes: usize,
}

impl Tracer<'_> {
    /// The node at the end of the route, or `None` if its parent bars the way.
    fn node(&mut self) -> Option<Node> {
        let PassEnd::Found(found) = (self.pass)(&self.route) else { return None };
        self.nodes += 1;
        let in_bounds = self.route.len() < MAX_DEPTH && self.nodes <= MAX_NODES;
        Some(in_bounds.then(|| self.shape(found)).flatten().map_or_else(Node::dynamic, Node::from))
    }

    fn shape(&mut self, found: Found) -> Option<Shape> {
        Some(match found {
            Found::Leaf(shape) => shape,
            Found::Option => Shape::Option(self.child(0)?.into()),
            Found::List(order) => Shape::List { item: self.child(0)?.into(), order },
            Found::Map { ordered } => {
                Shape::Map { key: self.child(0)?.into(), value: self.child(1)?.into(), ordered }
            }
            Found::Tuple(len) => {
                Shape::Tuple((0..len).map(|i| self.child(i)).collect::<Option<_>>()?)
            }
            Found::Array(len) => Shape::Tuple(self.array(len)?),
            Found::Struct(names) if self.has_aliases(names) => return None,
            Found::Struct(names) => Shape::Struct(self.named(names)?),
            Found::Enum(names) => Shape::Enum(self.named(names)?),
        })
    }

    fn child(&mut self, position: usize) -> Option<Node> {
        self.route.push(RouteStep::Child(position));
        let node = self.node();
        self.route.pop();
        node
    }

    /// Traces the first element alone: reaching any other means making up all before it.
    fn array(&mut self, len: usize) -> Option<Vec<Node>> {
        let before = self.nodes;
        let element = self.child(0)?;
        let after = (self.nodes - before).saturating_mul(len).saturating_add(before);
        self.nodes = if after <= MAX_NODES { after } else { before };
        (after <= MAX_NODES).then(|| vec![element; len])
    }

    fn named(&mut self, names: Names) -> Option<Vec<(FieldName, Node)>> {
        let children = names.iter().enumerate();
        children.map(|(i, &name)| Some((name.into(), self.child(i)?))).collect()
    }

    /// Serde lists aliases among the field names, so there are fewer fields than names.
    fn has_aliases(&self, names: Names) -> bool {
        let Some(last) = names.len().checked_sub(1) else { return false };
        let route = [&self.route[..], &[RouteStep::Numbered(last)]].concat();
        matches!((self.pass)(&route), PassEnd::NoSuchField)
    }
}

struct Probe<'a> {
    route: &'a [RouteStep],
    /// The visitors passed on the way. Meeting one again means that the type is recursive.
    entered: Vec<&'static str>,
}

impl<'a> Probe<'a> {
    /// Reports `found` at the end of the route, and otherwise takes the next turn.
    fn turn(mut self, found: Found) -> Pass<ChildAccess<'a>> {
        let (&turn, rest) = self.route.split_first().ok_or(PassEnd::Found(found))?;
        self.route = rest;
        Ok(ChildAccess { probe: Some(self), turn, names: &[], passed: 0 })
    }

    fn enter<V>(mut self) -> Pass<Self> {
        if self.entered.contains(&type_name::<V>()) {
            return leaf(Node::dynamic().shape);
        }
        self.entered.push(type_name::<V>());
        Ok(self)
    }
}

fn leaf<T>(shape: Shape) -> Pass<T> {
    Err(PassEnd::Found(Found::Leaf(shape)))
}

macro_rules! leaves {
    ($($($method:ident)+ => $shape:expr,)+) => {$($(
        fn $method<V: Visitor<'de>>(self, _: V) -> Pass<V::Value> {
            leaf($shape)
        }
    )+)+};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = PassEnd;

    leaves! {
        deserialize_any => Node::dynamic().shape,
        deserialize_unit => Shape::Unit,
        deserialize_bool => Shape::Scalar(Scalar::Bool),
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
            => Shape::Scalar(Scalar::Signed),
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
            => Shape::Scalar(Scalar::Unsigned),
        deserialize_i128 => Shape::I128,
        deserialize_u128 => Shape::U128,
        deserialize_f32 => Shape::Scalar(Scalar::F32),
        deserialize_f64 => Shape::Scalar(Scalar::F64),
        deserialize_char => Shape::Scalar(Scalar::Char),
        deserialize_str deserialize_string => Shape::Text,
        deserialize_bytes deserialize_byte_buf => Shape::Bytes,
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, _: V) -> Pass<V::Value> {
        Err(PassEnd::Refused)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, _: V) -> Pass<V::Value> {
        Err(PassEnd::NoSuchField)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, _: V) -> Pass<V::Value> {
        leaf(Shape::Unit)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Pass<V::Value> {
        match Scalar::of_newtype(name) {
            Some(scalar) => leaf(Shape::Scalar(scalar)),
            None => visitor.visit_newtype_struct(self.enter::<V>()?),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Pass<V::Value> {
        visitor.visit_some(self.turn(Found::Option)?.probe()?)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Pass<V::Value> {
        let order =
            if is_unordered_set(type_name::<V::Value>()) { Order::Set } else { Order::Position };
        visitor.visit_seq(self.turn(Found::List(order))?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Pass<V::Value> {
        let is_array = len > 0 && type_name::<V>().contains("::ArrayVisitor<");
        let is_array = is_array && type_name::<V::Value>().starts_with('[');
        let found = if is_array { Found::Array(len) } else { Found::Tuple(len) };
        visitor.visit_seq(self.turn(found)?)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Pass<V::Value> {
        self.enter::<V>()?.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Pass<V::Value> {
        let ordered = is_ordered_map(type_name::<V::Value>());
        visitor.visit_map(self.turn(Found::Map { ordered })?)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: Names,
        visitor: V,
    ) -> Pass<V::Value> {
        visitor.visit_map(ChildAccess { names, ..self.enter::<V>()?.turn(Found::Struct(names))? })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: Names,
        visitor: V,
    ) -> Pass<V::Value> {
        let mut child = self.enter::<V>()?.turn(Found::Enum(names))?;
        let RouteStep::Child(position) = child.turn else { return Err(PassEnd::Refused) };
        visitor.visit_enum(Variant { name: names[position], content: child.probe()? })
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// Leads a visitor to one child of a compound type.
struct ChildAccess<'a> {
    probe: Option<Probe<'a>>,
    turn: RouteStep,
    names: Names,
    passed: usize,
}

impl<'a> ChildAccess<'a> {
    fn probe(&mut self) -> Pass<Probe<'a>> {
        self.probe.take().ok_or(PassEnd::Refused)
    }

    /// Fills in the elements before the wanted one.
    fn element<'de, S: DeserializeSeed<'de>>(&mut self, seed: S) -> Pass<S::Value> {
        self.passed += 1;
        match self.turn {
            RouteStep::Child(wanted) if self.passed <= wanted => {
                seed.deserialize(Placeholder::default()).map_err(|_| PassEnd::Refused)
            }
            _ => seed.deserialize(self.probe()?),
        }
    }

    fn name<'de, S: DeserializeSeed<'de>>(&self, seed: S) -> Pass<S::Value> {
        match self.turn {
            RouteStep::Child(i) => seed.deserialize(StrDeserializer::new(self.names[i])),
            RouteStep::Numbered(i) => seed.deserialize(U64Deserializer::new(i as u64)),
        }
    }
}

impl<'de> de::SeqAccess<'de> for ChildAccess<'_> {
    type Error = PassEnd;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Pass<Option<S::Value>> {
        self.element(seed).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for ChildAccess<'_> {
    type Error = PassEnd;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Pass<Option<S::Value>> {
        if self.names.is_empty() { self.element(seed) } else { self.name(seed) }.map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Pass<S::Value> {
        seed.deserialize(self.probe()?)
    }
}

impl de::Error for PassEnd {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::Refused
    }

    /// How a derived struct that denies unknown fields rejects a field number.
    fn invalid_value(_: de::Unexpected<'_>, _: &dyn de::Expected) -> Self {
        Self::NoSuchField
    }
}

#[cfg(test)]
mod tests {
    use super::trace;

    #[test]
    fn an_array_is_known_by_the_name_of_serdes_visitor() {
        /// A tuple cannot be traced past it. Of an array, only the first element is traced.
        #[derive(serde::Deserialize)]
        struct NoPlaceholder(#[serde(deserialize_with = "refuse")] ());

        fn refuse<'de, D: serde::Deserializer<'de>>(from: D) -> Result<(), D::Error> {
            <u8 as serde::Deserialize>::deserialize(from).and(Err(serde::de::Error::custom("")))
        }

        assert!(trace::<(NoPlaceholder, NoPlaceholder)>().is_dynamic());
        assert!(!trace::<[NoPlaceholder; 2]>().is_dynamic());
    }
}
