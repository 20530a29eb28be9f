//! What a table describes, before it is known for a value of which size.

use std::sync::Arc;

use retick_record::internal::schema::intern;

use super::entry::EntryKind;
use crate::Result;
use crate::layout::{Bits, Kind, Layout};

#[derive(Clone, Debug)]
pub(crate) enum Described {
    /// With its name in C.
    Struct(String, Layout),
    Enum(Arc<[(i64, &'static str)]>),
    /// With the entry's number.
    Plain(EntryKind, i64),
    Bytes,
}

impl Described {
    /// An enum with these names. Of several for one value, the first counts.
    pub(super) fn of_names(mut names: Vec<(i64, &'static str)>) -> Result<Self> {
        names.sort_by_key(|(value, _)| *value);
        names.dedup_by_key(|(value, _)| *value);
        let mut spelt: Vec<_> = names.iter().map(|(_, name)| name).collect();
        spelt.sort();
        match spelt.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(format!("two values are called `{}`", pair[0])),
            None => Ok(Self::Enum(names.into())),
        }
    }

    /// The layout of a member of `size` bytes.
    pub(super) fn of_size(&self, size: usize) -> Result<Layout> {
        let integer = |is_signed| match size {
            1 | 2 | 4 | 8 => Ok(Bits::whole(size, is_signed)),
            _ => Err(format!("it has {size} bytes, and an integer has 1, 2, 4 or 8")),
        };
        let kind = match *self {
            Self::Struct(_, ref layout) if layout.size == size => return Ok(layout.clone()),
            Self::Struct(ref name, ref layout) => {
                let own = layout.size;
                return Err(format!("it has {size} bytes, but its table's `{name}` has {own}"));
            }
            Self::Enum(_) => self.of_bits(integer(true)?)?,
            Self::Bytes => Kind::Bytes,
            Self::Plain(kind, number) => match kind {
                EntryKind::Int | EntryKind::Uint => Kind::Integer(integer(kind == EntryKind::Int)?),
                EntryKind::Fixed | EntryKind::Ufixed if (0..=64).contains(&number) => {
                    let is_signed = kind == EntryKind::Fixed;
                    let name = format!("retick::{}{number}", if is_signed { 'Q' } else { 'U' });
                    Kind::Fixed(integer(is_signed)?, intern(&name))
                }
                EntryKind::Bool => integer(false).map(|_| Kind::Bool)?,
                EntryKind::Float if number == 1 && matches!(size, 4 | 8) => Kind::Float,
                EntryKind::Float => return Err("it is no float or double".into()),
                EntryKind::Text if number == 1 => Kind::Text,
                EntryKind::Text => return Err("it is no array of chars".into()),
                EntryKind::Pointer | EntryKind::NullOrNot if size != size_of::<usize>() => {
                    return Err(format!("it has {size} bytes, and so is no pointer"));
                }
                EntryKind::Pointer => Kind::Pointer,
                EntryKind::NullOrNot => Kind::NullOrNot,
                _ => return Err("a number has 0 to 64 fraction bits".into()),
            },
        };
        Ok(Layout::new(size, kind))
    }

    /// The kind of a bit field, or of a whole enum.
    pub(super) fn of_bits(&self, bits: Bits) -> Result<Kind> {
        match self {
            Self::Bytes => Ok(Kind::Integer(bits)),
            Self::Enum(names) => {
                // Compilers differ in whether an enum is signed, and its values do not.
                let is_signed = bits.is_signed && names.first().is_some_and(|first| first.0 < 0);
                Ok(Kind::Enum(Bits { is_signed, ..bits }, names.clone()))
            }
            _ => Err("a bit field's table must be an enum's".into()),
        }
    }

    /// The layout of values that are handed over by themselves. Their `size` may be unknown as yet.
    pub(crate) fn whole(&self, size: Option<usize>) -> Result<Layout> {
        match (self, size) {
            (Self::Bytes, _) => Ok(Layout::new(Layout::ANY_SIZE, Kind::Bytes)),
            (Self::Plain(EntryKind::Text, _), _) => Ok(Layout::new(Layout::ANY_SIZE, Kind::Text)),
            (Self::Struct(_, layout), None) => Ok(layout.clone()),
            (_, Some(size)) => self.of_size(size),
            (_, None) => Err("objects need the table of a struct, or none".into()),
        }
    }
}
