//! Missing ticks in words: the `detail` of a gap that no file states, and ticks that a match lacks.

use crate::replay::Replay;

pub(crate) const UNREADABLE: &str = "none of it can be read";
pub(crate) const NEVER_JOINED: &str = "it never joined";
pub(crate) const TIMED_OUT: &str = "it timed out";
pub(crate) const NO_SNAPSHOTS: &str = "it heard no more from the server";
pub(crate) const NO_EVIDENCE: &str = "the client sent no evidence of these ticks";
pub(crate) const WRONG_GUESS: &str = "a wrong guess had yet to be corrected";
pub(crate) const MAYBE_GUESSES: &str = "its last inputs differ, and may be guesses";

pub(crate) const STARTS_LATE: &str = "its log starts later";

pub(crate) fn stretches(count: usize) -> String {
    format!("in {count} stretches")
}

/// Why `replay` cannot give what was `asked` for, such as `tick 7`.
pub fn no_such_ticks(replay: &Replay, asked: &str) -> String {
    match replay.ticks().map(|all| all.into_inner()) {
        Some((first, last)) => format!("the match has no {asked}; it has ticks {first} to {last}"),
        None => "the match has no ticks".to_owned(),
    }
}
