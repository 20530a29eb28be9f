//! Puts probes around the systems of every schedule that a step can run, and reads them into a plan.
//!
//! Each schedule is built twice. The first build is the game's own, so an ambiguous order is still
//! refused. The second chains the systems in the order that the first gave them, with the probes.

use std::fmt;
use std::sync::Arc;

use bevy::app::{FixedMain, FixedMainScheduleOrder, MainScheduleOrder};
use bevy::ecs::query::ComponentIdSet;
use bevy::ecs::schedule::graph::DiGraph;
use bevy::ecs::schedule::{
    ConflictingSystems, FlattenedDependencies, InternedScheduleLabel, NodeId, ScheduleBuildError,
    ScheduleBuildPass, ScheduleGraph, ScheduleLabel, SingleThreadedExecutor, SystemKey,
    SystemSetKey,
};
use bevy::ecs::system::{ScheduleSystem, SystemBuffer, SystemMeta};
use bevy::ecs::world::DeferredWorld;
use bevy::platform::collections::HashMap;
use bevy::platform::hash::FixedHasher;
use bevy::prelude::*;
use bevy_ggrs::{AdvanceWorld, GgrsSchedule, LoadWorld, ReadInputs, SaveWorld};
use indexmap::IndexSet;

use crate::plan::{Plan, StepPlan, StepSystem};
use crate::settings::Settings;

/// A moment in the step, by the position of a system in the [`Plan`].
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

/// Keeps the probes and the [`StepPlan`] up to date.
pub(crate) struct Instruments {
    probe: Probe,
    settings: Arc<Settings>,
    /// The schedules that have probes.
    probed: Vec<InternedScheduleLabel>,
}

impl Instruments {
    pub(crate) fn new(probe: Probe, settings: Arc<Settings>) -> Self {
        Self { probe, settings, probed: Vec::new() }
    }

    /// `bevy_ggrs` takes its schedules out of the world while it serves requests, so this comes before.
    pub(crate) fn update(&mut self, world: &mut World) {
        let schedules = world.resource::<Schedules>();
        let is_changed = |&label| schedules.get(label).is_some_and(Schedule::is_changed);
        if world.contains_resource::<StepPlan>() && !self.probed.iter().any(is_changed) {
            return;
        }
        self.probed.clear();
        let mut systems = Vec::new();
        self.instrument(world, GgrsSchedule.intern(), &mut systems);
        // Only an exclusive system can run another schedule, and nothing tells which one it will.
        let nested = systems.iter().any(|system| system.is_opaque).then(|| nested(world));
        for label in nested.into_iter().flatten().chain([AdvanceWorld.intern()]) {
            self.instrument(world, label, &mut systems);
        }
        let restored = self.restored(world);
        world.insert_resource(StepPlan(Plan { systems, restored }.into()));
    }

    fn instrument(
        &mut self,
        world: &mut World,
        label: InternedScheduleLabel,
        all: &mut Vec<StepSystem>,
    ) {
        if let Some(systems) = self.read(world, label, Some(all.len())) {
            all.extend(systems);
            self.probed.push(label);
        }
    }

    /// `bevy_ggrs` keeps no list of them. They are what a load uses, and a save only reads.
    fn restored(&self, world: &mut World) -> ComponentIdSet {
        let [loads, saves] = [LoadWorld.intern(), SaveWorld.intern()]
            .map(|label| self.read(world, label, None).unwrap_or_default());
        let is_saved = |&id: &_| {
            saves.iter().any(|system| system.uses.contains(id))
                && !saves.iter().any(|system| system.writes.contains(id))
        };
        loads.iter().flat_map(|system| &system.uses).filter(is_saved).collect()
    }

    /// The systems of a schedule. They get probes if there is a position for the `first`.
    fn read(
        &self,
        world: &mut World,
        label: InternedScheduleLabel,
        first: Option<usize>,
    ) -> Option<Vec<StepSystem>> {
        let read = world.try_schedule_scope(label, |world, schedule| {
            // One that has probes already must be built without them first.
            schedule.configure_sets(Rebuild);
            // Bevy reports a faulty schedule itself, when it comes to run it.
            schedule.initialize(world).ok()?;
            let order = schedule.systems().ok()?.map(|(key, _)| key).collect();
            let conflicts = schedule.graph().conflicting_systems().clone();
            let (probe, settings) = (self.probe.clone(), self.settings.clone());
            schedule.add_build_pass(Probes { order, conflicts, first, probe, settings });
            // A chain gains nothing from threads.
            if first.is_some() {
                schedule.set_executor(SingleThreadedExecutor::new());
            }
            _ = schedule.configure_sets(Rebuild).initialize(world);
            schedule.remove_build_pass::<Probes>();
            world.remove_resource::<ReadSystems>()
        });
        Some(read.ok()??.0)
    }
}

/// All schedules but those of Bevy's main loop and of `bevy_ggrs`, in the order of their names.
fn nested(world: &World) -> Vec<InternedScheduleLabel> {
    // While `Main` runs, it holds the resource with its order.
    let (main, fixed) = (MainScheduleOrder::default(), FixedMainScheduleOrder::default());
    let ggrs =
        [GgrsSchedule.intern(), AdvanceWorld.intern(), SaveWorld.intern(), LoadWorld.intern()];
    let others = [Main.intern(), FixedMain.intern(), ReadInputs.intern()];
    let outer = [&main.labels, &main.startup_labels, &fixed.labels, &ggrs[..], &others].concat();
    let labels = world.resource::<Schedules>().iter().map(|(_, schedule)| schedule.label());
    let mut nested: Vec<_> = labels.filter(|label| !outer.contains(label)).collect();
    nested.sort_by_cached_key(|label| format!("{label:?}"));
    nested
}

/// Configuring a set has a schedule built again.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct Rebuild;

/// What a build pass hands back.
#[derive(Resource)]
struct ReadSystems(Vec<StepSystem>);

struct Probes {
    order: Vec<SystemKey>,
    conflicts: ConflictingSystems,
    first: Option<usize>,
    probe: Probe,
    settings: Arc<Settings>,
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
        let (mut systems, mut chain, mut positions) = (Vec::new(), Vec::new(), HashMap::new());
        let first = self.first.unwrap_or_default();
        for &key in &self.order {
            let Some(system) = StepSystem::read(key, graph, world, &self.settings) else {
                chain.push(key);
                continue;
            };
            let position = first + systems.len();
            if self.first.is_some() {
                let mut add = |system| graph.systems.insert(system, Vec::new());
                let is_probed = system.may_change_state(world, &self.settings);
                chain.extend(is_probed.then(|| add(self.at(Moment::Before(position)))));
                chain.push(key);
                chain.extend(is_probed.then(|| add(self.at(Moment::After(position)))));
                chain.extend(system.has_commands.then(|| add(self.after_commands(position))));
            }
            positions.insert(key, position);
            systems.push(system);
        }
        if self.first.is_some() {
            let analysis =
                dependencies.analyze().map_err(ScheduleBuildError::FlatDependencySort)?;
            let pair = |one, other| Some((*positions.get(one)?, *positions.get(other)?));
            for (one, other) in analysis.disconnected().iter().filter_map(|(a, b)| pair(a, b)) {
                systems[one - first].unordered.push(other);
                systems[other - first].unordered.push(one);
            }
            for (one, other, types) in self.conflicts.iter() {
                let Some((one, other)) = pair(one, other) else { continue };
                systems[one - first].conflicts.push((other, types.clone()));
            }
            graph.systems.initialize(world);
            chain.array_windows().for_each(|&[one, next]| dependencies.add_edge(one, next));
        }
        world.insert_resource(ReadSystems(systems));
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
