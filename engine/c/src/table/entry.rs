//! What a table's function tells the library, one call for each macro.

/// The header's `RETICK_IS_…` constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryKind {
    Int,
    Uint,
    Fixed,
    Ufixed,
    Bool,
    Float,
    Text,
    Field,
    Skip,
    Pointer,
    NullOrNot,
    Index,
    Array,
    Count,
    When,
    If,
    Base,
    Enum,
    Name,
    Whole,
    Mask,
}

impl EntryKind {
    pub(crate) fn numbered(number: i32) -> Option<Self> {
        use EntryKind::*;
        #[rustfmt::skip]
        const ALL: [EntryKind; 21] = [
            Int, Uint, Fixed, Ufixed, Bool, Float, Text, Field, Skip, Pointer, NullOrNot, Index,
            Array, Count, When, If, Base, Enum, Name, Whole, Mask,
        ];
        ALL.get(usize::try_from(number).ok()?).copied()
    }
}

/// The arguments of `retick_table_add_`. Each kind uses some of them.
pub(crate) struct Entry<'a> {
    pub(crate) kind: EntryKind,
    pub(crate) member: &'a str,
    pub(crate) address: usize,
    pub(crate) size: usize,
    /// Fraction bits, an item's size, a constant's value, an alignment, or whether it is a float.
    pub(crate) number: i64,
    /// The name of a tag, a count or a constant array.
    pub(crate) other: &'a str,
}
