//! The blank object in which a table's function finds its members.

use std::cell::Cell;
use std::ops::Range;

use crate::Result;
use crate::layout::Bits;

/// More than any type asks for.
const ALIGNMENT: usize = 4096;
/// A bit field is looked for in so many bytes at a time, and then bit by bit.
const BLOCK: usize = 8;

/// Its bytes are cells, since the game's code reads and writes them too.
#[derive(Default)]
pub(super) struct Blank {
    room: Vec<Cell<u8>>,
    range: Range<usize>,
    search: Option<Search>,
}

/// What was set before the bit field was last read.
#[derive(Clone, Copy)]
enum Search {
    /// The block at this offset.
    Block(usize),
    /// This bit, with how many just before it were the field's, and whether the last was its sign.
    Bit { bit: usize, width: usize, is_signed: bool },
}

impl Blank {
    /// Every bit is set, so that the compiler can clear those that are padding.
    pub(super) fn new(size: usize) -> Self {
        let room = vec![Cell::new(u8::MAX); size + ALIGNMENT];
        let start = room.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        Self { room, range: start..start + size, search: None }
    }

    pub(super) fn bytes(&self) -> &[Cell<u8>] {
        &self.room[self.range.clone()]
    }

    /// The offset of the `size` bytes at `address`.
    pub(super) fn offset_of(&self, address: usize, size: usize) -> Result<usize> {
        let offset = address.wrapping_sub(self.bytes().as_ptr().addr());
        (offset <= self.range.len() && size <= self.range.len() - offset)
            .then_some(offset)
            .ok_or("it does not lie inside the type, as what a pointer leads to does not".into())
    }

    fn fill(&self, offset: usize, len: usize, value: u8) {
        self.bytes().iter().skip(offset).take(len).for_each(|byte| byte.set(value));
    }

    /// Takes the `value` of a bit field, and sets other bits for its next reading. In the end it
    /// gives the offset of the field's first byte, and its bits.
    pub(super) fn find_bits(&mut self, value: i64) -> Result<Option<(usize, Bits)>> {
        let next = match self.search.take() {
            None => {
                self.fill(0, usize::MAX, 0);
                Search::Block(0)
            }
            Some(Search::Block(offset)) => {
                self.fill(offset, BLOCK, 0);
                match value {
                    0 => Search::Block(offset + BLOCK),
                    _ => Search::Bit { bit: 8 * offset, width: 0, is_signed: false },
                }
            }
            Some(Search::Bit { bit, width: width @ 1..=64, is_signed }) if value == 0 => {
                let first = bit - width;
                let bits = Bits { shift: first as u32 % 8, width: width as u32, is_signed };
                return Ok(Some((first / 8, bits)));
            }
            Some(Search::Bit { bit, width, .. }) => {
                self.fill(bit / 8, 1, 0);
                let width = width + usize::from(value != 0);
                Search::Bit { bit: bit + 1, width, is_signed: value < 0 }
            }
        };
        match next {
            Search::Block(offset) if offset < self.range.len() => self.fill(offset, BLOCK, u8::MAX),
            Search::Bit { bit, .. } if bit <= 8 * self.range.len() => {
                self.fill(bit / 8, 1, 1 << (bit % 8));
            }
            _ => return Err("it is no bit field".into()),
        }
        self.search = Some(next);
        Ok(None)
    }
}
