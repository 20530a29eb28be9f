//! One column's turns, from numbers in one of four forms.

use super::streams::{Scale, TokenReader, Tokens};
use super::{Budget, Turn};
use crate::replay::bytes::Malformed;

/// What a column's numbers are.
#[derive(Clone, Copy)]
enum Form {
    /// What is added in each row that differs: a score.
    Steps,
    /// The value in each row that differs: where successive events happen.
    Levels,
    /// Each new rate: a countdown, or a walk at a few speeds.
    Rates,
    /// Each change of rate, less what the one before leads to expect: aim, or a slide round a curve.
    Bends,
}

const FORMS: [Form; 4] = [Form::Steps, Form::Levels, Form::Rates, Form::Bends];

/// A column's first value, and the rows in which it exists.
#[derive(Clone, Copy)]
pub(super) struct Life {
    pub(super) first: i64,
    pub(super) born: u32,
    /// The first row without it.
    pub(super) gone: u32,
}

/// A column's latest turn.
#[derive(Clone, Copy, Default)]
struct Course {
    row: u32,
    rate: i64,
    /// By how much the turn changed the rate.
    bend: i64,
}

impl Course {
    /// A gentle bend tends to go on in the next row. A sharp one is a collision or a key.
    #[inline]
    fn expected_rate(self, row: u32) -> i64 {
        let goes_on = row == self.row + 1 && self.bend.unsigned_abs() < 1024;
        self.rate.wrapping_add(if goes_on { (3 * self.bend) >> 2 } else { 0 })
    }

    #[inline]
    fn follow(&mut self, Turn { row, rate, .. }: Turn) {
        *self = Self { row, rate, bend: rate.wrapping_sub(self.rate) };
    }
}

fn tokens_for(count: u64) -> Tokens {
    if count == 1 { Tokens::Births } else { Tokens::Changes }
}

/// Appends the turns of a column whose head is `head`. Here a life ends with the table.
pub(super) fn read(
    head: usize,
    column: u32,
    life: Life,
    source: &mut TokenReader<'_>,
    budget: &mut Budget,
    turns: &mut Vec<Turn>,
) -> Result<(), Malformed> {
    let (form, count) = (FORMS[head % FORMS.len()], head / FORMS.len());
    budget.spend(2 * count)?;
    let (tokens, mut scale) = (tokens_for(count as u64), Scale::default());
    let (mut course, mut value) = (Course { row: life.born, ..Course::default() }, life.first);
    let is_stepwise = matches!(form, Form::Steps | Form::Levels);
    let halt = |course: Course| Turn { column, row: course.row + 1, rate: 0 };
    for _ in 0..count {
        let (gap, number) = source.number(tokens, &mut scale)?;
        let row = course.row + 1 + gap as u32;
        if row >= life.gone {
            return Err("a change names a missing row".into());
        }
        if is_stepwise && gap > 0 && course.rate != 0 {
            turns.push(halt(course));
        }
        let rate = match form {
            Form::Steps | Form::Rates => number,
            Form::Levels => number.wrapping_sub(std::mem::replace(&mut value, number)),
            Form::Bends => number.wrapping_add(course.expected_rate(row)),
        };
        let turn = Turn { column, row, rate };
        turns.push(turn);
        course.follow(turn);
    }
    if is_stepwise && course.row + 1 < life.gone {
        turns.push(halt(course));
    }
    Ok(())
}
