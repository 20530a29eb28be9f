//! Lets each event show once, however often its tick is simulated.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::machine::Served;
use crate::net::Effect;
use crate::sim::{EventId, Tick};

const REMEMBERED_SECONDS: u32 = 10;
/// If nobody fetches them, older effects make way.
const MAX_WAITING: usize = 4096;

pub(super) struct Effects<E> {
    played: BTreeMap<EventId, Tick>,
    /// Those that a rollback has undone, and no step has emitted again.
    undone: BTreeSet<EventId>,
    pub(super) ready: VecDeque<Effect<E>>,
}

impl<E> Effects<E> {
    pub(super) fn new() -> Self {
        Self { played: BTreeMap::new(), undone: BTreeSet::new(), ready: VecDeque::new() }
    }

    pub(super) fn follow(&mut self, served: Served<E>) {
        match served {
            Served::Saved => {}
            Served::Loaded(tick) => {
                self.undone.extend(self.played.iter().filter(|(_, at)| **at > tick).map(|e| e.0));
            }
            Served::Stepped(tick, events) => {
                for event in events {
                    self.undone.remove(&event.id);
                    if self.played.insert(event.id, tick).is_none() {
                        self.deliver(Effect::Play(event));
                    }
                }
            }
        }
    }

    /// The game is back in the present, so what is still undone did not happen.
    pub(super) fn settle(&mut self, now: Tick, tick_rate: u32) {
        while let Some(id) = self.undone.pop_first() {
            self.played.remove(&id);
            self.deliver(Effect::Withdraw(id));
        }
        self.played.retain(|_, at| now.since(*at) < REMEMBERED_SECONDS * tick_rate);
    }

    fn deliver(&mut self, effect: Effect<E>) {
        if self.ready.len() == MAX_WAITING {
            self.ready.pop_front();
        }
        self.ready.push_back(effect);
    }
}
