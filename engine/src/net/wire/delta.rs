//! A value as its difference from one that the receiver has.
//!
//! Most of what moves keeps moving as it did. So each word is expected to carry
//! on at the rate that it had between two earlier values, and only the words
//! that do something else are sent: a bullet in flight costs nothing.

use super::Rejected;
use super::bits::{BitReader, BitWriter, Read, narrow, unzigzag, zigzag};
use crate::schema::{Flat, MAX_WORDS, Run, Schema};
use crate::sim::Tick;

/// What both sides know of a value before it is sent.
#[derive(Default)]
pub(super) struct Baseline {
    words: Flat,
    /// By how much each word is expected to have changed.
    drift: Vec<i64>,
}

impl Baseline {
    /// For the value at `tick`, from the one at `base` and perhaps one still earlier.
    pub(super) fn new(
        schema: &Schema,
        tick: Tick,
        (base_tick, base): (Tick, &Flat),
        earlier: Option<(Tick, &Flat)>,
    ) -> Self {
        let mut drift = vec![0; base.words().len()];
        if let Some((earlier_tick, earlier)) = earlier {
            let past = i64::from(base_tick.since(earlier_tick)).max(1);
            let (ahead, mut runs, mut at) = (i64::from(tick.since(base_tick)), Vec::new(), 0);
            schema.align(base.words(), earlier.words(), &mut runs);
            for run in runs {
                let old = run.from.map_or(&[][..], |from| &earlier.words()[from..from + run.len]);
                for ((drift, new), old) in drift[at..].iter_mut().zip(&base.words()[at..]).zip(old)
                {
                    let change = new.wrapping_sub(*old);
                    if change != 0 && change % past == 0 {
                        *drift = (change / past).wrapping_mul(ahead);
                    }
                }
                at += run.len;
            }
        }
        Self { words: base.clone(), drift }
    }

    /// For each word of the new value: its counterpart, that one's drift, and whether it has none.
    fn gather(&self, runs: &[Run]) -> Option<Vec<Guess>> {
        let mut guesses = Vec::with_capacity(runs.iter().map(|run| run.len).sum());
        for run in runs {
            match run.from {
                Some(from) => {
                    let words = self.words.words().get(from..from.checked_add(run.len)?)?;
                    let guess = |(&base, &drift)| Guess { base, drift, is_new: false };
                    guesses.extend(words.iter().zip(&self.drift[from..]).map(guess));
                }
                None => {
                    guesses.extend((0..run.len).map(|_| Guess { base: 0, drift: 0, is_new: true }))
                }
            }
        }
        Some(guesses)
    }
}

#[derive(Clone, Copy)]
struct Guess {
    base: i64,
    drift: i64,
    is_new: bool,
}

impl Guess {
    fn expected(self) -> i64 {
        self.base.wrapping_add(self.drift)
    }
}

/// The length in bits of each field's last difference, and of its last new value.
fn usual_lengths(schema: &Schema) -> Vec<[u8; 2]> {
    vec![[0; 2]; schema.field_count()]
}

pub(super) fn encode(schema: &Schema, baseline: &Baseline, value: &Flat, out: &mut BitWriter) {
    let (words, mut runs) = (value.words(), Vec::new());
    schema.align(words, baseline.words.words(), &mut runs);
    out.small(runs.len() as u64);
    let mut next = 0;
    for run in &runs {
        out.large(run.len as u64);
        out.bit(run.from.is_some());
        if let Some(from) = run.from {
            out.large(zigzag(from as i64 - next as i64));
            next = from + run.len;
        }
    }

    let guesses = baseline.gather(&runs).expect("runs lie within what they were aligned with");
    let as_expected = |at: usize| {
        words[at..].iter().zip(&guesses[at..]).take_while(|(w, g)| **w == g.expected()).count()
    };
    let (mut usual, mut at, mut skip) = (usual_lengths(schema), 0, as_expected(0));
    out.small(skip as u64);
    schema.walk(|kind| {
        let (word, guess) = (*words.get(at)?, guesses[at]);
        at += 1;
        if let Some(left) = skip.checked_sub(1) {
            skip = left;
            return Some(word);
        }
        let [from_base, from_expected] =
            [guess.base, guess.expected()].map(|from| zigzag(word.wrapping_sub(from)));
        if guess.drift != 0 {
            out.bit(from_base < from_expected);
        }
        out.like(from_base.min(from_expected), &mut usual[kind.field][usize::from(guess.is_new)]);
        skip = as_expected(at);
        out.small(skip as u64);
        Some(word)
    });
}

pub(super) fn decode(schema: &Schema, baseline: &Baseline, bits: &mut BitReader<'_>) -> Read<Flat> {
    let (mut runs, mut next, mut total) = (Vec::new(), 0_i64, 0);
    for _ in 0..bits.small::<u32>()? {
        let (len, mut from) = (bits.large::<usize>()?, None);
        total = len.saturating_add(total);
        if total > MAX_WORDS {
            return Err(Rejected::Malformed);
        }
        if bits.bit()? {
            let start = next.saturating_add(unzigzag(bits.large()?));
            (from, next) = (Some(narrow(start)?), start.saturating_add(len as i64));
        }
        runs.push(Run { from, len });
    }

    let guesses = baseline.gather(&runs).ok_or(Rejected::Malformed)?;
    let (mut usual, mut words) = (usual_lengths(schema), Vec::with_capacity(total));
    let mut skip = bits.small::<usize>()?;
    let walked = schema.walk(|kind| {
        let guess = *guesses.get(words.len())?;
        let mut word = guess.expected();
        if let Some(left) = skip.checked_sub(1) {
            skip = left;
        } else {
            if guess.drift != 0 && bits.bit().ok()? {
                word = guess.base;
            }
            let difference = bits.like(&mut usual[kind.field][usize::from(guess.is_new)]).ok()?;
            word = word.wrapping_add(unzigzag(difference));
            skip = bits.small().ok()?;
        }
        words.push(word);
        Some(word)
    });
    if walked.is_none() || words.len() != total || skip != 0 {
        return Err(Rejected::Malformed);
    }
    schema.check(&words)?;
    Ok(Flat::from(words))
}
