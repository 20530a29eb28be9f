//! Encodes which words of a value continue which words of its baseline.

use super::Rejected;
use super::bits::{BitReader, Read, WriteCodes, narrow};
use crate::bits::BitPacker;
use crate::schema::{MAX_WORDS, WordRun};

/// Items of a list are mostly of one size, so a short run or skip often repeats the last.
#[derive(Default)]
struct Stride(u64);

impl Stride {
    fn put(&mut self, value: u64, out: &mut BitPacker) {
        let times = value.checked_div(self.0).filter(|times| times * self.0 == value);
        out.bit(times.is_some());
        match times {
            Some(times) => out.small(times),
            None => out.large(value),
        }
        self.learn(value, times.is_some());
    }

    fn take(&mut self, bits: &mut BitReader<'_>) -> Read<usize> {
        let is_multiple = bits.bit()?;
        let value =
            if is_multiple { bits.small::<u64>()?.saturating_mul(self.0) } else { bits.large()? };
        self.learn(value, is_multiple);
        narrow(value).ok().filter(|&value| value <= MAX_WORDS).ok_or(Rejected::Malformed)
    }

    fn learn(&mut self, value: u64, is_multiple: bool) {
        if !is_multiple && value > 1 && (self.0 == 0 || value < self.0) {
            self.0 = value;
        }
    }
}

pub(super) fn encode(runs: &[WordRun], old_len: usize, out: &mut BitPacker) {
    let (mut stride, mut next) = (Stride::default(), 0);
    out.small(runs.len() as u64);
    for (position, run) in runs.iter().enumerate() {
        out.bit(run.from.is_some());
        if let Some(from) = run.from {
            out.bit(from != next);
            if from != next {
                out.bit(from < next);
                stride.put(from.abs_diff(next) as u64, out);
            }
            next = from + run.len;
            if position + 1 == runs.len() {
                out.bit(next == old_len);
                if next == old_len {
                    break;
                }
            }
        }
        stride.put(run.len as u64, out);
    }
}

pub(super) fn decode(old_len: usize, bits: &mut BitReader<'_>) -> Read<Vec<WordRun>> {
    let (mut runs, mut stride, mut next, mut total) = (Vec::new(), Stride::default(), 0_usize, 0);
    for left in (0..bits.small::<u32>()?).rev() {
        let from = match bits.bit()? {
            false => None,
            true if !bits.bit()? => Some(next),
            true if bits.bit()? => {
                Some(next.checked_sub(stride.take(bits)?).ok_or(Rejected::Malformed)?)
            }
            true => Some(next + stride.take(bits)?),
        };
        let len = match from {
            Some(from) if left == 0 && bits.bit()? => old_len.saturating_sub(from),
            _ => stride.take(bits)?,
        };
        (next, total) = (from.map_or(next, |from| from + len), total + len);
        if total > MAX_WORDS || next > old_len {
            return Err(Rejected::Malformed);
        }
        runs.push(WordRun { from, len });
    }
    Ok(runs)
}
