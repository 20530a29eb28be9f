//! Queues one effect for each event, however often its tick is simulated and whoever reports it first.

use std::collections::{BTreeMap, VecDeque};

use super::{Effect, Event, EventId, Tick};

const REMEMBERED_SECONDS: u32 = 10;
/// If nobody fetches them, older effects make way.
pub const MAX_WAITING_EFFECTS: usize = 4096;

/// The events that have been seen lately, and the effects that wait for the game to fetch them.
#[derive(Debug)]
#[doc(hidden)]
pub struct EffectQueue<E> {
    seen: BTreeMap<EventId, Tick>,
    ready: VecDeque<Effect<E>>,
}

impl<E> Default for EffectQueue<E> {
    fn default() -> Self {
        Self { seen: BTreeMap::new(), ready: VecDeque::new() }
    }
}

impl<E> EffectQueue<E> {
    /// Notes that an event happens on `tick`, and says whether that is the first word of it.
    pub fn note(&mut self, id: EventId, tick: Tick) -> bool {
        self.seen.insert(id, tick).is_none()
    }

    /// The events that a rollback to `tick` undoes.
    pub fn after(&self, tick: Tick) -> impl Iterator<Item = EventId> {
        self.seen.iter().filter(move |(_, at)| **at > tick).map(|(id, _)| *id)
    }

    pub fn play(&mut self, event: Event<E>) {
        self.deliver(Effect::Play(event));
    }

    pub fn withdraw(&mut self, id: EventId) {
        self.seen.remove(&id);
        self.deliver(Effect::Withdraw(id));
    }

    fn deliver(&mut self, effect: Effect<E>) {
        if self.ready.len() == MAX_WAITING_EFFECTS {
            self.ready.pop_front();
        }
        self.ready.push_back(effect);
    }

    pub fn poll(&mut self) -> Option<Effect<E>> {
        self.ready.pop_front()
    }

    pub fn expire(&mut self, now: Tick, tick_rate: u32) {
        self.seen.retain(|_, at| now.since(*at) < REMEMBERED_SECONDS * tick_rate);
    }
}
