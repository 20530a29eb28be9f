//! The `join` command.

use std::net::SocketAddr;
use std::path::PathBuf;

use crate::udp::Connector;

use super::{ClientSession, Frontend, LinkFlags, PlayerFlags, SessionFlags, Stop, resolve, tokens};
use crate::cli::{CommandResult, Game, output};
use crate::sim::Networked;

#[derive(clap::Args)]
pub(in crate::cli) struct Join {
    /// The server, as HOST:PORT
    #[arg(value_name = "ADDR", value_parser = resolve)]
    server: SocketAddr,
    /// The token for a private server (see the `token` command)
    #[arg(long, value_name = "FILE")]
    token: Option<PathBuf>,
    #[command(flatten)]
    player: PlayerFlags,
    #[command(flatten)]
    session: SessionFlags,
    #[command(flatten)]
    link: LinkFlags,
}

impl Join {
    pub(in crate::cli) fn run<G: Networked>(self, game: &Game<G>) -> CommandResult {
        let mut connector = self.link.apply(Connector::new(self.server).name(&self.player.name))?;
        if let Some(path) = &self.token {
            connector = connector.token(tokens::read(path)?);
        }
        let (frontend, destination) =
            (Frontend::new(game, &self.player)?, self.session.destination()?);
        let session = ClientSession::<G>::join(connector, &destination)?;
        // Not before: while joining there is nothing to save, and Ctrl-C should act at once.
        let stop = Stop::on_signal_or_after(self.session.seconds)?;
        output::print(format_args!("joined {} as client{}", self.server, session.me))?;
        frontend.play(|| Ok(session), &stop)
    }
}
