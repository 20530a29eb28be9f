//! What the systems that a step can run may touch, and what a load restores.

use std::sync::Arc;

use bevy::ecs::archetype::Archetype;
use bevy::ecs::component::ComponentId;
use bevy::ecs::query::{ComponentIdSet, FilteredAccess, FilteredAccessSet};
use bevy::ecs::schedule::graph::Direction;
use bevy::ecs::schedule::{NodeId, ScheduleGraph, SystemKey};
use bevy::prelude::*;

use crate::settings::Settings;
use crate::types::{Owner, Type, has_names};

/// The plan of this world, once its schedules have been read.
#[derive(Resource, Clone, Default, Deref)]
pub(crate) struct StepPlan(pub(crate) Arc<Plan>);

#[derive(Default)]
pub(crate) struct Plan {
    /// Those of every schedule that has probes. Some may never run in a step.
    pub(crate) systems: Vec<StepSystem>,
    /// The types that are registered for rollback.
    pub(crate) restored: ComponentIdSet,
}

pub(crate) struct StepSystem {
    pub(crate) name: Option<String>,
    /// Whether it is neither Bevy's nor a library's.
    pub(crate) is_games: bool,
    /// What it, or one of its run conditions, reads, writes or filters by.
    pub(crate) uses: ComponentIdSet,
    pub(crate) writes: ComponentIdSet,
    /// Whether it may write what it has not declared, as an exclusive system may.
    pub(crate) is_opaque: bool,
    pub(crate) has_commands: bool,
    /// The positions of the systems of its schedule that may run before it or after it.
    pub(crate) unordered: Vec<usize>,
    /// Those of them that Bevy finds it in conflict with, and over which types.
    pub(crate) conflicts: Vec<(usize, Box<[ComponentId]>)>,
    access: FilteredAccessSet,
}

impl StepSystem {
    /// The system at `key`, unless it is a sync point.
    pub(crate) fn read(
        key: SystemKey,
        graph: &mut ScheduleGraph,
        world: &mut World,
        settings: &Settings,
    ) -> Option<Self> {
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
        let writes = access.combined_access().try_writes().ok().cloned();
        Some(Self {
            name: has_names().then(|| system.name().shortname().to_string()),
            is_games: Owner::of(&system.name(), settings) == Owner::Game,
            is_opaque: system.is_exclusive() || writes.is_none(),
            has_commands: system.has_deferred(),
            uses: used(&access).chain(used_by_conditions(key.into(), graph)).collect(),
            writes: writes.unwrap_or_default(),
            unordered: Vec::new(),
            conflicts: Vec::new(),
            access,
        })
    }

    /// Most of a library's systems write only its caches, and a probe would cost more than they do.
    /// Whatever else those write is put down to the system that runs their schedule.
    pub(crate) fn may_change_state(&self, world: &World, settings: &Settings) -> bool {
        let mut written = self.writes.iter().filter_map(|id| world.components().get_info(id));
        self.is_games
            || self.is_opaque
            || written.any(|info| {
                let it = Type::of(info, world, settings);
                it.is_games_state() || it.is_body() || it.name == "Transform"
            })
    }

    /// What to call it at the start of a sentence.
    pub(crate) fn subject(&self) -> String {
        self.name.as_ref().map_or("That system".to_owned(), |name| format!("`{name}`"))
    }

    /// Whether one of its queries meets the entities of `archetype`.
    pub(crate) fn meets(&self, archetype: &Archetype) -> bool {
        self.access.filtered_accesses().iter().any(|query| meets(query, archetype))
    }

    /// Whether it may read `id` in an entity that has `marker`. A query is taken not to if it asks
    /// for more than `id`, and the entities that it meets now all lack the marker.
    pub(crate) fn may_read_in(&self, id: ComponentId, marker: ComponentId, world: &World) -> bool {
        let queries = self.access.filtered_accesses().iter();
        queries.filter(|query| query.access().has_read(id)).any(|query| {
            let archetypes = world.archetypes().iter();
            let mut met = archetypes.filter(|it| !it.is_empty() && meets(query, it)).peekable();
            query.with_filters().all(|with| with == id)
                || met.peek().is_none()
                || met.any(|archetype| archetype.contains(marker))
        })
    }
}

fn meets(query: &FilteredAccess, archetype: &Archetype) -> bool {
    let has = |id| archetype.contains(id);
    let mut filters = query.filter_sets().iter();
    filters.any(|filter| filter.with().iter().all(has) && !filter.without().iter().any(has))
}

fn used(access: &FilteredAccessSet) -> impl Iterator<Item = ComponentId> {
    let all = access.combined_access();
    let read = all.try_reads_and_writes().into_iter().flatten();
    let queries = access.filtered_accesses().iter();
    let filters = queries.flat_map(|query| query.with_filters().chain(query.without_filters()));
    read.chain(all.archetypal()).chain(filters)
}

/// By those of a system or a set, and of the sets that it is in.
fn used_by_conditions(node: NodeId, graph: &ScheduleGraph) -> Vec<ComponentId> {
    let own = match node {
        NodeId::System(key) => graph.systems.get_conditions(key),
        NodeId::Set(key) => graph.system_sets.get_conditions(key),
    };
    let sets = graph.hierarchy().graph().neighbors_directed(node, Direction::Incoming);
    let own = own.unwrap_or_default().iter().flat_map(|condition| used(&condition.access));
    own.chain(sets.flat_map(|set| used_by_conditions(set, graph))).collect()
}
