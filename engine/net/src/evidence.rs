//! Takes the evidence that other machines send, for a server and for a peer alike.
//!
//! On the evidence lane an empty message is a call: it raises the alarm, or asks for evidence. Any
//! other is a delivery.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::reliable::{Channel, Lane};
use crate::replay::{Evidence, Header, Mark, Peer, Record, RecordSink};
use crate::sim::Tick;

/// If nobody fetches them, further deliveries are dropped.
const MAX_WAITING_BYTES: usize = 64 << 20;

pub(crate) enum Arrival {
    Call,
    Delivery,
    /// A delivery that was not allowed, or found no room.
    Refused,
}

pub(crate) struct EvidenceInbox {
    /// This machine's, which each delivery must fit.
    header: Arc<Header>,
    pub(crate) arrived: VecDeque<Evidence>,
}

impl EvidenceInbox {
    pub(crate) fn new(header: &Header) -> Self {
        Self { header: Arc::new(header.clone()), arrived: VecDeque::new() }
    }

    /// Takes one message of `sender`, of whom so many more deliveries are `allowed`. One a tick is
    /// more than an honest machine sends.
    pub(crate) fn receive(
        &mut self,
        sender: Peer,
        channel: &mut Channel,
        allowed: &mut u32,
    ) -> Option<Arrival> {
        let bytes = channel.take(Lane::Evidence)?;
        let waiting: usize = self.arrived.iter().map(Evidence::byte_count).sum();
        Some(if bytes.is_empty() {
            Arrival::Call
        } else if *allowed == 0 || waiting + bytes.len() > MAX_WAITING_BYTES {
            Arrival::Refused
        } else {
            *allowed -= 1;
            self.arrived.push_back(Evidence::new(sender, self.header.clone(), bytes));
            Arrival::Delivery
        })
    }
}

/// Marks the moment at which a player says that something felt wrong.
pub(crate) fn bookmark(tick: Tick, text: &str, recorder: &mut dyn RecordSink) {
    recorder.record(Record::Mark(Mark::bookmark(tick, text)));
    recorder.record(Record::FlushSoon);
}
