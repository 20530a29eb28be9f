//! Follows which entities there are, and in which archetypes.
//!
//! It keeps a copy of each archetype's list of entities, so an unchanged world costs one pass
//! over those lists, and only a list that has changed is looked into.

use std::sync::Arc;

use bevy::ecs::archetype::ArchetypeId;
use bevy::ecs::change_detection::{ComponentTicks, Tick};
use bevy::ecs::component::ComponentId;
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::resource::IS_RESOURCE;
use bevy::prelude::*;
use bevy_ggrs::{RollbackDespawned, RollbackId};
use xxhash_rust::xxh3::xxh3_64;

use super::keys::EntityKeys;
use crate::Unrecorded;
use crate::batch::{Section, Slot, WriteLocation};
use crate::plan::Plan;
use crate::reader::Member;
use crate::types::has_camera;

/// The entities of one archetype that has `Rollback`, or that a system of the step meets.
pub(super) struct EntityList {
    pub(super) archetype: ArchetypeId,
    pub(super) section: Section,
    /// In the archetype's order. One without `Rollback` has a slot once a step has changed it.
    pub(super) members: Vec<Member>,
    order: OrderHash,
}

struct Tracked {
    slot: Slot,
    list: usize,
    id: Option<RollbackId>,
    key_hash: u64,
    /// The last census that has found it.
    census: u64,
}

/// What a census has found.
pub(super) enum EntityChange {
    Spawned(NewEntity),
    Moved {
        slot: Slot,
        from: ArchetypeId,
        to: ArchetypeId,
    },
    Despawned {
        slot: Slot,
        by: WriteLocation,
    },
    /// An entity without `Rollback` has been spawned since the tick that was asked about.
    Stray {
        entity: Entity,
    },
}

pub(super) struct NewEntity {
    pub(super) slot: Slot,
    pub(super) entity: Entity,
    pub(super) key: Arc<str>,
    pub(super) section: Section,
    /// Where it was before, if a load has brought it back.
    pub(super) former: Option<ArchetypeId>,
}

pub(super) struct EntityTracker {
    pub(super) lists: Vec<EntityList>,
    pub(super) keys: EntityKeys,
    tracked: EntityHashMap<Tracked>,
    free: Vec<Slot>,
    next: Slot,
    archetypes_seen: usize,
    census: u64,
    rollback: ComponentId,
    excluded: [ComponentId; 3],
}

impl EntityTracker {
    pub(super) fn new(world: &mut World) -> Self {
        Self {
            lists: Vec::new(),
            keys: EntityKeys::new(world),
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
    pub(super) fn census(&mut self, world: &World, plan: &Plan, since: Tick) -> Vec<EntityChange> {
        self.find_lists(world, plan);
        self.census += 1;
        let (mut changes, mut before) = (Vec::new(), Vec::new());
        for position in 0..self.lists.len() {
            let EntityList { archetype, members, .. } = &mut self.lists[position];
            let now = world.archetypes()[*archetype].entities();
            if now.len() != members.len() || now.iter().zip(&*members).any(|(a, b)| a.id() != b.0) {
                before
                    .extend(members.drain(..).filter_map(|(entity, slot)| slot.and(Some(entity))));
                let mut order = OrderHash::EMPTY;
                for entity in now.iter().map(|entity| entity.id()) {
                    let tracked = self.meet(world, entity, position, since, &mut changes);
                    order =
                        tracked.map_or(order, |(_, key_hash)| order.then(OrderHash::one(key_hash)));
                    self.lists[position].members.push((entity, tracked.map(|(slot, _)| slot)));
                }
                self.lists[position].order = order;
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

    /// Whether there are more or fewer entities of some kind than at the last census.
    pub(super) fn has_other_counts(&self, world: &World) -> bool {
        let archetypes = world.archetypes();
        archetypes.len() != self.archetypes_seen
            || self
                .lists
                .iter()
                .any(|list| archetypes[list.archetype].len() as usize != list.members.len())
    }

    fn find_lists(&mut self, world: &World, plan: &Plan) {
        for archetype in world.archetypes().iter().skip(self.archetypes_seen) {
            let section = match archetype.contains(self.rollback) {
                _ if self.excluded.iter().any(|&id| archetype.contains(id)) => continue,
                true => Section::Entities,
                false if has_camera(archetype, world) => continue,
                false if plan.systems.iter().any(|s| s.is_games && s.meets(archetype)) => {
                    Section::WithoutRollback
                }
                false => continue,
            };
            let (archetype, members, order) = (archetype.id(), Vec::new(), OrderHash::EMPTY);
            self.lists.push(EntityList { archetype, section, members, order });
        }
        self.archetypes_seen = world.archetypes().len();
    }

    /// The slot of an entity that is on `list` now, and the hash of its key.
    fn meet(
        &mut self,
        world: &World,
        entity: Entity,
        list: usize,
        since: Tick,
        changes: &mut Vec<EntityChange>,
    ) -> Option<(Slot, u64)> {
        let EntityList { archetype: to, section, .. } = self.lists[list];
        match self.tracked.get_mut(&entity) {
            Some(tracked) if self.lists[tracked.list].section == section => {
                let from = self.lists[tracked.list].archetype;
                changes.extend((from != to).then_some(EntityChange::Moved {
                    slot: tracked.slot,
                    from,
                    to,
                }));
                (tracked.list, tracked.census) = (list, self.census);
                return Some((tracked.slot, tracked.key_hash));
            }
            // It has gained `Rollback`, or lost it.
            Some(_) => changes.extend(self.forget(world, entity)),
            None => {}
        }
        let found = world.entity(entity);
        let Some(&id) = found.get::<RollbackId>() else {
            let is_new = found.spawn_tick().is_newer_than(since, world.read_change_tick());
            changes.extend(is_new.then_some(EntityChange::Stray { entity }));
            return None;
        };
        let (key, former) = self.keys.of(id, world)?;
        let (slot, key_hash) = self.track(entity, list, Some(id), &key);
        changes.push(EntityChange::Spawned(NewEntity { slot, entity, key, section, former }));
        Some((slot, key_hash))
    }

    /// Records the member of a list that has no `Rollback`, from now on.
    pub(super) fn adopt(&mut self, list: usize, member: usize) -> NewEntity {
        let (entity, _) = self.lists[list].members[member];
        let key = self.keys.of_stray();
        let (slot, _) = self.track(entity, list, None, &key);
        self.lists[list].members[member].1 = Some(slot);
        NewEntity { slot, entity, key, section: Section::WithoutRollback, former: None }
    }

    fn track(
        &mut self,
        entity: Entity,
        list: usize,
        id: Option<RollbackId>,
        key: &str,
    ) -> (Slot, u64) {
        let slot = self.free.pop().unwrap_or_else(|| {
            let after = Slot(self.next.0 + 1);
            std::mem::replace(&mut self.next, after)
        });
        let key_hash = xxh3_64(key.as_bytes());
        self.tracked.insert(entity, Tracked { slot, list, id, key_hash, census: self.census });
        (slot, key_hash)
    }

    fn forget(&mut self, world: &World, entity: Entity) -> Option<EntityChange> {
        let Tracked { slot, list, id, .. } = self.tracked.remove(&entity)?;
        self.free.push(slot);
        id.into_iter().for_each(|id| self.keys.despawned(id, self.lists[list].archetype));
        // Of an entity that is only disabled, this would be where it was spawned.
        let by =
            world.entities().entity_get_spawned_or_despawned_by(entity).into_option().flatten();
        Some(EntityChange::Despawned { slot, by: by.filter(|_| world.get_entity(entity).is_err()) })
    }

    /// A hash of the order in which a query meets the rollback entities of these lists.
    pub(super) fn order(&self, lists: &[usize]) -> u32 {
        let all =
            lists.iter().fold(OrderHash::EMPTY, |all, &list| all.then(self.lists[list].order));
        (all.hash >> 32) as u32
    }
}

/// A polynomial hash of a sequence, which does not depend on how that is cut into archetypes.
#[derive(Clone, Copy)]
struct OrderHash {
    hash: u64,
    factor: u64,
}

impl OrderHash {
    const EMPTY: Self = Self { hash: 0, factor: 1 };

    fn one(hash: u64) -> Self {
        Self { hash, factor: 0x9E37_79B9_7F4A_7C15 }
    }

    fn then(self, next: Self) -> Self {
        let hash = self.hash.wrapping_mul(next.factor).wrapping_add(next.hash);
        Self { hash, factor: self.factor.wrapping_mul(next.factor) }
    }
}

/// The resource `id`, or one in so `many` of the rollback entities that have the component, with
/// its ticks. Another `round` gives others.
pub(super) fn holders<'a>(
    world: &'a World,
    lists: &'a [EntityList],
    id: ComponentId,
    many: usize,
    round: usize,
) -> impl Iterator<Item = (Entity, ComponentTicks)> {
    let has = move |list: &&EntityList| {
        list.section == Section::Entities && world.archetypes()[list.archetype].contains(id)
    };
    let members = lists.iter().filter(has).flat_map(move |list| {
        let first = round % many.min(list.members.len()).max(1);
        list.members[first..].iter().step_by(many).map(|&(entity, _)| entity)
    });
    let entities = members.chain(world.resource_entities().get(id));
    entities
        .filter_map(move |it| Some((it, world.get_entity(it).ok()?.get_change_ticks_by_id(id)?)))
}
