//! Finds what is known to cause desyncs in each system of the step.
//!
//! None of it proves a fault. A report gives a hazard only when a desync began in that system.

use std::sync::Arc;

use bevy::ecs::archetype::ArchetypeId;
use bevy::ecs::change_detection::Tick;
use bevy::ecs::component::ComponentId;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use retick_record::Hazard;
use retick_record::internal::replay::Remark;
use retick_record::internal::sim::portable_path;

use super::entities::{EntityList, holders};
use crate::batch::{Batch, Event, WriteLocation, WriterId};
use crate::catalog::{Catalog, listed};
use crate::plan::{StepPlan, StepSystem};
use crate::settings::Settings;
use crate::types::{Type, is_set_for_each_step};

pub(super) struct Hazards {
    pub(super) plan: StepPlan,
    pub(super) catalog: Arc<Catalog>,
    /// That of the plan's first system. The others follow it.
    first: WriterId,
    /// What the game's systems read that is not compared, and has yet to be seen changing between steps.
    watched: Vec<Type>,
    /// And what has been.
    pub(super) changed_outside: HashSet<ComponentId>,
    /// The pairs of systems whose order is open and may matter, until both have been in a step.
    conflicts: Vec<[usize; 2]>,
    strays: HashSet<ArchetypeId>,
}

impl Hazards {
    pub(super) fn new(plan: StepPlan, catalog: Arc<Catalog>, first: WriterId) -> Self {
        let mut conflicts = Vec::new();
        for (one, system) in plan.systems.iter().enumerate().filter(|(_, it)| it.is_games) {
            let matter = system.conflicts.iter().filter(|(other, types)| {
                plan.systems[*other].is_games && types.iter().any(|&id| catalog.compares(id))
            });
            conflicts.extend(matter.map(|&(other, _)| [one, other]));
        }
        let (changed_outside, strays) = (HashSet::new(), HashSet::new());
        Self { plan, catalog, first, watched: Vec::new(), changed_outside, conflicts, strays }
    }

    pub(super) fn writer(&self, position: usize) -> WriterId {
        WriterId(self.first.0 + position as u32)
    }

    pub(super) fn system(&self, writer: WriterId) -> Option<&StepSystem> {
        self.plan.systems.get(writer.0.checked_sub(self.first.0)? as usize)
    }

    /// Tells those that the systems' parameters show.
    pub(super) fn read_parameters(&mut self, world: &World, settings: &Settings, out: &mut Batch) {
        let mut unread = Vec::new();
        for info in world.components().iter_registered() {
            let id = info.id();
            if !self.plan.systems.iter().any(|system| system.is_games && system.uses.contains(id)) {
                continue;
            }
            let it = Type::of(info, world, settings);
            if it.is_messages() {
                let text = format!(
                    "reads `{}`. Its place among those messages, and the messages themselves, are \
                     not rolled back, and they are dropped by the frame and not by the tick.",
                    it.name
                );
                let reads = |s: &StepSystem| s.uses.contains(id) && !s.writes.contains(id);
                self.tell(reads, Hazard::KeptState, &text, out);
                continue;
            }
            unread.extend(self.catalog.unread.contains(id).then(|| it.clone()));
            let is_set = info.type_id().is_some_and(|id| is_set_for_each_step(id, settings));
            self.watched.extend((!self.catalog.compares(id) && !is_set).then_some(it));
        }
        for (position, system) in self.plan.systems.iter().enumerate().filter(|(_, it)| it.is_games)
        {
            let own = unread.iter().filter(|it| system.uses.contains(it.id));
            let names: Vec<_> = own.map(|it| it.name.as_str()).collect();
            if !names.is_empty() {
                let (who, names) = (system.subject(), listed(names, 8));
                let text = format!("{who} uses what cannot be read, and may differ: {names}.");
                out.events.push(Event::Hazard(self.writer(position), Hazard::UnseenValue, text));
            }
        }
    }

    pub(super) fn tell(
        &self,
        has: impl Fn(&StepSystem) -> bool,
        hazard: Hazard,
        text: &str,
        out: &mut Batch,
    ) {
        for (position, system) in self.plan.systems.iter().enumerate() {
            if system.is_games && has(system) {
                let text = format!("{} {text}", system.subject());
                out.events.push(Event::Hazard(self.writer(position), hazard, text));
            }
        }
    }

    /// A step has spawned or changed an entity that has no `Rollback`.
    pub(super) fn stray(&mut self, entity: EntityRef<'_>, out: &mut Batch) {
        if self.strays.insert(entity.archetype().id()) {
            let text = format!(
                "meets an entity that has no `Rollback`{}, so a load neither takes back its spawn \
                 nor restores it.",
                place("spawned at ", entity.spawned_by().into_option())
            );
            self.tell(
                |system| system.meets(entity.archetype()),
                Hazard::UntrackedEntity,
                &text,
                out,
            );
        }
    }

    /// The probes fix an order that the game leaves to chance, so the report must say which.
    pub(super) fn note_open_orders(&mut self, has_run: impl Fn(usize) -> bool, out: &mut Batch) {
        for pair in self.conflicts.extract_if(.., |pair| pair.iter().copied().all(&has_run)) {
            let mut names =
                pair.map(|it| self.plan.systems[it].name.as_deref().unwrap_or("a system"));
            names.sort_unstable();
            out.events.push(Event::Remark(Remark::OpenOrder, names.join(" and "), None));
        }
    }

    /// Looks for changes since the last request to what the step reads and is not compared.
    pub(super) fn between(
        &mut self,
        world: &World,
        lists: &[EntityList],
        since: Tick,
        out: &mut Batch,
    ) {
        let now = world.read_change_tick();
        let has_changed = |it: &mut Type| {
            holders(world, lists, it.id, 1, 0).any(|(_, ticks)| ticks.is_changed(since, now))
        };
        for Type { id, name, .. } in self.watched.extract_if(.., has_changed).collect::<Vec<_>>() {
            let text = format!("reads `{name}`, which changes outside `GgrsSchedule`.");
            let text = match name.starts_with("Time<") {
                true => text + " In the step, use plain `Res<Time>`, which follows the ticks.",
                false => text,
            };
            self.tell(|system| system.uses.contains(id), Hazard::OutsideValue, &text, out);
            self.changed_outside.insert(id);
        }
    }
}

/// A line of code in brackets, if it is known.
pub(super) fn place(opening: &str, location: WriteLocation) -> String {
    let place = |at: &std::panic::Location<'_>| {
        format!(" ({opening}{}:{})", portable_path(at.file()), at.line())
    };
    location.map(place).unwrap_or_default()
}
