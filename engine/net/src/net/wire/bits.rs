//! Writes and reads numbers in as few bits as they need, low bits first.
//!
//! A number is its length in bits, then its bits below the leading one. The
//! three codes differ in how they give that length.

use super::Rejected;
use crate::bits::{BitPacker, BitUnpacker, bit_length, unzigzag, zigzag};

pub(super) type Read<T> = Result<T, Rejected>;

/// The length that five bits cannot give by themselves.
const LONG: u32 = 31;

#[derive(Default)]
pub(crate) struct BitWriter(BitPacker);

impl BitWriter {
    pub(super) fn bit(&mut self, bit: bool) {
        self.0.put(bit.into(), 1);
    }

    /// The length in unary: 1 bit for 0, 2 for 1, 4 for 2 or 3.
    pub(super) fn small(&mut self, value: u64) {
        self.0.put(0, bit_length(value));
        self.bit(true);
        self.0.put(value, bit_length(value).saturating_sub(1));
    }

    /// The length as a small number.
    pub(super) fn large(&mut self, value: u64) {
        self.small(bit_length(value).into());
        self.0.put(value, bit_length(value).saturating_sub(1));
    }

    /// The length as its difference from `usual`, which then becomes it. While
    /// that is 0, all lengths up to 30 cost the same.
    pub(super) fn like(&mut self, value: u64, usual: &mut u8) {
        let length = bit_length(value);
        if *usual == 0 {
            self.0.put(length.min(LONG).into(), 5);
            self.0.put(length.saturating_sub(LONG).into(), if length < LONG { 0 } else { 6 });
        } else {
            self.small(zigzag(i64::from(length) - i64::from(*usual)));
        }
        self.0.put(value, length.saturating_sub(1));
        *usual = length as u8;
    }

    /// How many whole bytes it has.
    pub(crate) fn bytes(&self) -> usize {
        self.0.bytes()
    }

    pub(super) fn append(&mut self, other: &Self) {
        self.0.append(&other.0);
    }

    pub(super) fn finish(self) -> Vec<u8> {
        self.0.finish()
    }
}

#[derive(Clone)]
pub(super) struct BitReader<'a>(BitUnpacker<'a>);

impl<'a> BitReader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self(BitUnpacker::new(bytes))
    }

    #[inline]
    fn bits(&mut self, count: u32) -> Read<u64> {
        self.0.take(count).ok_or(Rejected::Malformed)
    }

    pub(super) fn bit(&mut self) -> Read<bool> {
        Ok(self.bits(1)? == 1)
    }

    fn of_length(&mut self, length: u64) -> Read<u64> {
        match length {
            0 => Ok(0),
            1..=64 => Ok(1 << (length - 1) | self.bits(length as u32 - 1)?),
            _ => Err(Rejected::Malformed),
        }
    }

    pub(super) fn small<T: TryFrom<u64>>(&mut self) -> Read<T> {
        let mut length = 0;
        while length <= 64 && !self.bit()? {
            length += 1;
        }
        narrow(self.of_length(length)?)
    }

    pub(super) fn large<T: TryFrom<u64>>(&mut self) -> Read<T> {
        let length = self.small()?;
        narrow(self.of_length(length)?)
    }

    pub(super) fn like(&mut self, usual: &mut u8) -> Read<u64> {
        *usual = if *usual == 0 {
            let short = self.bits(5)?;
            (short + self.bits(if short < u64::from(LONG) { 0 } else { 6 })?) as u8
        } else {
            narrow(unzigzag(self.small()?).saturating_add((*usual).into()))?
        };
        self.of_length((*usual).into())
    }

    /// The bytes after the padding.
    pub(super) fn rest(self) -> &'a [u8] {
        self.0.rest()
    }

    pub(super) fn finish(self) -> Read<()> {
        if self.0.is_finished() { Ok(()) } else { Err(Rejected::Malformed) }
    }
}

pub(super) fn narrow<S, T: TryFrom<S>>(value: S) -> Read<T> {
    T::try_from(value).map_err(|_| Rejected::Malformed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_come_back() {
        let values = || (0..64).flat_map(|shift| [(1 << shift) - 1, 1 << shift, u64::MAX >> shift]);
        let (mut writer, mut usual) = (BitWriter::default(), 0);
        for value in values() {
            writer.small(value);
            writer.large(value);
            writer.like(value, &mut usual);
        }
        let bytes = writer.finish();
        let (mut reader, mut usual) = (BitReader::new(&bytes), 0);
        for value in values() {
            assert_eq!([reader.small(), reader.large(), reader.like(&mut usual)], [Ok(value); 3]);
        }
        assert_eq!(reader.finish(), Ok(()));
    }
}
