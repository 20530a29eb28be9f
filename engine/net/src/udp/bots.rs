//! Runs the bots that a host supplies itself.
//!
//! Each has a real [`Client`], so it sees the world as late and as smoothed as a person on a
//! perfect link would, and the server cannot tell it from one.

use std::sync::Arc;
use std::time::Duration;

use crate::net::{Client, MatchError, Server};
use crate::replay::{Hosted, Record, RecordSink};
use crate::sim::{Networked, Pilot, PlayerId, Tick};

pub(super) type PilotFactory<G> = Box<dyn FnMut(&G, PlayerId) -> Box<dyn Pilot<G> + Send> + Send>;

pub(super) struct HostedBots<G: Networked> {
    game: Arc<G>,
    /// How many players there are to be, people included, and who plays the rest.
    fill: Option<(usize, PilotFactory<G>)>,
    playing: Vec<HostedBot<G>>,
}

struct HostedBot<G: Networked> {
    player: PlayerId,
    client: Client<G>,
    pilot: Box<dyn Pilot<G> + Send>,
}

impl<G: Networked> HostedBots<G> {
    pub(super) fn new(game: Arc<G>) -> Self {
        Self { game, fill: None, playing: Vec::new() }
    }

    pub(super) fn fill(&mut self, players: u8, pilots: PilotFactory<G>) {
        self.fill = Some((players.into(), pilots));
    }

    /// Frees the lowest slot that a bot has, if one more player would be one too many.
    pub(super) fn give_way(&mut self, server: &mut Server<G>) {
        if self.fill.as_ref().is_some_and(|(wanted, _)| server.players().len() >= *wanted) {
            self.remove_one(server);
        }
    }

    fn remove_one(&mut self, server: &mut Server<G>) {
        if let Some(lowest) = self.playing.iter().map(|bot| bot.player).min_by_key(|p| p.slot()) {
            self.forget(lowest);
            server.remove(lowest);
        }
    }

    pub(super) fn forget(&mut self, player: PlayerId) {
        self.playing.retain(|bot| bot.player != player);
    }

    /// Adds or removes a bot if the count is off: one a tick, since a client takes time to set up.
    pub(super) fn balance(
        &mut self,
        now: Duration,
        server: &mut Server<G>,
    ) -> Result<(), MatchError> {
        let Some((wanted, pilots)) = &mut self.fill else { return Ok(()) };
        if server.players().len() > *wanted {
            self.remove_one(server);
        } else if server.players().len() < *wanted {
            let mut ticket = server.admit(None)?;
            // It would be recorded on the thread that ticks the server.
            ticket.settings.evidence_seconds = 0;
            let (player, mut pilot) = (ticket.player, pilots(&self.game, ticket.player));
            server.greet(player, pilot.greeting());
            let client = Client::<G>::new(self.game.clone(), ticket, now)?;
            self.playing.push(HostedBot { player, client, pilot });
        }
        Ok(())
    }

    /// Says which players are bots, so that no reader misses their replays. It is said on every
    /// tick, which costs next to nothing and lets any clip know.
    pub(super) fn record(&self, tick: Tick, recorder: &mut dyn RecordSink) {
        if !self.playing.is_empty() {
            let players = self.playing.iter().map(|bot| bot.player).collect();
            recorder.record(Record::Hosted(Hosted { tick, players }));
        }
    }

    pub(super) fn deliver(
        &mut self,
        now: Duration,
        player: PlayerId,
        datagram: &[u8],
    ) -> Result<(), MatchError> {
        let bot = self.playing.iter_mut().find(|bot| bot.player == player);
        bot.map_or(Ok(()), |bot| bot.client.handle_datagram(now, datagram, &mut ()))
    }

    /// Runs a tick of each bot that is due, and says when the next one is.
    pub(super) fn play(
        &mut self,
        now: Duration,
        server: &mut Server<G>,
    ) -> Result<Option<Duration>, MatchError> {
        for HostedBot { player, client, pilot } in &mut self.playing {
            if client.next_tick().is_some_and(|due| due <= now) {
                client.tick_piloted(now, &mut **pilot, &mut ())?;
            }
            while let Some(datagram) = client.poll_datagram() {
                server.handle_datagram(now, *player, &datagram);
            }
        }
        Ok(self.playing.iter().filter_map(|bot| bot.client.next_tick()).min())
    }
}
