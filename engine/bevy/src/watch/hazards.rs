//! Finds what is known to cause desyncs in each system of the step.
//!
//! None of it proves a fault. A report gives a hazard only when a desync began in that system.

use std::any::TypeId;

use bevy::ecs::archetype::{Archetype, ArchetypeId};
use bevy::ecs::change_detection::Tick;
use bevy::ecs::component::{ComponentId, ComponentInfo};
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy_ggrs::{GgrsTime, RollbackFrameCount, RollbackFrameRate, RollbackId, RollbackOrdered};
use retick_record::Hazard;
use retick_record::internal::sim::portable_path;

use super::entities::EntityList;
use crate::batch::{Batch, Event, Section, WriterId};
use crate::catalog::{Catalog, short_name};
use crate::schedule::{StepPlan, StepSystem};
use crate::type_names::{is_bevys, is_messages, is_player_inputs};

#[derive(Default)]
pub(super) struct Hazards {
    plan: StepPlan,
    /// Those of the plan's systems.
    writers: Vec<WriterId>,
    /// What the step reads that is not recorded, and has yet to be seen changing between steps.
    watched: Vec<ComponentId>,
    unrestored: HashSet<ComponentId>,
    strays: HashSet<ArchetypeId>,
}

impl Hazards {
    /// Tells those that the systems' parameters show.
    pub(super) fn new(
        world: &World,
        catalog: &Catalog,
        plan: &StepPlan,
        writers: Vec<WriterId>,
        out: &mut Batch,
    ) -> Self {
        let mut this = Self { plan: plan.clone(), writers, ..Self::default() };
        for info in world.components().iter_registered() {
            let (id, name) = (info.id(), || short_name(world, info.id()));
            if !plan.0.iter().any(|system| system.uses.contains(id)) {
                continue;
            }
            if is_messages(&info.name()) {
                let text = format!(
                    "reads `{}`. Its place among those messages, and the messages themselves, are \
                     not rolled back, and they are dropped by the frame and not by the tick.",
                    name()
                );
                let reads = |s: &StepSystem| s.uses.contains(id) && !s.writes.contains(id);
                this.tell(reads, Hazard::KeptState, &text, out);
                continue;
            }
            if let Some(writer) = plan.0.iter().find(|system| system.writes.contains(id)) {
                this.note_change(info, &format!("`{}` writes", writer.name), world, catalog, out);
            }
            if catalog.unread.contains(&id) {
                let text = format!("uses `{}`, which is not recorded, and may differ.", name());
                this.tell(|system| system.uses.contains(id), Hazard::UnseenValue, &text, out);
            }
            let is_compared = catalog.kinds().any(|(_, kind)| kind.id == id && !kind.is_cosmetic);
            this.watched.extend((!is_compared && !is_set_for_each_step(info)).then_some(id));
        }
        this
    }

    fn tell(&self, has: impl Fn(&StepSystem) -> bool, hazard: Hazard, text: &str, out: &mut Batch) {
        for (system, &writer) in self.plan.0.iter().zip(&self.writers).filter(|(s, _)| has(s)) {
            out.events.push(Event::Hazard(writer, hazard, format!("`{}` {text}", system.name)));
        }
    }

    /// A component or resource is changed by steps, in the way that `how` says.
    fn note_change(
        &mut self,
        info: &ComponentInfo,
        how: &str,
        world: &World,
        catalog: &Catalog,
        out: &mut Batch,
    ) {
        let id = info.id();
        let is_used = self.plan.0.iter().any(|system| system.uses.contains(id));
        if !is_used || catalog.is_restored(info) || is_bevys(info) || !self.unrestored.insert(id) {
            return;
        }
        let text =
            format!("`{}`, which {how}, is not registered for rollback", short_name(world, id));
        let is_ignored = catalog.ignored.contains(&id);
        if !is_ignored {
            warn!("{text}. Register it, or tell `RetickPlugin` that it is `cosmetic`.");
        }
        let depends =
            |s: &StepSystem| s.uses.contains(id) && !(is_ignored && s.writes.contains(id));
        let text = format!("uses state that a load does not restore: {text}.");
        self.tell(depends, Hazard::NotRestored, &text, out);
    }

    /// An entity has gained or lost components, in the way that `how` says.
    pub(super) fn moved(
        &mut self,
        [from, to]: [&Archetype; 2],
        how: &str,
        world: &World,
        catalog: &Catalog,
        out: &mut Batch,
    ) {
        let all = from.iter_components().chain(to.iter_components());
        let changed = all.filter(|&id| from.contains(id) != to.contains(id));
        for info in changed.filter_map(|id| world.components().get_info(id)) {
            self.note_change(info, how, world, catalog, out);
        }
    }

    /// A step has spawned or changed an entity that has no `Rollback`.
    pub(super) fn stray(&mut self, entity: EntityRef<'_>, out: &mut Batch) {
        if self.strays.insert(entity.archetype().id()) {
            let text = format!(
                "meets an entity that has no `Rollback`{}, so a load neither takes back its spawn \
                 nor restores it.",
                spawned_at(entity)
            );
            self.tell(
                |system| system.meets(entity.archetype()),
                Hazard::UntrackedEntity,
                &text,
                out,
            );
        }
    }

    /// Looks for changes since the last request to what the step reads and is not recorded.
    pub(super) fn between(
        &mut self,
        world: &World,
        lists: &[EntityList],
        since: Tick,
        out: &mut Batch,
    ) {
        let now = world.read_change_tick();
        let has_changed = |id: &mut ComponentId| {
            let lists = lists.iter().filter(|list| {
                list.section == Section::Entities
                    && world.archetypes()[list.archetype].contains(*id)
            });
            let members = lists.flat_map(|list| &list.members).map(|&(entity, _)| entity);
            members.chain(world.resource_entities().get(*id)).any(|entity| {
                let ticks = world.entity(entity).get_change_ticks_by_id(*id);
                ticks.is_some_and(|ticks| ticks.is_changed(since, now))
            })
        };
        for id in self.watched.extract_if(.., has_changed).collect::<Vec<_>>() {
            let name = short_name(world, id);
            let text = format!("reads `{name}`, which changes outside `GgrsSchedule`.");
            let text = match name.starts_with("Time<") {
                true => text + " In the step, use plain `Res<Time>`, which follows the ticks.",
                false => text,
            };
            self.tell(|system| system.uses.contains(id), Hazard::OutsideValue, &text, out);
        }
    }
}

fn spawned_at(entity: EntityRef<'_>) -> String {
    let place = entity.spawned_by().into_option();
    place.map_or_else(String::new, |at| {
        format!(" (spawned at {}:{})", portable_path(at.file()), at.line())
    })
}

/// Whether `bevy_ggrs` gives it the right value before each step, whatever it is between them.
fn is_set_for_each_step(info: &ComponentInfo) -> bool {
    let types = [
        TypeId::of::<Time>(),
        TypeId::of::<Time<GgrsTime>>(),
        TypeId::of::<RollbackFrameCount>(),
        TypeId::of::<RollbackFrameRate>(),
        TypeId::of::<RollbackId>(),
        TypeId::of::<RollbackOrdered>(),
    ];
    info.type_id().is_some_and(|id| types.contains(&id)) || is_player_inputs(&info.name())
}
