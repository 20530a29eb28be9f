//! The streams that a chunk's tables share, and the code for their numbers.
//!
//! A number is a token of one byte, which zstd compresses well, and the low
//! bits that the token leaves open, which nothing would. A token holds the
//! number's length and its three leading bits, or says that a large number has
//! come up lately: a bullet's velocity is also its position's rate.

use crate::bits::{BitUnpacker, bit_length, unzigzag, zigzag};
use crate::replay::bytes::{Bytes, Malformed};

const STREAMS: usize = 8;
/// The token of a number that is too long for the others. Its length follows in 6 bits.
const LONG: u8 = 108;
/// From this token on, a number is one of the recent ones, and a bit follows for its sign.
const RECENT: u8 = 112;
/// Added to the token of a change that is not in the very next row.
const AFTER_GAP: u8 = 128;
/// The least magnitude that is worth remembering.
const LARGE: u64 = 256;

/// How large a column's numbers have been lately. It lets one token suit columns of any size.
#[derive(Clone, Copy, Default)]
pub(super) struct Scale(u64);

impl Scale {
    /// How many low bits are taken for noise.
    #[inline]
    fn noise(self) -> u32 {
        bit_length(self.0).saturating_sub(5)
    }

    #[inline]
    fn learn(&mut self, number: i64) {
        self.0 = (self.0 / 4).saturating_add(zigzag(number));
    }
}

/// The magnitudes of the latest large numbers, the latest first.
#[derive(Default)]
struct Recent([u64; 16]);

impl Recent {
    /// Puts a magnitude in front, and says where it was.
    #[inline]
    fn promote(&mut self, magnitude: u64) -> Option<usize> {
        let mut carried = magnitude;
        self.0.iter_mut().position(|place| {
            std::mem::swap(place, &mut carried);
            carried == magnitude
        })
    }
}

/// Which stream a token goes to.
#[derive(Clone, Copy)]
pub(super) enum Tokens {
    /// Of first values, and of the change of a column that has only one.
    Births,
    Changes,
}

pub(super) struct TokenReader<'a> {
    pub(super) edited_rows: Bytes<'a>,
    pub(super) edits: Bytes<'a>,
    pub(super) edit_places: Bytes<'a>,
    pub(super) heads: Bytes<'a>,
    gaps: Bytes<'a>,
    tokens: [Bytes<'a>; 2],
    bits: BitUnpacker<'a>,
    recent: Recent,
}

impl<'a> TokenReader<'a> {
    pub(super) fn new(chunk: &'a [u8]) -> Result<Self, Malformed> {
        let mut rest = Bytes(chunk);
        let lengths = (0..STREAMS).map(|_| rest.size()).collect::<Result<Vec<_>, _>>()?;
        let mut lengths = lengths.into_iter();
        let mut next = || rest.take(lengths.next().unwrap_or(0)).map(Bytes);
        Ok(Self {
            edited_rows: next()?,
            edits: next()?,
            edit_places: next()?,
            heads: next()?,
            gaps: next()?,
            tokens: [next()?, next()?],
            bits: BitUnpacker::new(next()?.0),
            recent: Recent::default(),
        })
    }

    /// A gap and a number.
    #[inline]
    pub(super) fn number(
        &mut self,
        from: Tokens,
        scale: &mut Scale,
    ) -> Result<(usize, i64), Malformed> {
        let token = self.tokens[from as usize].take(1)?[0];
        let gap = if token >= AFTER_GAP { self.gaps.size()? } else { 0 };
        let number = match token % AFTER_GAP {
            plain @ ..LONG => {
                let extra = (plain / 4).saturating_sub(1);
                let open = scale.noise() + u32::from(extra);
                if open >= u64::BITS {
                    return Err("a number is too long".into());
                }
                unzigzag(u64::from(plain - 4 * extra) << open | self.bits(open)?)
            }
            LONG => {
                let open = self.bits(6)? as u32;
                unzigzag(1 << open | self.bits(open)?)
            }
            recent @ RECENT.. => {
                let magnitude = self.recent.0[usize::from(recent - RECENT)] as i64;
                if self.bits(1)? == 1 { magnitude.wrapping_neg() } else { magnitude }
            }
            _ => return Err("a number has an unknown token".into()),
        };
        if number.unsigned_abs() >= LARGE {
            self.recent.promote(number.unsigned_abs());
        }
        scale.learn(number);
        Ok((gap, number))
    }

    #[inline]
    fn bits(&mut self, count: u32) -> Result<u64, Malformed> {
        self.bits.take(count).ok_or_else(|| "a stream is unfinished".into())
    }
}
