//! Holds a copy of any component as a flat list of tokens, which another thread can serialise.
//!
//! Reflection and serde both give tokens. An `Entity` stays one until it is shown, since only then
//! is it known what the machines call it.

mod reflect;
mod serializer;
mod view;

use bevy::prelude::Entity;
use bevy::reflect::structs::StructInfo;

pub(crate) use reflect::Reflector;
pub(crate) use serializer::serialize;
pub(crate) use view::{KeyMap, ValueView};

/// Floats are kept as their bits, so that equal tokens mean equal values.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Token {
    Unit,
    None,
    Bool(bool),
    Char(char),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    /// The low half and the high, which need not be aligned as a whole.
    I128([u64; 2]),
    U128([u64; 2]),
    F32(u32),
    F64(u64),
    /// So many of `x`, `y`, `z` and `w`: a vector or a quaternion.
    Floats(u8, [u32; 4]),
    Text(Box<str>),
    Bytes(Box<[u8]>),
    Entity(Entity),
    /// The first token in a [`Group::Enum`].
    Variant(u32, &'static str),
    /// A reflected struct, whose fields' values are the next `len` tokens.
    Struct {
        info: Info,
        len: u32,
    },
    /// A value that is made of the next `len` tokens.
    Group {
        group: Group,
        name: &'static str,
        len: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Info(&'static StructInfo);

impl PartialEq for Info {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Group {
    /// It holds fields.
    Struct,
    /// It holds one value, as do the next two.
    Field,
    Newtype,
    Some,
    Tuple,
    List,
    /// It holds a key, its value, and so on, in an order that means nothing.
    Map,
    /// It holds items in an order that means nothing.
    Set,
    /// It holds a [`Token::Variant`] and one value.
    Enum,
}

impl Token {
    /// Whether a value with it may be recorded alike, though its tokens are not the same.
    pub(crate) fn is_local(&self) -> bool {
        matches!(self, Self::Entity(_) | Self::Group { group: Group::Map | Group::Set, .. })
    }
}

/// Values, end to end.
#[derive(Debug, Default)]
pub(crate) struct Tape {
    pub(crate) tokens: Vec<Token>,
    /// The number of the type that is being copied, for the tracked values in it.
    pub(crate) holder: u32,
}

/// What the accesses to a tracked value are claimed for.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    /// The [`Tape::holder`] when it was copied.
    pub(crate) holder: u32,
    /// Whether it has an entity or an order that is [local](Token::is_local).
    pub(crate) is_local: bool,
}

impl Claim {
    /// As the log of accesses holds it, which is never 0.
    fn to_field(self) -> u64 {
        2 * (u64::from(self.holder) + 1) + u64::from(self.is_local)
    }

    pub(crate) fn of_field(field: u64) -> Self {
        Self { holder: (field / 2 - 1) as u32, is_local: field % 2 == 1 }
    }
}

/// A group on a [`Tape`] that has yet to be closed.
#[must_use]
struct Open(usize);

impl Tape {
    #[inline]
    fn push(&mut self, token: Token) {
        self.tokens.push(token);
    }

    #[inline]
    fn open(&mut self, group: Group, name: &'static str) -> Open {
        self.open_with(Token::Group { group, name, len: 0 })
    }

    #[inline]
    fn open_with(&mut self, first: Token) -> Open {
        self.push(first);
        Open(self.tokens.len() - 1)
    }

    #[inline]
    fn close(&mut self, Open(at): Open) {
        let count = self.tokens.len() - at - 1;
        if let Token::Group { len, .. } | Token::Struct { len, .. } = &mut self.tokens[at] {
            *len = count as u32;
        }
    }

    #[inline]
    fn group(&mut self, group: Group, name: &'static str, fill: impl FnOnce(&mut Self)) {
        let open = self.open(group, name);
        fill(self);
        self.close(open);
    }
}

/// Takes the first value off `tokens`.
pub(crate) fn split_value<'a>(tokens: &mut &'a [Token]) -> Option<&'a [Token]> {
    let len = if let Token::Group { len, .. } | Token::Struct { len, .. } = tokens.first()? {
        *len
    } else {
        0
    };
    tokens.split_off(..=len as usize)
}

fn halves(number: u128) -> [u64; 2] {
    [number as u64, (number >> 64) as u64]
}

fn whole([low, high]: [u64; 2]) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}
