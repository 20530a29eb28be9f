//! Reads what the systems of `GgrsSchedule` may touch, and puts a probe after each.
//!
//! The schedule is built twice. The first build is the game's own, so an ambiguous order is still
//! refused. The second chains the systems in the order that the first gave them, with the probes.

use std::fmt;
use std::sync::Arc;

use bevy::ecs::archetype::Archetype;
use bevy::ecs::component::ComponentId;
use bevy::ecs::query::{ComponentIdSet, FilteredAccessSet};
use bevy::ecs::schedule::graph::DiGraph;
use bevy::ecs::schedule::{
    FlattenedDependencies, NodeId, ScheduleBuildError, ScheduleBuildPass, ScheduleGraph,
    SingleThreadedExecutor, SystemKey, SystemSetKey,
};
use bevy::ecs::system::{ScheduleSystem, SystemBuffer, SystemMeta};
use bevy::ecs::world::DeferredWorld;
use bevy::platform::hash::FixedHasher;
use bevy::prelude::*;
use bevy_ggrs::{AdvanceWorld, GgrsSchedule};
use indexmap::IndexSet;

use crate::type_names::is_framework_system;

/// A system of the step.
#[derive(Debug)]
pub(crate) struct StepSystem {
    pub(crate) name: String,
    /// What it, or one of its run conditions, reads, writes or filters by.
    pub(crate) uses: ComponentIdSet,
    pub(crate) writes: ComponentIdSet,
    /// Whether it may write what it has not declared, as an exclusive system may.
    pub(crate) is_opaque: bool,
    access: FilteredAccessSet,
}

/// The systems of the step, in order.
#[derive(Resource, Clone, Debug, Default)]
pub(crate) struct StepPlan(pub(crate) Arc<[StepSystem]>);

/// A moment in the step, by the position of a system in the [`StepPlan`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Moment {
    /// It comes next.
    Before(usize),
    /// It has run, or has been skipped.
    After(usize),
    /// Its commands have been applied.
    Applied(usize),
}

pub(crate) type Probe = Arc<dyn Fn(&mut World, Moment) + Send + Sync>;

/// Gives the schedule its probes and the world its [`StepPlan`], unless they are up to date.
pub(crate) fn instrument(world: &mut World, probe: &Probe) {
    let schedule = world.resource::<Schedules>().get(GgrsSchedule);
    if world.contains_resource::<StepPlan>() && !schedule.is_some_and(Schedule::is_changed) {
        return;
    }
    world.insert_resource(StepPlan::default());
    _ = world.try_schedule_scope(GgrsSchedule, |world, schedule| {
        schedule.remove_build_pass::<Probes>();
        // Bevy reports a faulty schedule itself, when it comes to run it.
        _ = schedule.initialize(world);
        let systems = schedule.systems().ok().filter(|_| !schedule.is_changed());
        let Some(order) = systems.map(|all| all.map(|(key, _)| key).collect()) else { return };
        schedule.add_build_pass(Probes { order, probe: probe.clone() });
        // A new set has it built again. A chain gains nothing from threads.
        schedule.configure_sets(Rebuild).set_executor(SingleThreadedExecutor::new());
        _ = schedule.initialize(world);
        schedule.remove_build_pass::<Probes>();
    });
}

/// The game has systems in `AdvanceWorld` itself, which are a part of the step that has no probes.
#[derive(Resource)]
pub(crate) struct SideSystems;

pub(crate) fn note_side_systems(world: &mut World) {
    let step = world.resource::<Schedules>().get(AdvanceWorld).filter(|step| step.is_changed());
    // Until a schedule is built, its graph holds the new systems.
    let mut names = step
        .into_iter()
        .flat_map(|step| step.graph().systems.iter())
        .map(|(_, system, _)| system.name());
    if names.any(|name| !is_framework_system(&name)) {
        drop(names);
        world.insert_resource(SideSystems);
    }
}

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct Rebuild;

struct Probes {
    order: Vec<SystemKey>,
    probe: Probe,
}

impl fmt::Debug for Probes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Probes").finish_non_exhaustive()
    }
}

impl ScheduleBuildPass for Probes {
    type EdgeOptions = Rebuild;

    fn add_dependency(&mut self, _: NodeId, _: NodeId, _: Option<&Rebuild>) {}

    fn collapse_set(
        &mut self,
        _: SystemSetKey,
        _: &IndexSet<SystemKey, FixedHasher>,
        _: &DiGraph<NodeId>,
    ) -> impl Iterator<Item = (NodeId, NodeId)> {
        std::iter::empty()
    }

    fn build(
        &mut self,
        world: &mut World,
        graph: &mut ScheduleGraph,
        mut dependencies: FlattenedDependencies<'_>,
    ) -> Result<(), ScheduleBuildError> {
        let (mut plan, mut chain) = (Vec::new(), Vec::new());
        for &key in &self.order {
            let Some((system, has_commands)) = StepSystem::read(key, graph, world) else {
                chain.push(key);
                continue;
            };
            let position = plan.len();
            plan.push(system);
            let mut add = |system| graph.systems.insert(system, Vec::new());
            chain.extend([add(self.at(Moment::Before(position))), key]);
            chain.push(add(self.at(Moment::After(position))));
            chain.extend(has_commands.then(|| add(self.after_commands(position))));
        }
        graph.systems.initialize(world);
        chain.array_windows().for_each(|&[first, second]| dependencies.add_edge(first, second));
        world.insert_resource(StepPlan(plan.into()));
        Ok(())
    }
}

impl Probes {
    fn at(&self, moment: Moment) -> ScheduleSystem {
        let probe = self.probe.clone();
        Box::new(IntoSystem::into_system(move |world: &mut World| probe(world, moment)))
    }

    /// Buffers are applied in the order of their systems, so this one's comes right after the
    /// commands of the system before it.
    fn after_commands(&self, position: usize) -> ScheduleSystem {
        let probe = self.probe.clone();
        Box::new(IntoSystem::into_system(move |mut pending: Deferred<Pending>| {
            pending.0.get_or_insert_with(|| (probe.clone(), position));
        }))
    }
}

#[derive(Default)]
struct Pending(Option<(Probe, usize)>);

impl SystemBuffer for Pending {
    fn apply(&mut self, _: &SystemMeta, world: &mut World) {
        self.0.iter().for_each(|(probe, position)| probe(world, Moment::Applied(*position)));
    }

    fn queue(&mut self, _: &SystemMeta, _: DeferredWorld) {}
}

impl StepSystem {
    /// The system at `key` and whether it has commands, unless it is a sync point.
    fn read(key: SystemKey, graph: &mut ScheduleGraph, world: &mut World) -> Option<(Self, bool)> {
        let system = graph.systems.get_mut(key)?;
        if system.system_type() == std::any::TypeId::of::<ApplyDeferred>() {
            return None;
        }
        // Only `initialize` tells a system's access. It keeps the parameters of any but an
        // exclusive one, and forgets the last run.
        let mut access = FilteredAccessSet::new();
        if !system.is_exclusive() {
            let last_run = system.get_last_run();
            access = system.initialize(world);
            system.set_last_run(last_run);
        }
        let name = system.name().shortname().to_string();
        let (is_exclusive, has_commands) = (system.is_exclusive(), system.has_deferred());
        let writes = access.combined_access().try_writes().ok().cloned();
        let conditions = graph.systems.get_conditions(key).unwrap_or_default();
        let accesses = conditions.iter().map(|condition| &condition.access).chain([&access]);
        let uses = accesses.flat_map(used).collect();
        let is_opaque = is_exclusive || writes.is_none();
        let writes = writes.unwrap_or_default();
        Some((Self { name, uses, writes, is_opaque, access }, has_commands))
    }

    /// Whether one of its queries meets the entities of `archetype`.
    pub(crate) fn meets(&self, archetype: &Archetype) -> bool {
        let has = |id| archetype.contains(id);
        let mut filters = self.access.filtered_accesses().iter().flat_map(|one| one.filter_sets());
        filters.any(|filter| filter.with().iter().all(has) && !filter.without().iter().any(has))
    }
}

fn used(access: &FilteredAccessSet) -> impl Iterator<Item = ComponentId> {
    let all = access.combined_access();
    let read = all.try_reads_and_writes().into_iter().flatten();
    let queries = access.filtered_accesses().iter();
    let filters = queries.flat_map(|query| query.with_filters().chain(query.without_filters()));
    read.chain(all.archetypal()).chain(filters)
}

#[cfg(test)]
mod tests {
    use bevy_ggrs::{GgrsConfig, GgrsPlugin};

    use super::*;

    #[test]
    fn only_a_games_own_system_in_advance_world_is_a_side_system() {
        let mut app = App::new();
        app.add_plugins(GgrsPlugin::<GgrsConfig<u8>>::default())
            .add_plugins(crate::RetickPlugin::<GgrsConfig<u8>>::new("test"));
        note_side_systems(app.world_mut());
        assert!(!app.world().contains_resource::<SideSystems>());

        // A system of this crate would count as the plugin's own.
        app.add_systems(AdvanceWorld, std::thread::yield_now);
        note_side_systems(app.world_mut());
        assert!(app.world().contains_resource::<SideSystems>());
    }
}
