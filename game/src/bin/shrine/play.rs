//! `shrine play`.

use std::net::Ipv4Addr;
use std::panic::resume_unwind;
use std::thread;
use std::time::Duration;

use retick::udp::{Connector, Key};
use shrine::Shrine;

use crate::Outcome;
use crate::live::{
    ClientSession, HostFlags, Hosting, LinkFlags, PlayerFlags, SessionFlags, Stage, Stop,
};

const TOKEN_LIFETIME: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub(crate) struct Play {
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
    pub(crate) fn run(self) -> Outcome {
        let (scenario, _) = (self.host.scenario()?, self.link.scenario()?);
        let (stage, destination) = (Stage::new(self.player.bot)?, self.session.destination()?);
        let stop = Stop::on_signal_or_after(self.session.seconds)?;

        // Private, so that nobody else on this machine walks in.
        let key = Key::generate();
        let place = ((Ipv4Addr::LOCALHOST, 0).into(), Some(&key));
        let hosting = Hosting::start(place, &scenario, None, &destination)?;
        let connector =
            Connector::new(hosting.address()).token(key.issue::<Shrine>(TOKEN_LIFETIME));
        let connector = self.link.apply(connector.name(&self.player.name))?;

        let player_has_left = Stop::manual();
        thread::scope(|scope| {
            let server = scope.spawn(|| {
                let _ends_the_session = stop.guard();
                // The bots wait for the player, who is then client 0.
                let fill = |hosting: &mut Hosting, _| hosting.fill_with_bots(scenario.players());
                hosting.run(|_| player_has_left.is_due(), fill)
            });
            let played = {
                let _ends_the_server = player_has_left.guard();
                stage.play(|| ClientSession::join(connector, &destination), &stop)
            };
            server.join().unwrap_or_else(|panic| resume_unwind(panic)).and(played)
        })
    }
}
