//! An event's words as echoes of the states around it.
//!
//! An event mostly repeats ids and positions that the state has, or had a tick
//! ago. So each word becomes two: where it is found, and what is left over.

use crate::replay::bytes::Malformed;
use crate::schema::Flat;

/// The word is what is left over.
const NOWHERE: i64 = 0;
/// Where the last word was found.
const AGAIN: i64 = 1;
/// Just after that, as the next field of the same entity is.
const NEXT: i64 = 2;
/// This and a position.
const AT: i64 = 3;

/// A smaller word is as short as its position.
const MIN_MAGNITUDE: u64 = 256;
/// A search reads two whole states, so a step with many events gets only so many.
const MAX_SEARCHES: u32 = 32;
const MAX_STATE_WORDS: usize = 1 << 14;

/// The words of a step's state, and then those of the state recorded before it.
pub(super) struct Context<'a> {
    states: [&'a [i64]; 2],
    searches: u32,
}

impl<'a> Context<'a> {
    pub(super) fn new(state: &'a [i64], earlier: &'a [i64]) -> Self {
        Self { states: [state, earlier], searches: 0 }
    }

    /// Whether events may refer to `state`. A search of a large one would cost more than it saves.
    pub(super) fn takes(state: &Flat) -> bool {
        state.len() <= MAX_STATE_WORDS
    }

    pub(super) fn of(state: &'a Flat, earlier: &'a Flat) -> Self {
        let words = |state: &'a Flat| if Self::takes(state) { state.words() } else { &[] };
        Self::new(words(state), words(earlier))
    }

    fn get(&self, position: usize) -> Option<i64> {
        let [state, earlier] = self.states;
        state.get(position).or_else(|| earlier.get(position - state.len())).copied()
    }

    fn search(&mut self, word: i64) -> Option<usize> {
        let [state, earlier] = self.states;
        let find = |words: &[i64]| words.iter().position(|&known| known == word);
        self.searches += 1;
        let may_search = self.searches <= MAX_SEARCHES;
        may_search.then(|| find(state).or_else(|| Some(state.len() + find(earlier)?)))?
    }

    /// The code and the position of a word that is `word` or near it.
    fn locate(&mut self, word: i64, last: Option<usize>) -> Option<(i64, usize)> {
        let near = |code, position: usize, reach| {
            (self.get(position)?.abs_diff(word) <= reach).then_some((code, position))
        };
        let exact = last.and_then(|last| near(AGAIN, last, 0).or_else(|| near(NEXT, last + 1, 0)));
        let rough = last.and_then(|last| near(NEXT, last + 1, word.unsigned_abs() / 2));
        exact.or_else(|| self.search(word).map(|found| (AT + found as i64, found))).or(rough)
    }

    pub(super) fn encode(&mut self, words: &[i64], row: &mut Vec<i64>) {
        let mut last = None;
        for &word in words {
            let found = (word.unsigned_abs() >= MIN_MAGNITUDE).then(|| self.locate(word, last));
            row.extend(found.flatten().map_or([NOWHERE, word], |(code, position)| {
                last = Some(position);
                [code, word.wrapping_sub(self.get(position).unwrap_or(0))]
            }));
        }
    }

    pub(super) fn decode(&self, row: &[i64]) -> Result<Vec<i64>, Malformed> {
        let (pairs, []) = row.as_chunks() else { return Err("an event is unfinished".into()) };
        let mut last = None;
        let word = |&[code, rest]: &[i64; 2]| {
            last = match code {
                NOWHERE => return Some(rest),
                AGAIN => last,
                NEXT => Some(last? + 1),
                _ => usize::try_from(code.checked_sub(AT)?).ok(),
            };
            Some(self.get(last?)?.wrapping_add(rest))
        };
        let words: Option<_> = pairs.iter().map(word).collect();
        words.ok_or_else(|| "an event names a missing word".into())
    }
}
