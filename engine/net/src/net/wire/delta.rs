//! Delta-codes a value against a baseline that the receiver has.
//!
//! Most of what moves keeps moving as it did. So each word is expected to carry
//! on at the rate that it had between two earlier values, and only the words
//! that do something else are sent. Each field learns within the value how
//! often that is, so a bullet in flight costs a fraction of a bit.
//!
//! Where many words in a row have stood still, one number says how many of them
//! still do, and neither side looks at those again.

use super::baseline::{Baseline, Guess, Guesses, History};
use super::bits::{BitReader, Read, WriteCodes, code_miss};
use super::{Rejected, runs};
use crate::bits::{BitPacker, unzigzag, zigzag};
use crate::range::{Coder, Decoder, Encoder, Odds};
use crate::schema::{Flat, Schema, Walker, Word, WordRun};

/// From so many words that have stood still, their count is sent. Changes come in groups, so as many
/// words after one are coded singly.
const MIN_UNCHANGED: usize = 64;

/// How often a question was answered no and yes, in sixteenths, starting from a guess.
///
/// [`Odds`] that learn by themselves forget after 48 answers, which suits a long file. Within one
/// large value that costs several percent, where surprises are rare.
#[derive(Clone, Copy)]
struct Counts([u16; 2]);

impl Counts {
    #[inline]
    fn code(&mut self, coder: &mut impl Coder, answer: bool) -> bool {
        let [no, yes] = self.0.map(u32::from);
        let answer = coder.answer(&mut Odds::new(((no << 16) / (no + yes)).max(1) as u16), answer);
        let count = &mut self.0[usize::from(answer)];
        *count = count.saturating_add(16);
        answer
    }
}

/// What the words so far have taught about one field.
#[derive(Clone, Copy)]
struct FieldModel {
    last: i64,
    /// By history: whether a word is not as expected.
    surprises: [Counts; 3],
    /// For old words and new ones: whether such a word is nearer its fallback, and then whether it is that.
    fallbacks: [[Counts; 2]; 2],
    /// The usual length in bits of a miss: of an old word, a new one, and a new one's fallback.
    lengths: [Option<u32>; 3],
}

struct DeltaModel {
    fields: Vec<FieldModel>,
    /// The latest word that is no small count or flag. Ids tend to come twice.
    last_large: i64,
    /// Whether words that have stood still all go on doing so.
    all_unchanged: Counts,
    /// The usual length of the count of those that do, if not all.
    unchanged_length: Option<u32>,
}

impl DeltaModel {
    fn new(schema: &Schema) -> Self {
        let field = FieldModel {
            last: 0,
            surprises: [Counts([4, 20]), Counts([22, 2]), Counts([12, 12])],
            fallbacks: [[Counts([16, 8]); 2]; 2],
            lengths: [None; 3],
        };
        Self {
            fields: vec![field; schema.field_count()],
            last_large: 0,
            all_unchanged: Counts([4, 20]),
            unchanged_length: None,
        }
    }

    /// The second guess for a word that is not as expected: an old word has
    /// stopped, or a new one is like its neighbour's.
    fn fallback(&self, field: usize, guess: Guess) -> Option<i64> {
        let fallback = match (guess.history, self.fields[field].last) {
            (History::New, 0) => self.last_large,
            (History::New, last) => last,
            _ => guess.base,
        };
        (fallback != guess.expected).then_some(fallback)
    }

    fn learn(&mut self, field: usize, word: i64) -> i64 {
        self.fields[field].last = word;
        if word.unsigned_abs() > 255 {
            self.last_large = word;
        }
        word
    }

    #[inline]
    fn code_word(
        &mut self,
        coder: &mut impl Coder,
        number: usize,
        guess: Guess,
        word: i64,
    ) -> Option<i64> {
        let surprises = &mut self.fields[number].surprises[guess.history as usize];
        if !surprises.code(coder, word != guess.expected) {
            return Some(guess.expected);
        }
        let miss = |from: i64| zigzag(word.wrapping_sub(from));
        let fallback = self.fallback(number, guess);
        let is_new = usize::from(guess.history == History::New);
        let FieldModel { fallbacks, lengths, .. } = &mut self.fields[number];
        let [is_nearer, is_exact] = &mut fallbacks[is_new];
        let chosen = fallback.filter(|&it| is_nearer.code(coder, miss(it) < miss(guess.expected)));
        if chosen.is_some() && is_exact.code(coder, chosen == Some(word)) {
            return chosen;
        }
        let from = chosen.unwrap_or(guess.expected);
        let usual = &mut lengths[is_new * (1 + usize::from(chosen.is_some()))];
        let coded = code_miss(miss(from), usual, |count, part| Some(coder.bits(count, part)))?;
        Some(from.wrapping_add(unzigzag(coded)))
    }

    /// Codes how many of the next `words` are those of `still`.
    fn code_unchanged(
        &mut self,
        coder: &mut impl Coder,
        still: &[i64],
        words: &[i64],
    ) -> Option<usize> {
        if self.all_unchanged.code(coder, words.starts_with(still)) {
            return Some(still.len());
        }
        let count = still.iter().zip(words).take_while(|(old, new)| old == new).count();
        let bits = |count, part| Some(coder.bits(count, part));
        let count = code_miss(count as u64 + 1, &mut self.unchanged_length, bits)? - 1;
        usize::try_from(count).ok().filter(|&count| count < still.len())
    }
}

/// Takes a value through the code, in either direction.
struct ValueCoder<'a, C> {
    coder: &'a mut C,
    model: DeltaModel,
    guesses: Guesses<'a>,
    /// A writer's words that are still to come. A reader has none.
    unsent: &'a [i64],
    /// A reader's words so far.
    received: Vec<i64>,
    /// The next words, which both sides know.
    agreed: &'a [i64],
    /// How many words after those are coded singly.
    singles: usize,
}

impl<C: Coder> ValueCoder<'_, C> {
    #[inline]
    fn advance(&mut self, words: &[i64]) -> Option<()> {
        match C::WRITES {
            true => self.unsent = self.unsent.get(words.len()..)?,
            false => self.received.extend_from_slice(words),
        }
        Some(())
    }
}

impl<C: Coder> Walker for ValueCoder<'_, C> {
    #[inline]
    fn next(&mut self, kind: Word) -> Option<i64> {
        if self.singles == 0
            && self.agreed.is_empty()
            && self.guesses.still().len() >= MIN_UNCHANGED
        {
            let still = self.guesses.still();
            self.agreed = &still[..self.model.code_unchanged(self.coder, still, self.unsent)?];
            self.singles = if self.agreed.len() < still.len() { MIN_UNCHANGED } else { 0 };
            self.guesses.pass(self.agreed.len());
            self.advance(self.agreed)?;
        }
        if let Some(&word) = self.agreed.split_off_first() {
            return Some(word);
        }
        self.singles = self.singles.saturating_sub(1);
        let (guess, word) = (self.guesses.next()?, self.unsent.first().copied().unwrap_or(0));
        let word = self.model.code_word(self.coder, kind.field, guess, word)?;
        self.advance(&[word])?;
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

/// Writes `unsent`, or gives the words that it has read. `None` unless they are exactly one value.
fn code_value<C: Coder>(
    coder: &mut C,
    schema: &Schema,
    baseline: &Baseline,
    runs: &[WordRun],
    unsent: &[i64],
) -> Option<Vec<i64>> {
    let words = if C::WRITES { 0 } else { runs.iter().map(|run| run.len).sum() };
    let mut value = ValueCoder {
        coder,
        model: DeltaModel::new(schema),
        guesses: baseline.guesses(runs),
        unsent,
        received: Vec::with_capacity(words),
        agreed: &[],
        singles: 0,
    };
    schema.walk_with(&mut value)?;
    (value.agreed.is_empty() && value.guesses.next().is_none()).then_some(value.received)
}

pub(super) fn encode(schema: &Schema, baseline: &Baseline, value: &Flat, out: &mut BitPacker) {
    let (mut runs, mut encoder) = (Vec::new(), Encoder::default());
    schema.align(value.words(), baseline.words(), &mut runs);
    runs::encode(&runs, baseline.words().len(), out);
    code_value(&mut encoder, schema, baseline, &runs, value.words())
        .expect("it is a value of the schema");
    out.range_code(encoder);
}

pub(super) fn decode(schema: &Schema, baseline: &Baseline, bits: &mut BitReader<'_>) -> Read<Flat> {
    let runs = runs::decode(baseline.words().len(), bits)?;
    let code = bits.peek_range_code();
    let mut decoder = Decoder::new(&code);
    let words =
        code_value(&mut decoder, schema, baseline, &runs, &[]).ok_or(Rejected::Malformed)?;
    // A decoder reads zeros past the end, so only this shows a code that is cut off.
    bits.skip(decoder.delimited_bits())?;
    schema.check(&words)?;
    Ok(Flat::from(words))
}
