//! What came of watching a program on the C library play a match again.

use std::ffi::OsString;

use super::{contrasted, field_name};
use crate::schema::{Path, Value, printable};
use crate::sim::Tick;

pub(crate) const NO_DEBUG_INFO_IN_C: &str =
    "For the line, compile the game with `-g`, and do not strip it.";
pub(crate) const NOTHING_TO_WATCH: &str = "No field that differs is a number in the program's \
    memory, so the debugger has nothing to watch.";
pub(crate) const RUNS_OF_ONE_BUILD_AGREE: &str = "Every run of this command gave the same value, \
    so no write stands out. Give the other machine's build or options with `--against`.";
pub(crate) const COMMANDS_AGREE: &str = "Both commands gave the same values, so there is no line. \
    Check that they are the builds and options of the two machines.";
pub(crate) const BY_FUNCTION_ONLY: &str = "A source file is missing, or newer than its program. So \
    the builds were compared by function, and the line may be another one in that function.";
pub(crate) const RUNS_DIFFER: &str = "Two runs of one command differ there too.";

/// Of a program that `how` ended, or was ended, before it had handed over the state of `tick`.
pub(crate) fn of_short_run(name: &str, tick: Tick, has_recorded: bool, how: &str) -> String {
    let what = match has_recorded {
        true => format!("did not come to tick {tick}. Its arguments must play this match again"),
        false => "recorded nothing. It must be the game itself, with Retick's C library and its \
                  symbols, and no script"
            .to_owned(),
    };
    format!("{name} {what}. gdb's last words were: {how:.200}")
}

/// Of a run that had another value in a field than the match, before the desync.
pub(crate) fn of_other_match(
    name: &str,
    tick: Tick,
    field: &Path,
    values: [&Option<Value>; 2],
) -> String {
    format!(
        "{name} does not play this match: on tick {tick} it has {} as {}.",
        field_name(field),
        contrasted(values).join(" and not ")
    )
}

pub(crate) fn of_unwritten(name: &str, field: &Path) -> String {
    format!(
        "The object is new on this tick, and no write {name} changes {}. It may be uninitialised.",
        field_name(field)
    )
}

pub(crate) fn of_poison(name: &str) -> String {
    format!(
        "The object is new on this tick. A pattern that the debugger put in that field's memory \
         before the step was still there after it, {name}."
    )
}

pub(crate) const WATCH_THE_PROGRAM: &str = "If the game can play this match again, as from a demo, \
    `retick diagnose PATH -- COMMAND` finds the line.";

pub(crate) fn of_way_to_line_in_c(field: &Path) -> String {
    format!(
        "For the line from the files alone, put `RETICK_WROTE` where the game sets {}, or \
         `RETICK_DRAW` if that is a generator, and record again.",
        field_name(field)
    )
}

/// The program, and those of its arguments that the `other` command lacks.
pub(crate) fn of_command(command: &[OsString], other: Option<&[OsString]>) -> String {
    let is_own = |word| other.is_some_and(|other| !other.contains(word));
    let words =
        command.iter().enumerate().map(|(position, word)| match position == 0 || is_own(word) {
            true => word.to_string_lossy(),
            false => "…".into(),
        });
    let mut words = Vec::from_iter(words);
    words.dedup();
    format!("`{:.200}`", printable(&words.join(" ")))
}
