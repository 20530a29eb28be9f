//! A state that has all that its layouts allow, for a schema to learn before the first real one.
//!
//! A replay stores its schema anew whenever that grows. Without this, it would for each value of each
//! enum. The shapes here are those that `fields` gives.

use std::sync::Arc;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use super::memory::{Form, Part};
use crate::layout::{Bits, Kind, Layout};

/// With more lists than this, a pointer's variants are learnt as they come.
const MAX_LISTS: usize = 16;

/// A schema takes a struct inside one of the same name for a recursive type, so each depth has its own.
pub(super) fn struct_name(depth: usize) -> &'static str {
    const NAMES: &str = "--------------------------------";
    &NAMES[..depth.min(NAMES.len())]
}

pub(super) struct Example<'a> {
    pub(super) parts: &'a [Arc<Part>],
    /// The names of what pointers can point into.
    pub(super) lists: &'a [&'static str],
}

enum Sample {
    Unit,
    Bool,
    Integer(Bits),
    Fixed(Bits, &'static str),
    F32,
    F64,
    Text,
    Option(Box<Self>),
    List(Box<Self>),
    /// With its depth.
    Struct(usize, Vec<(&'static str, Self)>),
    Enum(Box<Self>),
}

const UNSIGNED: Sample = Sample::Integer(Bits { shift: 0, width: 64, is_signed: false });

impl Example<'_> {
    fn part(&self, part: &Part) -> Vec<(&'static str, Sample)> {
        let value = match (part.form, self.value(&part.layout, 1)) {
            (Form::Value, Sample::Struct(_, members)) if part.name.is_empty() => return members,
            (Form::Value, value) => value,
            (Form::Items, item) => Sample::List(item.into()),
            (Form::Objects, object) => {
                let mut members = match object {
                    Sample::Struct(_, members) => members,
                    bytes => vec![("bytes", bytes)],
                };
                members.retain(|member| member.0 != "id");
                members.insert(0, ("id", UNSIGNED));
                Sample::List(Sample::Struct(1, members).into())
            }
        };
        vec![(part.name, value)]
    }

    fn value(&self, layout: &Layout, depth: usize) -> Sample {
        let variants = |all| Sample::Enum(Sample::Struct(depth, all).into());
        let pointer = |lists: &[&'static str]| {
            let plain = [("null", Sample::Unit), ("not_null", Sample::Unit)];
            variants(plain.into_iter().chain(lists.iter().map(|&list| (list, UNSIGNED))).collect())
        };
        let present = match &layout.kind {
            Kind::Integer(bits) => Sample::Integer(*bits),
            Kind::Fixed(bits, name) => Sample::Fixed(*bits, name),
            Kind::Enum(_, names) => variants(names.iter().map(|it| (it.1, Sample::Unit)).collect()),
            Kind::Bool => Sample::Bool,
            Kind::Float if layout.size == 4 => Sample::F32,
            Kind::Float => Sample::F64,
            Kind::Text => Sample::Text,
            Kind::Bytes => Sample::List(UNSIGNED.into()),
            Kind::Pointer if self.lists.len() <= MAX_LISTS => pointer(self.lists),
            Kind::Pointer | Kind::NullOrNot => pointer(&[]),
            Kind::Index(array) => pointer(&[array.name]),
            Kind::Array(item, _) => Sample::List(self.value(item, depth + 1).into()),
            Kind::Struct(members) => {
                let members = members.iter().map(|(name, it)| (*name, self.value(it, depth + 1)));
                Sample::Struct(depth, members.collect())
            }
            Kind::Undescribed => Sample::Unit,
        };
        if layout.conditions.is_empty() { present } else { Sample::Option(present.into()) }
    }
}

impl Serialize for Example<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        Sample::Struct(0, self.parts.iter().flat_map(|it| self.part(it)).collect()).serialize(out)
    }
}

impl Serialize for Sample {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Unit => out.serialize_unit(),
            Self::Bool => out.serialize_bool(false),
            Self::Integer(Bits { is_signed: true, .. }) => out.serialize_i64(0),
            Self::Integer(_) => out.serialize_u64(0),
            Self::Fixed(bits, name) => out.serialize_newtype_struct(name, &Self::Integer(*bits)),
            Self::F32 => out.serialize_f32(0.0),
            Self::F64 => out.serialize_f64(0.0),
            Self::Text => out.serialize_str(""),
            Self::Option(content) => out.serialize_some(content),
            Self::List(item) => out.collect_seq([item]),
            Self::Enum(variants) => out.serialize_newtype_struct("retick::Variants", variants),
            Self::Struct(depth, members) => {
                let mut fields = out.serialize_struct(struct_name(*depth), members.len())?;
                members.iter().try_for_each(|(name, it)| fields.serialize_field(name, it))?;
                fields.end()
            }
        }
    }
}
