//! Serialises and hashes a copied value, with each entity called what all machines call it.

use std::sync::Arc;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::Entity;
use serde::ser::{Serialize, SerializeStruct, SerializeTuple, Serializer};
use xxhash_rust::xxh3::xxh3_64_with_seed as mix;

use super::{Group, Info, Token, split_value, whole};

/// What each recorded entity is called.
pub(crate) type KeyMap = EntityHashMap<Arc<str>>;

/// The tokens of one value.
#[derive(Clone, Copy)]
pub(crate) struct ValueView<'a> {
    pub(crate) tokens: &'a [Token],
    pub(crate) keys: &'a KeyMap,
}

impl<'a> ValueView<'a> {
    fn parts(self) -> impl Iterator<Item = ValueView<'a>> + Clone {
        let mut rest = &self.tokens[1..];
        std::iter::from_fn(move || Some(Self { tokens: split_value(&mut rest)?, ..self }))
    }

    fn entries(self) -> impl Iterator<Item = (ValueView<'a>, ValueView<'a>)> {
        self.parts().step_by(2).zip(self.parts().skip(1).step_by(2))
    }

    fn after(self, count: usize) -> Self {
        Self { tokens: &self.tokens[count..], ..self }
    }

    /// Any other entity has a number that means nothing on another machine.
    fn key(self, entity: &Entity) -> &'a str {
        self.keys.get(entity).map_or("no rollback entity", |key| key)
    }

    /// A hash that machines share if the value is recorded alike on them.
    pub(crate) fn hash(self, seed: u64) -> u64 {
        let number = |number: u64| mix(&number.to_le_bytes(), seed);
        match &self.tokens[0] {
            Token::Unit | Token::None => number(0),
            &Token::Bool(value) => number(value.into()),
            &Token::Char(value) => number(value.into()),
            &Token::I8(value) => number(value as u64),
            &Token::I16(value) => number(value as u64),
            &Token::I32(value) => number(value as u64),
            &Token::I64(value) => number(value as u64),
            &Token::U8(value) => number(value.into()),
            &Token::U16(value) => number(value.into()),
            &Token::U32(value) | &Token::F32(value) | &Token::Variant(value, _) => {
                number(value.into())
            }
            &Token::U64(value) | &Token::F64(value) => number(value),
            &Token::I128(value) | &Token::U128(value) => mix(&whole(value).to_le_bytes(), seed),
            Token::Floats(_, bits) => mix(bits.map(u32::to_le_bytes).as_flattened(), seed),
            Token::Text(text) => mix(text.as_bytes(), seed),
            Token::Bytes(bytes) => mix(bytes, seed),
            Token::Entity(entity) => mix(self.key(entity).as_bytes(), seed),
            Token::Group { group: Group::Map, .. } => number(
                self.entries()
                    .map(|(key, value)| value.hash(key.hash(0)))
                    .fold(0, u64::wrapping_add),
            ),
            Token::Group { group: Group::Set, .. } => {
                number(self.parts().map(|item| item.hash(0)).fold(0, u64::wrapping_add))
            }
            Token::Group { .. } | Token::Struct { .. } => {
                self.parts().fold(number(1), |hash, part| part.hash(hash))
            }
        }
    }

    fn serialize_group<S: Serializer>(
        self,
        group: Group,
        name: &'static str,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        match (group, self.tokens.get(1)) {
            (Group::Struct, _) => {
                let mut fields = out.serialize_struct(name, self.parts().count())?;
                for field in self.parts() {
                    if let Token::Group { name, .. } = field.tokens[0] {
                        fields.serialize_field(name, &field.after(1))?;
                    }
                }
                fields.end()
            }
            (Group::Enum, Some(&Token::Variant(index, variant))) => {
                out.serialize_newtype_variant(name, index, variant, &self.after(2))
            }
            (Group::Field | Group::Enum, _) => self.after(1).serialize(out),
            (Group::Newtype, _) => out.serialize_newtype_struct(name, &self.after(1)),
            (Group::Some, _) => out.serialize_some(&self.after(1)),
            (Group::Tuple, _) => {
                let mut elements = out.serialize_tuple(self.parts().count())?;
                self.parts().try_for_each(|part| elements.serialize_element(&part))?;
                elements.end()
            }
            (Group::List, _) => out.collect_seq(self.parts()),
            (Group::Map, _) => out.collect_map(self.entries()),
            // The recorder sorts a map by its keys.
            (Group::Set, _) => out.collect_map(self.parts().map(|item| (item, ()))),
        }
    }
}

impl Serialize for ValueView<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &self.tokens[0] {
            Token::Unit | Token::Variant(..) => out.serialize_unit(),
            Token::None => out.serialize_none(),
            &Token::Bool(value) => out.serialize_bool(value),
            &Token::Char(value) => out.serialize_char(value),
            &Token::I8(value) => out.serialize_i8(value),
            &Token::I16(value) => out.serialize_i16(value),
            &Token::I32(value) => out.serialize_i32(value),
            &Token::I64(value) => out.serialize_i64(value),
            &Token::I128(value) => out.serialize_i128(whole(value) as i128),
            &Token::U8(value) => out.serialize_u8(value),
            &Token::U16(value) => out.serialize_u16(value),
            &Token::U32(value) => out.serialize_u32(value),
            &Token::U64(value) => out.serialize_u64(value),
            &Token::U128(value) => out.serialize_u128(whole(value)),
            &Token::F32(bits) => out.serialize_f32(f32::from_bits(bits)),
            &Token::F64(bits) => out.serialize_f64(f64::from_bits(bits)),
            &Token::Floats(count, bits) => {
                let mut fields = out.serialize_struct("Floats", count.into())?;
                for (name, bits) in ["x", "y", "z", "w"].into_iter().zip(bits).take(count.into()) {
                    fields.serialize_field(name, &f32::from_bits(bits))?;
                }
                fields.end()
            }
            Token::Text(text) => out.serialize_str(text),
            Token::Bytes(bytes) => out.serialize_bytes(bytes),
            Token::Entity(entity) => out.serialize_str(self.key(entity)),
            Token::Struct { info: Info(info), .. } => {
                let mut fields = out.serialize_struct(info.type_path(), info.field_len())?;
                for (name, value) in info.field_names().iter().zip(self.parts()) {
                    fields.serialize_field(name, &value)?;
                }
                fields.end()
            }
            &Token::Group { group, name, .. } => self.serialize_group(group, name, out),
        }
    }
}
