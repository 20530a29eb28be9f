//! The `shrine` command.

mod compare;
mod demo;
mod diagnose;
mod join;
mod live;
mod match_flags;
mod output;
mod p2p;
mod play;
mod serve;
mod simulate;
mod soak;
mod tokens;
mod verify;
#[cfg(feature = "gui")]
mod window;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use output::Status;

/// Shrine, a top-down team shooter: the reference game of the Retick rollback engine.
///
/// Exit status: 0 all is well; 1 a desync or a mismatch was found; 2 the call or its input is unusable.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    demo: demo::Demo,
}

#[derive(Subcommand)]
enum Command {
    /// Play a match of bots on a rough network, and open it in the viewer (the default)
    Demo(demo::Demo),
    /// Play a match of bots on virtual time, record every machine and print the report
    Simulate(simulate::Simulate),
    /// Play the same match under each value of a flag, and print one table
    Compare(compare::Compare),
    /// Run every recorded step again, and name the first that does not reproduce
    Verify(verify::Verify),
    /// Print the report on a match, with what running its steps again adds to it
    Diagnose(diagnose::Diagnose),
    /// Play many random matches, each of which must end in agreement
    Soak(soak::Soak),
    /// Play against bots in a window, over a network as rough as you like
    Play(play::Play),
    /// Host a match over UDP
    Serve(serve::Serve),
    /// Join a match that `serve` hosts
    Join(join::Join),
    /// Play with one to three others without a server, by ggrs's rollback
    P2p(p2p::P2p),
    /// Make the key of a private server
    Key(tokens::MakeKey),
    /// Issue a token that admits one player to a private server
    Token(tokens::IssueToken),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let status = match cli.command.unwrap_or(Command::Demo(cli.demo)) {
        Command::Demo(demo) => demo.run(),
        Command::Simulate(simulate) => simulate.run(),
        Command::Compare(compare) => compare.run(),
        Command::Verify(verify) => verify.run(),
        Command::Diagnose(diagnose) => diagnose.run(),
        Command::Soak(soak) => soak.run(),
        Command::Play(play) => play.run(),
        Command::Serve(serve) => serve.run(),
        Command::Join(join) => join.run(),
        Command::P2p(p2p) => p2p.run(),
        Command::Key(key) => key.run(),
        Command::Token(token) => token.run(),
    };
    ExitCode::from(status.unwrap_or_else(|error| output::fail(&error)) as u8)
}

/// What every command returns.
type Outcome = anyhow::Result<Status>;
