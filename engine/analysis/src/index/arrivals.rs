//! When a player's inputs reached the server, by its records of their queue.

use std::collections::BTreeMap;

use crate::replay::Queue;
use crate::sim::{InputSeq, Tick};

#[derive(Debug, Default)]
pub(crate) struct Arrivals {
    /// The highest number so far. Unknown at the start of a clip, and after a hole in the recording.
    pub(crate) newest: Option<InputSeq>,
    /// For each rise of that number, the first tick that could use it, if that is known.
    in_order: BTreeMap<InputSeq, Option<Tick>>,
    stragglers: BTreeMap<InputSeq, Tick>,
}

impl Arrivals {
    /// Takes one player's queues in order.
    pub(crate) fn add(&mut self, tick: Tick, queue: &Queue) {
        let before = self.newest.replace(queue.newest);
        if before < self.newest {
            // What waited before the recording began arrived at an unknown time.
            self.in_order.insert(queue.newest, before.and(Some(tick)));
        }
        self.stragglers.extend(queue.stragglers.iter().map(|&seq| (seq, tick)));
    }

    /// The first tick that could use input `seq`, which did arrive.
    pub(crate) fn of(&self, seq: InputSeq) -> Option<Tick> {
        self.stragglers.get(&seq).copied().or_else(|| *self.in_order.range(seq..).next()?.1)
    }

    /// Forgets the inputs up to `applied`, and all but about the latest `most`.
    pub(crate) fn forget(&mut self, applied: Option<InputSeq>, most: usize) {
        fn trim<T>(map: &mut BTreeMap<InputSeq, T>, applied: Option<InputSeq>, most: usize) {
            while map.keys().next().is_some_and(|&seq| Some(seq) <= applied || map.len() > most) {
                map.pop_first();
            }
        }
        trim(&mut self.in_order, applied, most);
        trim(&mut self.stragglers, applied, most);
    }
}
