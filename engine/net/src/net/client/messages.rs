//! A client's end of the reliable channel: its messages, and its evidence.

use std::time::Duration;

use super::Client;
use crate::evidence::bookmark;
use crate::latest::Latest;
use crate::net::MatchError;
use crate::net::wire::{self, Rejected};
use crate::reliable::{Channel, Lane};
use crate::replay::{Broadcast, Evidence, Record, RecordSink};
use crate::sim::{Envelope, Networked, Tick};

/// The bytes of its messages that may wait for the server.
const MAX_BACKLOG_BYTES: usize = 256 << 10;
/// If nobody fetches them, older messages make way.
const MAX_INBOX: usize = 4096;

pub(super) struct MessageChannel {
    pub(super) channel: Channel,
    inbox: Latest<Envelope, MAX_INBOX>,
    /// Whether the server is to be told that something has gone wrong.
    must_report: bool,
    /// Whether it has been told, and has yet to ask.
    awaits_request: bool,
    /// How often it has asked.
    requests: u32,
    /// When the channel last had its turn.
    pub(super) flushed_at: Option<Duration>,
}

impl Default for MessageChannel {
    fn default() -> Self {
        Self {
            channel: wire::client_channel(),
            inbox: Latest::default(),
            must_report: false,
            awaits_request: false,
            requests: 0,
            flushed_at: None,
        }
    }
}

impl<G: Networked> Client<G> {
    /// Sends a message to the server, which gets each once and in order.
    ///
    /// # Errors
    /// [`MatchError::Backlog`] if 256 KiB of earlier ones are still waiting.
    pub fn send(&mut self, message: impl Into<Envelope>) -> Result<(), MatchError> {
        if !self.can_send() {
            return Err(MatchError::Backlog);
        }
        self.messages.channel.send(Lane::Messages, wire::encode_message(Tick(0), &message.into()));
        Ok(())
    }

    pub(super) fn can_send(&self) -> bool {
        self.messages.channel.backlog(Lane::Messages) <= MAX_BACKLOG_BYTES
    }

    /// The server's next message. The latest 4,096 are kept.
    pub fn poll_message(&mut self) -> Option<Envelope> {
        self.messages.inbox.pop()
    }

    /// The player says that something felt wrong. The moment gets a bookmark, and if
    /// [evidence](crate::net::Settings::evidence_seconds) is on, the server collects it.
    pub fn report(&mut self, text: &str, recorder: &mut dyn RecordSink) {
        let newest = self.snapshots.newest().map_or(Tick(0), |(tick, _)| tick);
        let tick = self.smoothed.as_ref().map_or(newest, |smoothed| smoothed.tick);
        self.report_at(tick, text, recorder);
    }

    #[doc(hidden)]
    pub fn report_at(&mut self, tick: Tick, text: &str, recorder: &mut dyn RecordSink) {
        bookmark(tick, text, &mut self.evidence.beside(recorder));
        self.messages.must_report = true;
    }

    /// Whether the server is still waiting for evidence, which leaving now would lose.
    pub fn is_sending_evidence(&self) -> bool {
        let is_busy =
            self.messages.must_report || self.evidence.is_asked() || self.messages.awaits_request;
        self.evidence.is_on() && is_busy || self.messages.channel.backlog(Lane::Evidence) > 0
    }

    pub(super) fn read_messages(&mut self, recorder: &mut dyn RecordSink) {
        while let Some(bytes) = self.messages.channel.take(Lane::Messages) {
            let Some((tick, message)) = wire::decode_message(&bytes) else {
                Rejected::Malformed.count(&mut self.traffic);
                continue;
            };
            recorder.record(Record::Message(Broadcast { tick, message: message.clone() }));
            self.messages.inbox.push(message);
        }
    }

    /// Gives the channel its turn: one datagram, so that it never crowds out an input.
    pub(super) fn flush_messages(&mut self, now: Duration) {
        let MessageChannel { channel, must_report, awaits_request, requests, flushed_at, .. } =
            &mut self.messages;
        while channel.take(Lane::Evidence).is_some() {
            self.evidence.ask(now);
            (*awaits_request, *requests) = (false, requests.saturating_add(1));
        }
        // Reports that come while the server has yet to answer one are all the same to it.
        if (std::mem::take(must_report) | std::mem::take(&mut self.evidence.has_warning))
            && self.evidence.is_on()
            && *requests < Evidence::MAX_DELIVERIES
            && !std::mem::replace(awaits_request, true)
        {
            channel.send(Lane::Evidence, []);
        }
        if channel.backlog(Lane::Evidence) == 0
            && let Some(replay) = self.evidence.poll(now)
        {
            channel.send(Lane::Evidence, replay);
        }
        *flushed_at = Some(now);
        if let Some(datagram) = channel.poll_datagram(now) {
            self.queue(datagram);
        }
    }

    pub(super) fn queue(&mut self, datagram: Vec<u8>) {
        self.traffic.sent += datagram.len() as u64;
        self.outbox.push(datagram);
    }
}
