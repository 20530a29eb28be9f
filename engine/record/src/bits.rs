//! Packs bits into bytes and takes them out again, low bits first.
//!
//! Datagrams and replays both build their codes for numbers on this, so the order is fixed for good.

/// The length of a number in bits.
#[inline]
pub const fn bit_length(number: u64) -> u32 {
    u64::BITS - number.leading_zeros()
}

/// Folds signed numbers into unsigned ones: 0, -1, 1, -2 become 0, 1, 2, 3.
#[inline]
pub const fn zigzag(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

#[inline]
#[doc(hidden)]
pub const fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

/// How many bits one fetch is sure to make available, since it adds only whole bytes.
const MAX_FETCH_BITS: u32 = 56;

#[derive(Default)]
#[doc(hidden)]
pub struct BitPacker {
    bytes: Vec<u8>,
    /// The bits that do not yet fill a word, and how many they are.
    pending: u64,
    held: u32,
}

impl BitPacker {
    /// Writes the low `count` bits of `value`, up to 64.
    #[inline]
    pub fn put(&mut self, value: u64, count: u32) {
        let value = if count < 64 { value & ((1 << count) - 1) } else { value };
        let (word, held) = (self.pending | value << self.held, self.held + count);
        if held < 64 {
            (self.pending, self.held) = (word, held);
        } else {
            self.bytes.extend_from_slice(&word.to_le_bytes());
            (self.pending, self.held) = (value.unbounded_shr(64 - self.held), held - 64);
        }
    }

    /// How many whole bytes have been written.
    pub fn bytes(&self) -> usize {
        self.bytes.len() + self.held as usize / 8
    }

    /// Writes all that `other` holds, without padding.
    pub fn append(&mut self, other: &Self) {
        other.bytes.as_chunks().0.iter().for_each(|word| self.put(u64::from_le_bytes(*word), 64));
        self.put(other.pending, other.held);
    }

    /// The bytes, the last one padded with zeros.
    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.extend(&self.pending.to_le_bytes()[..self.held.div_ceil(8) as usize]);
        self.bytes
    }
}

#[derive(Clone)]
#[doc(hidden)]
pub struct BitUnpacker<'a> {
    bytes: &'a [u8],
    /// How many of `bytes` are fetched.
    fetched: usize,
    /// The bits that are fetched and not yet taken, and how many they are.
    pending: u64,
    held: u32,
}

impl<'a> BitUnpacker<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, fetched: 0, pending: 0, held: 0 }
    }

    /// The next `count` bits, up to 64, or `None` if fewer are left.
    #[inline]
    pub fn take(&mut self, count: u32) -> Option<u64> {
        if count > self.held {
            return self.fetch_and_take(count);
        }
        let value = self.pending & ((1 << count) - 1);
        (self.pending, self.held) = (self.pending >> count, self.held - count);
        Some(value)
    }

    /// Apart from `take`, so that the common case stays small enough to inline.
    #[inline(never)]
    fn fetch_and_take(&mut self, count: u32) -> Option<u64> {
        if count > MAX_FETCH_BITS {
            return Some(self.take(32)? | self.take(count - 32)? << 32);
        }
        let ahead = &self.bytes[self.fetched..];
        let word = match ahead.first_chunk() {
            Some(word) => u64::from_le_bytes(*word),
            None => ahead.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        // Fewer than 64 bits are ever held, so no shift is by a whole word.
        let bytes = ahead.len().min((63 - self.held as usize) / 8);
        self.pending |= (word & ((1 << (8 * bytes)) - 1)) << self.held;
        (self.fetched, self.held) = (self.fetched + bytes, self.held + 8 * bytes as u32);
        if count > self.held { None } else { self.take(count) }
    }

    /// The bytes of which no bit is taken.
    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.fetched - self.held as usize / 8..]
    }

    /// Whether only a packer's padding is left.
    pub fn is_finished(&self) -> bool {
        self.rest().is_empty() && self.pending == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_at_every_offset_lies_low_bits_first_and_comes_back() {
        const PATTERN: u64 = 0x9e37_79b9_7f4a_7c15;
        for (offset, width) in (0..=64).flat_map(|offset| (0..=64).map(move |w| (offset, w))) {
            let low = |value: u64, count: u32| u128::from(value) & ((1 << count) - 1);
            let (first, second) = (low(!PATTERN, offset), low(PATTERN, width));
            let (mut packer, mut tail) = (BitPacker::default(), BitPacker::default());
            packer.put(!PATTERN, offset);
            tail.put(PATTERN, width);
            packer.append(&tail);
            let (bytes, len) = (packer.finish(), (offset + width).div_ceil(8) as usize);
            assert_eq!(bytes, (first | second << offset).to_le_bytes()[..len]);

            let mut unpacker = BitUnpacker::new(&bytes);
            assert_eq!(unpacker.take(offset), Some(first as u64));
            assert_eq!(unpacker.rest(), &bytes[offset.div_ceil(8) as usize..]);
            assert_eq!(unpacker.take(width), Some(second as u64));
            assert!(unpacker.is_finished());
            assert_eq!(unpacker.take(8), None);
        }
    }

    #[test]
    fn padding_is_zeros_within_one_byte() {
        for bytes in [&[0b101][..], &[1, 0]] {
            let mut unpacker = BitUnpacker::new(bytes);
            assert_eq!(unpacker.take(1), Some(1));
            assert!(!unpacker.is_finished());
        }
    }
}
