//! Patterns in a desync that point to a cause without proving it. Each is worded as a guess.

use std::collections::BTreeMap;

use super::run::{Run, Side};
use crate::prose;
use crate::replay::{Header, Peer};
use crate::report::{Clue, Desync, DesyncKind, Located};
use crate::schema::Value;

/// Floats that are closer than this part of their size differ by rounding. It is some 80 units in
/// the last place of an `f32`, which a sum in another order stays within.
const ROUNDING: f64 = 1e-5;

/// The first two different values of a field.
fn two_values(located: &Located) -> Option<[&Value; 2]> {
    let mut values =
        located.field.values.iter().map(|(_, value)| value.as_ref().map(Value::present));
    let first = values.next()?;
    Some([first?, values.find(|other| *other != first)??])
}

fn float(value: &Value) -> Option<f64> {
    match value {
        Value::F32(_) | Value::F64(_) => value.to_f64(),
        // JSON has no such number, so a log spells it out.
        Value::Text(text) if text.starts_with("NaN") => Some(f64::NAN),
        _ => None,
    }
}

fn is_rounding(a: f64, b: f64) -> bool {
    a != b && (a - b).abs() < ROUNDING * a.abs().max(b.abs())
}

/// Whether two values are floats that differ only in their last digits.
pub(crate) fn differ_by_rounding(one: &Value, other: &Value) -> bool {
    float(one).zip(float(other)).is_some_and(|(a, b)| is_rounding(a, b))
}

/// The clues that the values of `fields` give, each with its sentence.
pub(crate) fn in_values(fields: &[Located], kind: DesyncKind) -> Vec<(Clue, String)> {
    let pairs = || fields.iter().filter_map(two_values);
    let floats: Vec<_> = pairs().filter_map(|[a, b]| float(a).zip(float(b))).collect();
    let count = |test: fn(f64, f64) -> bool| floats.iter().filter(|&&(a, b)| test(a, b)).count();
    let clues = [
        (Clue::LastBits, 2 * count(is_rounding) >= fields.len().max(1)),
        (Clue::Nan, count(|a, b| a.is_nan() || b.is_nan()) > 0),
        (Clue::SignedZero, count(|a, b| a == 0.0 && b == 0.0) > 0),
        (Clue::Reordered, fields.iter().any(|located| located.reordered) || is_permuted(fields)),
    ];
    let found = clues.into_iter().filter(|(_, applies)| *applies);
    found.map(|(clue, _)| (clue, prose::in_values(clue, kind))).collect()
}

/// Whether, within each group of fields, one side has just the values of the other.
fn is_permuted(fields: &[Located]) -> bool {
    let mut surplus = BTreeMap::<_, i64>::new();
    for located in fields {
        let Some([left, right]) = two_values(located) else { return false };
        *surplus.entry((&located.group, left)).or_default() += 1;
        *surplus.entry((&located.group, right)).or_default() -= 1;
    }
    !fields.is_empty() && surplus.values().all(|&count| count == 0)
}

/// Adds the clue, if machines whose results differ were built for different platforms.
pub(crate) fn add_platform(desync: &mut Desync, one: &Header, other: &Header) {
    let differs = |a: &Option<String>, b: &Option<String>| a.is_some() && b.is_some() && a != b;
    let is_other = differs(&one.target, &other.target) || differs(&one.profile, &other.profile);
    if is_other && !desync.clues.contains(&Clue::Platform) {
        desync.add_clue(Clue::Platform, prose::platforms([one, other]));
    }
}

/// Adds the clue that lies in which runs of the tick gave which result.
///
/// That one machine had rolled back or guessed and another had not is true on many ticks, and sets
/// them apart no more than all else that is local. So it takes a machine with two results, and
/// another that tells whether the rollback or the guess made the difference.
pub(crate) fn add_history(sides: &[Side<'_>], desync: &mut Desync) {
    let (header, Some(model)) = (sides[0].header, sides[0].run) else { return };
    let has_known_fault =
        desync.trace.author.is_some() && desync.clues.iter().any(|it| *it != Clue::UnseenValue);
    if has_known_fault || desync.kind != DesyncKind::Unrepeatable {
        return;
    }
    // Each run from the same premises, with its machine and whether it is its first of the tick.
    let runs = sides.iter().flat_map(|side| {
        let own = side.earlier.iter().chain(side.run).enumerate();
        own.filter(|(_, run)| model.repeats(run, header)).map(|(n, run)| (side.peer(), n == 0, run))
    });
    let runs: Vec<(Peer, bool, &Run)> = runs.collect();
    // Whether the runs that `are` so all agree, and the others all have something else.
    let part = |are: &dyn Fn(bool, &Run) -> bool| {
        let (such, others): (Vec<&(Peer, bool, &Run)>, Vec<_>) =
            runs.iter().partition(|it| are(it.1, it.2));
        let agrees =
            |(.., run): &&(Peer, bool, &Run)| header.state.agree(&run.state, &such[0].2.state);
        let is_parted = !such.is_empty() && such.iter().all(agrees) && !others.iter().any(agrees);
        others.first().map(|(peer, ..)| *peer).filter(|_| is_parted && such.len() > 1)
    };
    // The engine does not let a step see whether an input is a guess.
    let inputs = if header.is_of_simulation() { &[] } else { model.inputs() };
    let by_status = inputs.iter().map(|command| command.player).find(|&player| {
        [true, false]
            .iter()
            .any(|&guessed| part(&|_, run| run.has_guessed(player) == guessed).is_some())
    });
    match (by_status, part(&|is_first, _| is_first)) {
        (Some(player), None) => desync.add_clue(Clue::InputStatus, prose::by_input_status(player)),
        (None, Some(again)) => {
            desync.lead = Some(again);
            desync.add_clue(Clue::AfterRollback, prose::after_rollback(again));
        }
        _ => {}
    }
}
