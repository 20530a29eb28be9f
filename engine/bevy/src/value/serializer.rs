//! Copies a value through serde.

use std::any::type_name;

use bevy::prelude::Entity;
use retick_record::Tracked;
use retick_record::math::access;
use serde::de::value::Error;
use serde::ser::{self, Serialize};

use super::{Claim, Group, Open, Tape, Token, halves};

type Done = Result<(), Error>;

/// Adds `value` to `tape`, which an error leaves as it was.
pub(crate) fn serialize<T: Serialize + ?Sized>(value: &T, tape: &mut Tape) -> Done {
    let start = tape.tokens.len();
    copy(value, tape).inspect_err(|_| tape.tokens.truncate(start))
}

fn copy<T: Serialize + ?Sized>(value: &T, tape: &mut Tape) -> Done {
    value.serialize(TokenSerializer(&mut *tape))?;
    // To serde an entity is a number like any other, and only its type tells it apart.
    let name = type_name::<T>().trim_start_matches('&');
    if (name == type_name::<Entity>() || name == type_name::<Tracked<Entity>>())
        && let Some(last) = tape.tokens.last_mut()
        && let Token::U64(bits) = *last
        && let Some(entity) = Entity::try_from_bits(bits)
    {
        *last = Token::Entity(entity);
    }
    Ok(())
}

struct TokenSerializer<'a>(&'a mut Tape);

/// A value with parts, and the enum around it if it is a variant.
struct Compound<'a> {
    tape: &'a mut Tape,
    open: Open,
    outer: Option<Open>,
}

impl<'a> TokenSerializer<'a> {
    fn leaf(self, token: Token) -> Done {
        self.0.push(token);
        Ok(())
    }

    fn open(self, group: Group, name: &'static str) -> Result<Compound<'a>, Error> {
        Ok(Compound { open: self.0.open(group, name), outer: None, tape: self.0 })
    }

    fn open_variant(
        self,
        of: &'static str,
        (index, name): (u32, &'static str),
        group: Group,
    ) -> Result<Compound<'a>, Error> {
        let outer = Some(self.0.open(Group::Enum, of));
        self.0.push(Token::Variant(index, name));
        Ok(Compound { outer, ..self.open(group, name)? })
    }

    fn wrap<T: Serialize + ?Sized>(self, group: Group, name: &'static str, value: &T) -> Done {
        let wrapper = self.open(group, name)?;
        copy(value, wrapper.tape)?;
        wrapper.close()
    }

    /// A tracked value has the tokens of a plain one.
    fn claim<T: Serialize + ?Sized>(self, value: &T) -> Done {
        let (tape, claim) = (self.0, access::claim_later());
        let start = tape.tokens.len();
        copy(value, tape)?;
        let is_local = tape.tokens[start..].iter().any(Token::is_local);
        claim(Claim { holder: tape.holder, is_local }.to_field());
        Ok(())
    }
}

impl Compound<'_> {
    fn close(self) -> Done {
        self.tape.close(self.open);
        self.outer.into_iter().for_each(|outer| self.tape.close(outer));
        Ok(())
    }
}

macro_rules! leaves {
    ($($method:ident($($value:ident: $type:ty)?) => $token:expr,)+) => {$(
        fn $method(self $(, $value: $type)?) -> Done {
            self.leaf($token)
        }
    )+};
}

impl<'a> ser::Serializer for TokenSerializer<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    leaves! {
        serialize_bool(value: bool) => Token::Bool(value),
        serialize_char(value: char) => Token::Char(value),
        serialize_i8(value: i8) => Token::I8(value),
        serialize_i16(value: i16) => Token::I16(value),
        serialize_i32(value: i32) => Token::I32(value),
        serialize_i64(value: i64) => Token::I64(value),
        serialize_i128(value: i128) => Token::I128(halves(value as u128)),
        serialize_u8(value: u8) => Token::U8(value),
        serialize_u16(value: u16) => Token::U16(value),
        serialize_u32(value: u32) => Token::U32(value),
        serialize_u64(value: u64) => Token::U64(value),
        serialize_u128(value: u128) => Token::U128(halves(value)),
        serialize_f32(value: f32) => Token::F32(value.to_bits()),
        serialize_f64(value: f64) => Token::F64(value.to_bits()),
        serialize_str(value: &str) => Token::Text(value.into()),
        serialize_bytes(value: &[u8]) => Token::Bytes(value.into()),
        serialize_none() => Token::None,
        serialize_unit() => Token::Unit,
        serialize_unit_struct(_name: &'static str) => Token::Unit,
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        self.wrap(Group::Some, "", value)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Done {
        match name {
            access::MARKER => self.claim(value),
            _ => self.wrap(Group::Newtype, name, value),
        }
    }

    fn serialize_unit_variant(self, of: &'static str, index: u32, name: &'static str) -> Done {
        self.serialize_newtype_variant(of, index, name, &())
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        of: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Done {
        let variant = self.open(Group::Enum, of)?;
        variant.tape.push(Token::Variant(index, name));
        copy(value, variant.tape)?;
        variant.close()
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'a>, Error> {
        self.open(Group::List, "")
    }

    /// A set hands itself over here, and only its type says that its order means nothing.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Done {
        let outermost = type_name::<I>().split('<').next().unwrap_or_default();
        let group = if outermost.ends_with("HashSet") { Group::Set } else { Group::List };
        let list = self.open(group, "")?;
        items.into_iter().try_for_each(|item| copy(&item, list.tape))?;
        list.close()
    }

    fn serialize_tuple(self, _: usize) -> Result<Compound<'a>, Error> {
        self.open(Group::Tuple, "")
    }

    fn serialize_tuple_struct(self, name: &'static str, _: usize) -> Result<Compound<'a>, Error> {
        self.open(Group::Tuple, name)
    }

    fn serialize_tuple_variant(
        self,
        of: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Compound<'a>, Error> {
        self.open_variant(of, (index, name), Group::Tuple)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'a>, Error> {
        self.open(Group::Map, "")
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Compound<'a>, Error> {
        self.open(Group::Struct, name)
    }

    fn serialize_struct_variant(
        self,
        of: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Compound<'a>, Error> {
        self.open_variant(of, (index, name), Group::Struct)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! compounds {
    ($($trait:ident { $($method:ident($($name:ident)?)),+ })+) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Done {
                compounds!(@add self, value $(, $name)?)
            })+

            fn end(self) -> Done {
                self.close()
            }
        }
    )+};
    (@add $self:ident, $value:ident) => { copy($value, $self.tape) };
    (@add $self:ident, $value:ident, $name:ident) => {
        TokenSerializer($self.tape).wrap(Group::Field, $name, $value)
    };
}

compounds! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(name) }
    SerializeStructVariant { serialize_field(name) }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeSet, HashSet};

    use super::*;

    #[test]
    fn only_a_hash_set_has_an_order_that_means_nothing() {
        fn is_set(value: &impl Serialize) -> bool {
            let mut tape = Tape::default();
            serialize(value, &mut tape).unwrap();
            matches!(tape.tokens[0], Token::Group { group: Group::Set, .. })
        }
        assert!(is_set(&HashSet::from([1_u8])));
        assert!(!is_set(&BTreeSet::from([1_u8])) && !is_set(&vec![HashSet::from([1_u8])]));
    }

    #[test]
    fn a_tracked_value_has_the_tokens_of_a_plain_one_with_and_without_an_access() {
        fn tokens(value: &impl Serialize) -> Vec<Token> {
            let mut tape = Tape::default();
            access::showing(access::Shown::Accessed, || serialize(value, &mut tape)).unwrap();
            tape.tokens
        }
        let plain = tokens(&(7_u8, 1_u8));
        let mut tracked = (Tracked::new(7_u8), Tracked::new(0_u8));
        access::begin(access::next_epoch(), true);
        *tracked.1 += 1;
        assert_eq!(tokens(&tracked), plain);
        let claimed = access::end(|log| log.iter().map(|it| it.field).collect::<Vec<_>>());
        assert_eq!(claimed, [Claim { holder: 0, is_local: false }.to_field()]);
    }
}
