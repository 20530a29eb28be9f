//! The `p2p` command.

use std::hash::{BuildHasher, RandomState};
use std::net::SocketAddr;
use std::time::Duration;

use crate::lab::Scenario;
use crate::p2p::{Seats, Session};
use crate::replay::MatchId;
use crate::sim::Networked;
use crate::udp::PeerSocket;
use anyhow::bail;

use super::peer_session::PeerPlan;
use super::{Frontend, PeerFlags, PeerSession, PlayerFlags, SessionFlags, Stop, resolve};
use crate::cli::{CommandResult, Game, output};

#[derive(clap::Args)]
pub(in crate::cli) struct P2p {
    /// Where to listen. 0.0.0.0:7420 lets other machines in
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7420", value_parser = resolve)]
    bind: SocketAddr,
    /// Which player you are, from 0
    #[arg(long, value_name = "N")]
    player: u8,
    /// Where another player listens: once for each of the 1 to 3 others, in their order
    #[arg(long, value_name = "ADDR", required = true, value_parser = resolve)]
    peer: Vec<SocketAddr>,
    #[command(flatten)]
    person: PlayerFlags,
    /// The seconds of silence after which a peer is given up: 1 to 60, by default 10
    #[arg(long, value_name = "S")]
    timeout: Option<u64>,
    #[command(flatten)]
    session: SessionFlags,
    #[command(flatten)]
    options: PeerFlags,
}

impl P2p {
    pub(in crate::cli) fn run<G: Networked>(self, game: &Game<G>) -> CommandResult {
        if let Some(peer) = self.peer.iter().find(|peer| peer.is_ipv6() != self.bind.is_ipv6()) {
            bail!("{peer} cannot be reached from {}: one is IPv4, the other IPv6", self.bind);
        }
        if let Some(peer) = self.peer.iter().find(|peer| !peer.ip().is_loopback())
            && self.bind.ip().is_loopback()
        {
            bail!(
                "{peer} cannot be reached from loopback; give --bind an address such as 0.0.0.0:7420"
            );
        }
        let others = self.peer.len();
        let mut scenario = self.options.on(Scenario::default().with("mode", "p2p")?)?;
        // The session refuses any other number in its own words.
        _ = scenario.set("players", others + 1);
        let mut settings = scenario.p2p_settings();
        settings.timeout = self.timeout.map_or(settings.timeout, Duration::from_secs);
        let (frontend, destination) =
            (Frontend::new(game, &self.person)?, self.session.destination()?);
        let (socket, stop) = (PeerSocket::bind(self.bind)?, Stop::on_signal_or_after(None)?);

        let start = || {
            let (seed, address) = (MatchId(RandomState::new().hash_one(())), socket.address());
            let seats = Seats::player(self.player, self.peer, seed).name(&self.person.name);
            let (tick_rate, length) = (settings.tick_rate, self.session.seconds);
            let session = Session::new(game.rules(&scenario), settings, seats, socket)?;
            output::print(format_args!("listening on {address}"))?;
            Ok(PeerSession::new(session, PeerPlan { others, tick_rate, length, seed, destination }))
        };
        frontend.play(start, &stop)
    }
}
