//! Implements a binary arithmetic code, in which a likely answer costs less than a bit.
//!
//! It is written into the middle of a stream of plain bits. The decoder looks
//! ahead of what was written, but its result never depends on those bits.

use super::bits::{BitReader, BitWriter, Read};

const PRECISION: u32 = 32;
const HALF: u64 = 1 << (PRECISION - 1);
const QUARTER: u64 = HALF / 2;
/// How many plain bits one narrowing of the interval can take.
const BITS_AT_ONCE: u32 = 16;

/// How often a question was answered no and yes, in sixteenths, starting from a guess.
#[derive(Clone, Copy, Debug)]
pub(super) struct Odds(pub(super) [u32; 2]);

impl Odds {
    pub(super) const EVEN: Self = Self([12, 12]);

    /// The share of the interval that an answer takes.
    fn share(self, answer: bool) -> Share {
        let [no, yes] = self.0.map(u64::from);
        let total = no + yes;
        if answer { Share { from: no, to: total, total } } else { Share { from: 0, to: no, total } }
    }

    fn learn(&mut self, answer: bool) {
        let count = &mut self.0[usize::from(answer)];
        *count = (*count + 16).min(1 << BITS_AT_ONCE);
    }
}

/// The parts `from..to` of an interval that is cut into `total` equal ones.
#[derive(Clone, Copy)]
struct Share {
    from: u64,
    to: u64,
    total: u64,
}

/// It always spans more than a quarter of the numbers, so no share of it is empty.
struct Interval {
    low: u64,
    width: u64,
}

impl Interval {
    const WHOLE: Self = Self { low: 0, width: 2 * HALF };

    fn narrow(&mut self, Share { from, to, total }: Share) {
        let unit = self.width / total;
        (self.low, self.width) = (self.low + unit * from, unit * (to - from));
    }

    /// Doubles the half that holds the interval, if one does, and says where that half began.
    fn widen(&mut self) -> Option<u64> {
        let holds = |&start: &u64| start <= self.low && self.low + self.width <= start + HALF;
        let start = [0, HALF, QUARTER].into_iter().find(holds)?;
        (self.low, self.width) = (2 * (self.low - start), 2 * self.width);
        Some(start)
    }
}

pub(super) struct Encoder<'a> {
    out: &'a mut BitWriter,
    interval: Interval,
    /// How often the middle half was doubled: bits that will be the opposite of the next.
    undecided: u32,
}

impl<'a> Encoder<'a> {
    pub(super) fn new(out: &'a mut BitWriter) -> Self {
        Self { out, interval: Interval::WHOLE, undecided: 0 }
    }

    pub(super) fn answer(&mut self, answer: bool, odds: &mut Odds) {
        self.narrow(odds.share(answer));
        odds.learn(answer);
    }

    /// The low `count` bits of `value`, at a bit each.
    pub(super) fn bits(&mut self, value: u64, count: u32) {
        for shift in (0..count).step_by(BITS_AT_ONCE as usize) {
            let total = 1 << (count - shift).min(BITS_AT_ONCE);
            let part = value >> shift & (total - 1);
            self.narrow(Share { from: part, to: part + 1, total });
        }
    }

    fn narrow(&mut self, share: Share) {
        self.interval.narrow(share);
        while let Some(start) = self.interval.widen() {
            match start {
                QUARTER => self.undecided += 1,
                _ => self.decide(start == HALF),
            }
        }
    }

    fn decide(&mut self, bit: bool) {
        self.out.bit(bit);
        (0..std::mem::take(&mut self.undecided)).for_each(|_| self.out.bit(!bit));
    }

    /// Two more bits name a quarter that lies wholly within the interval.
    pub(super) fn finish(mut self) {
        self.undecided += 1;
        self.decide(self.interval.low >= QUARTER);
    }
}

pub(super) struct Decoder<'a> {
    ahead: BitReader<'a>,
    interval: Interval,
    /// The number that the bits spell, less the interval's low end.
    offset: u64,
    used: usize,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(bits: &BitReader<'a>) -> Self {
        let mut ahead = bits.clone();
        let offset = (0..PRECISION).fold(0, |high, _| 2 * high + next_or_zero(&mut ahead));
        Self { ahead, interval: Interval::WHOLE, offset, used: 2 }
    }

    pub(super) fn answer(&mut self, odds: &mut Odds) -> bool {
        let Share { to: no, total, .. } = odds.share(false);
        let answer = self.offset >= self.interval.width / total * no;
        self.narrow(odds.share(answer));
        odds.learn(answer);
        answer
    }

    pub(super) fn bits(&mut self, count: u32) -> u64 {
        let part = |shift: u32| {
            let total = 1 << (count - shift).min(BITS_AT_ONCE);
            let part = (self.offset / (self.interval.width / total)).min(total - 1);
            self.narrow(Share { from: part, to: part + 1, total });
            part << shift
        };
        (0..count).step_by(BITS_AT_ONCE as usize).map(part).sum()
    }

    fn narrow(&mut self, share: Share) {
        let low = self.interval.low;
        self.interval.narrow(share);
        // Only garbage lies outside the interval.
        self.offset = (self.offset - (self.interval.low - low)).min(self.interval.width - 1);
        while self.interval.widen().is_some() {
            self.offset = 2 * self.offset + next_or_zero(&mut self.ahead);
            self.used += 1;
        }
    }

    /// Moves `bits`, from which this decoder was made, past the code.
    pub(super) fn finish(self, bits: &mut BitReader<'_>) -> Read<()> {
        (0..self.used).try_for_each(|_| bits.bit().map(drop))
    }
}

fn next_or_zero(bits: &mut BitReader<'_>) -> u64 {
    bits.bit().unwrap_or(false).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Rng;

    #[test]
    fn answers_and_bits_come_back_whatever_follows_them() {
        for seed in 0..300 {
            let mut rng = Rng::new(seed);
            let item = |_| (rng.below(20) == 0, rng.next_u64(), rng.below(200).saturating_sub(136));
            let items: Vec<_> = (0..seed).map(item).collect();
            let (mut out, mut odds) = (BitWriter::default(), Odds::EVEN);
            let mut encoder = Encoder::new(&mut out);
            for &(answer, value, count) in &items {
                encoder.answer(answer, &mut odds);
                encoder.bits(value, count);
            }
            encoder.finish();
            out.large(seed);

            let (bytes, mut odds) = (out.finish(), Odds::EVEN);
            let mut bits = BitReader::new(&bytes);
            let mut decoder = Decoder::new(&bits);
            for &(answer, value, count) in &items {
                assert_eq!(decoder.answer(&mut odds), answer, "seed {seed}");
                assert_eq!(decoder.bits(count), value & ((1 << count) - 1), "seed {seed}");
            }
            decoder.finish(&mut bits).unwrap();
            assert_eq!((bits.large(), bits.finish()), (Ok(seed), Ok(())));
        }
    }
}
