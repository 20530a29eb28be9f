//! Codes one word against what its past leads to expect.
//!
//! A word is expected to go on at its rate, which for most is 0. All that a row says of it is
//! whether it did. For a *miss*, the row names the best of several guesses, and how far off that is.

use super::memory::{Known, Memory, sequel};
use super::number::{Sizes, at_distance, distance, minus, ordered, plus, signed, wrapped};
use crate::range::{Coder, Odds};
use crate::schema::plan::Number;

/// Where a word that missed may be instead. The numbers are the file's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Guess {
    /// Where it was.
    #[default]
    Stay,
    /// One more step like the last.
    Step,
    /// That, bent as the last step was: aim, or a fall.
    Bend,
    Zero,
    /// What followed this value last time: an animation.
    Follower,
    /// The step that followed this step last time: a jump.
    Stride,
    /// What it was when this tick ran before.
    Again,
    /// The step of the word that it has moved with lately: an input, and the field that it sets.
    Link,
    /// A step by another field of its item: a position, and its velocity.
    Sibling,
    /// A value that the field has had: a pad's stick.
    Known,
    /// A step that the field has made: a walk at a few speeds.
    KnownStep,
}

const GUESSES: [Guess; 11] = {
    use Guess::*;
    [Stay, Step, Bend, Zero, Follower, Stride, Again, Link, Sibling, Known, KnownStep]
};

/// How far a sibling may be.
const SIBLING_REACH: usize = 16;

/// When a row is.
#[derive(Clone, Copy, Default)]
pub(super) struct Moment {
    /// Counts the rows of its series.
    pub(super) row: u32,
    /// Its tick, or for a series without ticks its row.
    pub(super) clock: i64,
    /// Since the row before. A rollback makes it negative.
    pub(super) elapsed: i64,
    /// Whether the series has ever gone back, and whether it has been at this tick before.
    pub(super) goes_back: bool,
    pub(super) is_again: bool,
}

/// The past of a word that has missed. The others need none.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    /// Its word's position in the item.
    pub(super) at: u32,
    /// What is added to the word's bits on each tick.
    pub(super) rate: i64,
    pub(super) number: Number,
    /// Of its last miss: the row, the step, by how much that differed from the one before, and the
    /// rate that would repeat it.
    row: u32,
    step: i64,
    bend: i64,
    pace: i64,
    guess: Guess,
    /// Whether it had missed in the row before that one too, or was moving.
    was_busy: bool,
    /// Its place in the [`Memory`], that of its link, and the link's count when last seen.
    place: u16,
    link: u16,
    link_count: u8,
}

impl Cell {
    pub(super) fn new(at: usize, number: Number, memory: &mut Memory) -> Self {
        Self { at: at as u32, number, place: memory.next_place(), ..Self::default() }
    }
}

/// What is known of one field of all the items that have it.
pub(super) struct Field {
    /// Tells its entries in [`Memory::sequels`] from those of other fields.
    salt: u64,
    misses: [Odds; 72],
    is_same_guess: [[Odds; 2]; GUESSES.len()],
    guesses: [[Odds; 16]; 2],
    /// How much each guess has been in use lately.
    uses: [u16; GUESSES.len()],
    errors: [Sizes; GUESSES.len()],
    /// Of values, and of steps.
    known: [Known; 2],
    positions: [Sizes; 2],
    sibling: isize,
    inexact: u32,
    /// For a word that was busy or not, how often each of three rates would have been right after a
    /// miss: the miss's own pace, none, and the one that followed last time.
    votes: [[u8; 3]; 2],
    following_rates: [i64; 2],
}

/// The word to code, and what surrounds it.
pub(super) struct Spot<'a> {
    /// Those of its item: the new ones before `at`, and the expected ones from there on.
    pub(super) words: &'a [i64],
    pub(super) at: usize,
    /// Tells its item from others.
    pub(super) item: u32,
    /// Whether it may be given a rate. A tag may not.
    pub(super) may_move: bool,
}

impl Field {
    pub(super) fn new(salt: u64) -> Self {
        Self {
            salt: 4 * salt,
            misses: [Odds::default(); _],
            is_same_guess: Default::default(),
            guesses: Default::default(),
            uses: [0; _],
            errors: Default::default(),
            known: Default::default(),
            positions: Default::default(),
            sibling: 0,
            inexact: 0,
            votes: [[0; 3]; 2],
            following_rates: [0; 2],
        }
    }

    /// Codes whether a word is not the `expected` one.
    #[inline(always)]
    pub(super) fn code_is_miss<C: Coder>(
        &mut self,
        coder: &mut C,
        past: Option<(&mut Cell, &Memory, &Moment)>,
        expected: i64,
        follows_miss: bool,
        is_miss: bool,
    ) -> bool {
        let situation = past.map_or(0, |(cell, memory, moment)| {
            let age = match moment.row.wrapping_sub(cell.row) {
                1 => 1 + usize::from(cell.was_busy),
                2 => 3,
                3..=8 => 4,
                _ => 5,
            };
            let (_, count) = memory.step_of(cell.link);
            let has_link_missed = std::mem::replace(&mut cell.link_count, count) != count;
            // A countdown stops at 0.
            let passes_zero = expected == cell.rate && cell.rate != 0;
            let sign = if has_link_missed && cell.guess == Guess::Link {
                1
            } else {
                2 * usize::from(passes_zero)
            };
            6 * age + 2 * sign + usize::from(cell.rate != 0)
        });
        coder.answer(&mut self.misses[2 * situation + usize::from(follows_miss)], is_miss)
    }

    /// Codes a word that has missed, and learns from it.
    pub(super) fn code_word<C: Coder>(
        &mut self,
        coder: &mut C,
        memory: &mut Memory,
        cell: &mut Cell,
        spot: &Spot<'_>,
        moment: &Moment,
        truth: i64,
    ) -> i64 {
        let (number, elapsed) = (cell.number, moment.elapsed.max(0));
        let drift = cell.rate.wrapping_mul(elapsed);
        let before = wrapped(number, spot.words[spot.at].wrapping_sub(drift));
        let is_fresh = moment.row.wrapping_sub(cell.row) != 1;
        let step = match is_fresh {
            true => minus(number, before, wrapped(number, before.wrapping_sub(drift))),
            false => cell.step,
        };
        // Floats that differ only by rounding are the same step.
        let rough = match number {
            Number::F32 => (step + 0x800) >> 12,
            Number::F64 => step.wrapping_add(1 << 31) >> 32,
            _ => step,
        };
        let owner = self.salt ^ u64::from(spot.item) << 32;
        let again = sequel(owner + 2 + ((spot.at as u64) << 24), moment.clock);
        let sequels = [sequel(self.salt, before), sequel(self.salt + 1, rough), again];
        let bend = if is_fresh { 0 } else { cell.bend };
        let past = Past { number, before, step, bend, sequels, link: cell.link };

        let (guess, position) = match C::WRITES {
            true => self.choose(&past, memory, spot, moment, cell.guess, truth),
            false => Default::default(),
        };
        let busy = usize::from(!is_fresh);
        let guess = match coder
            .answer(&mut self.is_same_guess[cell.guess as usize][busy], guess == cell.guess)
        {
            true => cell.guess,
            false => GUESSES[coder.symbol(&mut self.guesses[busy], guess as usize) % GUESSES.len()],
        };
        let position = match guess {
            Guess::Known | Guess::KnownStep => {
                let which = usize::from(guess == Guess::KnownStep);
                let from =
                    self.known[which].position(ordered(number, [before, step][which])) as i64;
                self.known[which].credit = (self.known[which].credit + 4).min(256);
                from.wrapping_add(self.positions[which].code(coder, position as i64 - from))
                    as usize
            }
            _ => 0,
        };
        let guessed = self.guessed(guess, position, &past, memory, spot);
        let error = self.errors[guess as usize].code(coder, distance(number, guessed, truth));
        let word = at_distance(number, guessed, error);

        let made = minus(number, word, before);
        self.uses.iter_mut().for_each(|uses| *uses -= *uses / 32);
        self.uses[guess as usize] += 1024;
        (memory.sequels[sequels[0]], memory.sequels[sequels[1]]) = (word, made);
        if moment.goes_back {
            memory.sequels[again] = word;
        }
        if error != 0 {
            self.learn_from_error(error, &past, spot, word);
        }
        if made != 0 && (guess != Guess::Link || error != 0) {
            let maker = memory.maker_of(made);
            let (theirs, count) = memory.step_of(maker);
            if theirs == made && maker != cell.place {
                (cell.link, cell.link_count) = (maker, count);
            }
        }
        memory.publish(cell.place, made);
        memory.news.iter_mut().for_each(|news| news.push((cell.place, made)));

        let was_busy = !is_fresh || cell.rate != 0;
        if elapsed > 0 && spot.may_move {
            let moved = signed(number, word.wrapping_sub(before));
            let pace = if elapsed == 1 {
                moved
            } else if moved % elapsed == 0 {
                moved / elapsed
            } else {
                0
            };
            cell.rate =
                self.next_rate(cell, if is_fresh { cell.rate } else { pace }, pace, was_busy);
            cell.pace = pace;
        }
        (cell.row, cell.guess, cell.was_busy) = (moment.row, guess, was_busy);
        (cell.step, cell.bend) = (made, minus(number, made, step));
        word
    }

    /// Notes which rate was right after the cell's last miss, and picks the one after this miss.
    #[inline(always)]
    fn next_rate(&mut self, cell: &Cell, followed: i64, pace: i64, is_busy: bool) -> i64 {
        if cell.row != 0 {
            let last = usize::from(cell.was_busy);
            let rates =
                [cell.pace, 0, std::mem::replace(&mut self.following_rates[last], followed)];
            for (votes, rate) in self.votes[last].iter_mut().zip(rates) {
                *votes = *votes - *votes / 16 + 14 * u8::from(rate == followed);
            }
        }
        let [own, none, following] = self.votes[usize::from(is_busy)];
        if own > none && own >= following {
            pace
        } else if following > none {
            self.following_rates[usize::from(is_busy)]
        } else {
            0
        }
    }

    fn learn_from_error(&mut self, error: i64, past: &Past, spot: &Spot<'_>, word: i64) {
        let &Past { number, before, .. } = past;
        if error.unsigned_abs() < 8 {
            return;
        }
        self.known[0].add(ordered(number, word));
        self.known[1].add(ordered(number, minus(number, word, before)));
        // A search costs more than all the rest, so it soon becomes rare.
        self.inexact = self.inexact.wrapping_add(1);
        if self.inexact < 16 || self.inexact.is_multiple_of(16) {
            self.known.iter_mut().for_each(|known| known.credit += 1);
            let mut near = spot.at.saturating_sub(SIBLING_REACH)
                ..spot.words.len().min(spot.at + SIBLING_REACH);
            let fits = |&at: &usize| at != spot.at && plus(number, before, spot.words[at]) == word;
            self.sibling =
                near.find(fits).map_or(self.sibling, |at| at as isize - spot.at as isize);
        }
    }

    #[inline(always)]
    fn guessed(
        &self,
        guess: Guess,
        position: usize,
        past: &Past,
        memory: &Memory,
        spot: &Spot<'_>,
    ) -> i64 {
        let &Past { number, before, step, bend, sequels, link } = past;
        let known = |which: usize| ordered(number, self.known[which].get(position));
        let step = match guess {
            Guess::Stay => return before,
            Guess::Zero => return 0,
            Guess::Follower => return wrapped(number, memory.sequels[sequels[0]]),
            Guess::Again => return wrapped(number, memory.sequels[sequels[2]]),
            Guess::Known => return wrapped(number, known(0)),
            Guess::Step => step,
            Guess::Bend => plus(number, step, bend),
            Guess::Stride => memory.sequels[sequels[1]],
            Guess::Link => memory.step_of(link).0,
            Guess::Sibling => {
                spot.words.get(spot.at.wrapping_add_signed(self.sibling)).copied().unwrap_or(0)
            }
            Guess::KnownStep => known(1),
        };
        plus(number, before, step)
    }

    /// The guess that is likely to take the fewest bits. Only a writer needs it.
    #[inline(always)]
    fn choose(
        &self,
        past: &Past,
        memory: &Memory,
        spot: &Spot<'_>,
        moment: &Moment,
        last: Guess,
        truth: i64,
    ) -> (Guess, usize) {
        let number = past.number;
        let error = |guess, position| {
            Sizes::cost(distance(number, self.guessed(guess, position, past, memory, spot), truth))
        };
        if !matches!(last, Guess::Known | Guess::KnownStep) && error(last, 0) == 0 {
            return (last, 0);
        }
        let price = |guess: Guess| match guess == last {
            true => 0,
            false => 1 + (self.uses[guess as usize] | 512).leading_zeros(),
        };
        let mut best = (u32::MAX, Guess::Stay, 0);
        let mut offer = |guess, position, more: u32| {
            let cost = price(guess) + error(guess, position) + more;
            if cost < best.0 {
                best = (cost, guess, position);
            }
            best.0
        };
        offer(Guess::Stay, 0, 0);
        offer(Guess::Link, 0, 0);
        offer(Guess::Step, 0, 0);
        offer(Guess::Bend, 0, 0);
        offer(Guess::Zero, 0, 0);
        offer(Guess::Follower, 0, 0);
        let mut least = offer(Guess::Stride, 0, 0);
        if self.sibling != 0 {
            least = offer(Guess::Sibling, 0, 0);
        }
        if moment.is_again {
            least = offer(Guess::Again, 0, 0);
        }
        let wanted = [(truth, past.before), (minus(number, truth, past.before), past.step)];
        for ((guess, known), (wanted, from)) in
            [Guess::Known, Guess::KnownStep].into_iter().zip(&self.known).zip(wanted)
        {
            if least > 5
                && known.credit > 0
                && let Some(position) = known.nearest(ordered(number, wanted))
            {
                let from = known.position(ordered(number, from));
                least = offer(
                    guess,
                    position,
                    Sizes::cost(position as i64 - from as i64).saturating_sub(1),
                );
            }
        }
        (best.1, best.2)
    }
}

/// What the guesses are made of.
struct Past {
    number: Number,
    /// The word in the row before, the step that had led to that, and how that step had bent.
    before: i64,
    step: i64,
    bend: i64,
    /// Where [`Memory::sequels`] has what followed that word and that step, and this tick's word.
    sequels: [usize; 3],
    link: u16,
}
