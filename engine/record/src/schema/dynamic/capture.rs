//! Serialises anything into a [`Value`].

use std::any::type_name;

use serde::Serialize;
use serde::ser::{self, Serializer};

use super::{MAX_VALUE_DEPTH, too_deep};
use crate::schema::collections::{is_ordered_map, is_unordered_set};
use crate::schema::error::Result;
use crate::schema::node::Scalar;
use crate::schema::path::Segment;
use crate::schema::serializer::{compound_variants, compounds, leaves, scalars};
use crate::schema::{SchemaError, Value};

pub(super) fn capture<T: Serialize + ?Sized>(value: &T, depth: usize) -> Result<Value> {
    if depth > MAX_VALUE_DEPTH {
        return Err(too_deep());
    }
    value.serialize(Capture { depth: depth + 1, type_name: type_name::<T>(), variant: None })
}

/// It calls itself human-readable, because serde does so when it replays the
/// buffered content of a tagged enum, and the two must agree.
struct Capture {
    /// The depth of the value's children.
    depth: usize,
    type_name: &'static str,
    /// The variant whose fields follow.
    variant: Option<&'static str>,
}

impl Capture {
    fn scalar(self, kind: Scalar, _: usize, word: i64) -> Result<Value> {
        Ok(Value::scalar(kind, word))
    }

    fn variant(self, _: u32, name: &'static str) -> Result<Self> {
        Ok(Self { depth: self.depth + 1, variant: Some(name), ..self })
    }

    fn compound(self) -> Result<ValueBuilder> {
        let Self { depth, type_name, variant } = self;
        Ok(ValueBuilder { depth, type_name, variant, ..ValueBuilder::default() })
    }
}

impl Serializer for Capture {
    type Ok = Value;
    type Error = SchemaError;
    type SerializeSeq = ValueBuilder;
    type SerializeTuple = ValueBuilder;
    type SerializeTupleStruct = ValueBuilder;
    type SerializeTupleVariant = ValueBuilder;
    type SerializeMap = ValueBuilder;
    type SerializeStruct = ValueBuilder;
    type SerializeStructVariant = ValueBuilder;

    scalars!(scalar);
    compound_variants!();

    leaves! {
        serialize_i128(v: i128) => Value::Int(v),
        serialize_u128(v: u128) => Value::U128(v),
        serialize_str(v: &str) => Value::Text(v.into()),
        serialize_bytes(v: &[u8]) => Value::Bytes(v.into()),
        serialize_none() => Value::Option(None),
        serialize_unit() => Value::Unit,
        serialize_unit_struct(_: &'static str) => Value::Unit,
        serialize_unit_variant(_: &'static str, _: u32, name: &'static str)
            => Value::Variant(name.into(), Value::Unit.into()),
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Value> {
        Ok(Value::Option(Some(capture(value, self.depth)?.into())))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Result<Value> {
        Ok(match (Scalar::of_newtype(name), capture(value, self.depth)?) {
            (Some(scalar), Value::Int(bits)) => Value::scalar(scalar, bits as i64),
            (_, value) => value,
        })
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        value: &T,
    ) -> Result<Value> {
        Ok(Value::Variant(name.into(), capture(value, self.depth)?.into()))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<ValueBuilder> {
        self.compound()
    }

    /// A set hands itself over here, whatever it is wrapped in.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<Value> {
        let mut list = Self { type_name: type_name::<I>(), ..self }.compound()?;
        items.into_iter().try_for_each(|item| list.element(&item))?;
        list.end_list()
    }

    fn serialize_tuple(self, _: usize) -> Result<ValueBuilder> {
        self.compound()
    }

    fn serialize_map(self, _: Option<usize>) -> Result<ValueBuilder> {
        self.compound()
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        map: I,
    ) -> Result<Value> {
        let mut entries = Self { type_name: type_name::<I>(), ..self }.compound()?;
        for (key, value) in map {
            ser::SerializeMap::serialize_entry(&mut entries, &key, &value)?;
        }
        ser::SerializeMap::end(entries)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<ValueBuilder> {
        self.compound()
    }
}

#[derive(Default)]
struct ValueBuilder {
    depth: usize,
    type_name: &'static str,
    variant: Option<&'static str>,
    values: Vec<Value>,
    keys: Vec<Value>,
    names: Vec<String>,
}

impl ValueBuilder {
    fn push<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        self.values.push(capture(value, self.depth)?);
        Ok(())
    }

    fn element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        self.push(value).map_err(|error| error.inside(Segment::Index(self.values.len())))
    }

    fn field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result {
        self.names.push(name.into());
        self.push(value).map_err(|error| error.in_field(name))
    }

    fn end_list(mut self) -> Result<Value> {
        if is_unordered_set(self.type_name) {
            self.values.sort();
        }
        in_variant(self.variant, Value::List(self.values))
    }

    fn end_struct(self) -> Result<Value> {
        in_variant(self.variant, Value::Struct(self.names.into_iter().zip(self.values).collect()))
    }
}

fn in_variant(variant: Option<&str>, content: Value) -> Result<Value> {
    Ok(match variant {
        Some(name) => Value::Variant(name.into(), content.into()),
        None => content,
    })
}

compounds!(lists for ValueBuilder => Result<Value, SchemaError>: element, end_list);
compounds!(tuples for ValueBuilder => Result<Value, SchemaError>: element, end_list);
compounds!(structs for ValueBuilder => Result<Value, SchemaError>: field, end_struct);

impl ser::SerializeMap for ValueBuilder {
    type Ok = Value;
    type Error = SchemaError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result {
        self.keys.push(capture(key, self.depth)?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        self.push(value)
    }

    fn end(self) -> Result<Value> {
        let mut entries: Vec<_> = self.keys.into_iter().zip(self.values).collect();
        if !is_ordered_map(self.type_name) {
            entries.sort();
        }
        Ok(Value::Map(entries))
    }
}
