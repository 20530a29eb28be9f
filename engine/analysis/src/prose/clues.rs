//! The clues in words. Each is a guess, and is worded as one.

use super::listed;
use crate::replay::{Header, Peer};
use crate::report::{Clue, DesyncKind, Field, Place};
use crate::schema::printable;
use crate::sim::PlayerId;

/// Of a pattern in the values that differ.
pub(crate) fn in_values(clue: Clue, kind: DesyncKind) -> String {
    let (pattern, guess) = match clue {
        Clue::LastBits => (
            "The floats differ only in their last digits.",
            "That suggests the same sum in another order, or another math library.",
        ),
        Clue::Nan => (
            "A float is not a number.",
            "Its bits may depend on the processor, so look for what made it, such as 0 / 0.",
        ),
        Clue::SignedZero => (
            "A float is 0 on one side and -0 on the other.",
            "That suggests `min`, `max` or a sum in another order.",
        ),
        _ => (
            "The same values are in other places.",
            "That suggests a hash map's order, or an unstable sort.",
        ),
    };
    match kind {
        // Where the cause lies outside the game's computing, a guess about that would lead astray.
        DesyncKind::Inputs | DesyncKind::OutsideStep | DesyncKind::BadRestore => pattern.to_owned(),
        _ => format!("{pattern} {guess}"),
    }
}

pub(crate) fn platforms(headers: [&Header; 2]) -> String {
    let both = listed(headers.map(|header| {
        let parts = [&header.target, &header.profile].into_iter().flatten().map(|it| printable(it));
        format!("{} runs on {}", header.peer, parts.collect::<Vec<_>>().join(", "))
    }));
    let what = if headers[0].state.has_floats() { "Float functions, overflow" } else { "Overflow" };
    format!("{both}. {what} and `usize` may differ between them.")
}

pub(crate) fn after_rollback(again: Peer) -> String {
    format!(
        "The machines' first runs of this tick agree, and {again} got something else after a \
         rollback. So the step may keep something that a load does not restore."
    )
}

pub(crate) fn by_input_status(player: PlayerId) -> String {
    format!(
        "Every run in which player {player}'s input was a right guess has one result, and every run \
         that knew it has another, first runs and later ones alike. So the step may look at an \
         input's status."
    )
}

pub(crate) const READS_INPUT_STATUS: &str = "The result goes by whether an input is a guess.";

pub(crate) fn missing_touch(entity: &str) -> String {
    format!("{entity}, which the client had wrong, may have taken part.")
}

pub(crate) fn of_item_order(author: &Place) -> String {
    let who = author
        .label
        .as_ref()
        .map_or("That code".to_owned(), |label| format!("`{:.300}`", printable(label)));
    format!(
        "{who} met its items in another order on the two sides, as a query may. That matters if \
         its result depends on the order, and then it must sort them."
    )
}

pub(crate) fn of_other_given(field: &Field) -> String {
    format!("That code reads something in which the machines differ: {field}.")
}
