//! Variable-length integers: 7 bits a byte, low bits first, signed ones zigzagged.

#[cfg(fuzzing)]
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::bits::{unzigzag, zigzag};

/// Why a chunk whose checksum is right still cannot be read, or a row cannot be written.
///
/// It is one word wide, since the code for each number may give one.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
#[expect(clippy::box_collection)]
pub(super) struct Malformed(pub(super) Box<String>);

impl From<&str> for Malformed {
    #[cold]
    fn from(problem: &str) -> Self {
        Self(problem.to_owned().into())
    }
}

impl From<crate::schema::SchemaError> for Malformed {
    fn from(error: crate::schema::SchemaError) -> Self {
        Self(error.to_string().into())
    }
}

/// Whether a fuzzer has shrunk every budget.
#[cfg(fuzzing)]
pub(super) static IS_TIGHT: AtomicBool = AtomicBool::new(false);

/// What may still be spent, in words. It stops a small file from filling the memory.
pub(super) struct Budget(pub(super) usize);

impl Budget {
    #[inline]
    pub(super) fn spend(&mut self, words: usize) -> Result<(), Malformed> {
        #[cfg(fuzzing)]
        let words = if IS_TIGHT.load(Relaxed) { words.max(192).saturating_mul(256) } else { words };
        self.0 = self.0.checked_sub(words).ok_or("it unfolds to more than a chunk may hold")?;
        Ok(())
    }
}

#[inline]
pub(super) fn put(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

#[inline]
pub(super) fn put_signed(out: &mut Vec<u8>, value: i64) {
    put(out, zigzag(value));
}

/// The bytes that are still to be read.
pub(super) struct Bytes<'a>(pub(super) &'a [u8]);

impl<'a> Bytes<'a> {
    #[inline]
    pub(super) fn unsigned(&mut self) -> Result<u64, Malformed> {
        let mut value = 0;
        for (position, &byte) in self.0.iter().take(10).enumerate() {
            value |= u64::from(byte & 0x7f) << (7 * position);
            if byte < 0x80 {
                self.0 = &self.0[position + 1..];
                return Ok(value);
            }
        }
        Err("a number is unfinished".into())
    }

    #[inline]
    pub(super) fn signed(&mut self) -> Result<i64, Malformed> {
        self.unsigned().map(unzigzag)
    }

    /// A count or a position, small enough that sums of a few never overflow.
    #[inline]
    pub(super) fn size(&mut self) -> Result<usize, Malformed> {
        match self.unsigned()? {
            size @ ..0x1000_0000 => Ok(size as usize),
            _ => Err("a size is out of range".into()),
        }
    }

    #[inline]
    pub(super) fn take(&mut self, len: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..len).ok_or_else(|| "a stream is unfinished".into())
    }
}

/// How many numbers a chunk may unfold to.
pub(super) const MAX_CHUNK_WORDS: usize = 1 << 24;

/// What a row costs however few words it has: the record that it becomes.
pub(super) const ROW_WORDS: usize = 32;

/// What a row of so many `words`, and `bytes` in lists apart, is charged. The bytes count for
/// more than they take, since a diff makes words of them.
pub(super) fn charge([words, bytes]: [usize; 2]) -> usize {
    ROW_WORDS + words + bytes / 6
}
