//! Calls each entity what every machine of the match calls it.
//!
//! An entity's number is its place in `RollbackOrdered`, counted from the start of the session,
//! since the machines may have played different matches before.

use std::sync::Arc;

use bevy::ecs::archetype::ArchetypeId;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy_ggrs::{RollbackId, RollbackOrdered};

/// How much of a `Name` goes into a key, in bytes.
const MAX_NAME: usize = 64;

pub(super) struct EntityKeys {
    known: HashMap<RollbackId, KnownEntity>,
    /// Those that were spawned since the start, in order.
    later: Vec<RollbackId>,
    /// How long `RollbackOrdered` was at the start, and how many of its entities were alive.
    first_len: usize,
    first_alive: usize,
    /// The keys that are bare names.
    names: HashSet<Arc<str>>,
    uses_names: bool,
    /// How many entities without `Rollback` have had each name.
    strays: HashMap<String, u32>,
}

struct KnownEntity {
    number: usize,
    /// It is kept, since an entity that a load brings back has lost a `Name` that is not restored.
    key: Option<Arc<str>>,
    /// Where it was when it was despawned.
    last_archetype: Option<ArchetypeId>,
}

impl EntityKeys {
    pub(super) fn new(world: &mut World, uses_names: bool) -> Self {
        let mut query = world.query::<(&RollbackId, Option<&Name>)>();
        let alive: HashMap<_, _> = query
            .iter(world)
            .map(|(&id, name)| (id, name.filter(|_| uses_names).map(cut)))
            .collect();
        let mut counts = HashMap::<&str, usize>::new();
        alive.values().flatten().for_each(|name| *counts.entry(name).or_default() += 1);
        let ordered = world.resource::<RollbackOrdered>();
        let first = ordered.iter_sorted().filter_map(|id| Some((id, *alive.get(&id)?)));
        let known: HashMap<_, _> = (0..)
            .zip(first)
            .map(|(number, (id, name))| {
                let key = name.filter(|name| counts[name] == 1).map(Arc::from);
                (id, KnownEntity { number, key, last_archetype: None })
            })
            .collect();
        Self {
            names: known.values().filter_map(|known| known.key.clone()).collect(),
            first_len: ordered.len(),
            first_alive: known.len(),
            known,
            later: Vec::new(),
            uses_names,
            strays: HashMap::new(),
        }
    }

    /// Forgets the entities that a load has taken back.
    pub(super) fn loaded(&mut self, world: &World) {
        let kept = world.resource::<RollbackOrdered>().len().saturating_sub(self.first_len);
        for id in self.later.drain(kept.min(self.later.len())..) {
            self.known.remove(&id);
        }
    }

    /// The key of a rollback entity, and where it was if it has been despawned before.
    pub(super) fn of(
        &mut self,
        entity: EntityRef<'_>,
        id: RollbackId,
        world: &World,
    ) -> Option<(Arc<str>, Option<ArchetypeId>)> {
        let ordered = world.resource::<RollbackOrdered>().iter_sorted();
        for id in ordered.skip(self.first_len + self.later.len()) {
            let number = self.first_alive + self.later.len();
            self.known.insert(id, KnownEntity { number, key: None, last_archetype: None });
            self.later.push(id);
        }
        let KnownEntity { number, key, last_archetype } = self.known.get_mut(&id)?;
        let key = key.get_or_insert_with(|| {
            let mut key = match entity.get::<Name>().filter(|_| self.uses_names) {
                Some(name) => format!("{}-{number}", cut(name)),
                None => number.to_string(),
            };
            while self.names.contains(key.as_str()) {
                key = format!("{key}-{number}");
            }
            key.into()
        });
        Some((key.clone(), last_archetype.take()))
    }

    pub(super) fn despawned(&mut self, id: RollbackId, from: ArchetypeId) {
        self.known.entry(id).and_modify(|known| known.last_archetype = Some(from));
    }

    /// An entity without `Rollback` has no number that the machines share. They count alike until
    /// one of them rolls back over its spawn, which is the fault to be shown.
    pub(super) fn of_stray(&mut self, entity: EntityRef<'_>) -> Arc<str> {
        let name = entity.get::<Name>().filter(|_| self.uses_names).map_or("entity", cut);
        let count = self.strays.entry(name.to_owned()).or_default();
        *count += 1;
        format!("{name}-{count}").into()
    }
}

fn cut(name: &Name) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME)]
}
