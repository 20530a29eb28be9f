//! A command line for a game: `simulate`, `compare`, `verify`, `diagnose`, `soak`, `serve`, `join`
//! and the rest. It needs the feature `cli`, and builds on `clap` 4 and `anyhow`.
//!
//! ```no_run
//! # use retick::{Networked, PlayerId, Simulation, Step, lab::Scenario, sim::Frame};
//! # #[derive(serde::Serialize, serde::Deserialize)]
//! # struct Race;
//! # impl Simulation for Race {
//! #     const ID: &'static str = "race";
//! #     const VERSION: u32 = 1;
//! #     type State = u32;
//! #     type Input = bool;
//! #     type Event = ();
//! #     fn start(&self) -> u32 { 0 }
//! #     fn step(&self, _: &mut u32, _: &mut Step<'_, Self>) {}
//! # }
//! # impl Networked for Race {}
//! use retick::cli::{self, Game, Program, Status};
//!
//! #[derive(clap::Args)]
//! struct Greet { name: String }
//!
//! fn main() -> std::process::ExitCode {
//!     let always_run = |_: &Race, _: PlayerId, _seed: u64| |_: &Race, _: &Frame<Race>| true;
//!     Program::new(Game::new(|_: &Scenario| Race, always_run))
//!         .command("greet", "A command of the game's own", |args: Greet| {
//!             cli::print(format_args!("Hello, {}.", args.name)).map(|()| Status::Success)
//!         })
//!         .run()
//! }
//! ```

mod compare;
mod completions;
mod diagnose;
mod flags;
mod game;
mod live;
mod output;
mod simulate;
mod soak;
mod stop;
mod verdict;
mod verify;
mod window;

use std::process::ExitCode;

use clap::{ArgMatches, Args, Command, FromArgMatches};
#[doc(hidden)]
pub use completions::Completions;
pub use flags::MatchFlags;
pub use game::Game;
// For the `retick` command. It is no part of the API.
#[doc(hidden)]
pub use live::library_folder;
pub use output::{
    Status, delivered, fail, open, print, print_json, print_view_command, progress, warn,
};
pub use simulate::simulate;
pub use stop::stop_on_signal;
pub use window::{Picture, Seat, Window};

use crate::record::Code;
use crate::sim::Networked;

/// What every command returns.
type CommandResult = anyhow::Result<Status>;

const EXIT_STATUS: &str = "Exit status: 0 all is well; 1 a desync, a suspect or a mismatch was found; 2 the call or its input is unusable.";

/// The command that every program has, unless it has one of its own by that name.
const COMPLETIONS: &str = "completions";

struct Subcommand {
    command: Command,
    /// Adds the command's flags to another, for when it is the default.
    flags: fn(Command) -> Command,
    run: Box<dyn FnOnce(&ArgMatches) -> CommandResult>,
}

/// A game's commands. Its `main` ends with [`run`](Self::run).
///
/// `diagnose` starts the program again, so `main` should do nothing before that call.
#[must_use]
pub struct Program {
    root: Command,
    entries: Vec<Subcommand>,
    has_default: bool,
}

impl Program {
    /// All the commands, for a game on the engine's netcode.
    pub fn new<G: Networked>(game: Game<G>) -> Self {
        macro_rules! with_game {
            ($flags:ty) => {{
                let game = game.clone();
                move |flags: $flags| flags.run(&game)
            }};
        }
        Self::empty()
            .command(
                "simulate",
                "Play a match of bots on virtual time, record every machine and print the report",
                with_game!(simulate::Simulate),
            )
            .command(
                "compare",
                "Play the same match under each value of a flag, and print one table",
                with_game!(compare::Compare),
            )
            .with_code(Code::of::<G>())
            .command(
                "soak",
                "Play many random matches, each of which must end in agreement",
                with_game!(soak::Soak),
            )
            .command(
                "play",
                "Play against bots in a window, over a network as rough as you like",
                with_game!(live::Play),
            )
            .command("serve", "Host a match over UDP", with_game!(live::Serve))
            .command("join", "Join a match that `serve` hosts", with_game!(live::Join))
            .command(
                "p2p",
                "Play with one to three others without a server, by ggrs's rollback",
                with_game!(live::P2p),
            )
            .command("key", "Make the key of a private server", live::MakeKey::run)
            .command(
                "token",
                "Issue a token that admits one player to a private server",
                live::IssueToken::run::<G>,
            )
    }

    /// `verify` and `diagnose`, for a game that has netcode of its own and only records.
    pub fn for_code(code: Code) -> Self {
        Self::empty().with_code(code)
    }

    fn empty() -> Self {
        let root = Command::new(program_name()).after_help(EXIT_STATUS);
        Self { root, entries: Vec::new(), has_default: false }
    }

    fn with_code(self, code: Code) -> Self {
        let same = code.clone();
        self.command(
            "verify",
            "Run every recorded step again, and name the first that does not reproduce",
            move |flags: verify::Verify| flags.run(&same),
        )
        .command(
            "diagnose",
            "Print the report on a match, with the cause and the line that running its steps again shows",
            move |flags: diagnose::Diagnose| flags.run(code),
        )
    }

    /// Gives `--help` its first line, and `--version` its answer.
    pub fn about(self, about: &'static str, version: &'static str) -> Self {
        Self { root: self.root.about(about).version(version), ..self }
    }

    /// Adds a command with the flags `A`. It replaces one of the same name.
    ///
    /// An error is printed, and exits with 2.
    pub fn command<A: Args>(
        mut self,
        name: &'static str,
        about: &'static str,
        run: impl FnOnce(A) -> anyhow::Result<Status> + 'static,
    ) -> Self {
        let entry = Subcommand {
            command: A::augment_args(Command::new(name)).about(about),
            flags: A::augment_args,
            run: Box::new(|matches| run(A::from_arg_matches(matches)?)),
        };
        match self.entries.iter_mut().find(|known| known.command.get_name() == name) {
            Some(known) => *known = entry,
            None => self.entries.push(entry),
        }
        self
    }

    /// The same for the command that runs when none is named.
    pub fn default_command<A: Args>(
        self,
        name: &'static str,
        about: &'static str,
        run: impl FnOnce(A) -> anyhow::Result<Status> + 'static,
    ) -> Self {
        let mut this = self.command(name, about, run);
        this.entries.sort_by_key(|entry| entry.command.get_name() != name);
        Self { has_default: true, ..this }
    }

    /// Runs the command that this process's arguments name.
    pub fn run(mut self) -> ExitCode {
        let about = self.root.get_about().cloned().unwrap_or_default();
        let root = match self.has_default {
            true => (self.entries[0].flags)(self.root).args_conflicts_with_subcommands(true),
            false => self.root.subcommand_required(true).arg_required_else_help(true),
        };
        let commands = self.entries.iter().map(|entry| entry.command.clone());
        let mut root = root.about(about).long_about(None).subcommands(commands);
        if root.find_subcommand(COMPLETIONS).is_none() {
            root = root.subcommand(Completions::augment_args(Command::new(COMPLETIONS)));
        }
        let matches = root.clone().get_matches();
        let (name, flags) = matches.subcommand().unwrap_or(("", &matches));
        let named = self.entries.iter().position(|entry| entry.command.get_name() == name);
        let outcome = match named {
            None if name == COMPLETIONS => Completions::from_arg_matches(flags)
                .map_err(anyhow::Error::from)
                .and_then(|completions| completions.run(root)),
            _ => (self.entries.swap_remove(named.unwrap_or(0)).run)(flags),
        };
        outcome.unwrap_or_else(|error| fail(&error)).into()
    }
}

/// What the user has typed to start this program.
fn program_name() -> String {
    let path = std::path::PathBuf::from(std::env::args_os().next().unwrap_or_default());
    crate::internal::replay::shown(path.file_stem().unwrap_or_default().as_ref())
}
