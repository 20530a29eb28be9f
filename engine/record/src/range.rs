//! An adaptive binary range code, in which a likely answer takes a small fraction of a bit.
//! Replays and snapshots both use it.
//!
//! Whatever is built on [`Coder`] is written once, and both writes and reads: each call hands in
//! what a writer knows, and gets back what the stream holds. So the two cannot drift apart.

/// How many plain bits go in at once.
const BITS_AT_ONCE: u32 = 16;
/// After so many answers, odds go on learning at a steady pace.
const MAX_COUNT: u16 = 47;

/// By how many 65,536ths of their error odds move, after so many answers: by 1 / (count + 1.5).
const PACES: [i32; 64] = {
    let (mut paces, mut count) = ([0; 64], 0);
    while count < paces.len() {
        paces[count] = (1 << 16) / (2 * count as i32 + 3);
        count += 1;
    }
    paces
};

/// What the answers to one question have been. The default knows nothing.
#[derive(Clone, Copy)]
pub struct Odds {
    /// The chance of a no, in 65,536ths.
    no: u16,
    count: u16,
}

impl Default for Odds {
    fn default() -> Self {
        Self { no: 1 << 15, count: 0 }
    }
}

impl Odds {
    /// From the chance of a no, in 65,536ths and above 0.
    #[inline]
    pub const fn new(no: u16) -> Self {
        Self { no, count: 0 }
    }

    #[inline(always)]
    fn learn(&mut self, answer: bool) {
        // Neither end is ever reached, so both answers always have room.
        let goal = if answer { 48 } else { 65_535 };
        let no = i32::from(self.no);
        self.no = (no + (((goal - no) * PACES[usize::from(self.count) % 64]) >> 15)) as u16;
        self.count += u16::from(self.count < MAX_COUNT);
    }
}

/// One direction of the code.
#[doc(hidden)]
pub trait Coder {
    /// Whether it writes. If it reads, what it is handed means nothing.
    const WRITES: bool;

    fn answer(&mut self, odds: &mut Odds, answer: bool) -> bool;

    /// Up to 16 plain bits.
    fn few_bits(&mut self, count: u32, value: u64) -> u64;

    /// The low `count` bits of `value`, the lowest first.
    #[inline]
    fn bits(&mut self, count: u32, value: u64) -> u64 {
        let (mut all, mut done) = (0, 0);
        while done < count {
            let next = (count - done).min(BITS_AT_ONCE);
            all |= self.few_bits(next, (value >> done) & ((1 << next) - 1)) << done;
            done += next;
        }
        all
    }

    /// A number below `N`, which is a power of 2, from its highest bit down. Each bit has its odds
    /// by those before it.
    #[inline(always)]
    fn symbol<const N: usize>(&mut self, odds: &mut [Odds; N], symbol: usize) -> usize {
        let mut node = 1;
        for bit in (0..N.ilog2()).rev() {
            node = 2 * node + usize::from(self.answer(&mut odds[node % N], symbol >> bit & 1 == 1));
        }
        node - N
    }
}

#[doc(hidden)]
pub struct Encoder {
    bytes: Vec<u8>,
    low: u64,
    /// At least 2³² between two calls.
    range: u64,
}

impl Default for Encoder {
    fn default() -> Self {
        Self { bytes: Vec::new(), low: 0, range: u64::MAX }
    }
}

impl Encoder {
    #[inline(always)]
    fn narrow(&mut self, from: u64, range: u64) {
        let (low, carries) = self.low.overflowing_add(from);
        (self.low, self.range) = (low, range);
        if carries || range >> 32 == 0 {
            self.shift(carries);
        }
    }

    #[inline(never)]
    fn shift(&mut self, carries: bool) {
        for byte in self.bytes.iter_mut().rev().take_while(|_| carries) {
            *byte = byte.wrapping_add(1);
            if *byte != 0 {
                break;
            }
        }
        if self.range >> 32 == 0 {
            self.bytes.extend_from_slice(&((self.low >> 32) as u32).to_be_bytes());
            (self.low, self.range) = (self.low << 32, self.range << 32);
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Ends the code with as few bytes as tell it apart, given that zeros follow. A new one begins.
    pub(crate) fn finish(&mut self) -> Vec<u8> {
        let mut bytes = self.end_on_multiple_of(1 << self.range.ilog2());
        while bytes.pop_if(|last| *last == 0).is_some() {}
        bytes
    }

    /// Ends the code so that anything may follow it. Gives its bytes, and how many of their bits
    /// it takes, from the highest of each.
    pub fn finish_delimited(mut self) -> (Vec<u8>, usize) {
        let bits = delimited_bits(self.bytes.len(), self.range);
        (self.end_on_multiple_of(1 << (self.range.ilog2() - 1)), bits)
    }

    fn end_on_multiple_of(&mut self, unit: u64) -> Vec<u8> {
        self.narrow(self.low.wrapping_neg() % unit, u64::MAX);
        let Self { mut bytes, low, .. } = std::mem::take(self);
        bytes.extend_from_slice(&low.to_be_bytes());
        bytes
    }
}

/// A range holds a whole aligned block of half its size, and the last bits name that block.
fn delimited_bits(bytes: usize, range: u64) -> usize {
    8 * bytes + 65 - range.ilog2() as usize
}

impl Coder for Encoder {
    const WRITES: bool = true;

    #[inline(always)]
    fn answer(&mut self, odds: &mut Odds, answer: bool) -> bool {
        let split = (self.range >> 16) * u64::from(odds.no);
        let (from, range) =
            std::hint::select_unpredictable(answer, (split, self.range - split), (0, split));
        self.narrow(from, range);
        odds.learn(answer);
        answer
    }

    #[inline]
    fn few_bits(&mut self, count: u32, value: u64) -> u64 {
        let unit = self.range >> count;
        self.narrow(unit * value, unit);
        value
    }
}

/// Any bytes are a code of something, so it never fails. Its user bounds how much is read.
#[doc(hidden)]
pub struct Decoder<'a> {
    rest: &'a [u8],
    /// How many bytes the encoder had written at this point.
    passed: usize,
    /// How far into the range the code lies.
    offset: u64,
    range: u64,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut this = Self { rest: bytes, passed: 0, offset: 0, range: 0 };
        this.shift();
        this.shift();
        Self { passed: 0, range: u64::MAX, ..this }
    }

    /// How many bits the code takes, if [`Encoder::finish_delimited`] has ended it here.
    pub fn delimited_bits(&self) -> usize {
        delimited_bits(self.passed, self.range)
    }

    #[inline(never)]
    fn shift(&mut self) {
        let (taken, rest) = self.rest.split_at(self.rest.len().min(4));
        let mut next = [0; 4];
        next[..taken.len()].copy_from_slice(taken);
        self.offset = self.offset << 32 | u64::from(u32::from_be_bytes(next));
        (self.rest, self.passed, self.range) = (rest, self.passed + 4, self.range << 32);
    }

    #[inline(always)]
    fn narrow(&mut self, from: u64, range: u64) {
        (self.offset, self.range) = (self.offset - from, range);
        if range >> 32 == 0 {
            self.shift();
        }
    }
}

impl Coder for Decoder<'_> {
    const WRITES: bool = false;

    #[inline(always)]
    fn answer(&mut self, odds: &mut Odds, _: bool) -> bool {
        let split = (self.range >> 16) * u64::from(odds.no);
        let answer = self.offset >= split;
        let (from, range) = if answer { (split, self.range - split) } else { (0, split) };
        self.narrow(from, range);
        odds.learn(answer);
        answer
    }

    #[inline]
    fn few_bits(&mut self, count: u32, _: u64) -> u64 {
        let unit = self.range >> count;
        let value = (self.offset / unit).min((1 << count) - 1);
        self.narrow(unit * value, unit);
        value
    }
}
