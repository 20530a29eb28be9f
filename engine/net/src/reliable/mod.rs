//! A reliable, ordered channel over datagrams that may be lost, repeated and reordered.
//!
//! It has three lanes, each with an order and a rate of its own, so that a long transfer delays
//! neither a chat line nor the inputs and snapshots that travel beside it. It does no I/O, reads no
//! clock, and sends nothing while it has nothing to say.
//!
//! A message is cut into numbered segments. The receiver acknowledges those that it holds, and the
//! sender repeats the others. The window moves on only as messages are taken, so a reader that
//! takes them slowly slows the sender down, and loses nothing.

mod receiver;
mod sender;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use receiver::Receiver;
use sender::Sender;
use serde::{Deserialize, Serialize};

use crate::round_trip;

/// The first byte of each datagram. No input packet or snapshot begins with it.
const MARKER: u8 = 1;
const MAX_PACKET_BYTES: usize = 1150;
const SEGMENT_BYTES: usize = 1024;
/// What a segment takes besides its bytes, at most.
const SEGMENT_OVERHEAD: usize = 9;
/// How many segments of a lane may be on their way.
const WINDOW: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Lane {
    /// The game's messages, or those of joining a host.
    Messages,
    /// A snapshot that is too large to be sent on the off chance.
    State,
    Evidence,
}

/// The most urgent first.
const LANES: [Lane; 3] = [Lane::Messages, Lane::State, Lane::Evidence];

/// One end's limits on a lane.
#[derive(Clone, Copy)]
pub(crate) struct LaneLimits {
    /// The bytes that it sends in a second, repeats included.
    pub(crate) rate: u32,
    /// The longest message that it takes. A longer one closes the lane.
    pub(crate) max_bytes: usize,
}

impl LaneLimits {
    /// For a lane that carries next to nothing.
    pub(crate) const IDLE: Self = Self { rate: 1000, max_bytes: 0 };
}

#[derive(Default, Serialize, Deserialize)]
struct Packet<'a> {
    /// The sender's clock in milliseconds, and the latest such time that it has heard.
    sent_ms: u16,
    echo_ms: Option<u16>,
    acks: Vec<Ack>,
    #[serde(borrow)]
    segments: Vec<Segment<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Ack {
    lane: Lane,
    /// The start of the window: all earlier segments have been taken.
    next: u32,
    /// A bit for each segment from there on, set if it has arrived.
    held: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct Segment<'a> {
    lane: Lane,
    number: u32,
    ends_message: bool,
    bytes: &'a [u8],
}

pub(crate) struct Channel {
    senders: [Sender; 3],
    receivers: [Receiver; 3],
    echo_ms: Option<u16>,
    round_trip: Option<Duration>,
}

impl Channel {
    /// The limits are in the order of [`Lane`].
    pub(crate) fn new(limits: [LaneLimits; 3]) -> Self {
        let senders = limits.map(|limits| Sender::new(limits.rate));
        let receivers = limits.map(|limits| Receiver::new(limits.max_bytes));
        Self { senders, receivers, echo_ms: None, round_trip: None }
    }

    /// Whether `datagram` is one of a channel.
    pub(crate) fn owns(datagram: &[u8]) -> bool {
        datagram.first() == Some(&MARKER)
    }

    pub(crate) fn send(&mut self, lane: Lane, message: impl Into<Arc<[u8]>>) {
        self.senders[lane as usize].push(message.into());
    }

    /// The bytes that the other end has yet to take.
    pub(crate) fn backlog(&self, lane: Lane) -> usize {
        self.senders[lane as usize].backlog
    }

    /// The next message that has arrived whole.
    pub(crate) fn take(&mut self, lane: Lane) -> Option<Vec<u8>> {
        self.receivers[lane as usize].take()
    }

    /// Whether a part of a message has arrived, and the rest has not.
    #[cfg(feature = "ggrs")]
    pub(crate) fn is_receiving(&self, lane: Lane) -> bool {
        self.receivers[lane as usize].is_busy()
    }

    /// How much of the next message [`Channel::take`] has joined so far.
    #[cfg(feature = "udp")]
    pub(crate) fn partial_bytes(&self, lane: Lane) -> usize {
        self.receivers[lane as usize].message.as_ref().map_or(0, Vec::len)
    }

    /// Says whether the datagram was one that a channel sends. If not, nothing has changed.
    pub(crate) fn handle_datagram(&mut self, now: Duration, datagram: &[u8]) -> bool {
        let bytes = datagram.strip_prefix(&[MARKER]).filter(|_| datagram.len() <= MAX_PACKET_BYTES);
        let Some(Ok((packet, []))) = bytes.map(postcard::take_from_bytes::<Packet<'_>>) else {
            return false;
        };
        if let Some(echo_ms) = packet.echo_ms {
            let sample = Duration::from_millis(millis(now).wrapping_sub(echo_ms).into());
            self.round_trip = Some(round_trip::smoothed(self.round_trip, sample));
        }
        for ack in &packet.acks {
            self.senders[ack.lane as usize].acknowledge(ack);
        }
        for segment in &packet.segments {
            self.receivers[segment.lane as usize].insert(segment);
            self.echo_ms = Some(packet.sent_ms);
        }
        true
    }

    /// The next datagram to send, if anything is due and its lane's rate allows it.
    pub(crate) fn poll_datagram(&mut self, now: Duration) -> Option<Vec<u8>> {
        let acks = LANES.iter().filter_map(|&lane| self.receivers[lane as usize].poll_ack(lane));
        let mut packet = Packet { sent_ms: millis(now), acks: acks.collect(), ..Packet::default() };
        let mut room = MAX_PACKET_BYTES - 12;
        room -= packet.acks.iter().map(|ack| 8 + ack.held.len()).sum::<usize>();
        let (resend_timeout, mut due) = (self.resend_timeout(), Vec::new());
        for lane in LANES {
            let sender = &mut self.senders[lane as usize];
            while let Some(number) = sender.poll(now, resend_timeout, &mut room) {
                due.push((lane, number));
            }
        }
        if packet.acks.is_empty() && due.is_empty() {
            return None;
        }
        packet.echo_ms = self.echo_ms.take();
        let segment = |(lane, number)| self.senders[lane as usize].segment(lane, number);
        packet.segments.extend(due.into_iter().map(segment));
        Some(postcard::to_extend(&packet, vec![MARKER]).expect("a packet serialises"))
    }

    /// How long a segment waits for its acknowledgement. The margin covers jitter, and the tick
    /// that the other end may take to answer.
    fn resend_timeout(&self) -> Duration {
        let round_trip = self.round_trip.unwrap_or(Duration::from_millis(200));
        (round_trip * 3 / 2 + Duration::from_millis(50)).min(Duration::from_secs(3))
    }
}

fn millis(time: Duration) -> u16 {
    time.as_millis() as u16
}
