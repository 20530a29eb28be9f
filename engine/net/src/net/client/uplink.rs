//! Sends a client's inputs until they are acknowledged, and obeys the server's throttle.

use std::collections::VecDeque;
use std::time::Duration;

use crate::net::settings::MAX_INPUTS_PER_PACKET;
use crate::net::wire::{INPUT_HISTORY, InputPacket, QueueStatus, SampledInput};
use crate::net::{MAX_DATAGRAM_BYTES, MatchError, Redundancy};
use crate::round_trip;
use crate::schema::Schema;
use crate::sim::{InputSeq, Tick};

/// A client carries out at most one throttle instruction in so many ticks, so that none is felt.
const THROTTLE_SPACING: u32 = 4;

#[derive(Debug, Default)]
pub(super) struct Uplink {
    /// The latest inputs, each with the time at which it was made.
    made: VecDeque<(SampledInput, Duration)>,
    pub(super) newest: InputSeq,
    acknowledged: InputSeq,
    pub(super) round_trip: Option<Duration>,
    /// The throttle instructions heard and carried out: extra ticks minus skipped ones.
    throttle: i32,
    obeyed: i32,
    ticks_since_obeyed: u32,
}

impl Uplink {
    fn find(&self, seq: InputSeq) -> Option<&(SampledInput, Duration)> {
        let position = self.made.len().checked_sub(1 + self.newest.since(seq) as usize)?;
        self.made.get(position)
    }

    pub(super) fn hear(&mut self, now: Duration, status: &QueueStatus) {
        self.throttle = status.throttle;
        if status.received > self.acknowledged {
            self.acknowledged = status.received;
            if let Some((_, made)) = self.find(status.received) {
                // The time that the server waited for its next snapshot is not the network's.
                let sample =
                    now.saturating_sub(*made + Duration::from_millis(status.held_ms.into()));
                self.round_trip = Some(round_trip::smoothed(self.round_trip, sample));
            }
        }
    }

    /// Numbers an input, and makes the datagram that carries it.
    pub(super) fn send(
        &mut self,
        now: Duration,
        sampled: SampledInput,
        snapshot: Tick,
        events_since: Option<Tick>,
        schema: &Schema,
        redundancy: Redundancy,
    ) -> Result<Vec<u8>, MatchError> {
        // Half of what the server keeps, so that it still has the base when the packet arrives.
        if self.made.len() == INPUT_HISTORY as usize / 2 {
            self.made.pop_front();
        }
        self.made.push_back((sampled, now));
        self.newest = self.newest.next();

        let count = match redundancy {
            Redundancy::Unacked => MAX_INPUTS_PER_PACKET,
            Redundancy::Fixed(earlier) => usize::from(earlier) + 1,
        };
        // At least the new input, even if the server claims to have it already.
        let count = count.min(self.newest.since(self.acknowledged).max(1) as usize);
        let inputs = self.made.range(self.made.len() - count..).map(|(input, _)| input.clone());
        let (obeyed, newest) = (self.obeyed, self.newest);
        let mut packet =
            InputPacket { snapshot, events_since, obeyed, newest, inputs: inputs.collect() };
        let base = self.find(self.acknowledged).map(|(base, _)| (self.acknowledged, base));
        loop {
            match (packet.encode(schema, base), packet.inputs.len()) {
                (datagram, _) if datagram.len() <= MAX_DATAGRAM_BYTES => return Ok(datagram),
                (_, 1) => return Err(MatchError::InputTooLarge { max_bytes: MAX_DATAGRAM_BYTES }),
                // The oldest go first: they have been sent most often.
                (_, count) => drop(packet.inputs.drain(..count.div_ceil(4))),
            }
        }
    }

    /// The periods until the next tick: 1, or 0 for an extra tick, or 2 to skip one.
    pub(super) fn periods_to_wait(&mut self) -> u64 {
        self.ticks_since_obeyed = self.ticks_since_obeyed.saturating_add(1);
        if self.throttle == self.obeyed || self.ticks_since_obeyed < THROTTLE_SPACING {
            return 1;
        }
        self.ticks_since_obeyed = 0;
        // Whole ticks are added or skipped. A tick of another length would not be the
        // step that the server runs.
        let is_extra = self.throttle > self.obeyed;
        self.obeyed += if is_extra { 1 } else { -1 };
        if is_extra { 0 } else { 2 }
    }
}
