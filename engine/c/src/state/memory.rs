//! A state as it has been copied from the game.

use std::sync::Arc;

use crate::layout::Layout;

/// What the game hands over under one name.
#[derive(Debug)]
pub(crate) struct Part {
    /// If it is empty, the members are the state's own fields.
    pub(crate) name: &'static str,
    pub(crate) form: Form,
    /// Of the value, or of each item or object.
    pub(crate) layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Value,
    Items,
    Objects,
}

/// What one call has copied.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    /// A position among the recording's parts.
    pub(crate) part: u32,
    pub(crate) len: u32,
    /// Where the copy is, among its state's bytes.
    pub(crate) start: u32,
    /// Of each item, if it has items.
    pub(crate) stride: u32,
    /// Where it was in the game's memory. A list of objects begins with a piece that has 0 here.
    pub(crate) address: usize,
    /// An object's.
    pub(crate) id: u64,
}

/// The copies of any number of states, end to end.
#[derive(Default)]
pub(crate) struct Copies {
    pub(crate) pieces: Vec<Piece>,
    pub(crate) bytes: Vec<u8>,
}

/// Where one state begins and ends among them.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(super) pieces: (u32, u32),
    pub(super) first_byte: u32,
}

/// One state.
#[derive(Clone, Copy)]
pub(crate) struct Memory<'a> {
    pub(crate) parts: &'a [Arc<Part>],
    pub(crate) pieces: &'a [Piece],
    bytes: &'a [u8],
}

impl Copies {
    pub(crate) fn memory<'a>(
        &'a self,
        parts: &'a [Arc<Part>],
        Extent { pieces: (first, end), first_byte }: Extent,
    ) -> Memory<'a> {
        let pieces = &self.pieces[first as usize..end as usize];
        Memory { parts, pieces, bytes: &self.bytes[first_byte as usize..] }
    }
}

impl Piece {
    pub(crate) fn item_count(&self) -> usize {
        self.len.checked_div(self.stride).unwrap_or(0) as usize
    }
}

impl<'a> Memory<'a> {
    pub(crate) fn part_of(&self, piece: &Piece) -> &'a Part {
        &self.parts[piece.part as usize]
    }

    pub(crate) fn bytes_of(&self, piece: &Piece) -> &'a [u8] {
        &self.bytes[piece.start as usize..][..piece.len as usize]
    }
}
