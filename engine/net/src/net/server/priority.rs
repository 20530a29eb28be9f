//! Chooses which changes a client gets first, when its budget does not hold them all.
//!
//! Each entity that waits gathers its priority on every snapshot, and those that have gathered most
//! go. So one of priority 10 goes ten times as often as one of priority 1, and none waits for ever.

use std::cmp::Reverse;

use crate::sim::Entity;

/// How often one snapshot is coded in search of a size that fits.
const MAX_ATTEMPTS: usize = 4;

/// The changes that one client has yet to be sent.
#[derive(Default)]
pub(super) struct DeferredChanges {
    /// Sorted, each with what it has gathered.
    waiting: Vec<(Entity, u64)>,
    /// How many changes fitted last time.
    quota: usize,
}

impl DeferredChanges {
    pub(super) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Where the search starts.
    pub(super) fn estimate(&mut self, changes: usize) {
        self.quota = changes.max(1);
    }

    /// Finds the snapshot to send. `priority` is `None` for what cannot wait. `encode` makes one
    /// without the changes at these positions, and gives its size too.
    pub(super) fn choose<T>(
        &mut self,
        changes: &[Entity],
        priority: impl Fn(Entity) -> Option<u32>,
        allowance: usize,
        mut encode: impl FnMut(&[usize]) -> (T, usize),
    ) -> T {
        let gathered = |(position, &entity): (usize, &Entity)| {
            let known = self.waiting.binary_search_by_key(&entity, |(entity, _)| *entity);
            let before = known.map_or(0, |known| self.waiting[known].1);
            Some((Reverse(before + u64::from(priority(entity)?.max(1))), position))
        };
        let mut ranked: Vec<_> = changes.iter().enumerate().filter_map(gathered).collect();
        ranked.sort_unstable();
        let order: Vec<_> = ranked.iter().map(|&(_, position)| position).collect();

        let mut attempts = 0;
        let (snapshot, taken, size) = loop {
            let taken = self.quota.min(order.len());
            let (snapshot, size) = encode(&order[taken..]);
            attempts += 1;
            if size <= allowance || taken <= 1 || attempts == MAX_ATTEMPTS {
                break (snapshot, taken, size);
            }
            self.quota = (taken * allowance / size * 7 / 8).max(1);
        };
        // Slowly, since a snapshot also repeats the changes of all those that are still on their way.
        if size < allowance * 7 / 8 {
            self.quota = taken + taken / 8 + 1;
        }
        let rest = ranked[taken..].iter();
        self.waiting = rest.map(|&(Reverse(gathered), at)| (changes[at], gathered)).collect();
        self.waiting.sort_unstable();
        snapshot
    }
}
