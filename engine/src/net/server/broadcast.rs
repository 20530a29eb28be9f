//! Turns a tick into a snapshot for each client.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::seat::Seat;
use crate::net::wire::{self, BitWriter, Remote, SNAPSHOT_HISTORY_SECONDS, SnapshotCodec, World};
use crate::net::{NetError, Prediction, Settings};
use crate::schema::{Flat, Schema, SchemaError};
use crate::sim::{Event, Past, PlayerId, Simulation, Tick};

/// How many events one snapshot carries. Of more, it keeps the latest.
const MAX_EVENTS: usize = 1024;

pub(super) struct Broadcast<G: Simulation> {
    codec: SnapshotCodec<G>,
    sent: Past<World>,
    /// The last second's, for a client that missed a snapshot.
    events: VecDeque<(Tick, Event<G::Event>)>,
    pub(super) outbox: VecDeque<(PlayerId, Vec<u8>)>,
}

impl<G: Simulation> Broadcast<G> {
    pub(super) fn new(state: Schema) -> Result<Self, SchemaError> {
        let (sent, events, outbox) = Default::default();
        Ok(Self { codec: SnapshotCodec::new(state)?, sent, events, outbox })
    }

    pub(super) fn add_events(&mut self, tick: Tick, events: Vec<Event<G::Event>>) {
        self.events.extend(events.into_iter().map(|event| (tick, event)));
    }

    /// Replaces any datagrams that nobody has fetched, since these supersede them.
    pub(super) fn send(
        &mut self,
        now: Duration,
        tick: Tick,
        state: Flat,
        seats: &mut [Seat<G>],
        settings: &Settings,
    ) -> Result<(), NetError> {
        let remote = |seat: &Seat<G>| Remote {
            player: seat.player,
            rewind_quarters: seat.rewinder.quarters,
            input: (settings.predict == Prediction::All && seat.queue.is_flowing)
                .then(|| seat.queue.last.0.clone()),
        };
        let world = self.codec.world(state, &seats.iter().map(remote).collect::<Vec<_>>())?;
        let previous = self.sent.newest().map_or(Tick(0), |(previous, _)| previous);
        self.sent.forget_before(tick - SNAPSHOT_HISTORY_SECONDS * settings.tick_rate);
        let oldest = previous.min(tick - settings.tick_rate);
        while self.events.pop_front_if(|(at, _)| *at <= oldest).is_some() {}

        self.outbox.clear();
        let (mut worlds, mut events) = (BTreeMap::new(), BTreeMap::new());
        for seat in seats {
            let since = seat.missed_events(tick).unwrap_or(previous);
            let events = match events.entry(since) {
                Entry::Occupied(encoded) => encoded.into_mut(),
                Entry::Vacant(place) => place.insert(self.encode_events(tick, since)?),
            };
            let world = worlds.entry(seat.bases).or_insert_with(|| {
                self.codec.encode_world(tick, &world, seat.bases, |base| self.sent.get(base))
            });
            let body = SnapshotCodec::<G>::encode(tick, &seat.status(now), events, world);
            for datagram in wire::split(tick, &body)? {
                seat.traffic.sent += datagram.len() as u64;
                self.outbox.push_back((seat.player, datagram));
            }
        }
        self.sent.insert(tick, world);
        Ok(())
    }

    fn encode_events(&self, tick: Tick, since: Tick) -> Result<BitWriter, SchemaError> {
        let first = self.events.partition_point(|(at, _)| *at <= since);
        let events = self.events.range(first.max(self.events.len().saturating_sub(MAX_EVENTS))..);
        let aged: Vec<_> = events.map(|(at, event)| (tick.since(*at), event)).collect();
        self.codec.encode_events(tick, since, &aged)
    }
}
