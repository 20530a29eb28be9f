//! `retick diagnose`, for a program on the C library.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::ensure;
use retick::cli::{Status, print_view_command, progress, warn};
use retick::internal::analysis::Programs;

use super::{Outcome, open, print_result};

#[derive(clap::Args)]
pub(super) struct Diagnose {
    /// The replays of one match
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The command of the other machine, if its build or its options differ
    #[arg(long, value_name = "COMMAND", value_parser = words)]
    against: Option<Words>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// After the report, start gdb at the first write that differs
    #[arg(long, conflicts_with = "json")]
    debug: bool,
    /// The game, with the arguments that make it play this match again
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

#[derive(Clone)]
struct Words(Vec<OsString>);

fn words(command: &str) -> Result<Words, &'static str> {
    let words = shlex::split(command).ok_or("a quote is not closed")?;
    let words = Some(words).filter(|words| !words.is_empty()).ok_or("it names no program")?;
    Ok(Words(words.into_iter().map(OsString::from).collect()))
}

impl Diagnose {
    pub(super) fn run(self) -> Outcome {
        ensure!(
            !self.command.is_empty(),
            "for a game in C or C++, end with `--` and the command that plays the match again. For a \
             game in Rust, `diagnose` is a command of the game's own program"
        );
        let programs = Programs { command: self.command, against: self.against.map(|it| it.0) };
        let (mut replay, spinner) = (open(&self.paths)?, progress("Reading", None));
        ensure!(
            replay.header().is_from_c(),
            "this match was not recorded by the C library. A game in Rust has a `diagnose` of its own"
        );
        let report =
            programs.diagnose(&replay, &|run| spinner.set_message(format!("Running {run}")))?;
        drop(spinner);
        if report.desync.as_ref().is_some_and(|it| it.trace.watched.is_some())
            && let Err(error) = report.add_findings_to(&mut replay)
        {
            warn(format_args!("the findings are not saved: {error}"));
        }
        print_result(&report, self.json)?;
        if let Some(finding) = report.highlight().filter(|_| !self.json) {
            print_view_command(&self.paths, Some(finding.place()), &[])?;
        }
        if self.debug
            && let Err(error) = Programs::debug(&report)
        {
            warn(format_args!("gdb is not started: {error}"));
        }
        Ok(Status::of(&report))
    }
}
