//! Holds the server's state for one client, and checks and queues that client's packets.

use std::collections::BTreeMap;
use std::time::Duration;

use super::downlink::Downlink;
use super::queue::InputQueue;
use super::rewind::Rewinder;
use crate::net::wire::{self, INPUT_HISTORY, InputPacket, QueueStatus, Rejected, SampledInput};
use crate::net::{MAX_DATAGRAM_BYTES, Settings};
use crate::reliable::Channel;
use crate::replay::{Queue, Traffic};
use crate::sim::{Envelope, InputSeq, Model, PlayerId, Simulation, Tick};
use crate::token_bucket::TokenBucket;

/// How many packets of one client are decoded between two ticks. An honest one
/// sends one a tick, and a burst of them after a stall of the server.
const MAX_PACKETS_PER_TICK: u32 = 128;
/// What is taken from one client in a second, and at once after a quiet spell. More has to wait.
const MESSAGES: (u32, u32) = (20, 40);
const MESSAGE_BYTES: (u32, u32) = (4000, 32_000);

#[derive(Default)]
pub(super) struct EvidenceQuota {
    pub(super) alarms: u32,
    pub(super) asked: u32,
    pub(super) unanswered: u32,
    /// Whether it is to be asked, and from when on it may be.
    pub(super) is_wanted: bool,
    pub(super) not_before: Duration,
}

pub(super) struct ClientSeat<G: Simulation> {
    pub(super) player: PlayerId,
    pub(super) queue: InputQueue<G::Input>,
    pub(super) rewinder: Rewinder,
    pub(super) traffic: Traffic,
    pub(super) downlink: Downlink,
    pub(super) channel: Channel,
    pub(super) messages: TokenBucket,
    pub(super) message_bytes: TokenBucket,
    /// The message that it joined with, until the game has seen that.
    pub(super) greeting: Option<Envelope>,
    pub(super) evidence_quota: EvidenceQuota,
    /// The last tick without this player.
    pub(super) admitted: Tick,
    events_since: Option<Tick>,
    events_resent: Option<Tick>,
    /// Counted in ticks, so that a stall of the server times nobody out.
    pub(super) silent_ticks: u32,
    /// The inputs that the client may name as a base.
    received: BTreeMap<InputSeq, SampledInput>,
    newest_at: Duration,
    stragglers: Vec<InputSeq>,
    packets: u32,
    /// No client that is still connected can have made more inputs unheard.
    max_leap: u32,
}

impl<G: Simulation> ClientSeat<G> {
    pub(super) fn new(
        player: PlayerId,
        settings: &Settings,
        now: Duration,
        admitted: Tick,
    ) -> Self {
        Self {
            player,
            queue: InputQueue::new(player, settings),
            rewinder: Rewinder::new(settings),
            traffic: Traffic { player, ..Traffic::default() },
            downlink: Downlink::new(settings),
            channel: wire::server_channel(settings),
            messages: TokenBucket::new(MESSAGES.0, MESSAGES.1),
            message_bytes: TokenBucket::new(MESSAGE_BYTES.0, MESSAGE_BYTES.1),
            greeting: None,
            evidence_quota: EvidenceQuota::default(),
            admitted,
            events_since: None,
            events_resent: None,
            silent_ticks: 0,
            received: BTreeMap::new(),
            newest_at: now,
            stragglers: Vec::new(),
            packets: 0,
            max_leap: 2 * settings.ticks(settings.timeout),
        }
    }

    /// Takes all of a packet or none of it.
    pub(super) fn receive(
        &mut self,
        model: &Model<G>,
        now: Duration,
        tick: Tick,
        datagram: &[u8],
    ) -> Result<(), Rejected> {
        self.packets = self.packets.saturating_add(1);
        if datagram.len() > MAX_DATAGRAM_BYTES || self.packets > MAX_PACKETS_PER_TICK {
            return Err(Rejected::Malformed);
        }
        if Channel::owns(datagram) {
            // While a first state is on its way there are no inputs to show that the client lives.
            let is_sound = self.channel.handle_datagram(now, datagram);
            if is_sound && self.downlink.is_sending_reliably() {
                self.silent_ticks = 0;
            }
            return is_sound.then_some(()).ok_or(Rejected::Malformed);
        }
        let packet = InputPacket::decode(&model.input, datagram, |seq| self.received.get(&seq))?;
        let newest = self.queue.newest;
        if packet.newest.since(newest) > self.max_leap || packet.snapshot > tick {
            return Err(Rejected::Malformed);
        }
        let numbered = (packet.oldest().0..=packet.newest.0).map(InputSeq).zip(packet.inputs);
        let fresh = numbered.filter(|(seq, _)| self.queue.wants(*seq));
        let fresh =
            fresh.map(|(seq, sampled)| Ok((seq, model.input.restore(&sampled.input)?, sampled)));
        let fresh = fresh.collect::<Result<Vec<_>, Rejected>>()?;
        if fresh.is_empty() {
            return Err(Rejected::Stale);
        }

        self.silent_ticks = 0;
        if packet.newest > newest {
            self.newest_at = now;
            (self.queue.obeyed, self.events_since) = (packet.obeyed, packet.events_since);
            self.downlink.acknowledge(packet.snapshot);
        }
        for (seq, input, sampled) in fresh {
            if seq < newest {
                self.stragglers.push(seq);
            }
            self.queue.push(seq, (input, sampled.view));
            self.received.insert(seq, sampled);
        }
        while self.received.len() > INPUT_HISTORY as usize {
            self.received.pop_first();
        }
        Ok(())
    }

    /// Opens a tick, and says how the queue stands before that takes from it.
    pub(super) fn begin_tick(&mut self, now: Duration) -> Queue {
        self.packets = 0;
        self.silent_ticks += 1;
        Queue {
            player: self.player,
            depth: self.queue.depth(),
            newest: self.queue.newest,
            newest_age: now.saturating_sub(self.newest_at).into(),
            stragglers: std::mem::take(&mut self.stragglers),
            throttle: self.queue.throttle,
        }
    }

    /// The tick after which the snapshot of `tick` should repeat all events, if the
    /// client misses some. A request counts only if it was made after the last answer was due.
    pub(super) fn missed_events(&mut self, tick: Tick) -> Option<Tick> {
        let since =
            self.events_since.filter(|_| self.downlink.acknowledged >= self.events_resent)?;
        self.events_resent = Some(tick);
        Some(since)
    }

    pub(super) fn status(&self, now: Duration) -> QueueStatus {
        QueueStatus {
            applied: self.queue.applied,
            received: self.queue.newest,
            held_ms: now.saturating_sub(self.newest_at).as_millis() as u32,
            is_flowing: self.queue.is_flowing,
            resyncs: self.queue.resyncs,
            throttle: self.queue.throttle,
        }
    }
}
