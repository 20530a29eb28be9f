//! A player's session with a server.

use std::sync::Arc;
use std::time::Duration;

use super::{Destination, InputSource, LiveRecording, Picture, PlayerSession};
use crate::cli::game::BoxedPilot;
use crate::cli::{Game, Status, output};
use crate::net::MatchError;
use crate::replay::MatchId;
use crate::sim::{Envelope, Networked, PlayerId, Tick};
use crate::udp::{Connection, Connector};

pub(super) struct ClientSession<G: Networked> {
    connection: Connection<G>,
    recording: LiveRecording,
    pub(super) me: PlayerId,
    match_id: MatchId,
}

impl<G: Networked> ClientSession<G> {
    pub(super) fn join(connector: Connector, destination: &Destination) -> anyhow::Result<Self> {
        let connection = connector.connect::<G>()?;
        let header = connection.header();
        let (me, match_id) = (header.peer.player().expect("a client plays"), header.match_id);
        Ok(Self { connection, recording: LiveRecording::start(destination, header), me, match_id })
    }
}

impl<G: Networked> PlayerSession<G> for ClientSession<G> {
    fn game(&self) -> &Arc<G> {
        self.connection.client().shared_game()
    }

    fn bot(&self, game: &Game<G>) -> BoxedPilot<G> {
        game.bot(self.game(), self.me, self.match_id.0)
    }

    fn update(&mut self, input_source: &mut InputSource<G>) -> anyhow::Result<Option<Duration>> {
        let pause = match input_source {
            InputSource::Bot(bot) => {
                self.connection.update_piloted(&mut **bot, &mut self.recording)
            }
            InputSource::Person(sample) => self.connection.update(sample, &mut self.recording),
        };
        match pause {
            Err(end @ MatchError::Ended) => output::print(end).map(|()| None),
            pause => Ok(Some(pause?)),
        }
    }

    fn picture(&mut self) -> anyhow::Result<Option<Picture<G>>> {
        let Some(frame) = self.connection.frame()? else { return Ok(None) };
        let effects = std::iter::from_fn(|| self.connection.poll_effect()).collect();
        let messages = std::iter::from_fn(|| self.connection.poll_message()).collect();
        let client = self.connection.client();
        Ok(Some(Picture {
            frame,
            effects,
            messages,
            names: self.connection.names().map(|(player, name)| (player, name.into())).collect(),
            certain: client.snapshot().map(|(tick, _)| tick),
            snapshot: client.snapshot().map(|(_, state)| state.clone()),
            round_trip: client.round_trip(),
            queue_depth: Some(client.queue_depth()),
            corrections: client.corrections(),
            silence: self.connection.silence(),
            is_recording: self.recording.is_running(),
        }))
    }

    fn report(&mut self, tick: Option<Tick>, text: &str) {
        match tick {
            Some(tick) => self.connection.client_mut().report_at(tick, text, &mut self.recording),
            None => self.connection.report(text, &mut self.recording),
        }
    }

    fn send(&mut self, message: Envelope) {
        self.connection.send(message).unwrap_or_else(output::warn);
    }

    fn has_evidence_to_send(&self) -> bool {
        self.connection.client().is_sending_evidence()
    }

    fn leave(mut self) -> Status {
        self.connection.close(&mut self.recording);
        self.recording.finish();
        Status::Success
    }
}
