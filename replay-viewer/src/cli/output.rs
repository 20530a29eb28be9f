//! Results on standard output, all else on standard error, and the exit status.

use std::fmt::Display;
use std::io;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
pub(super) use retick::cli::{Status, print, warn};
use serde::Serialize;

/// Whether the reader is still there. One who has closed the pipe has seen enough.
pub(super) fn delivered(written: io::Result<()>) -> anyhow::Result<bool> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        result => result.map(|()| true).context("cannot write to standard output"),
    }
}

/// Prints a result for scripts or for people.
pub(super) fn result(result: &(impl Serialize + Display), as_json: bool) -> anyhow::Result<()> {
    if as_json { print(serde_json::to_string_pretty(result)?) } else { print(result) }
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
