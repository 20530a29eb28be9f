//! Takes the clients' messages at a limited rate, lets the game route them, and sends its own.

use std::sync::Arc;
use std::time::Duration;

use super::seat::ClientSeat;
use crate::latest::Latest;
use crate::net::wire::{self, Rejected};
use crate::reliable::Lane;
use crate::replay::{Broadcast, Record, RecordSink};
use crate::sim::{Envelope, Networked, Outbox, Tick};
use crate::token_bucket::TokenBucket;

/// The bytes a second that are taken from all clients. If each is relayed, the lanes back still keep up.
const ALL_BYTES: u32 = 256_000;
/// If nobody fetches them, older messages make way.
const MAX_INBOX: usize = 1024;

pub(super) struct MessageRouter {
    pub(super) outbox: Outbox,
    pub(super) inbox: Latest<Envelope, MAX_INBOX>,
    all_bytes: TokenBucket,
}

impl MessageRouter {
    pub(super) fn new() -> Self {
        Self {
            outbox: Outbox::default(),
            inbox: Latest::default(),
            all_bytes: TokenBucket::new(ALL_BYTES, ALL_BYTES),
        }
    }

    pub(super) fn receive<G: Networked>(
        &mut self,
        now: Duration,
        game: &G,
        state: &G::State,
        seat: &mut ClientSeat<G>,
    ) {
        let mut route = |mut message: Envelope| {
            message.sender = Some(seat.player);
            self.inbox.push(message.clone());
            game.on_message(state, message, &mut self.outbox);
        };
        seat.greeting.take().into_iter().for_each(&mut route);
        let (messages, bytes) = (&mut seat.messages, &mut seat.message_bytes);
        while messages.has_room(now)
            && bytes.has_room(now)
            && self.all_bytes.has_room(now)
            && let Some(encoded) = seat.channel.take(Lane::Messages)
        {
            messages.spend(now, 1);
            bytes.spend(now, encoded.len());
            self.all_bytes.spend(now, encoded.len());
            match wire::decode_message(&encoded) {
                Some((_, message)) => route(message),
                None => Rejected::Malformed.count(&mut seat.traffic),
            }
        }
    }

    pub(super) fn send<G: Networked>(
        &mut self,
        tick: Tick,
        seats: &mut [ClientSeat<G>],
        recorder: &mut dyn RecordSink,
    ) {
        for (to, message) in self.outbox.to_clients.drain(..) {
            let encoded: Arc<[u8]> = wire::encode_message(tick, &message).into();
            for seat in seats.iter_mut().filter(|seat| to.is_none_or(|to| to == seat.player)) {
                seat.channel.send(Lane::Messages, encoded.clone());
            }
            if to.is_none() {
                recorder.record(Record::Message(Broadcast { tick, message }));
            }
        }
    }
}
