//! Writes and reads numbers in as few bits as they need, low bits first.
//!
//! A number is its length in bits, then its bits below the leading one. The
//! three codes differ in how they give that length.

use super::Rejected;
use crate::bits::{BitPacker, BitUnpacker, bit_length, unzigzag, zigzag};
use crate::range::Encoder;

pub(super) type Read<T> = Result<T, Rejected>;

/// The length that five bits cannot give by themselves.
const LONG: u64 = 31;

/// Codes a number above 0, in either direction: its length in bits, then its bits below the leading one.
///
/// A field's first length takes 5 bits, or 11 from [`LONG`] on. A later one goes as its difference from
/// the `usual` one. `bits` writes or reads so many bits, and gives what the stream holds.
pub(super) fn code_miss(
    miss: u64,
    usual: &mut Option<u32>,
    mut bits: impl FnMut(u32, u64) -> Option<u64>,
) -> Option<u64> {
    let length = u64::from(bit_length(miss));
    let length = if let Some(usual) = *usual {
        let step = zigzag(length as i64 - i64::from(usual));
        let pairs = (0..64_u64).find(|&pairs| bits(1, (pairs == step / 2).into()) != Some(0))?;
        i64::from(usual) + unzigzag(2 * pairs + bits(1, step % 2)?)
    } else {
        let short = bits(5, length.min(LONG))?;
        (short + bits(if short < LONG { 0 } else { 6 }, length.saturating_sub(LONG))?) as i64
    };
    let length = u32::try_from(length).ok().filter(|length| (1..=64).contains(length))?;
    *usual = Some((usual.unwrap_or(length) + length).div_ceil(2));
    Some(1_u64 << (length - 1) | bits(length - 1, miss)?)
}

/// The wire's codes, on a [`BitPacker`].
pub(super) trait WriteCodes {
    fn bit(&mut self, bit: bool);
    /// The length in unary: 1 bit for 0, 2 for 1, 4 for 2 or 3.
    fn small(&mut self, value: u64);
    /// The length as a small number.
    fn large(&mut self, value: u64);
    /// A number above 0, by [`code_miss`].
    fn miss(&mut self, value: u64, usual: &mut Option<u32>);
    /// Ends a range code and writes it, with no padding and no length.
    fn range_code(&mut self, encoder: Encoder);
}

impl WriteCodes for BitPacker {
    fn bit(&mut self, bit: bool) {
        self.put(bit.into(), 1);
    }

    fn small(&mut self, value: u64) {
        self.put(0, bit_length(value));
        self.bit(true);
        self.put(value, bit_length(value).saturating_sub(1));
    }

    fn large(&mut self, value: u64) {
        self.small(bit_length(value).into());
        self.put(value, bit_length(value).saturating_sub(1));
    }

    fn miss(&mut self, value: u64, usual: &mut Option<u32>) {
        code_miss(value, usual, |count, part| {
            self.put(part, count);
            Some(part)
        });
    }

    fn range_code(&mut self, encoder: Encoder) {
        let (bytes, bits) = encoder.finish_delimited();
        for (byte, done) in bytes.iter().zip((0..bits).step_by(8)) {
            self.put(byte.reverse_bits().into(), (bits - done).min(8) as u32);
        }
    }
}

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

    pub(super) fn miss(&mut self, usual: &mut Option<u32>) -> Option<u64> {
        code_miss(0, usual, |count, _| self.0.take(count))
    }

    /// All that is left, as the bytes of a range code. Only decoding that shows where it ends.
    pub(super) fn peek_range_code(&self) -> Vec<u8> {
        let mut ahead = self.0.clone();
        let bytes = std::iter::from_fn(|| (1..=8).rev().find_map(|count| ahead.take(count)));
        bytes.map(|byte| (byte as u8).reverse_bits()).collect()
    }

    pub(super) fn skip(&mut self, bits: usize) -> Read<()> {
        (0..bits).step_by(32).try_for_each(|done| self.bits((bits - done).min(32) as u32).map(drop))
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
    use crate::math::Rng;
    use crate::range::{Coder, Decoder, Odds};

    #[test]
    fn numbers_of_every_length_come_back() {
        let values = || (0..64).flat_map(|shift| [(1 << shift) - 1, 1 << shift, u64::MAX >> shift]);
        let (mut writer, mut usual) = (BitPacker::default(), None);
        for value in values() {
            writer.small(value);
            writer.large(value);
            writer.miss(value.max(1), &mut usual);
        }
        let bytes = writer.finish();
        let (mut reader, mut usual) = (BitReader::new(&bytes), None);
        for value in values() {
            assert_eq!([reader.small(), reader.large()], [Ok(value); 2]);
            assert_eq!(reader.miss(&mut usual), Some(value.max(1)));
        }
        assert_eq!(reader.finish(), Ok(()));
    }

    #[test]
    fn a_range_code_comes_back_whatever_stands_before_and_after_it() {
        fn pass(coder: &mut impl Coder, items: &[(bool, u32, u64)]) -> Vec<(bool, u64)> {
            let mut odds = Odds::default();
            let pass = |&(answer, count, value): &(bool, u32, u64)| {
                (coder.answer(&mut odds, answer), coder.bits(count, value))
            };
            items.iter().map(pass).collect()
        }

        for seed in 0..300 {
            let mut rng = Rng::new(seed);
            let item = |_| (rng.below(20) == 0, rng.below(200).saturating_sub(136), rng.next_u64());
            let items: Vec<_> = (0..seed).map(item).collect();
            let (mut writer, mut encoder) = (BitPacker::default(), Encoder::default());
            let (sent, after) = (pass(&mut encoder, &items), rng.next_u64());
            writer.large(seed);
            writer.range_code(encoder);
            writer.put(after, 64);

            let bytes = writer.finish();
            let mut reader = BitReader::new(&bytes);
            assert_eq!(reader.large(), Ok(seed));
            let code = reader.peek_range_code();
            let mut decoder = Decoder::new(&code);
            assert_eq!(pass(&mut decoder, &items), sent, "seed {seed}");
            reader.skip(decoder.delimited_bits()).unwrap();
            assert_eq!((reader.bits(64), reader.finish()), (Ok(after), Ok(())), "seed {seed}");
        }
    }
}
