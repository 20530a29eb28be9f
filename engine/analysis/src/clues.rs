//! Patterns in a desync that point to a cause without proving it. Each is worded as a guess.

use std::collections::BTreeMap;

use super::compare::Located;
use super::prose::listed;
use super::{Clue, Desync, DesyncKind};
use crate::replay::{Header, Peer};
use crate::schema::Value;
use crate::sim::{PlayerId, Tick};

/// A rollback counts as recent for so many seconds.
pub(super) const RECENT_SECONDS: u32 = 2;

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

pub(super) fn in_values(fields: &[Located], kind: DesyncKind) -> Vec<(Clue, String)> {
    let pairs = || fields.iter().filter_map(two_values);
    let floats: Vec<_> = pairs().filter_map(|[a, b]| float(a).zip(float(b))).collect();
    let count = |test: fn(f64, f64) -> bool| floats.iter().filter(|&&(a, b)| test(a, b)).count();
    let is_rounding = |a: f64, b: f64| a != b && (a - b).abs() < ROUNDING * a.abs().max(b.abs());
    let clues = [
        (
            Clue::LastBits,
            2 * count(is_rounding) >= fields.len().max(1),
            "The floats differ only in their last digits.",
            "That suggests the same sum in another order, or another math library.",
        ),
        (
            Clue::Nan,
            count(|a, b| a.is_nan() || b.is_nan()) > 0,
            "A float is not a number.",
            "Its bits may depend on the processor, so look for what made it, such as 0 / 0.",
        ),
        (
            Clue::SignedZero,
            count(|a, b| a == 0.0 && b == 0.0) > 0,
            "A float is 0 on one side and -0 on the other.",
            "That suggests `min`, `max` or a sum in another order.",
        ),
        (
            Clue::Reordered,
            fields.iter().any(|located| located.reordered) || is_permuted(fields),
            "The same values are in other places.",
            "That suggests a hash map's order, or an unstable sort.",
        ),
    ];
    // Where the cause lies outside the game's computing, a guess about that would lead astray.
    let text = |pattern: &str, guess| match kind {
        DesyncKind::Inputs | DesyncKind::OutsideStep | DesyncKind::BadRestore => pattern.to_owned(),
        _ => format!("{pattern} {guess}"),
    };
    let found = clues.into_iter().filter(|clue| clue.1);
    found.map(|(clue, _, pattern, guess)| (clue, text(pattern, guess))).collect()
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
pub(super) fn add_platform(desync: &mut Desync, one: &Header, other: &Header) {
    let describe = |header: &Header| {
        let parts = [&header.target, &header.profile].map(Option::as_ref);
        let parts = parts.into_iter().flatten().map(|part| crate::schema::printable(part));
        format!("{} runs on {}", header.peer, parts.collect::<Vec<_>>().join(", "))
    };
    let differs = |a: &Option<String>, b: &Option<String>| a.is_some() && b.is_some() && a != b;
    let is_other = differs(&one.target, &other.target) || differs(&one.profile, &other.profile);
    if is_other && !desync.clues.contains(&Clue::Platform) {
        let both = listed([describe(one), describe(other)]);
        let what = if one.state.has_floats() { "Float functions, overflow" } else { "Overflow" };
        let text = format!("{both}. {what} and `usize` may differ between them.");
        desync.add_clue(Clue::Platform, text);
    }
}

/// Adds the clue that the machines on one side had run `tick` again, and those on the other had not.
pub(super) fn add_after_rollback(desync: &mut Desync, tick: Tick, [again, once]: [Vec<Peer>; 2]) {
    desync.lead = again.first().copied();
    let guess =
        if desync.kind == DesyncKind::Unrepeatable { "So" } else { "That may be chance, or" };
    let text = format!(
        "{} had run tick {tick} again after a rollback, and {} had not. {guess} the step may keep \
         something that a load does not restore.",
        listed(again),
        listed(once)
    );
    desync.add_clue(Clue::AfterRollback, text);
}

/// Adds the clue that `player`'s input was a right guess on some machines.
pub(super) fn add_input_status(
    desync: &mut Desync,
    player: PlayerId,
    guessers: impl IntoIterator<Item = Peer>,
) {
    let text = format!(
        "Player {player}'s input was a right guess on {}, and known elsewhere. That is common, and \
         matters only if the step looks at an input's status.",
        listed(guessers)
    );
    desync.add_clue(Clue::InputStatus, text);
}
