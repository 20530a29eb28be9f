//! Results on standard output, all else on standard error, and the exit status.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Well = 0,
    Found = 1,
    Unusable = 2,
}

impl Status {
    pub(super) fn found_if(is_found: bool) -> Self {
        if is_found { Self::Found } else { Self::Well }
    }
}

/// Whether the reader is still there. One who has closed the pipe has seen enough.
pub(super) fn delivered(written: io::Result<()>) -> anyhow::Result<bool> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        result => result.map(|()| true).context("cannot write to standard output"),
    }
}

pub(super) fn print(text: impl Display) -> anyhow::Result<()> {
    delivered(writeln!(io::stdout(), "{text}")).map(drop)
}

/// Prints a result for scripts or for people.
pub(super) fn result(result: &(impl Serialize + Display), as_json: bool) -> anyhow::Result<()> {
    if as_json { print(serde_json::to_string_pretty(result)?) } else { print(result) }
}

pub(super) fn warn(text: impl Display) {
    // With standard error gone there is nobody left to tell.
    _ = writeln!(io::stderr(), "warning: {text}");
}

pub(super) fn fail(error: &anyhow::Error) -> Status {
    _ = writeln!(io::stderr(), "error: {error:#}");
    Status::Unusable
}

/// A bar, or without a total a spinner. It shows on terminals only, and goes when dropped.
pub(super) fn progress(doing: &'static str, total: Option<usize>) -> ProgressBar {
    let bar = match (total, ProgressStyle::with_template("{msg} {wide_bar} {percent}%")) {
        (Some(total), Ok(style)) => ProgressBar::new(total as u64).with_style(style),
        _ => ProgressBar::new_spinner(),
    };
    bar.enable_steady_tick(std::time::Duration::from_millis(100));
    bar.with_message(doing).with_finish(ProgressFinish::AndClear)
}
