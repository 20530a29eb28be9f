//! The `retick` command.

mod describe;
mod diagnose;
mod explain;
mod export;
mod history;
mod import;
mod info;
mod pack;
mod page;
mod view;

use std::fmt::Display;
use std::ops::Range;
use std::process::ExitCode;

use anyhow::{Context, anyhow};
use clap::{CommandFactory, Parser, Subcommand};
use retick::Tick;
use retick::cli::{Completions, Status, open, print, print_json};
use retick::replay::{Peer, Replay, Timeline};

/// Shows, explains and packs the replays of any game that Retick has recorded.
///
/// A PATH is a replay, a packed match or a folder of replays. Exit status: 0 all is well;
/// 1 a desync or a difference was found; 2 the call or its input is unusable.
#[derive(Parser)]
#[command(name = "retick", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    view: view::View,
}

#[derive(Subcommand)]
enum Command {
    /// Open the viewer, or without a path the replay library (the default)
    View(view::View),
    /// Print the game, versions, peers, length and size, and check every chunk
    Info(info::Info),
    /// Give the verdict on a match: any desync and its cause, what is missing, and the corrections
    Explain(explain::Explain),
    /// Print the fields in which the peers differ on one tick
    Diff(explain::Diff),
    /// Print each tick on which a field changed, on each machine, and the line where that is recorded
    History(history::History),
    /// Print a line of JSON for each tick
    Export(export::Export),
    /// Make replays of the JSON lines that any game has logged
    Import(import::Import),
    /// Print the tables of a program's C or C++ types, from its debug information
    Describe(describe::Describe),
    /// Find the line of a desync in a C or C++ game, by having it play the match again under gdb
    Diagnose(diagnose::Diagnose),
    /// Make one file of a match, a clip, a copy to share, or a page that opens in a browser
    Pack(pack::Pack),
    /// Save every intact chunk of a damaged file, and say which ticks are lost
    Recover(pack::Recover),
    Completions(Completions),
}

/// Runs the `retick` command on this process's arguments.
pub fn run_command() -> ExitCode {
    let cli = Cli::parse();
    let status = match cli.command.unwrap_or(Command::View(cli.view)) {
        Command::View(view) => view.run(),
        Command::Info(info) => info.run(),
        Command::Explain(explain) => explain.run(),
        Command::Diff(diff) => diff.run(),
        Command::History(history) => history.run(),
        Command::Export(export) => export.run(),
        Command::Import(import) => import.run(),
        Command::Describe(describe) => describe.run(),
        Command::Diagnose(diagnose) => diagnose.run(),
        Command::Pack(pack) => pack.run(),
        Command::Recover(recover) => recover.run(),
        Command::Completions(completions) => completions.run(Cli::command()),
    };
    status.unwrap_or_else(|error| retick::cli::fail(&error)).into()
}

/// What every command returns.
type Outcome = anyhow::Result<Status>;

/// Prints a result for scripts or for people.
fn print_result(result: &(impl serde::Serialize + Display), as_json: bool) -> anyhow::Result<()> {
    if as_json { print_json(result) } else { print(result) }
}

/// The fields that a command is not to compare.
#[derive(clap::Args)]
struct Ignored {
    /// Do not compare this field, such as `sparks` or `players[].trail`. It may be given several times
    #[arg(long = "ignore", value_name = "FIELD")]
    fields: Vec<retick::schema::Path>,
}

impl Ignored {
    fn apply(&self, replay: Replay) -> anyhow::Result<Replay> {
        replay.ignoring(&self.fields).context("cannot ignore a field")
    }
}

fn timeline(replay: &Replay, peer: Peer) -> anyhow::Result<&Timeline> {
    replay.timeline(peer).ok_or_else(|| {
        let peers: Vec<_> = replay.timelines().iter().map(|t| t.peer().to_string()).collect();
        anyhow!("the replay has no {peer}; it has {}", peers.join(", "))
    })
}

/// Reads `A..B`. Either end may be left out.
fn tick_range(text: &str) -> Result<Range<Tick>, String> {
    let end = |text: &str, default| if text.is_empty() { Some(default) } else { text.parse().ok() };
    match text.split_once("..").and_then(|(a, b)| end(a, 0).zip(end(b, u32::MAX))) {
        Some((start, end)) if start < end => Ok(Tick(start)..Tick(end)),
        Some(_) => Err("A..B includes A and excludes B, so B must be the greater".to_owned()),
        None => Err("give two ticks, as in 600..900".to_owned()),
    }
}
