//! Finds what has changed in the world, and who changed it. This is all that the game's thread does.
//!
//! A change tick tells only of the last write. So each type is looked at after every system that
//! declares that it writes it, and before such a system if commands may have written it since.

mod copier;
mod entities;
mod hazards;
mod keys;
mod turns;

use std::sync::Arc;

use bevy::ecs::change_detection::Tick;
use bevy::prelude::*;

use crate::batch::{Batch, Call, Event, KindId, Section, Slot, Writer, WriterId};
use crate::catalog::Catalog;
use crate::reader::{Filter, Member, Sink};
use crate::schedule::{Moment, SideSystems, StepPlan};
use copier::{Copier, last_changed};
use entities::{EntityChange, EntityTracker, NewEntity};
use hazards::Hazards;
use turns::{Phase, Turns};

pub(crate) struct Watch {
    catalog: Arc<Catalog>,
    plan: StepPlan,
    /// One for each system of the plan.
    systems: Vec<WatchedSystem>,
    /// One for each kind of the catalog.
    columns: Vec<Column>,
    entities: EntityTracker,
    /// How many of its lists the systems and columns know of.
    lists_seen: usize,
    turns: Turns,
    hazards: Hazards,
    observer: Entity,
    sink: Sink,
}

struct WatchedSystem {
    writer: WriterId,
    writes: Vec<KindId>,
    /// The lists that its queries meet.
    lists: Vec<usize>,
}

struct Column {
    copier: Copier,
    /// The last tick that has been looked at.
    seen: Tick,
    /// Whether commands or an exclusive system have run since.
    is_stale: bool,
    lists: Vec<usize>,
    /// For a resource, whether it exists.
    is_present: bool,
    /// Whether one look in this step has found every value changed, and whether one in the last did.
    is_all_new: bool,
    was_all_new: bool,
}

/// Which values of a kind are copied.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scan {
    Changed,
    /// Those, and the system at this position may have changed entities without `Rollback`.
    After(usize),
    /// Those, and all that the step has left alone by their ticks, since a system can write
    /// without raising one.
    Unseen,
}

impl Watch {
    /// Tells the whole world as it is.
    pub(crate) fn new(world: &mut World, catalog: Arc<Catalog>, uses_names: bool) -> Self {
        let observer = world.spawn(turns::observer(catalog.kinds().map(|(_, kind)| kind.id))).id();
        let (turns, sink) = (Turns::new(world), Sink::new(world));
        let column = |(_, kind)| Column {
            copier: Copier::new(kind, world),
            seen: turns.began,
            is_stale: false,
            lists: Vec::new(),
            is_present: false,
            is_all_new: false,
            was_all_new: false,
        };
        let mut this = Self {
            plan: StepPlan::default(),
            systems: Vec::new(),
            columns: catalog.kinds().map(column).collect(),
            entities: EntityTracker::new(world, uses_names),
            lists_seen: 0,
            turns,
            hazards: Hazards::default(),
            catalog,
            observer,
            sink,
        };
        this.follow_plan(world);
        this.sweep(world);
        this.turns.enter(Phase::Between, world);
        this
    }

    /// What has been found, and has yet to be sent.
    pub(crate) fn out(&mut self) -> &mut Batch {
        &mut self.sink.out
    }

    pub(crate) fn remove_from(&self, world: &mut World) {
        _ = world.try_despawn(self.observer);
    }

    /// Takes up the world's plan, unless it has done so.
    fn follow_plan(&mut self, world: &World) {
        let Some(plan) = world.get_resource::<StepPlan>() else { return };
        if Arc::ptr_eq(&plan.0, &self.plan.0) {
            return;
        }
        (self.plan, self.lists_seen) = (plan.clone(), 0);
        self.columns.iter_mut().for_each(|column| column.lists.clear());
        self.systems.clear();
        for system in plan.0.iter() {
            let writer = Writer { name: Some(system.name.clone()), schedule: None };
            let writes = self.catalog.kinds().filter(|(_, kind)| system.writes.contains(kind.id));
            self.systems.push(WatchedSystem {
                writer: self.turns.introduce(writer, &mut self.sink.out),
                writes: writes.map(|(kind, _)| kind).collect(),
                lists: Vec::new(),
            });
        }
        let writers = self.systems.iter().map(|system| system.writer).collect();
        self.hazards = Hazards::new(world, &self.catalog, plan, writers, &mut self.sink.out);
    }

    /// Tells what has changed since the last request.
    pub(crate) fn between(&mut self, world: &mut World) {
        self.sweep(world);
        self.hazards.between(world, &self.entities.lists, self.turns.began, &mut self.sink.out);
        self.turns.enter(Phase::Between, world);
        self.sink.out.events.push(Event::Call(Call::Between));
    }

    /// Tells what a load has changed.
    pub(crate) fn loaded(&mut self, world: &mut World) {
        self.turns.phase = Phase::Given;
        self.entities.keys.loaded(world);
        self.sweep(world);
        self.turns.enter(Phase::Between, world);
    }

    pub(crate) fn begin_step(&mut self, world: &mut World) {
        self.follow_plan(world);
        self.turns.enter(Phase::Step, world);
        self.note_lists(world);
    }

    pub(crate) fn probe(&mut self, world: &mut World, moment: Moment) {
        let (Moment::Before(position) | Moment::After(position) | Moment::Applied(position)) =
            moment;
        if self.turns.phase != Phase::Step || position >= self.systems.len() {
            return;
        }
        let (writer, is_opaque) = (self.systems[position].writer, self.plan.0[position].is_opaque);
        self.turns
            .end(if let Moment::Before(_) = moment { WriterId::UNKNOWN } else { writer }, world);
        let writes = std::mem::take(&mut self.systems[position].writes);
        match moment {
            Moment::Before(_) if is_opaque => self.scan_stale(world, self.catalog.ids()),
            Moment::Before(_) => self.scan_stale(world, writes.iter().copied()),
            Moment::After(_) if !is_opaque => {
                let order = self.entities.order(&self.systems[position].lists);
                self.sink.out.events.push(Event::Order(writer, order));
                writes.iter().for_each(|&kind| self.scan(world, kind, Scan::After(position)));
            }
            Moment::After(_) | Moment::Applied(_) => {
                self.census(world);
                self.columns.iter_mut().for_each(|column| column.is_stale = true);
            }
        }
        self.systems[position].writes = writes;
    }

    pub(crate) fn end_step(&mut self, world: &mut World) {
        self.turns.end(WriterId::UNKNOWN, world);
        self.census(world);
        let has_side_systems = world.contains_resource::<SideSystems>();
        for kind in self.catalog.ids() {
            let Column { is_stale, is_all_new, was_all_new, .. } = &mut self.columns[kind.index()];
            *was_all_new = std::mem::take(is_all_new);
            if self.catalog[kind].is_written && !*was_all_new {
                self.scan(world, kind, Scan::Unseen);
            } else if *is_stale || has_side_systems {
                self.scan(world, kind, Scan::Changed);
            }
        }
        self.turns.enter(Phase::Between, world);
    }

    fn sweep(&mut self, world: &mut World) {
        self.census(world);
        self.catalog.ids().for_each(|kind| self.scan(world, kind, Scan::Changed));
    }

    fn scan_stale(&mut self, world: &mut World, kinds: impl Iterator<Item = KindId>) {
        for kind in kinds {
            if self.columns[kind.index()].is_stale {
                self.scan(world, kind, Scan::Changed);
            }
        }
    }

    fn scan(&mut self, world: &mut World, id: KindId, scan: Scan) {
        let Self { catalog, columns, entities, turns, sink, .. } = self;
        let (kind, column) = (&catalog[id], &mut columns[id.index()]);
        let resource = world.resource_entities().get(kind.id);
        let resource = resource.filter(|&entity| last_changed(world, entity, kind).is_some());
        let is_new = resource.is_some() && !column.is_present;
        let filter = Filter {
            now: world.change_tick(),
            after: column.seen,
            or_until: (scan == Scan::Unseen)
                .then_some(turns.began)
                .or(is_new.then_some(column.seen)),
            expects_most: scan == Scan::Unseen || scan != Scan::Changed && column.was_all_new,
        };
        let resource = resource.map(|entity| (entity, Some(Slot::RESOURCES)));
        let lists = column.lists.iter().map(|&list| &entities.lists[list].members[..]);
        let (mut all, before) = (0, sink.out.slots.len());
        for members in lists.chain([resource.as_slice()]) {
            column.copier.copy(world, kind, members, filter, sink);
            all += members.len();
        }
        column.is_all_new |= matches!(scan, Scan::After(_)) && sink.out.slots.len() - before == all;
        for run in sink.runs.drain(..) {
            let stamp = match filter.is_newer(run.tick, filter.after) {
                true => turns.stamp(run.tick, run.line, world, &mut sink.out),
                false => turns.latest(None),
            };
            sink.out.events.push(Event::Set { count: run.count, kind: id, stamp });
        }
        if std::mem::replace(&mut column.is_present, resource.is_some()) && resource.is_none() {
            let stamp = turns.latest(None);
            sink.out.events.push(Event::Removed { slot: Slot::RESOURCES, kind: id, stamp });
        }
        (column.seen, column.is_stale) = (world.increment_change_tick(), false);
        if let (Scan::After(position), true) = (scan, kind.is_restored && !kind.is_cosmetic) {
            self.adopt_strays(world, id, position);
        }
    }

    /// A system may have written a type that is rolled back, in entities that are not.
    fn adopt_strays(&mut self, world: &mut World, kind: KindId, position: usize) {
        let (since, now) = (self.turns.last_began(), world.change_tick());
        for list in self.systems[position].lists.clone() {
            let members = &self.entities.lists[list];
            if members.section == Section::Entities
                || !self.columns[kind.index()].lists.contains(&list)
            {
                continue;
            }
            for member in 0..members.members.len() {
                let (entity, slot) = self.entities.lists[list].members[member];
                let tick = last_changed(world, entity, &self.catalog[kind]);
                if slot.is_none() && tick.is_some_and(|tick| tick.is_newer_than(since, now)) {
                    self.hazards.stray(world.entity(entity), &mut self.sink.out);
                    let new_entity = self.entities.adopt(world, list, member);
                    self.report_spawn(world, new_entity);
                }
            }
        }
    }

    /// Tells of spawns, despawns and removed components.
    fn census(&mut self, world: &mut World) {
        let changes = self.entities.census(world, &self.plan, self.turns.began);
        self.note_lists(world);
        let is_step = self.turns.phase == Phase::Step;
        for change in changes {
            match change {
                EntityChange::Spawned(new_entity) => self.report_spawn(world, new_entity),
                EntityChange::Despawned { slot, by } => {
                    self.sink
                        .out
                        .events
                        .push(Event::Despawned { slot, stamp: self.turns.latest(by) });
                }
                EntityChange::Moved { slot, from, to } => {
                    let [from, to] = [from, to].map(|id| &world.archetypes()[id]);
                    let stamp = self.turns.latest(None);
                    let lost = self
                        .catalog
                        .kinds()
                        .filter(|(_, k)| from.contains(k.id) && !to.contains(k.id));
                    self.sink.out.events.extend(lost.map(|(kind, _)| Event::Removed {
                        slot,
                        kind,
                        stamp,
                    }));
                    if is_step {
                        let how = "steps insert or remove";
                        self.hazards.moved(
                            [from, to],
                            how,
                            world,
                            &self.catalog,
                            &mut self.sink.out,
                        );
                    }
                }
                EntityChange::Stray { entity } if is_step => {
                    self.hazards.stray(world.entity(entity), &mut self.sink.out);
                }
                EntityChange::Stray { .. } => {}
            }
        }
    }

    fn note_lists(&mut self, world: &World) {
        for (position, list) in self.entities.lists.iter().enumerate().skip(self.lists_seen) {
            let archetype = &world.archetypes()[list.archetype];
            for ((_, kind), column) in self.catalog.kinds().zip(&mut self.columns) {
                column.lists.extend(archetype.contains(kind.id).then_some(position));
            }
            for (system, watched) in self.plan.0.iter().zip(&mut self.systems) {
                watched.lists.extend(system.meets(archetype).then_some(position));
            }
        }
        self.lists_seen = self.entities.lists.len();
    }

    /// Tells of an entity, and of all that it has.
    fn report_spawn(&mut self, world: &mut World, new_entity: NewEntity) {
        let NewEntity { slot, entity, key, section, former } = new_entity;
        let stamp = self.turns.latest(world.entity(entity).spawned_by().into_option());
        self.sink.out.events.push(Event::Spawned { slot, entity, key, section, stamp });
        let (now, member): (_, Member) = (world.change_tick(), (entity, Some(slot)));
        let all = Filter { now, after: now, or_until: Some(now), expects_most: true };
        for ((id, kind), column) in self.catalog.kinds().zip(&mut self.columns) {
            column.copier.copy(world, kind, &[member], all, &mut self.sink);
            let copied = self.sink.runs.pop().map(|_| Event::Set { count: 1, kind: id, stamp });
            self.sink.out.events.extend(copied);
        }
        if let Some(former) = former.filter(|_| self.turns.phase == Phase::Given) {
            let entity = world.entity(entity);
            let archetypes = [&world.archetypes()[former], entity.archetype()];
            let how = "an entity has lost when a load undid its despawn";
            self.hazards.moved(archetypes, how, world, &self.catalog, &mut self.sink.out);
        }
    }
}
