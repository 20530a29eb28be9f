//! Follows which entities there are, and in which archetypes.
//!
//! It keeps a copy of each archetype's list of entities, so an unchanged world costs one pass
//! over those lists, and only a list that has changed is looked into.

use std::sync::Arc;

use bevy::ecs::archetype::ArchetypeId;
use bevy::ecs::change_detection::Tick;
use bevy::ecs::component::ComponentId;
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::resource::IS_RESOURCE;
use bevy::prelude::*;
use bevy_ggrs::{RollbackDespawned, RollbackId};
use xxhash_rust::xxh3::xxh3_64;

use super::keys::Keys;
use crate::Unrecorded;
use crate::batch::{Line, Section, Slot};
use crate::reader::Member;
use crate::schedule::Plan;
use crate::type_names::has_camera;

/// The entities of one archetype that has `Rollback`, or that a system of the step meets.
pub(super) struct Shelf {
    pub(super) archetype: ArchetypeId,
    pub(super) section: Section,
    /// In the archetype's order. One without `Rollback` has a slot once a step has changed it.
    pub(super) members: Vec<Member>,
    order: Order,
}

struct Tracked {
    slot: Slot,
    shelf: usize,
    id: Option<RollbackId>,
    key_hash: u64,
    /// The last census that has found it.
    census: u64,
}

/// What a census has found.
pub(super) enum Change {
    Spawned(Newcomer),
    Moved {
        slot: Slot,
        from: ArchetypeId,
        to: ArchetypeId,
    },
    Despawned {
        slot: Slot,
        by: Line,
    },
    /// An entity without `Rollback` has been spawned since the tick that was asked about.
    Stray {
        entity: Entity,
    },
}

pub(super) struct Newcomer {
    pub(super) slot: Slot,
    pub(super) entity: Entity,
    pub(super) key: Arc<str>,
    pub(super) section: Section,
    /// Where it was before, if a load has brought it back.
    pub(super) former: Option<ArchetypeId>,
}

pub(super) struct Roster {
    pub(super) shelves: Vec<Shelf>,
    pub(super) keys: Keys,
    tracked: EntityHashMap<Tracked>,
    free: Vec<Slot>,
    next: Slot,
    archetypes_seen: usize,
    census: u64,
    rollback: ComponentId,
    excluded: [ComponentId; 3],
}

impl Roster {
    pub(super) fn new(world: &mut World, uses_names: bool) -> Self {
        Self {
            shelves: Vec::new(),
            keys: Keys::new(world, uses_names),
            tracked: EntityHashMap::new(),
            free: Vec::new(),
            next: Slot(Slot::RESOURCES.0 + 1),
            archetypes_seen: 0,
            census: 0,
            rollback: world.register_component::<RollbackId>(),
            excluded: [
                world.register_component::<RollbackDespawned>(),
                world.register_component::<Unrecorded>(),
                IS_RESOURCE,
            ],
        }
    }

    /// Finds what has changed since the last census.
    pub(super) fn census(&mut self, world: &World, plan: &Plan, since: Tick) -> Vec<Change> {
        self.find_shelves(world, plan);
        self.census += 1;
        let (mut changes, mut before) = (Vec::new(), Vec::new());
        for position in 0..self.shelves.len() {
            let Shelf { archetype, members, .. } = &mut self.shelves[position];
            let now = world.archetypes()[*archetype].entities();
            if now.len() != members.len() || now.iter().zip(&*members).any(|(a, b)| a.id() != b.0) {
                before
                    .extend(members.drain(..).filter_map(|(entity, slot)| slot.and(Some(entity))));
                let mut order = Order::EMPTY;
                for entity in now.iter().map(|entity| entity.id()) {
                    let tracked = self.meet(world, entity, position, since, &mut changes);
                    order = tracked.map_or(order, |(_, key_hash)| order.then(Order::one(key_hash)));
                    self.shelves[position].members.push((entity, tracked.map(|(slot, _)| slot)));
                }
                self.shelves[position].order = order;
            }
        }
        let mut gone = Vec::new();
        for entity in before {
            if self.tracked.get(&entity).is_some_and(|tracked| tracked.census != self.census) {
                gone.extend(self.forget(world, entity));
            }
        }
        // An entity that takes another's key does so once that has left.
        gone.append(&mut changes);
        gone
    }

    fn find_shelves(&mut self, world: &World, plan: &Plan) {
        for archetype in world.archetypes().iter().skip(self.archetypes_seen) {
            let section = match archetype.contains(self.rollback) {
                _ if self.excluded.iter().any(|&id| archetype.contains(id)) => continue,
                true => Section::Entities,
                false if has_camera(archetype, world) => continue,
                false if plan.0.iter().any(|s| s.meets(archetype)) => Section::WithoutRollback,
                false => continue,
            };
            let (archetype, members, order) = (archetype.id(), Vec::new(), Order::EMPTY);
            self.shelves.push(Shelf { archetype, section, members, order });
        }
        self.archetypes_seen = world.archetypes().len();
    }

    /// The slot of an entity that is on `shelf` now, and the hash of its key.
    fn meet(
        &mut self,
        world: &World,
        entity: Entity,
        shelf: usize,
        since: Tick,
        changes: &mut Vec<Change>,
    ) -> Option<(Slot, u64)> {
        let Shelf { archetype: to, section, .. } = self.shelves[shelf];
        match self.tracked.get_mut(&entity) {
            Some(tracked) if self.shelves[tracked.shelf].section == section => {
                let from = self.shelves[tracked.shelf].archetype;
                changes.extend((from != to).then_some(Change::Moved {
                    slot: tracked.slot,
                    from,
                    to,
                }));
                (tracked.shelf, tracked.census) = (shelf, self.census);
                return Some((tracked.slot, tracked.key_hash));
            }
            // It has gained `Rollback`, or lost it.
            Some(_) => changes.extend(self.forget(world, entity)),
            None => {}
        }
        let found = world.entity(entity);
        let Some(&id) = found.get::<RollbackId>() else {
            let is_new = found.spawn_tick().is_newer_than(since, world.read_change_tick());
            changes.extend(is_new.then_some(Change::Stray { entity }));
            return None;
        };
        let (key, former) = self.keys.of(found, id, world)?;
        let (slot, key_hash) = self.track(entity, shelf, Some(id), &key);
        changes.push(Change::Spawned(Newcomer { slot, entity, key, section, former }));
        Some((slot, key_hash))
    }

    /// Records the member of a shelf that has no `Rollback`, from now on.
    pub(super) fn adopt(&mut self, world: &World, shelf: usize, member: usize) -> Newcomer {
        let (entity, _) = self.shelves[shelf].members[member];
        let key = self.keys.of_stray(world.entity(entity));
        let (slot, _) = self.track(entity, shelf, None, &key);
        self.shelves[shelf].members[member].1 = Some(slot);
        Newcomer { slot, entity, key, section: Section::WithoutRollback, former: None }
    }

    fn track(
        &mut self,
        entity: Entity,
        shelf: usize,
        id: Option<RollbackId>,
        key: &str,
    ) -> (Slot, u64) {
        let slot = self.free.pop().unwrap_or_else(|| {
            let after = Slot(self.next.0 + 1);
            std::mem::replace(&mut self.next, after)
        });
        let key_hash = xxh3_64(key.as_bytes());
        self.tracked.insert(entity, Tracked { slot, shelf, id, key_hash, census: self.census });
        (slot, key_hash)
    }

    fn forget(&mut self, world: &World, entity: Entity) -> Option<Change> {
        let Tracked { slot, shelf, id, .. } = self.tracked.remove(&entity)?;
        self.free.push(slot);
        id.into_iter().for_each(|id| self.keys.despawned(id, self.shelves[shelf].archetype));
        // Of an entity that is only disabled, this would be where it was spawned.
        let by =
            world.entities().entity_get_spawned_or_despawned_by(entity).into_option().flatten();
        Some(Change::Despawned { slot, by: by.filter(|_| world.get_entity(entity).is_err()) })
    }

    /// A hash of the order in which a query meets the rollback entities of these shelves.
    pub(super) fn order(&self, shelves: &[usize]) -> u32 {
        let all =
            shelves.iter().fold(Order::EMPTY, |all, &shelf| all.then(self.shelves[shelf].order));
        (all.hash >> 32) as u32
    }
}

/// A polynomial hash of a sequence, which does not depend on how that is cut into archetypes.
#[derive(Clone, Copy)]
struct Order {
    hash: u64,
    factor: u64,
}

impl Order {
    const EMPTY: Self = Self { hash: 0, factor: 1 };

    fn one(hash: u64) -> Self {
        Self { hash, factor: 0x9E37_79B9_7F4A_7C15 }
    }

    fn then(self, next: Self) -> Self {
        let hash = self.hash.wrapping_mul(next.factor).wrapping_add(next.hash);
        Self { hash, factor: self.factor.wrapping_mul(next.factor) }
    }
}
