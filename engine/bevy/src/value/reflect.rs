//! Copies a value through Bevy's reflection.

use std::any::{Any, TypeId};
use std::collections::BTreeSet;
use std::num::{Saturating, Wrapping};
use std::ops::{Range, RangeInclusive};

use bevy::math::Vec3A;
use bevy::prelude::*;
use bevy::reflect::enums::{Enum, VariantInfo};
use bevy::reflect::structs::StructInfo;
use bevy::reflect::{ReflectRef, TypeInfo, TypeRegistryArc, Typed};

use super::{Group, Info, Tape, Token, serialize};

pub(crate) struct Reflector {
    registry: TypeRegistryArc,
    /// The type of a value that could not be read, until that is taken.
    pub(crate) unread: Option<&'static str>,
}

impl Reflector {
    pub(crate) fn new(world: &World) -> Self {
        let registry = world.get_resource::<AppTypeRegistry>().map(|registry| registry.0.clone());
        Self { registry: registry.unwrap_or_default(), unread: None }
    }

    /// Where the type is known, inlining settles which of the common ones it is.
    #[inline(always)]
    pub(crate) fn copy(&mut self, value: &dyn Reflect, tape: &mut Tape) {
        if !copy_common(value, tape) {
            self.copy_parts(value.as_partial_reflect(), tape);
        }
    }

    fn copy_any(&mut self, value: &dyn PartialReflect, tape: &mut Tape) {
        match value.try_as_reflect() {
            Some(whole) if copy_common(whole, tape) => {}
            _ => self.copy_parts(value, tape),
        }
    }

    fn copy_all<'a>(&mut self, all: impl Iterator<Item = &'a dyn PartialReflect>, tape: &mut Tape) {
        all.for_each(|value| self.copy_any(value, tape));
    }

    fn copy_fields<'a>(
        &mut self,
        fields: impl Iterator<Item = (&'static str, &'a dyn PartialReflect)>,
        tape: &mut Tape,
    ) {
        for (name, value) in fields {
            tape.group(Group::Field, name, |tape| self.copy_any(value, tape));
        }
    }

    pub(crate) fn copy_parts(&mut self, value: &dyn PartialReflect, tape: &mut Tape) {
        match value.reflect_ref() {
            ReflectRef::Struct(value) if let Some(info) = value.get_represented_struct_info() => {
                let open = tape.open_with(Token::Struct { info: Info(info), len: 0 });
                for position in 0..info.field_len() {
                    match value.field_at(position) {
                        Some(field) => self.copy_any(field, tape),
                        None => tape.push(Token::Unit),
                    }
                }
                tape.close(open);
            }
            // A newtype adds nothing to a path, as with serde.
            ReflectRef::TupleStruct(value) => match (value.field_len(), value.field(0)) {
                (1, Some(only)) => self.copy_any(only, tape),
                _ => tape.group(Group::Tuple, "", |tape| self.copy_all(value.iter_fields(), tape)),
            },
            ReflectRef::Tuple(value) if value.field_len() == 0 => tape.push(Token::Unit),
            ReflectRef::Tuple(value) => {
                tape.group(Group::Tuple, "", |tape| self.copy_all(value.iter_fields(), tape));
            }
            ReflectRef::List(value) => {
                tape.group(Group::List, "", |tape| self.copy_all(value.iter(), tape));
            }
            ReflectRef::Array(value) => {
                tape.group(Group::List, "", |tape| self.copy_all(value.iter(), tape));
            }
            ReflectRef::Set(value) => {
                tape.group(Group::Set, "", |tape| self.copy_all(value.iter(), tape));
            }
            ReflectRef::Map(value) => {
                let entries = value.iter().flat_map(<[_; 2]>::from);
                tape.group(Group::Map, "", |tape| self.copy_all(entries, tape));
            }
            ReflectRef::Enum(value) => self.copy_enum(value, tape),
            _ => self.copy_opaque(value, tape),
        }
    }

    fn copy_enum(&mut self, value: &dyn Enum, tape: &mut Tape) {
        let (info, index) = (value.get_represented_enum_info(), value.variant_index());
        let Some((info, variant)) = info.and_then(|info| Some((info, info.variant_at(index)?)))
        else {
            return self.copy_opaque(value.as_partial_reflect(), tape);
        };
        let fields = value.iter_fields().map(|field| field.value());
        if info.type_path().starts_with("core::option::Option<") {
            return match value.field_at(0) {
                Some(inner) => tape.group(Group::Some, "", |tape| self.copy_any(inner, tape)),
                None => tape.push(Token::None),
            };
        }
        tape.group(Group::Enum, info.type_path(), |tape| {
            tape.push(Token::Variant(index as u32, variant.name()));
            match variant {
                VariantInfo::Struct(named) => tape.group(Group::Struct, named.name(), |tape| {
                    self.copy_fields(named.field_names().iter().copied().zip(fields), tape);
                }),
                _ if value.field_len() == 0 => tape.push(Token::Unit),
                _ if value.field_len() == 1 => self.copy_all(fields, tape),
                _ => tape.group(Group::Tuple, "", |tape| self.copy_all(fields, tape)),
            }
        });
    }

    fn copy_opaque(&mut self, value: &dyn PartialReflect, tape: &mut Tape) {
        let registry = self.registry.read();
        let copied = value.try_as_reflect().and_then(|value| {
            match registry.get_type_data::<ReflectSerialize>(Any::type_id(value)) {
                Some(serde) => serialize(&*serde.get_serializable(value), tape).ok(),
                None => copy_generic(value, tape),
            }
        });
        if copied.is_none() {
            let hash = value.reflect_hash();
            tape.push(hash.map_or(Token::Unit, Token::U64));
            let name = value.get_represented_type_info().map_or("", TypeInfo::type_path);
            // An asset's handle only says how something is shown.
            if hash.is_none() && !name.contains("bevy_asset::") {
                self.unread = Some(name);
            }
        }
    }
}

/// Copies one of the standard library's generic types, which reflection cannot look into.
fn copy_generic(value: &dyn Any, tape: &mut Tape) -> Option<()> {
    macro_rules! holders {
        ([$($holder:ident),+] of $items:tt) => {$(holders!($holder of $items);)+};
        ($holder:ident of [$($item:ty),+]) => {$(
            if let Some(value) = value.downcast_ref::<$holder<$item>>() {
                return serialize(value, tape).ok();
            }
        )+};
    }
    holders!(
        [Wrapping, Saturating, BTreeSet, Range, RangeInclusive]
            of [u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize]
    );
    holders!([Range, RangeInclusive] of [f32, f64]);
    holders!(BTreeSet of [bool, char, String, (i32, i32), (u32, u32), (usize, usize), [i32; 2]]);
    // Their order differs from machine to machine.
    let entities = value.downcast_ref::<BTreeSet<Entity>>()?;
    tape.group(Group::Set, "", |tape| {
        tape.tokens.extend(entities.iter().copied().map(Token::Entity))
    });
    Some(())
}

/// Copies a value of one of the types that most fields have, without a call for each part of it.
#[inline(always)]
fn copy_common(value: &dyn Reflect, tape: &mut Tape) -> bool {
    let value: &dyn Any = value;
    let id = value.type_id();
    macro_rules! common {
        ($($type:ty => $copy:expr,)+) => {$(
            if id == TypeId::of::<$type>() && let Some(value) = value.downcast_ref::<$type>() {
                let copy: fn(&$type) -> Token = $copy;
                tape.push(copy(value));
                return true;
            }
        )+};
    }
    if id == TypeId::of::<Transform>()
        && let Some(transform) = value.downcast_ref::<Transform>()
        && let TypeInfo::Struct(info) = Transform::type_info()
    {
        copy_transform(info, transform, tape);
        return true;
    }
    common! {
        f32 => |n| Token::F32(n.to_bits()),
        Vec3 => |v| floats(v.to_array()),
        Vec2 => |v| floats(v.to_array()),
        u32 => |&n| Token::U32(n),
        i32 => |&n| Token::I32(n),
        bool => |&b| Token::Bool(b),
        u8 => |&n| Token::U8(n),
        usize => |&n| Token::U64(n as u64),
        Quat => |q| floats(q.to_array()),
        Entity => |&entity| Token::Entity(entity),
        u64 => |&n| Token::U64(n),
        i64 => |&n| Token::I64(n),
        u16 => |&n| Token::U16(n),
        i16 => |&n| Token::I16(n),
        f64 => |n| Token::F64(n.to_bits()),
        Vec3A => |v| floats(v.to_array()),
        String => |text| Token::Text(text.as_str().into()),
        Name => |name| Token::Text(name.as_str().into()),
    }
    false
}

#[inline]
fn floats<const N: usize>(numbers: [f32; N]) -> Token {
    Token::Floats(N as u8, std::array::from_fn(|i| numbers.get(i).map_or(0, |n| n.to_bits())))
}

#[inline(always)]
fn copy_transform(info: &'static StructInfo, transform: &Transform, tape: &mut Tape) {
    tape.push(Token::Struct { info: Info(info), len: 3 });
    tape.push(floats(transform.translation.to_array()));
    tape.push(floats(transform.rotation.to_array()));
    tape.push(floats(transform.scale.to_array()));
}
