//! A server, and its replay.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use crate::lab::Scenario;
use crate::udp::{Host, Key, Notice};

use super::{Destination, LiveRecording};
use crate::cli::Game;
use crate::sim::{Networked, PlayerId};

pub(super) struct HostSession<G: Networked> {
    game: Game<G>,
    host: Host<G>,
    recording: LiveRecording,
    tick_rate: u32,
}

impl<G: Networked> HostSession<G> {
    pub(super) fn start(
        game: &Game<G>,
        (address, key): (SocketAddr, Option<&Key>),
        scenario: &Scenario,
        timeout: Option<Duration>,
        destination: &Destination,
    ) -> anyhow::Result<Self> {
        let mut settings = scenario.settings().clone();
        settings.max_players = scenario.players();
        settings.timeout = timeout.unwrap_or(settings.timeout);
        let tick_rate = settings.tick_rate;
        let host = Host::<G>::bind(address, game.rules(scenario), settings, key)?;
        let recording = LiveRecording::start(destination, host.header());
        Ok(Self { game: game.clone(), host, recording, tick_rate })
    }

    pub(super) fn address(&self) -> SocketAddr {
        self.host.address()
    }

    /// How long the match has run, by its ticks.
    pub(super) fn played(&self) -> Duration {
        Duration::from_secs(self.host.server().current_tick().0.into()) / self.tick_rate
    }

    pub(super) fn seats(&self, player: PlayerId) -> bool {
        self.host.server().players().any(|seated| seated == player)
    }

    pub(super) fn fill_with_bots(&mut self, players: u8) {
        let (game, seed) = (self.game.clone(), self.host.header().match_id.0);
        self.host.fill_with_bots(players, move |rules, player| game.bot(rules, player, seed));
    }

    /// Runs the match until `is_over`, tells `notice` who comes and goes, and closes the replay.
    /// Gives that replay's path, if it was saved.
    pub(super) fn run(
        mut self,
        is_over: impl Fn(&Self) -> bool,
        mut notice: impl FnMut(&mut Self, Notice),
    ) -> anyhow::Result<Option<PathBuf>> {
        let mut result = Ok(());
        while result.is_ok() && !is_over(&self) {
            result = self.host.update(&mut self.recording).map(thread::sleep);
            while let Some(evidence) = self.host.poll_evidence() {
                self.recording.store(evidence);
            }
            while let Some(news) = self.host.poll_notice() {
                notice(&mut self, news);
            }
        }
        self.host.close(&mut self.recording);
        self.recording.finish();
        result?;
        Ok(self.recording.path().map(Path::to_owned))
    }
}
