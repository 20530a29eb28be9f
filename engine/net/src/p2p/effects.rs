//! Withdraws the effects of events that a rollback has undone.

use std::collections::BTreeSet;

use super::machine::Served;
use crate::sim::{EffectQueue, EventId, Tick};

pub(super) struct RollbackEffects<E> {
    pub(super) queue: EffectQueue<E>,
    /// Those that a rollback has undone, and no step has emitted again.
    undone: BTreeSet<EventId>,
}

impl<E> RollbackEffects<E> {
    pub(super) fn new() -> Self {
        Self { queue: EffectQueue::default(), undone: BTreeSet::new() }
    }

    pub(super) fn follow(&mut self, served: Served<E>) {
        match served {
            Served::Saved => {}
            Served::Loaded(tick) => self.undone.extend(self.queue.after(tick)),
            Served::Stepped(tick, events) => {
                for event in events {
                    self.undone.remove(&event.id);
                    if self.queue.note(event.id, tick) {
                        self.queue.play(event);
                    }
                }
            }
        }
    }

    /// The game is back in the present, so what is still undone did not happen.
    pub(super) fn settle(&mut self, now: Tick, tick_rate: u32) {
        while let Some(id) = self.undone.pop_first() {
            self.queue.withdraw(id);
        }
        self.queue.expire(now, tick_rate);
    }
}
