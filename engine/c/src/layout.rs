//! Where a type's members lie in this build's memory, and how to read them.
//!
//! Every offset counts from the start of the outermost type, and an array's first item stands for
//! all. So another item is read from the same bytes, less so many at their start.

use std::sync::Arc;

use crate::path::Step;

/// A value at its place.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub(crate) offset: usize,
    /// [`Layout::ANY_SIZE`] for bytes or a text that the game hands over by themselves.
    pub(crate) size: usize,
    pub(crate) kind: Kind,
    /// If there are any, the value is there only while one of them holds.
    pub(crate) conditions: Vec<Condition>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Integer(Bits),
    /// With the name by which a schema knows its fraction bits.
    Fixed(Bits, &'static str),
    /// With the names by their values, which ascend.
    Enum(Bits, Arc<[(i64, &'static str)]>),
    Bool,
    Float,
    Text,
    Bytes,
    Pointer,
    NullOrNot,
    /// A pointer into this constant array.
    Index(Region),
    /// With the member that says how many items are in use.
    Array(Box<Layout>, Option<Tag>),
    Struct(Vec<(&'static str, Layout)>),
    /// What a table has named, and has yet to describe.
    Undescribed,
}

/// The bits of an integer among its bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bits {
    pub(crate) shift: u32,
    pub(crate) width: u32,
    pub(crate) is_signed: bool,
}

/// An integer on which another member depends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tag {
    offset: usize,
    size: usize,
    bits: Bits,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Condition {
    pub(crate) tag: Tag,
    /// `None` is any but 0.
    pub(crate) value: Option<i64>,
}

/// Items in a row in the game's memory, to which a pointer may point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region {
    pub(crate) name: &'static str,
    pub(crate) address: usize,
    pub(crate) stride: usize,
    pub(crate) count: usize,
}

impl Region {
    pub(crate) fn index_of(&self, address: usize) -> Option<usize> {
        let distance = address.checked_sub(self.address)?;
        let index = distance.checked_div(self.stride)?;
        (index < self.count && index * self.stride == distance).then_some(index)
    }
}

impl Bits {
    pub(crate) fn whole(size: usize, is_signed: bool) -> Self {
        Self { shift: 0, width: 8 * size as u32, is_signed }
    }

    /// The integer in `bytes`. An unsigned one of 64 bits wraps.
    #[inline]
    pub(crate) fn read(self, bytes: &[u8]) -> i64 {
        let low = match *bytes {
            [a] => u64::from(a) >> self.shift,
            [a, b, c, d] => u64::from(u32::from_le_bytes([a, b, c, d])) >> self.shift,
            [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]) >> self.shift,
            _ => (bytes.iter().rfold(0, |all, &it| all << 8 | u128::from(it)) >> self.shift) as u64,
        };
        let unused = 64 - self.width;
        match self.is_signed {
            true => (low << unused) as i64 >> unused,
            false => (low << unused >> unused) as i64,
        }
    }
}

impl Tag {
    #[inline]
    pub(crate) fn read(self, bytes: &[u8]) -> i64 {
        self.bits.read(&bytes[self.offset..][..self.size])
    }
}

impl Condition {
    #[inline]
    fn holds(&self, bytes: &[u8]) -> bool {
        let tag = self.tag.read(bytes);
        // By the tag's bits alone, since compilers differ in whether an enum is signed.
        self.value.map_or(tag != 0, |value| (tag ^ value) << (64 - self.tag.bits.width) == 0)
    }
}

impl Layout {
    pub(crate) const ANY_SIZE: usize = usize::MAX;

    pub(crate) fn new(size: usize, kind: Kind) -> Self {
        Self { offset: 0, size, kind, conditions: Vec::new() }
    }

    /// The same, `distance` bytes further on.
    pub(crate) fn moved(mut self, distance: usize) -> Self {
        self.move_by(distance);
        self
    }

    fn move_by(&mut self, distance: usize) {
        self.offset += distance;
        self.conditions.iter_mut().for_each(|condition| condition.tag.offset += distance);
        match &mut self.kind {
            Kind::Array(item, count) => {
                item.move_by(distance);
                count.iter_mut().for_each(|count| count.offset += distance);
            }
            Kind::Struct(members) => members.iter_mut().for_each(|(_, it)| it.move_by(distance)),
            _ => {}
        }
    }

    /// Its own among the `bytes` of the outermost type.
    #[inline]
    pub(crate) fn own<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        let rest = &bytes[self.offset..];
        &rest[..self.size.min(rest.len())]
    }

    #[inline]
    pub(crate) fn is_present(&self, bytes: &[u8]) -> bool {
        self.conditions.is_empty() || self.conditions.iter().any(|it| it.holds(bytes))
    }

    /// How many items an array has in use. A count beyond its size is recorded, but not followed.
    pub(crate) fn len(&self, bytes: &[u8]) -> usize {
        let Kind::Array(item, count) = &self.kind else { return 0 };
        let capacity = self.size / item.size;
        count.map_or(capacity, |count| count.read(bytes).clamp(0, capacity as i64) as usize)
    }

    /// Whether a list of it is plain bytes, for which a schema has a quick way.
    pub(crate) fn is_byte(&self) -> bool {
        let is_u8 = matches!(self.kind, Kind::Integer(Bits { width: 8, is_signed: false, .. }));
        is_u8 && self.size == 1 && self.conditions.is_empty()
    }

    pub(crate) fn members(&self) -> &[(&'static str, Self)] {
        match &self.kind {
            Kind::Struct(members) => members,
            _ => &[],
        }
    }

    pub(crate) fn child(&self, step: Step) -> Option<&Self> {
        match (&self.kind, step) {
            (Kind::Array(item, _), Step::Item(_)) => Some(item),
            (_, Step::Name(name)) => self.members().iter().find(|it| it.0 == name).map(|it| &it.1),
            _ => None,
        }
    }

    pub(crate) fn at(&self, path: &[Step]) -> Option<&Self> {
        path.iter().try_fold(self, |layout, &step| layout.child(step))
    }

    /// Itself as an integer, if it is one.
    pub(crate) fn tag(&self) -> Option<Tag> {
        let bits = match self.kind {
            Kind::Integer(bits) | Kind::Fixed(bits, _) | Kind::Enum(bits, _) => bits,
            Kind::Bool => Bits::whole(self.size, false),
            _ => return None,
        };
        Some(Tag { offset: self.offset, size: self.size, bits })
    }
}
