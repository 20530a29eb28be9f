//! The `serve` command.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::ensure;

use super::{HostFlags, HostSession, SessionFlags, Stop, fill_with_bots, resolve, tokens};
use crate::cli::{CommandResult, Game, Status, output};
use crate::sim::Networked;
use crate::udp::{Host, Key, Notice};

/// If standard output is this many lines behind, further ones are dropped.
const MAX_LOG_BACKLOG: usize = 1024;

#[derive(clap::Args)]
pub(in crate::cli) struct Serve {
    /// Where to listen. 0.0.0.0:7420 or [::]:7420 lets other machines in; port 0 takes any
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7420", value_parser = resolve)]
    bind: SocketAddr,
    /// Admit only those with a token issued with this key (see the `key` command)
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Fill the match with bots, up to N players or all its seats. They give way to people
    #[arg(long, value_name = "N")]
    bots: Option<Option<u8>>,
    /// The seconds of silence after which either end gives up: 1 to 60, by default 10
    #[arg(long, value_name = "S")]
    timeout: Option<u64>,
    #[command(flatten)]
    session: SessionFlags,
    #[command(flatten)]
    host: HostFlags,
}

impl Serve {
    pub(in crate::cli) fn run<G: Networked>(self, game: &Game<G>) -> CommandResult {
        let scenario = self.host.scenario()?;
        let seats = scenario.players();
        let bots = self.bots.map_or(0, |count| count.unwrap_or(seats));
        ensure!(bots <= seats, "--bots {bots} needs more than {seats} seats; raise --players");
        let key = self.key.as_deref().map(tokens::read::<Key>).transpose()?;
        let (timeout, destination) =
            (self.timeout.map(Duration::from_secs), self.session.destination()?);

        let stop = Stop::on_signal_or_after(None)?;
        let mut host_session =
            HostSession::start(game, (self.bind, key.as_ref()), &scenario, timeout, &destination)?;
        fill_with_bots(&mut host_session.host, game, bots);
        output::print(format_args!("listening on {}", host_session.host.address()))?;
        if key.is_none() && !self.bind.ip().is_loopback() {
            output::warn("anyone who can reach this port can join; --key makes the server private");
        }

        let length = self.session.seconds.unwrap_or(Duration::MAX);
        let is_over = |host: &Host<G>| {
            let ticks = host.server().current_tick().0.into();
            stop.is_due() || Duration::from_secs(ticks) / scenario.settings().tick_rate >= length
        };
        // A terminal that is paused, or a pipe that nobody reads, must not hold up a tick.
        let (log, lines) = mpsc::sync_channel(MAX_LOG_BACKLOG);
        thread::scope(|scope| {
            scope.spawn(|| lines.into_iter().try_for_each(announce));
            host_session.run(is_over, move |_, notice| _ = log.try_send(notice))
        })?;
        Ok(Status::Success)
    }
}

fn announce(notice: Notice) -> anyhow::Result<()> {
    match notice {
        Notice::Joined { player, address, .. } => {
            output::print(format_args!("client{player} joined from {address}"))
        }
        Notice::Left { player, .. } => output::print(format_args!("client{player} left")),
        Notice::TimedOut { peer, .. } => output::print(format_args!("{peer} timed out")),
        _ => Ok(()),
    }
}
