//! The analysis in words. Everything that comes from a file is made safe to print.
//!
//! A sentence says what happened, then the evidence, then what to try. A guess is worded as one.

mod advice;
mod clues;
mod command;
mod correction;
mod desync;
mod event;
mod evidence;
mod finding;
pub(crate) mod gaps;
pub(crate) mod history;
mod holdings;
pub(crate) mod logs;
mod program;
mod report;
pub(crate) mod stored;
mod story;
mod trace;

use std::fmt::Display;

use crate::replay::Peer;
use crate::schema::{Path, Value, printable};

pub(crate) use advice::of_nondeterminism;
pub(crate) use clues::*;
pub use command::{command, quote};
pub(crate) use correction::*;
pub use event::EventLine;
pub(crate) use evidence::*;
pub(crate) use program::*;
pub(crate) use trace::*;

/// How long a value in a sentence may be.
const MAX_CHARS: usize = 100;

/// A value, short enough for a sentence.
pub(crate) fn brief(value: &Option<Value>) -> String {
    excerpt(&Value::text_of(value), 0)
}

/// The part of `text` from the character at `from` on that fits in a sentence.
fn excerpt(text: &str, from: usize) -> String {
    let mut rest = text.chars().skip(from);
    let part: String = rest.by_ref().take(MAX_CHARS).collect();
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{part}{}", dots(from > 0), dots(rest.next().is_some()))
}

/// Values that differ, each cut to the part where they do.
pub(crate) fn contrasted<'a>(values: impl IntoIterator<Item = &'a Option<Value>>) -> Vec<String> {
    /// How much of what they have in common is shown before that.
    const LEAD_IN: usize = 20;
    let texts: Vec<_> = values.into_iter().map(Value::text_of).collect();
    let common =
        |text: &String| text.chars().zip(texts[0].chars()).take_while(|(a, b)| a == b).count();
    let common = texts.iter().skip(1).map(common).min().unwrap_or(0);
    let from = if common + LEAD_IN > MAX_CHARS { common - LEAD_IN } else { 0 };
    texts.iter().map(|text| excerpt(text, from)).collect()
}

pub(crate) fn field_name(path: &Path) -> String {
    if path.is_empty() {
        "the whole state".to_owned()
    } else {
        printable(&path.to_string()).into_owned()
    }
}

/// `a`, `a and b`, or `a, b and c`.
pub(crate) fn listed(items: impl IntoIterator<Item: Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match &items[..] {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}

/// The same, and last how many `more` there are.
pub(crate) fn listed_and_more(items: impl Iterator<Item = String>, more: usize) -> String {
    listed(items.chain((more > 0).then(|| format!("{more} more"))))
}

pub(crate) fn figure(value: Option<impl Display>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

/// `1 tick`, `2 ticks`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// Rows of equal length as lines, with the first column on the left and the others on the right.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |at: usize| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0);
    let cell = |(at, text): (usize, &String)| match at {
        0 => format!("{text:<0$}", width(at)),
        _ => format!("  {text:>0$}", width(at)),
    };
    let lines = rows.iter().map(|row| row.iter().enumerate().map(cell).collect::<String>());
    lines.collect::<Vec<_>>().join("\n")
}

/// The machines that have each value, in the order that the values first come.
pub(crate) fn by_value<T: PartialEq>(
    values: impl Iterator<Item = (Peer, T)>,
) -> Vec<(T, Vec<Peer>)> {
    let mut sides: Vec<(T, Vec<Peer>)> = Vec::new();
    for (peer, value) in values {
        match sides.iter_mut().find(|(known, _)| *known == value) {
            Some((_, peers)) => peers.push(peer),
            None => sides.push((value, vec![peer])),
        }
    }
    sides
}
