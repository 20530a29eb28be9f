//! Results on standard output, all else on standard error, and the exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use retick::analysis::{self, Report};
use retick::schema::printable;

/// The exit status. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Well = 0,
    Found = 1,
    Unusable = 2,
}

impl Status {
    pub(crate) fn of(report: &Report) -> Self {
        if report.desync.is_some() { Self::Found } else { Self::Well }
    }
}

/// Prints a line. A reader who has closed the pipe has seen enough, which is no error.
pub(crate) fn print(text: impl Display) -> anyhow::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub(crate) fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    print(serde_json::to_string_pretty(value)?)
}

pub(crate) fn warn(text: impl Display) {
    // With standard error gone there is nobody left to tell.
    _ = writeln!(io::stderr(), "warning: {text}");
}

pub(crate) fn fail(error: &anyhow::Error) -> Status {
    _ = writeln!(io::stderr(), "error: {error:#}");
    Status::Unusable
}

pub(crate) fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

/// The command that opens the viewer where `report` says to look.
pub(crate) fn view_command(paths: &[impl AsRef<Path>], report: &Report) -> String {
    analysis::command("view", paths, report.highlight().map(|finding| finding.place()), &[])
}

/// Prints the report on the match in `paths`, and for people the command that shows it.
pub(crate) fn report(report: &Report, paths: &[PathBuf], as_json: bool) -> anyhow::Result<Status> {
    match as_json {
        true => print_json(report),
        false => print(format_args!("{report}\n\nTo see it: {}", view_command(paths, report))),
    }?;
    Ok(Status::of(report))
}
