//! Delta-codes a value against a baseline that the receiver has.
//!
//! Most of what moves keeps moving as it did. So each word is expected to carry
//! on at the rate that it had between two earlier values, and only the words
//! that do something else are sent. Each field learns within the value how
//! often that is, so a bullet in flight costs a fraction of a bit.
//!
//! Where many words in a row have stood still, one number says how many of them
//! still do, and neither side looks at those again.

use super::arithmetic::{Decoder, Encoder, Odds};
use super::baseline::{Baseline, Guess, Guesses, History};
use super::bits::{BitReader, BitWriter, Read};
use super::{Rejected, runs};
use crate::bits::{bit_length, unzigzag, zigzag};
use crate::schema::{Flat, Schema, Walker, Word};

/// From so many words that have stood still, their count is sent. Changes come in groups, so as many
/// words after one are coded singly.
const MIN_CALM: usize = 64;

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
    /// Whether words that have stood still all go on doing so.
    stays_calm: Odds,
    /// The usual length of the count of those that do, if not all.
    calm_length: Option<u32>,
}

impl Model {
    fn new(schema: &Schema) -> Self {
        let surprises = [Odds([4, 20]), Odds([22, 2]), Odds::EVEN];
        let field =
            Field { last: 0, surprises, fallbacks: [[Odds([16, 8]); 2]; 2], lengths: [None; 3] };
        Self {
            fields: vec![field; schema.field_count()],
            echo: 0,
            stays_calm: Odds([4, 20]),
            calm_length: None,
        }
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

/// One direction of the code.
trait Side {
    /// Codes the next word.
    fn word(&mut self, model: &mut Model, field: usize, guess: Guess) -> Option<i64>;

    /// Codes how many of the next words are those of `still`.
    fn calm(&mut self, model: &mut Model, still: &[i64]) -> Option<usize>;

    /// The next words are these, which need no code.
    fn keep(&mut self, words: &[i64]);
}

struct Sender<'a> {
    code: Encoder<'a>,
    rest: &'a [i64],
}

impl Side for Sender<'_> {
    #[inline]
    fn word(&mut self, model: &mut Model, field: usize, guess: Guess) -> Option<i64> {
        let word = *self.rest.split_off_first()?;
        model.put(field, word, guess, &mut self.code);
        Some(word)
    }

    fn calm(&mut self, model: &mut Model, still: &[i64]) -> Option<usize> {
        let stays_calm = self.rest.starts_with(still);
        self.code.answer(stays_calm, &mut model.stays_calm);
        if stays_calm {
            return Some(still.len());
        }
        let count = still.iter().zip(self.rest).position(|(old, new)| old != new)?;
        put_miss(count as u64 + 1, &mut model.calm_length, &mut self.code);
        Some(count)
    }

    fn keep(&mut self, words: &[i64]) {
        self.rest = &self.rest[words.len()..];
    }
}

struct Receiver<'a> {
    code: Decoder<'a>,
    words: Vec<i64>,
}

impl Side for Receiver<'_> {
    #[inline]
    fn word(&mut self, model: &mut Model, field: usize, guess: Guess) -> Option<i64> {
        model.take(field, guess, &mut self.code).inspect(|&word| self.words.push(word))
    }

    fn calm(&mut self, model: &mut Model, still: &[i64]) -> Option<usize> {
        if self.code.answer(&mut model.stays_calm) {
            return Some(still.len());
        }
        let count = take_miss(&mut model.calm_length, &mut self.code)? - 1;
        usize::try_from(count).ok().filter(|&count| count < still.len())
    }

    fn keep(&mut self, words: &[i64]) {
        self.words.extend_from_slice(words);
    }
}

/// Takes a value through the code, in either direction.
struct Passage<'a, S> {
    side: S,
    model: Model,
    guesses: Guesses<'a>,
    /// The next words, which both sides know.
    agreed: &'a [i64],
    /// How many words after those are coded singly.
    singles: usize,
}

impl<S: Side> Walker for Passage<'_, S> {
    #[inline]
    fn next(&mut self, kind: Word) -> Option<i64> {
        if self.singles == 0 && self.agreed.is_empty() && self.guesses.still().len() >= MIN_CALM {
            let still = self.guesses.still();
            self.agreed = &still[..self.side.calm(&mut self.model, still)?];
            self.singles = if self.agreed.len() < still.len() { MIN_CALM } else { 0 };
            self.guesses.pass(self.agreed.len());
            self.side.keep(self.agreed);
        }
        if let Some(&word) = self.agreed.split_off_first() {
            return Some(word);
        }
        self.singles = self.singles.saturating_sub(1);
        let word = self.side.word(&mut self.model, kind.field, self.guesses.next()?)?;
        Some(self.model.learn(kind.field, word))
    }

    #[inline]
    fn known(&self) -> &[i64] {
        self.agreed
    }

    fn pass(&mut self, words: usize) {
        self.agreed = &self.agreed[words..];
    }
}

/// `None` unless the words are exactly one value.
fn pass_through<S: Side>(schema: &Schema, guesses: Guesses<'_>, side: S) -> Option<S> {
    let mut passage = Passage { side, model: Model::new(schema), guesses, agreed: &[], singles: 0 };
    schema.walk_with(&mut passage)?;
    (passage.agreed.is_empty() && passage.guesses.next().is_none()).then_some(passage.side)
}

pub(super) fn encode(schema: &Schema, baseline: &Baseline, value: &Flat, out: &mut BitWriter) {
    let mut runs = Vec::new();
    schema.align(value.words(), baseline.words(), &mut runs);
    runs::encode(&runs, baseline.words().len(), out);
    let sender = Sender { code: Encoder::new(out), rest: value.words() };
    pass_through(schema, baseline.guesses(&runs), sender)
        .expect("it is a value of the schema")
        .code
        .finish();
}

pub(super) fn decode(schema: &Schema, baseline: &Baseline, bits: &mut BitReader<'_>) -> Read<Flat> {
    let runs = runs::decode(baseline.words().len(), bits)?;
    let words = Vec::with_capacity(runs.iter().map(|run| run.len).sum());
    let receiver =
        pass_through(schema, baseline.guesses(&runs), Receiver { code: Decoder::new(bits), words });
    let Receiver { code, words } = receiver.ok_or(Rejected::Malformed)?;
    code.finish(bits)?;
    schema.check(&words)?;
    Ok(Flat::from(words))
}
