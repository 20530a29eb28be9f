//! Arithmetic on each kind of number, and the code for a signed one of unknown size.

use crate::bits::bit_length;
use crate::range::{Coder, Odds};
use crate::schema::plan::Number;

/// How far a word of this kind must be shifted to fill 64 bits.
#[inline(always)]
fn spare_bits(number: Number) -> u32 {
    match number {
        Number::Integer | Number::F64 => 0,
        Number::F32 | Number::Player | Number::Char => 32,
        Number::Angle => 48,
        Number::Bool => 63,
    }
}

/// `word` without the bits that its kind lacks.
#[inline(always)]
pub(super) fn wrapped(number: Number, word: i64) -> i64 {
    (word as u64 & u64::MAX >> spare_bits(number)) as i64
}

/// `word` with its kind's highest bit as the sign.
#[inline(always)]
pub(super) fn signed(number: Number, word: i64) -> i64 {
    word << spare_bits(number) >> spare_bits(number)
}

/// Turns a float's bits into an integer that sorts as the float does, and that back into the bits.
#[inline(always)]
pub(super) fn ordered(number: Number, word: i64) -> i64 {
    match number {
        Number::F32 => i64::from(word as i32 ^ (word as i32 >> 31 & i32::MAX)),
        Number::F64 => word ^ (word >> 63 & i64::MAX),
        _ => word,
    }
}

/// How many values of its kind `word` lies above `from`, the short way round.
#[inline(always)]
pub(super) fn distance(number: Number, from: i64, word: i64) -> i64 {
    signed(number, ordered(number, word).wrapping_sub(ordered(number, from)))
}

/// The word at a [`distance`].
#[inline(always)]
pub(super) fn at_distance(number: Number, from: i64, distance: i64) -> i64 {
    wrapped(number, ordered(number, ordered(number, from).wrapping_add(distance)))
}

/// `one + other`, or with `subtracts` their difference, by the rules of their kind. IEEE 754 makes
/// that the same on every processor, but for the bits of a NaN: so only a finite result counts.
#[inline(always)]
fn combined(number: Number, one: i64, other: i64, subtracts: bool) -> i64 {
    match number {
        Number::F32 => {
            let [one, other] = [one, other].map(|word| f32::from_bits(word as u32));
            let result = if subtracts { one - other } else { one + other };
            if result.is_finite() { result.to_bits().into() } else { 0 }
        }
        Number::F64 => {
            let [one, other] = [one, other].map(|word| f64::from_bits(word as u64));
            let result = if subtracts { one - other } else { one + other };
            if result.is_finite() { result.to_bits() as i64 } else { 0 }
        }
        _ if subtracts => signed(number, one.wrapping_sub(other)),
        _ => wrapped(number, one.wrapping_add(other)),
    }
}

#[inline(always)]
pub(super) fn plus(number: Number, one: i64, other: i64) -> i64 {
    combined(number, one, other, false)
}

#[inline(always)]
pub(super) fn minus(number: Number, one: i64, other: i64) -> i64 {
    combined(number, one, other, true)
}

/// The symbol of a length that is too far from the usual one. The length follows in 6 bits.
const ESCAPE: usize = 15;
/// The symbol of the usual length.
const USUAL: u32 = 7;

/// What is known of a series of numbers: above all, how many bits they have.
#[derive(Clone, Copy, Default)]
pub(super) struct Sizes {
    is_zero: [Odds; 2],
    was_zero: bool,
    /// The running mean of the lengths, in eighths of a bit.
    usual: u32,
    lengths: [Odds; 16],
    is_negative: Odds,
    /// For the bits below the leading one, of numbers below 16.
    small: [Odds; 16],
}

impl Sizes {
    /// About how many bits `number` would take.
    #[inline(always)]
    pub(super) fn cost(number: i64) -> u32 {
        if number == 0 { 0 } else { 3 + bit_length(number.unsigned_abs()) }
    }

    #[inline(always)]
    pub(super) fn code<C: Coder>(&mut self, coder: &mut C, number: i64) -> i64 {
        self.was_zero = coder.answer(&mut self.is_zero[usize::from(self.was_zero)], number == 0);
        if self.was_zero { 0 } else { self.code_nonzero(coder, number) }
    }

    /// A count or a position.
    #[inline]
    pub(super) fn code_size<C: Coder>(&mut self, coder: &mut C, size: usize) -> usize {
        // Sums of a few never overflow, on any processor.
        self.code(coder, size as i64).unsigned_abs().min(1 << 28) as usize
    }

    /// A length or a position, as its difference from the `old` one. `None` if no such number fits.
    #[inline]
    pub(super) fn code_change<C: Coder>(
        &mut self,
        coder: &mut C,
        old: usize,
        new: usize,
    ) -> Option<usize> {
        let change = self.code(coder, new as i64 - old as i64);
        usize::try_from(change.wrapping_add(old as i64)).ok()
    }

    pub(super) fn code_nonzero<C: Coder>(&mut self, coder: &mut C, number: i64) -> i64 {
        let magnitude = number.unsigned_abs();
        let usual = ((self.usual + 4) / 8).max(USUAL + 1) - USUAL;
        let symbol = bit_length(magnitude).wrapping_sub(usual).min(ESCAPE as u32);
        let length = match coder.symbol(&mut self.lengths, symbol as usize) {
            ESCAPE => 1 + coder.few_bits(6, bit_length(magnitude).saturating_sub(1).into()) as u32,
            symbol => (usual + symbol as u32).min(64),
        };
        self.usual =
            if self.usual == 0 { 8 * length } else { self.usual - self.usual / 8 + length };
        let is_negative = coder.answer(&mut self.is_negative, number < 0);
        let magnitude = if length > 4 {
            1 << (length - 1) | coder.bits(length - 1, magnitude)
        } else {
            (0..length - 1).rev().fold(1, |known, bit| {
                let odds = &mut self.small[((1 << (length - 1)) + known as usize) % 16];
                2 * known + u64::from(coder.answer(odds, magnitude >> bit & 1 == 1))
            })
        };
        if is_negative { (magnitude as i64).wrapping_neg() } else { magnitude as i64 }
    }
}
