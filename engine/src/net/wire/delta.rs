//! Delta-codes a value against a baseline that the receiver has.
//!
//! Most of what moves keeps moving as it did. So each word is expected to carry
//! on at the rate that it had between two earlier values, and only the words
//! that do something else are sent. Each field learns within the value how
//! often that is, so a bullet in flight costs a fraction of a bit.

use super::arithmetic::{Decoder, Encoder, Odds};
use super::bits::{BitReader, BitWriter, Read};
use super::{Rejected, runs};
use crate::math::{bit_length, unzigzag, zigzag};
use crate::schema::{Flat, Run, Schema};
use crate::sim::Tick;

/// What is known of a word's past.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum History {
    #[default]
    Unborn,
    Still,
    Moving,
}

#[derive(Clone, Copy, Default)]
struct Guess {
    base: i64,
    expected: i64,
    history: History,
}

/// A value as it was on an earlier tick.
#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    pub(super) tick: Tick,
    pub(super) value: &'a Flat,
}

/// What both sides know of a value before it is sent.
#[derive(Default)]
pub(super) struct Baseline {
    words: Flat,
    guesses: Vec<Guess>,
}

impl Baseline {
    /// For the value at `tick`, from the one at `base` and perhaps one still earlier.
    pub(super) fn new(
        schema: &Schema,
        tick: Tick,
        base: Sample<'_>,
        earlier: Option<Sample<'_>>,
    ) -> Self {
        let Sample { tick: base_tick, value: base } = base;
        let still = |&base: &i64| Guess { base, expected: base, history: History::Still };
        let mut guesses: Vec<_> = base.words().iter().map(still).collect();
        if let Some(Sample { tick: earlier_tick, value: earlier }) = earlier {
            let past = i64::from(base_tick.since(earlier_tick)).max(1);
            let (ahead, mut runs) = (i64::from(tick.since(base_tick)), Vec::new());
            schema.align(base.words(), earlier.words(), &mut runs);
            let old_words =
                |run: Run| (0..run.len).map(move |i| Some(earlier.words()[run.from? + i]));
            for (guess, old) in guesses.iter_mut().zip(runs.into_iter().flat_map(old_words)) {
                if old != Some(guess.base) {
                    let change = old.map(|old| guess.base.wrapping_sub(old));
                    let rate = change.filter(|change| change % past == 0).unwrap_or(0) / past;
                    guess.expected = guess.base.wrapping_add(rate.wrapping_mul(ahead));
                    guess.history = History::Moving;
                }
            }
        }
        Self { words: base.clone(), guesses }
    }

    /// A guess for each word of the new value.
    fn gather(&self, runs: &[Run]) -> Option<Vec<Guess>> {
        let mut guesses = Vec::with_capacity(runs.iter().map(|run| run.len).sum());
        runs.iter().try_for_each(|run| run.gather(&self.guesses, &mut guesses))?;
        Some(guesses)
    }
}

/// What the words so far have taught about one field.
#[derive(Clone, Copy)]
struct Field {
    last: i64,
    /// By history: whether a word is not as expected.
    surprises: [Odds; 3],
    /// For old words and new ones: whether such a word is nearer its fallback, and then whether it is that.
    fallbacks: [[Odds; 2]; 2],
    /// The usual length in bits of a miss: of an old word, a new one, and a new one's fallback.
    lengths: [Option<u32>; 3],
}

struct Model {
    fields: Vec<Field>,
    /// The latest word that is no small count or flag. Ids tend to come twice.
    echo: i64,
}

impl Model {
    fn new(schema: &Schema) -> Self {
        let surprises = [Odds([4, 20]), Odds([22, 2]), Odds::EVEN];
        let field =
            Field { last: 0, surprises, fallbacks: [[Odds([16, 8]); 2]; 2], lengths: [None; 3] };
        Self { fields: vec![field; schema.field_count()], echo: 0 }
    }

    /// The second guess for a word that is not as expected: an old word has
    /// stopped, or a new one is like its neighbour's.
    fn fallback(&self, field: usize, guess: Guess) -> Option<i64> {
        let fallback = match (guess.history, self.fields[field].last) {
            (History::Unborn, 0) => self.echo,
            (History::Unborn, last) => last,
            _ => guess.base,
        };
        (fallback != guess.expected).then_some(fallback)
    }

    fn learn(&mut self, field: usize, word: i64) -> i64 {
        self.fields[field].last = word;
        if word.unsigned_abs() > 255 {
            self.echo = word;
        }
        word
    }

    fn put(&mut self, number: usize, word: i64, guess: Guess, out: &mut Encoder<'_>) {
        out.answer(
            word != guess.expected,
            &mut self.fields[number].surprises[guess.history as usize],
        );
        if word == guess.expected {
            return;
        }
        let miss = |from: i64| zigzag(word.wrapping_sub(from));
        let fallback = self.fallback(number, guess);
        let chosen = fallback.filter(|&fallback| miss(fallback) < miss(guess.expected));
        let (field, is_new) =
            (&mut self.fields[number], usize::from(guess.history == History::Unborn));
        if fallback.is_some() {
            out.answer(chosen.is_some(), &mut field.fallbacks[is_new][0]);
        }
        if let Some(chosen) = chosen {
            out.answer(chosen == word, &mut field.fallbacks[is_new][1]);
        }
        if chosen != Some(word) {
            let usual = &mut field.lengths[is_new * (1 + usize::from(chosen.is_some()))];
            put_miss(miss(chosen.unwrap_or(guess.expected)), usual, out);
        }
    }

    fn take(&mut self, number: usize, guess: Guess, code: &mut Decoder<'_>) -> Option<i64> {
        if !code.answer(&mut self.fields[number].surprises[guess.history as usize]) {
            return Some(guess.expected);
        }
        let fallback = self.fallback(number, guess);
        let (field, is_new) =
            (&mut self.fields[number], usize::from(guess.history == History::Unborn));
        let chosen = fallback.filter(|_| code.answer(&mut field.fallbacks[is_new][0]));
        if chosen.is_some() && code.answer(&mut field.fallbacks[is_new][1]) {
            return chosen;
        }
        let miss =
            take_miss(&mut field.lengths[is_new * (1 + usize::from(chosen.is_some()))], code)?;
        Some(chosen.unwrap_or(guess.expected).wrapping_add(unzigzag(miss)))
    }
}

/// The first length of a field goes in 5 bits, or 11 from this one on.
const LONG: u64 = 31;

/// A number above 0: its length in bits, near the usual one, then its bits below the leading one.
fn put_miss(miss: u64, usual: &mut Option<u32>, out: &mut Encoder<'_>) {
    let (length, wide) = (bit_length(miss), u64::from(bit_length(miss)));
    if let Some(usual) = *usual {
        let step = zigzag(i64::from(length) - i64::from(usual));
        (0..=step / 2).for_each(|pair| out.bits((pair == step / 2).into(), 1));
        out.bits(step, 1);
    } else {
        out.bits(wide.min(LONG), 5);
        out.bits(wide.saturating_sub(LONG), if wide < LONG { 0 } else { 6 });
    }
    out.bits(miss, length - 1);
    *usual = Some((usual.unwrap_or(length) + length).div_ceil(2));
}

fn take_miss(usual: &mut Option<u32>, code: &mut Decoder<'_>) -> Option<u64> {
    let length = if let Some(usual) = *usual {
        let pairs = (0..64_u64).find(|_| code.bits(1) == 1)?;
        i64::from(usual) + unzigzag(2 * pairs + code.bits(1))
    } else {
        let short = code.bits(5);
        (short + code.bits(if short < LONG { 0 } else { 6 })) as i64
    };
    let length = u32::try_from(length).ok().filter(|length| (1..=64).contains(length))?;
    *usual = Some((usual.unwrap_or(length) + length).div_ceil(2));
    Some(1_u64 << (length - 1) | code.bits(length - 1))
}

pub(super) fn encode(schema: &Schema, baseline: &Baseline, value: &Flat, out: &mut BitWriter) {
    let mut runs = Vec::new();
    schema.align(value.words(), baseline.words.words(), &mut runs);
    runs::encode(&runs, baseline.guesses.len(), out);

    let guesses = baseline.gather(&runs).expect("runs lie within what they were aligned with");
    let (mut model, mut code) = (Model::new(schema), Encoder::new(out));
    let mut words = value.words().iter().zip(guesses);
    schema.walk(|kind| {
        let (&word, guess) = words.next()?;
        model.put(kind.field, word, guess, &mut code);
        Some(model.learn(kind.field, word))
    });
    code.finish();
}

pub(super) fn decode(schema: &Schema, baseline: &Baseline, bits: &mut BitReader<'_>) -> Read<Flat> {
    let guesses = baseline.gather(&runs::decode(baseline.guesses.len(), bits)?);
    let guesses = guesses.ok_or(Rejected::Malformed)?;
    let (mut model, mut code) = (Model::new(schema), Decoder::new(bits));
    let mut words = Vec::with_capacity(guesses.len());
    let walked = schema.walk(|kind| {
        let word = model.take(kind.field, *guesses.get(words.len())?, &mut code)?;
        words.push(word);
        Some(model.learn(kind.field, word))
    });
    if walked.is_none() || words.len() != guesses.len() {
        return Err(Rejected::Malformed);
    }
    code.finish(bits)?;
    schema.check(&words)?;
    Ok(Flat::from(words))
}
