//! Finds what has changed in the world, and who changed it. This is all that the game's thread does.
//!
//! A change tick tells only of the last write. So each type is looked at after every system of the
//! game that declares that it writes it, and before such a system if others may have written it
//! since. A library's systems in a row get one look together, since a solver writes its bodies
//! many times over. The copy after a game's system also claims its accesses to tracked values.

mod column;
mod copier;
mod entities;
mod hazards;
mod keys;
mod turns;
mod unrestored;

use std::sync::Arc;

use bevy::prelude::*;
use retick_record::internal::record::Accesses;
use retick_record::internal::replay::Remark;
use retick_record::{Source, Tick};

use crate::batch::{Batch, Call, Event, KindId, Section, Writer, WriterId};
use crate::catalog::{Catalog, Role};
use crate::plan::StepPlan;
use crate::reader::{Filter, Member, Sink};
use crate::schedule::Moment;
use crate::settings::Settings;
use crate::value::Claim;
use column::{Column, Pending, Scan};
use copier::last_changed;
use entities::{EntityChange, EntityTracker, NewEntity};
use hazards::Hazards;
use turns::{Phase, Turns};
use unrestored::Unrestored;

pub(crate) struct Watch {
    settings: Arc<Settings>,
    catalog: Arc<Catalog>,
    /// One for each system of the plan.
    systems: Vec<WatchedSystem>,
    /// One for each kind of the catalog.
    columns: Vec<Column>,
    entities: EntityTracker,
    /// How many of its lists the systems and columns know of.
    lists_seen: usize,
    turns: Turns,
    hazards: Hazards,
    unrestored: Unrestored,
    observer: Entity,
    sink: Sink,
}

#[derive(Default)]
struct WatchedSystem {
    writes: Vec<KindId>,
    /// The lists that its queries meet.
    lists: Vec<usize>,
    has_run: bool,
    accesses: Accesses,
}

impl Watch {
    /// Tells the whole world as it is.
    pub(crate) fn new(world: &mut World, catalog: Arc<Catalog>, settings: Arc<Settings>) -> Self {
        let observer = world.spawn(turns::observer(catalog.kinds().map(|(_, kind)| kind.id))).id();
        let (turns, sink) = (Turns::new(world), Sink::new(world));
        let mut this = Self {
            systems: Vec::new(),
            columns: catalog
                .kinds()
                .map(|(_, kind)| Column::new(kind, turns.began, world))
                .collect(),
            entities: EntityTracker::new(world),
            lists_seen: 0,
            hazards: Hazards::new(StepPlan::default(), catalog.clone(), turns.next_writer()),
            unrestored: Unrestored::new(settings.clone()),
            turns,
            settings,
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
        let plan = world.resource::<StepPlan>();
        if Arc::ptr_eq(&plan.0, &self.hazards.plan.0) {
            return;
        }
        self.hazards = Hazards::new(plan.clone(), self.catalog.clone(), self.turns.next_writer());
        self.columns.iter_mut().for_each(|column| column.lists.clear());
        (self.systems, self.lists_seen) = (Vec::new(), 0);
        for system in &plan.systems {
            let kinds = || self.catalog.kinds();
            let reads = kinds()
                .filter(|(_, kind)| kind.role != Role::Restored && system.uses.contains(kind.id));
            let rivals = system.unordered.iter().filter(|&&other| {
                let other = &plan.systems[other];
                system.is_games && other.is_games && !other.writes.is_disjoint(&system.writes)
            });
            let writer = Writer {
                name: system.name.clone(),
                schedule: None,
                is_library: !system.is_games,
                reads: reads.map(|(id, _)| id).collect(),
                rivals: rivals.map(|&other| self.hazards.writer(other)).collect(),
            };
            self.turns.introduce(writer, &mut self.sink.out);
            let writes = kinds().filter(|(_, kind)| system.writes.contains(kind.id));
            self.systems
                .push(WatchedSystem { writes: writes.map(|(id, _)| id).collect(), ..default() });
        }
        self.hazards.read_parameters(world, &self.settings, &mut self.sink.out);
    }

    /// Tells what has changed since the last request.
    pub(crate) fn between(&mut self, world: &mut World) {
        self.sweep(world);
        self.hazards.between(world, &self.entities.lists, self.turns.began, &mut self.sink.out);
        self.turns.enter(Phase::Between, world);
        self.sink.out.events.push(Event::Call(Call::Between));
    }

    /// Tells what the load of `tick` has changed.
    pub(crate) fn loaded(&mut self, tick: Tick, world: &mut World) {
        self.turns.phase = Phase::Given;
        self.entities.keys.loaded(world);
        self.sweep(world);
        self.unrestored.loaded(tick, &self.hazards, &mut self.sink.out);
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
        let Some(system) =
            self.hazards.plan.systems.get(position).filter(|_| self.turns.phase == Phase::Step)
        else {
            return;
        };
        let (writer, is_opaque, is_games) =
            (self.hazards.writer(position), system.is_opaque, system.is_games);
        let party = if is_games { Pending::Game } else { Pending::Library };
        let writes = std::mem::take(&mut self.systems[position].writes);
        let logs_accesses = is_games && !writes.is_empty();
        match moment {
            Moment::Before(_) => {
                self.turns.system_begins(writer, world);
                let all = self.catalog.ids().take(if is_opaque { usize::MAX } else { 0 });
                for kind in writes.iter().copied().chain(all) {
                    match self.columns[kind.index()].pending {
                        Pending::Nobody => {}
                        Pending::Library if !is_games => {}
                        _ => self.scan(world, kind, Scan::Changed),
                    }
                }
                if logs_accesses {
                    Accesses::begin_system();
                }
            }
            Moment::After(_) => {
                self.turns.system_ends(writer, world);
                self.systems[position].has_run = true;
                if is_games {
                    let order = self.entities.order(&self.systems[position].lists);
                    self.sink.out.events.push(Event::Order(writer, order));
                }
                for &kind in &writes {
                    let column = &mut self.columns[kind.index()];
                    (column.pending, column.last_writer) = (party, Some(self.turns.latest(None)));
                    if is_games {
                        let lists = std::mem::take(&mut self.systems[position].lists);
                        self.sink.out.tape.holder = kind.0;
                        Accesses::within(|| self.scan(world, kind, Scan::ChangedIn(&lists)));
                        self.systems[position].lists = lists;
                        self.adopt_strays(world, kind, position);
                    }
                }
                if logs_accesses {
                    self.report_accesses(position);
                }
                if is_opaque {
                    self.after_any_change(world, party);
                }
            }
            Moment::Applied(_) => {
                self.turns.end(writer, world);
                self.after_any_change(world, party);
            }
        }
        self.systems[position].writes = writes;
    }

    /// Tells of the accesses that the system at `position` has just made to rollback state.
    fn report_accesses(&mut self, position: usize) {
        let (catalog, name) = (&self.catalog, self.hazards.plan.systems[position].name.as_deref());
        let describe = |field: u64| {
            let Claim { holder, is_local } = Claim::of_field(field);
            let kind = &catalog[KindId(holder)];
            let source = Source::new(kind.path()).remark(Remark::Access, Accesses::OF_SYSTEM);
            let source = name.into_iter().fold(source, Source::label);
            (kind.role == Role::Restored).then_some((source, !is_local))
        };
        let accessed = self.systems[position].accesses.take_of_system(&describe);
        self.sink.out.events.extend(accessed.map(Event::Accessed));
    }

    fn after_any_change(&mut self, world: &mut World, party: Pending) {
        // A library has many systems with commands, and a later census finds what this one misses.
        if party == Pending::Game || self.entities.has_other_counts(world) {
            self.census(world);
        }
        // What is only shown can wait for the end of the frame.
        for (_, column) in
            self.catalog.kinds().zip(&mut self.columns).filter(|((_, kind), _)| kind.is_compared())
        {
            column.pending = column.pending.max(party);
        }
    }

    /// The step that gives `tick` has run.
    pub(crate) fn end_step(&mut self, tick: Tick, world: &mut World) {
        self.turns.end(WriterId::UNKNOWN, world);
        self.census(world);
        self.sink.out.events.push(Event::SpawnCount(self.entities.keys.spawned(world)));
        for kind in self.catalog.ids() {
            match self.columns[kind.index()] {
                Column { last_writer: Some(_), .. } => self.scan(world, kind, Scan::All),
                Column { pending: Pending::Nobody, .. } => {}
                _ => self.scan(world, kind, Scan::Changed),
            }
        }
        let Self { unrestored, hazards, entities, turns, systems, sink: Sink { out, .. }, .. } =
            self;
        unrestored.after_step(tick, world, &entities.lists, (turns, hazards), out);
        hazards.note_open_orders(|position| systems[position].has_run, out);
        turns.enter(Phase::Between, world);
    }

    fn sweep(&mut self, world: &mut World) {
        self.census(world);
        self.sink.out.events.push(Event::SpawnCount(self.entities.keys.spawned(world)));
        self.catalog.ids().for_each(|kind| self.scan(world, kind, Scan::Changed));
    }

    fn scan(&mut self, world: &mut World, kind: KindId, scan: Scan<'_>) {
        let Self { catalog, columns, entities, turns, sink, .. } = self;
        columns[kind.index()].scan(
            (kind, &catalog[kind]),
            scan,
            world,
            &entities.lists,
            turns,
            sink,
        );
    }

    /// A system may have written a type that is rolled back, in entities that are not.
    fn adopt_strays(&mut self, world: &mut World, kind: KindId, position: usize) {
        let (since, now) = (self.turns.last_began(), world.change_tick());
        if self.catalog[kind].role != Role::Restored {
            return;
        }
        for nth in 0..self.systems[position].lists.len() {
            let list = self.systems[position].lists[nth];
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
                    let new_entity = self.entities.adopt(list, member);
                    self.report_spawn(world, new_entity);
                }
            }
        }
    }

    /// Tells of spawns, despawns and removed components.
    fn census(&mut self, world: &mut World) {
        let changes = self.entities.census(world, &self.hazards.plan, self.turns.began);
        self.note_lists(world);
        let is_step = self.turns.phase == Phase::Step;
        for change in changes {
            let out = &mut self.sink.out;
            match change {
                EntityChange::Spawned(new_entity) => self.report_spawn(world, new_entity),
                EntityChange::Despawned { slot, by } => {
                    out.events.push(Event::Despawned { slot, stamp: self.turns.latest(by) });
                }
                EntityChange::Moved { slot, from, to } => {
                    let [from, to] = [from, to].map(|id| &world.archetypes()[id]);
                    let stamp = self.turns.latest(None);
                    let lost =
                        self.catalog.kinds().filter(|(_, it)| it.is_in(from) && !it.is_in(to));
                    out.events.extend(lost.map(|(kind, _)| Event::Removed { slot, kind, stamp }));
                    if is_step {
                        self.unrestored.moved(
                            [from, to],
                            "steps insert or remove",
                            world,
                            &self.hazards,
                            out,
                        );
                    }
                }
                EntityChange::Stray { entity } if is_step => {
                    self.hazards.stray(world.entity(entity), out)
                }
                EntityChange::Stray { .. } => {}
            }
        }
    }

    fn note_lists(&mut self, world: &World) {
        for (position, list) in self.entities.lists.iter().enumerate().skip(self.lists_seen) {
            let archetype = &world.archetypes()[list.archetype];
            for ((_, kind), column) in self.catalog.kinds().zip(&mut self.columns) {
                column.lists.extend(kind.is_in(archetype).then_some(position));
            }
            for (system, watched) in self.hazards.plan.systems.iter().zip(&mut self.systems) {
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
        let all = Filter { now, after: now, takes_all: true, expects_most: true };
        for ((id, kind), column) in self.catalog.kinds().zip(&mut self.columns) {
            if kind.is_in(world.entity(entity).archetype()) {
                column.copier.copy(world, kind, &[member], all, &mut self.sink);
                let copied = self.sink.runs.pop().map(|_| Event::Set { count: 1, kind: id, stamp });
                self.sink.out.events.extend(copied);
                column.note_unread(kind, &mut self.sink);
            }
        }
        if let Some(former) = former.filter(|_| self.turns.phase == Phase::Given) {
            let entity = world.entity(entity);
            let archetypes = [&world.archetypes()[former], entity.archetype()];
            let how = "an entity has lost when a load undid its despawn";
            self.unrestored.moved(archetypes, how, world, &self.hazards, &mut self.sink.out);
        }
    }
}
