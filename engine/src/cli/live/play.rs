//! The `play` command.

use std::net::Ipv4Addr;
use std::panic::resume_unwind;
use std::path::Path;
use std::thread;
use std::time::Duration;

use crate::udp::{Connector, Host, Key};

use super::{
    ClientSession, Frontend, HostFlags, HostSession, LinkFlags, PlayerFlags, SessionFlags, Stop,
    fill_with_bots,
};
use crate::cli::{CommandResult, Game, Status, output, verdict};
use crate::internal::analysis::MatchDraft;
use crate::replay::Replay;
use crate::sim::{Networked, PlayerId};

const TOKEN_LIFETIME: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub(in crate::cli) struct Play {
    #[command(flatten)]
    player: PlayerFlags,
    #[command(flatten)]
    session: SessionFlags,
    #[command(flatten)]
    host: HostFlags,
    #[command(flatten)]
    link: LinkFlags,
}

impl Play {
    /// A real server and a real client in one process, so what is felt here is what ships.
    pub(in crate::cli) fn run<G: Networked>(self, game: &Game<G>) -> CommandResult {
        let (scenario, _) = (self.host.scenario()?, self.link.scenario()?);
        let (frontend, destination) =
            (Frontend::new(game, &self.player)?, self.session.destination()?);
        let stop = Stop::on_signal_or_after(self.session.seconds)?;

        // Private, so that nobody else on this machine walks in.
        let key = Key::generate();
        let place = ((Ipv4Addr::LOCALHOST, 0).into(), Some(&key));
        let host_session = HostSession::start(game, place, &scenario, None, &destination)?;
        let connector =
            Connector::new(host_session.host.address()).token(key.issue::<G>(TOKEN_LIFETIME));
        let connector = self.link.apply(connector.name(&self.player.name))?;

        let player_has_left = Stop::default();
        let saved = thread::scope(|scope| {
            let server = scope.spawn(|| {
                let (_ends_the_session, _saving) = (stop.guard(), stop.work());
                // The bots wait for the player, who is then client 0.
                let fill = |host: &mut Host<G>, _| fill_with_bots(host, game, scenario.players());
                // A window that waits for the replays cannot return, and so say that the player has left.
                let is_deserted = |host: &Host<G>| {
                    stop.is_awaited() && host.server().players().all(|it| it != PlayerId::new(0))
                };
                host_session.run(|host| player_has_left.is_due() || is_deserted(host), fill)
            });
            let played = {
                let _ends_the_server = player_has_left.guard();
                frontend.play(|| ClientSession::join(connector, &destination), &stop)
            };
            let saved = server.join().unwrap_or_else(|panic| resume_unwind(panic))?;
            played.map(|_| saved)
        })?;
        // Without a replay there is nothing to judge, and a warning has said why.
        let Some(folder) = saved.as_deref().and_then(Path::parent) else {
            return Ok(Status::Success);
        };
        // Not the whole folder, since those below it may hold other matches.
        let mut replay = Replay::open_all(MatchDraft::replays_in(folder)?)?.played_here();
        let (report, _) = verdict::of::<G>(&mut replay)?;
        output::print("")?;
        output::report(&report, &[folder.to_owned()], false)
    }
}
