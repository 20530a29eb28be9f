//! A server, and its replay.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use super::{Destination, LiveRecording};
use crate::cli::Game;
use crate::lab::Scenario;
use crate::sim::Networked;
use crate::udp::{Host, Key, Notice};

pub(super) struct HostSession<G: Networked> {
    pub(super) host: Host<G>,
    recording: LiveRecording,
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
        let host = Host::<G>::bind(address, game.rules(scenario), settings, key)?;
        Ok(Self { recording: LiveRecording::start(destination, host.header()), host })
    }

    /// Runs the match until `is_over`, tells `notice` who comes and goes, and closes the replay.
    /// Gives that replay's path, if it was saved.
    pub(super) fn run(
        self,
        is_over: impl Fn(&Host<G>) -> bool,
        mut notice: impl FnMut(&mut Host<G>, Notice),
    ) -> anyhow::Result<Option<PathBuf>> {
        let Self { mut host, mut recording } = self;
        let mut result = Ok(());
        while result.is_ok() && !is_over(&host) {
            result = host.update(&mut recording).map(thread::sleep);
            while let Some(evidence) = host.poll_evidence() {
                recording.store(evidence);
            }
            while let Some(news) = host.poll_notice() {
                notice(&mut host, news);
            }
        }
        host.close(&mut recording);
        recording.finish();
        result?;
        Ok(recording.path().map(Path::to_owned))
    }
}

/// Keeps the match at `players` with the game's own bots.
pub(super) fn fill_with_bots<G: Networked>(host: &mut Host<G>, game: &Game<G>, players: u8) {
    let (game, seed) = (game.clone(), host.header().match_id.0);
    host.fill_with_boxed_bots(players, Box::new(move |rules, it| game.bot(rules, it, seed)));
}
