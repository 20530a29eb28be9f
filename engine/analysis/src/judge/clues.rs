//! Patterns in a desync that point to a cause without proving it. Each is worded as a guess.

use std::collections::BTreeMap;

use super::run::{Run, Side};
use crate::prose;
use crate::replay::{Header, Mode};
use crate::report::{Clue, Desync, DesyncKind, Located};
use crate::schema::Value;
use crate::sim::Tick;

/// A rollback counts as recent for so many seconds.
const RECENT_SECONDS: u32 = 2;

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

/// The clues that the values of `fields` give, each with its sentence.
pub(crate) fn in_values(fields: &[Located], kind: DesyncKind) -> Vec<(Clue, String)> {
    let pairs = || fields.iter().filter_map(two_values);
    let floats: Vec<_> = pairs().filter_map(|[a, b]| float(a).zip(float(b))).collect();
    let count = |test: fn(f64, f64) -> bool| floats.iter().filter(|&&(a, b)| test(a, b)).count();
    let is_rounding = |a: f64, b: f64| a != b && (a - b).abs() < ROUNDING * a.abs().max(b.abs());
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

/// Adds the clues that lie in which machines had rolled back, and which had guessed an input.
pub(crate) fn add_history(sides: &[Side<'_>], tick: Tick, desync: &mut Desync) {
    // These patterns are too common to stand beside a fault that is known of the code which wrote the field.
    if desync.trace.author.is_some() && desync.clues.iter().any(|clue| *clue != Clue::UnseenValue) {
        return;
    }
    let header = sides[0].header;
    let differ = |one: &Side<'_>, other: &Side<'_>| !header.state.agree(one.state, other.state);
    let peers = |sides: &[&Side<'_>]| -> Vec<_> { sides.iter().map(|side| side.peer()).collect() };
    // A server never rolls back, so that a client once did says nothing.
    let ever = (header.mode() == Mode::P2p).then_some(u32::MAX);
    // The shortest look back that parts the machines just as their results do.
    for reach in [0, RECENT_SECONDS * header.tick_rate].into_iter().chain(ever) {
        let has_rerun =
            |side: &&Side<'_>| side.last_rerun.is_some_and(|at| tick.since(at) <= reach);
        let (again, once): (Vec<&Side<'_>>, Vec<_>) = sides.iter().partition(has_rerun);
        let (Some(first), Some(steady)) = (again.first(), once.first()) else { continue };
        if again.iter().all(|it| differ(it, steady)) && !once.iter().any(|it| differ(it, steady)) {
            let (rerun, sides) =
                (first.last_rerun.unwrap_or_default(), [peers(&again), peers(&once)]);
            desync.lead = Some(first.peer());
            desync.add_clue(Clue::AfterRollback, prose::after_rollback(desync.kind, rerun, &sides));
            break;
        }
    }
    // The engine does not let a step see whether an input is a guess.
    let inputs = sides[0].run.filter(|_| !header.is_of_simulation()).map(Run::inputs);
    for player in inputs.into_iter().flatten().map(|command| command.player) {
        let has_guessed = |side: &&Side<'_>| side.run.is_some_and(|run| run.has_guessed(player));
        let (guessed, known): (Vec<&Side<'_>>, Vec<_>) = sides.iter().partition(has_guessed);
        let is_apart = |one: &&Side<'_>| known.iter().all(|other| differ(one, other));
        if !guessed.is_empty() && !known.is_empty() && guessed.iter().all(is_apart) {
            return desync
                .add_clue(Clue::InputStatus, prose::right_guess(player, &peers(&guessed)));
        }
    }
}
