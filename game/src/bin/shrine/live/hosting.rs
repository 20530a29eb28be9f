//! A server of Shrine, and its replay.

use std::net::SocketAddr;
use std::thread;
use std::time::Duration;

use retick::lab::Scenario;
use retick::udp::{Host, Key, Notice};
use shrine::Shrine;

use super::{Destination, Recording, bot_for};

pub(crate) struct Hosting {
    host: Host<Shrine>,
    recording: Recording,
    tick_rate: u32,
}

impl Hosting {
    pub(crate) fn start(
        (address, key): (SocketAddr, Option<&Key>),
        scenario: &Scenario,
        timeout: Option<Duration>,
        destination: &Destination,
    ) -> anyhow::Result<Self> {
        let mut settings = scenario.settings().clone();
        settings.max_players = scenario.players();
        settings.timeout = timeout.unwrap_or(settings.timeout);
        let tick_rate = settings.tick_rate;
        let game = Shrine::new(scenario.players(), tick_rate, scenario.favor());
        let host = Host::<Shrine>::bind(address, game, settings, key)?;
        Ok(Self { recording: Recording::start(destination, host.header()), host, tick_rate })
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.host.address()
    }

    /// How long the match has run, by its ticks.
    pub(crate) fn played(&self) -> Duration {
        Duration::from_secs(self.host.server().current_tick().0.into()) / self.tick_rate
    }

    pub(crate) fn fill_with_bots(&mut self, players: u8) {
        let match_id = self.host.header().match_id;
        self.host.fill_with_bots(players, move |game, player| bot_for(game, match_id, player));
    }

    /// Runs the match until `is_over`, tells `notice` who comes and goes, and closes the replay.
    pub(crate) fn run(
        mut self,
        is_over: impl Fn(&Self) -> bool,
        mut notice: impl FnMut(&mut Self, Notice),
    ) -> anyhow::Result<()> {
        let mut result = Ok(());
        while result.is_ok() && !is_over(&self) {
            result = self.host.update(&mut self.recording).map(thread::sleep);
            while let Some(news) = self.host.poll_notice() {
                notice(&mut self, news);
            }
        }
        self.host.close(&mut self.recording);
        self.recording.finish();
        Ok(result?)
    }
}
