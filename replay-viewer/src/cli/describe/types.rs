//! A C or C++ type, as far as a table needs to know it.

use std::rc::Rc;

#[derive(Clone)]
pub(super) struct Type {
    pub(super) size: u64,
    pub(super) kind: Kind,
    /// What code outside any class or function can call it, if anything.
    pub(super) spelling: Option<String>,
    /// The typedefs that have led to it, from the innermost.
    pub(super) aliases: Vec<String>,
}

#[derive(Clone)]
pub(super) enum Kind {
    Signed,
    Unsigned,
    /// A plain `char`, of which an array is text.
    Char,
    Bool,
    Float,
    Pointer,
    Function,
    /// So many items. With none, it is a flexible array member.
    Array(Rc<Type>, u64),
    /// The constants, as code spells them.
    Enum(Rc<[String]>),
    Struct(Rc<[Member]>),
    Union(Rc<[Member]>),
    Reference,
    /// No table can describe it, for this reason.
    Opaque(&'static str),
}

pub(super) struct Member {
    /// It is empty for a base class, and for an anonymous struct or union.
    pub(super) name: String,
    pub(super) of: Type,
    /// From the start of the object.
    pub(super) bit_offset: u64,
    /// The width of a bit field.
    pub(super) bits: Option<u64>,
    pub(super) is_public: bool,
    pub(super) role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Field,
    Base,
    VirtualBase,
}

impl Type {
    pub(super) fn new(size: u64, kind: Kind) -> Self {
        Self { size, kind, spelling: None, aliases: Vec::new() }
    }

    /// Whether every bit of it belongs to a number.
    pub(super) fn is_dense(&self) -> bool {
        match &self.kind {
            Kind::Signed | Kind::Unsigned | Kind::Char | Kind::Float | Kind::Enum(_) => true,
            Kind::Array(item, _) => item.is_dense(),
            Kind::Struct(members) => {
                let bits =
                    |it: &Member| u128::from(it.bits.unwrap_or(it.of.size.saturating_mul(8)));
                members.iter().map(bits).sum::<u128>() == u128::from(self.size) * 8
                    && members.iter().all(|it| it.of.is_dense())
            }
            Kind::Union(members) => {
                members.iter().all(|it| it.fills(self.size) && it.of.is_dense())
            }
            _ => false,
        }
    }
}

impl Member {
    pub(super) fn fills(&self, size: u64) -> bool {
        self.bits.is_none() && self.of.size == size
    }
}
