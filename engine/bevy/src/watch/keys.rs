//! Calls each entity what every machine of the match calls it.
//!
//! An entity's number is its place in `RollbackOrdered`, counted from the start of the session,
//! since the machines may have played different matches before.

use std::sync::Arc;

use bevy::ecs::archetype::ArchetypeId;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy_ggrs::{RollbackDespawned, RollbackId, RollbackOrdered};

pub(super) struct EntityKeys {
    known: HashMap<RollbackId, KnownEntity>,
    /// Those that were spawned since the start, in order.
    later: Vec<RollbackId>,
    /// How long `RollbackOrdered` was at the start, and how many of its entities were alive.
    first_len: usize,
    first_alive: usize,
    /// How many entities without `Rollback` have had a key.
    strays: u32,
}

struct KnownEntity {
    number: usize,
    /// Where it was when it was despawned.
    last_archetype: Option<ArchetypeId>,
}

impl EntityKeys {
    pub(super) fn new(world: &World) -> Self {
        // A query would miss those that are disabled.
        let all = world.archetypes().iter().flat_map(|archetype| archetype.entities());
        let all =
            all.map(|it| world.entity(it.id())).filter(|it| !it.contains::<RollbackDespawned>());
        let alive: HashSet<RollbackId> = all.filter_map(|entity| entity.get().copied()).collect();
        let ordered = world.resource::<RollbackOrdered>();
        let first = ordered.iter_sorted().filter(|id| alive.contains(id)).zip(0..);
        let known: HashMap<_, _> =
            first.map(|(id, number)| (id, KnownEntity { number, last_archetype: None })).collect();
        Self {
            first_len: ordered.len(),
            first_alive: known.len(),
            known,
            later: Vec::new(),
            strays: 0,
        }
    }

    /// How many have been spawned since the start, even those that were gone within their step.
    pub(super) fn spawned(&self, world: &World) -> usize {
        world.resource::<RollbackOrdered>().len().saturating_sub(self.first_len)
    }

    /// Forgets the entities that a load has taken back.
    pub(super) fn loaded(&mut self, world: &World) {
        let kept = self.spawned(world);
        for id in self.later.drain(kept.min(self.later.len())..) {
            self.known.remove(&id);
        }
    }

    /// The key of a rollback entity, and where it was if it has been despawned before.
    pub(super) fn of(
        &mut self,
        id: RollbackId,
        world: &World,
    ) -> Option<(Arc<str>, Option<ArchetypeId>)> {
        let ordered = world.resource::<RollbackOrdered>().iter_sorted();
        for id in ordered.skip(self.first_len + self.later.len()) {
            let number = self.first_alive + self.later.len();
            self.known.insert(id, KnownEntity { number, last_archetype: None });
            self.later.push(id);
        }
        let KnownEntity { number, last_archetype } = self.known.get_mut(&id)?;
        Some((number.to_string().into(), last_archetype.take()))
    }

    pub(super) fn despawned(&mut self, id: RollbackId, from: ArchetypeId) {
        self.known.entry(id).and_modify(|known| known.last_archetype = Some(from));
    }

    /// An entity without `Rollback` has no number that the machines share. They count alike until
    /// one of them rolls back over its spawn, which is the fault to be shown.
    pub(super) fn of_stray(&mut self) -> Arc<str> {
        self.strays += 1;
        format!("entity-{}", self.strays).into()
    }
}
