//! What both sides expect of each word of a value before it is sent.

use crate::schema::{Flat, Schema, WordRun};
use crate::sim::Tick;

/// Equal words are passed over so many at once.
const BLOCK: usize = 32;

/// What is known of a word's past.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum History {
    #[default]
    New,
    Still,
    Moving,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Guess {
    pub(super) base: i64,
    pub(super) expected: i64,
    pub(super) history: History,
}

#[derive(Default)]
pub(super) struct Baseline {
    value: Flat,
    /// The position of each word that has moved, and where it is expected next.
    moving: Vec<(usize, i64)>,
}

impl Baseline {
    /// For the value at `tick`, from the one at `base` and perhaps one still earlier.
    pub(super) fn new(
        schema: &Schema,
        tick: Tick,
        (base_tick, base): (Tick, &Flat),
        earlier: Option<(Tick, &Flat)>,
    ) -> Self {
        let mut this = Self { value: base.clone(), moving: Vec::new() };
        let Some((earlier_tick, earlier)) = earlier else { return this };
        let past = i64::from(base_tick.since(earlier_tick)).max(1);
        let (ahead, mut runs, mut at) = (i64::from(tick.since(base_tick)), Vec::new(), 0);
        let (words, old) = (base.words(), earlier.words());
        schema.align(words, old, &mut runs);
        for WordRun { from, len } in runs {
            let start = at;
            at += len;
            let Some(from) = from else {
                this.moving.extend((start..at).map(|at| (at, words[at])));
                continue;
            };
            let blocks = words[start..at].chunks(BLOCK).zip(old[from..].chunks(BLOCK));
            let blocks = (start..).step_by(BLOCK).zip(blocks);
            for (first, (words, old)) in blocks.filter(|(_, (a, b))| a != b) {
                let pairs = (first..).zip(words.iter().zip(old));
                for (at, (&word, &old)) in pairs.filter(|(_, (a, b))| a != b) {
                    let change = word.wrapping_sub(old);
                    let rate = if change % past == 0 { change / past } else { 0 };
                    this.moving.push((at, word.wrapping_add(rate.wrapping_mul(ahead))));
                }
            }
        }
        this
    }

    pub(super) fn words(&self) -> &[i64] {
        self.value.words()
    }

    /// The guesses for a value that `runs` line up with this one. They lie within it.
    pub(super) fn guesses<'a>(&'a self, runs: &'a [WordRun]) -> Guesses<'a> {
        let run = WordRun { from: None, len: 0 };
        Guesses { baseline: self, words: self.words(), runs, run, moving: &[] }
    }
}

/// A guess for each word of a new value, in turn.
pub(super) struct Guesses<'a> {
    baseline: &'a Baseline,
    words: &'a [i64],
    runs: &'a [WordRun],
    /// What is left of the present run, and the moving words from there on.
    run: WordRun,
    moving: &'a [(usize, i64)],
}

impl<'a> Guesses<'a> {
    /// The next words, for as long as they are expected to stand still.
    #[inline]
    pub(super) fn still(&self) -> &'a [i64] {
        let WordRun { from: Some(from), len } = self.run else { return &[] };
        &self.words[from..self.moving.first().map_or(from + len, |&(at, _)| at.min(from + len))]
    }

    /// Moves past so many of those.
    #[inline]
    pub(super) fn pass(&mut self, count: usize) {
        self.run =
            WordRun { from: self.run.from.map(|from| from + count), len: self.run.len - count };
    }
}

impl Iterator for Guesses<'_> {
    type Item = Guess;

    #[inline]
    fn next(&mut self) -> Option<Guess> {
        while self.run.len == 0 {
            self.run = *self.runs.split_off_first()?;
            let all = &self.baseline.moving;
            self.moving = &all[all.partition_point(|&(at, _)| Some(at) < self.run.from)..];
        }
        let from = self.run.from;
        self.pass(1);
        let Some(from) = from else { return Some(Guess::default()) };
        let base = self.words[from];
        Some(match self.moving {
            &[(at, expected), ref rest @ ..] if at == from => {
                self.moving = rest;
                Guess { base, expected, history: History::Moving }
            }
            _ => Guess { base, expected: base, history: History::Still },
        })
    }
}
