//! Drives a client over a socket.

use std::time::{Duration, Instant};

use super::channel::EncryptedChannel;
use super::joining::HostMessage;
use super::message::Payload;
use super::player_names::PlayerNames;
use super::{MatchError, POLL_INTERVAL, unix_time};
use crate::net::{Client, Ticket};
use crate::replay::{Header, Name, Record, RecordSink};
use crate::scenario::LinkConditioner;
use crate::sim::{Effect, Envelope, Frame, Networked, Pilot, PlayerId};

/// A [`Client`] that has joined a server over UDP. A [`Connector`](super::Connector) makes one.
///
/// Call [`Connection::update`] in a loop, and [`Connection::frame`] whenever there is a picture
/// to draw. Once a picture is often enough to update, but each input then waits for the next
/// one; a thread of its own, with the connection in a mutex, sends them on time.
pub struct Connection<G: Networked> {
    client: Client<G>,
    channel: EncryptedChannel,
    conditioner: LinkConditioner,
    player_names: PlayerNames,
    timeout: Duration,
    start: Instant,
    started: Duration,
}

impl<G: Networked> Connection<G> {
    pub(super) fn new(
        channel: EncryptedChannel,
        game: std::sync::Arc<G>,
        ticket: Ticket,
        conditioner: LinkConditioner,
    ) -> Result<Self, MatchError> {
        Ok(Self {
            timeout: ticket.settings.timeout,
            client: Client::new(game, ticket, conditioner.clock.local(Duration::ZERO))?,
            channel,
            conditioner,
            player_names: PlayerNames::default(),
            start: Instant::now(),
            started: unix_time(),
        })
    }

    /// The header for its replay: the client's, with the date. It holds no address or token.
    pub fn header(&self) -> Header {
        let mut header = Header { started: Some(self.started.as_secs()), ..self.client.header() };
        header.settings.extend(self.conditioner.described.iter().cloned());
        header
    }

    /// The client, for the rules, the newest snapshot and the figures of the link.
    pub fn client(&self) -> &Client<G> {
        &self.client
    }

    /// What `player` calls themselves, if they gave a name. It comes from a stranger.
    pub fn name(&self, player: PlayerId) -> Option<&str> {
        self.player_names.name(player)
    }

    #[doc(hidden)]
    pub fn names(&self) -> impl Iterator<Item = (PlayerId, &str)> {
        self.player_names.iter()
    }

    /// How long the server has been silent.
    pub fn silence(&self) -> Duration {
        self.client.silence(self.local(self.start.elapsed()))
    }

    /// What to show now, as [`Client::frame`] gives it.
    ///
    /// # Errors
    /// If a blend of two states is not a state of the game.
    pub fn frame(&mut self) -> Result<Option<Frame<G>>, MatchError> {
        self.client.frame(self.local(self.start.elapsed()))
    }

    /// The next effect to start or stop.
    pub fn poll_effect(&mut self) -> Option<Effect<G::Event>> {
        self.client.poll_effect()
    }

    /// As [`Client::send`].
    ///
    /// # Errors
    /// If too many messages are waiting.
    pub fn send(&mut self, message: impl Into<Envelope>) -> Result<(), MatchError> {
        self.client.send(message)
    }

    /// As [`Client::poll_message`].
    pub fn poll_message(&mut self) -> Option<Envelope> {
        self.client.poll_message()
    }

    /// As [`Client::report`].
    pub fn report(&mut self, text: &str, recorder: &mut dyn RecordSink) {
        self.client.report(text, recorder);
    }

    #[doc(hidden)]
    pub fn client_mut(&mut self) -> &mut Client<G> {
        &mut self.client
    }

    /// Reads the socket, and runs each tick that is due with an input from `sample`. Returns how
    /// long to sleep until the next call: a millisecond at most.
    ///
    /// # Errors
    /// Once the match is over for this client. [`MatchError::Ended`] is the good way for that.
    pub fn update(
        &mut self,
        mut sample: impl FnMut() -> G::Input,
        recorder: &mut dyn RecordSink,
    ) -> Result<Duration, MatchError> {
        self.advance(|client, now, recorder| client.tick(now, &sample(), recorder), recorder)
    }

    /// As [`Connection::update`], for a pilot. It is shown a frame and the effects for each input.
    ///
    /// # Errors
    /// As for [`Connection::update`].
    pub fn update_piloted(
        &mut self,
        pilot: &mut dyn Pilot<G>,
        recorder: &mut dyn RecordSink,
    ) -> Result<Duration, MatchError> {
        self.advance(|client, now, recorder| client.tick_piloted(now, pilot, recorder), recorder)
    }

    fn advance(
        &mut self,
        mut tick: impl FnMut(&mut Client<G>, Duration, &mut dyn RecordSink) -> Result<(), MatchError>,
        recorder: &mut dyn RecordSink,
    ) -> Result<Duration, MatchError> {
        let now = self.start.elapsed();
        let local = self.local(now);
        self.receive(now, recorder)?;
        if self.client.has_timed_out(local) {
            return Err(MatchError::Vanished(self.timeout));
        }
        while self.client.next_tick().is_some_and(|due| due <= local) {
            tick(&mut self.client, local, recorder)?;
            self.transmit(now);
        }
        self.transmit(now);
        let due = self.client.next_tick().unwrap_or(Duration::MAX);
        Ok(due.saturating_sub(self.local(self.start.elapsed())).min(POLL_INTERVAL))
    }

    fn local(&self, now: Duration) -> Duration {
        self.conditioner.clock.local(now)
    }

    fn receive(&mut self, now: Duration, recorder: &mut dyn RecordSink) -> Result<(), MatchError> {
        let state = self.channel.receive(|datagram| self.conditioner.down.push(now, datagram));
        for message in self.channel.inbox.drain(..) {
            let HostMessage::Names(names) = message else { continue };
            for name in names.iter().map(|name| Name::new(name.player, &name.text)) {
                self.player_names.insert(&name);
                recorder.record(Record::Name(name));
            }
        }
        while let Some(datagram) = self.conditioner.down.pop(now) {
            self.client.handle_datagram(self.local(now), &datagram, recorder)?;
        }
        state
    }

    fn transmit(&mut self, now: Duration) {
        while let Some(datagram) = self.client.poll_datagram() {
            self.conditioner.up.push(now, &datagram);
        }
        while let Some(datagram) = self.conditioner.up.pop(now) {
            self.channel.send(&Payload::Play(&datagram));
        }
    }

    /// Leaves the match, and records what is still open. Dropping a connection leaves it too.
    pub fn close(self, recorder: &mut dyn RecordSink) {
        self.client.finish(recorder);
    }
}
