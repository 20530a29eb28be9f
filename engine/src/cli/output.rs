//! Results on standard output, all else on standard error, and the exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
#[doc(hidden)]
pub use retick_analysis::progress;

use crate::Tick;
use crate::internal::analysis::{self, Report};
use crate::replay::{Peer, Replay};
use crate::schema::Path;

/// How a command has ended, and its exit status. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Status {
    /// All is well.
    Success = 0,
    /// A desync, a suspect, a mismatch or a difference was found.
    Found = 1,
    /// The call or its input is unusable.
    Unusable = 2,
}

impl Status {
    /// [`Found`](Self::Found), or else [`Success`](Self::Success).
    pub fn found_if(is_found: bool) -> Self {
        if is_found { Self::Found } else { Self::Success }
    }

    /// That of a command which has given this report.
    pub fn of(report: &Report) -> Self {
        Self::found_if(report.verdict.is_finding())
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

/// Prints a line. A reader who has closed the pipe has seen enough, which is no error.
///
/// # Errors
/// If standard output fails otherwise.
pub fn print(text: impl Display) -> anyhow::Result<()> {
    delivered(writeln!(io::stdout(), "{text}")).map(drop)
}

/// Whether the reader of standard output was still there for what was `written`.
#[doc(hidden)]
pub fn delivered(written: io::Result<()>) -> anyhow::Result<bool> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        result => result.map(|()| true).context("cannot write to standard output"),
    }
}

/// Prints a result for scripts.
#[doc(hidden)]
pub fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    print(serde_json::to_string_pretty(value)?)
}

/// Prints a warning on standard error.
pub fn warn(text: impl Display) {
    // With standard error gone there is nobody left to tell.
    _ = writeln!(io::stderr(), "warning: {text}");
}

/// Opens one match, and warns of each file that is damaged or cut off.
#[doc(hidden)]
pub fn open(paths: &[PathBuf]) -> anyhow::Result<Replay> {
    let replay = Replay::open_all(paths)?;
    replay.warnings().iter().for_each(warn);
    Ok(replay)
}

/// Prints an error with its causes on standard error.
pub fn fail(error: &anyhow::Error) -> Status {
    _ = writeln!(io::stderr(), "error: {error:#}");
    Status::Unusable
}

/// Prints the report on the match in `paths`, and for people the command that shows it.
pub(super) fn report(report: &Report, paths: &[PathBuf], as_json: bool) -> anyhow::Result<Status> {
    if as_json {
        print_json(report)?;
    } else {
        print(report)?;
        print_view_command(paths, report.highlight().map(|finding| finding.place()), &[])?;
    }
    Ok(Status::of(report))
}

/// Ends a report with the command that opens the viewer at `place`, without the `ignored` fields.
#[doc(hidden)]
pub fn print_view_command(
    paths: &[PathBuf],
    place: Option<(Peer, Tick)>,
    ignored: &[Path],
) -> anyhow::Result<()> {
    print(format_args!("\nTo see it: {}", analysis::command("view", paths, place, ignored)))
}
