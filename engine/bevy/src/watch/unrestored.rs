//! Finds the types that steps change, that no load restores, and that are not compared: a library's
//! caches, and those of the game that cannot be read or that no system declares.
//!
//! It goes by their change ticks, since a type that a system may write is often never written.

use std::sync::Arc;

use bevy::ecs::archetype::Archetype;
use bevy::prelude::*;
use retick_record::internal::replay::Remark;
use retick_record::{Hazard, Tick};

use super::entities::{EntityList, holders};
use super::hazards::{Hazards, place};
use super::turns::Turns;
use crate::batch::{Batch, Cache, Event, Stamp};
use crate::plan::StepSystem;
use crate::settings::Settings;
use crate::types::{Owner, Type};

/// Unless a system of the game declares that it writes a type, a step looks at one entity in so many.
const SAMPLING: usize = 128;
/// A type that more than one step in so many changes is taken for scratch space or a clock.
const SELDOM: usize = 4;

pub(super) struct Unrestored {
    settings: Arc<Settings>,
    candidates: Vec<Candidate>,
    /// How many of the world's types have been considered.
    types_seen: usize,
    steps: usize,
}

struct Candidate {
    it: Type,
    sampling: usize,
    is_told: bool,
    /// How many steps have changed it, and the tick and the write of the last.
    changes: usize,
    last: Option<(Tick, Stamp)>,
}

impl Unrestored {
    pub(super) fn new(settings: Arc<Settings>) -> Self {
        Self { settings, candidates: Vec::new(), types_seen: 0, steps: 0 }
    }

    fn find_candidates(&mut self, world: &World, Hazards { plan, catalog, .. }: &Hazards) {
        let seen = std::mem::replace(&mut self.types_seen, world.components().num_registered());
        for info in world.components().iter_registered().skip(seen).take(self.types_seen - seen) {
            let it = Type::of(info, world, &self.settings);
            let is_declared = plan.systems.iter().any(|s| s.is_games && s.writes.contains(it.id));
            let is_state = match it.owner {
                Owner::Bevy => false,
                // Bevy only writes this one, for the game's systems to read.
                Owner::Library(_) if it.name.starts_with("PreviousState<") => {
                    plan.systems.iter().any(|s| s.is_games && s.uses.contains(it.id))
                }
                Owner::Library(_) => plan.systems.iter().any(|system| system.uses.contains(it.id)),
                Owner::Game => true,
            };
            if is_state && !plan.restored.contains(it.id) && !catalog.compares(it.id) {
                let sampling = if is_declared { 1 } else { SAMPLING };
                self.candidates.push(Candidate {
                    it,
                    sampling,
                    is_told: false,
                    changes: 0,
                    last: None,
                });
            }
        }
    }

    /// The step that gives `tick` has run.
    pub(super) fn after_step(
        &mut self,
        tick: Tick,
        world: &mut World,
        lists: &[EntityList],
        (turns, hazards): (&mut Turns, &Hazards),
        out: &mut Batch,
    ) {
        self.find_candidates(world, hazards);
        self.steps += 1;
        let (since, now) = (turns.began, world.change_tick());
        for candidate in self.candidates.iter_mut().filter(|c| !c.is_told || c.it.is_games_state())
        {
            let Type { id, is_resource, .. } = candidate.it;
            // What an entity is spawned with is no change that a load would have to undo.
            let changed =
                holders(world, lists, id, candidate.sampling, self.steps).find(|(_, ticks)| {
                    ticks.is_changed(since, now) && (is_resource || ticks.changed != ticks.added)
                });
            let Some((entity, ticks)) = changed else { continue };
            let line = world.get_mut_by_id(entity, id).and_then(|it| it.changed_by().into_option());
            let stamp = turns.stamp(ticks.changed, line, world, out);
            (candidate.changes, candidate.last) = (candidate.changes + 1, Some((tick, stamp)));
            let writer = hazards.system(stamp.writer).and_then(|system| system.name.as_ref());
            let writer = writer.map_or("a step".to_owned(), |name| format!("`{name}`"));
            candidate.tell(&format!("{writer} writes{}", place("", line)), true, hazards, out);
        }
    }

    /// An entity has gained or lost components, in the way that `how` says.
    pub(super) fn moved(
        &mut self,
        [from, to]: [&Archetype; 2],
        how: &str,
        world: &World,
        hazards: &Hazards,
        out: &mut Batch,
    ) {
        self.find_candidates(world, hazards);
        let is_used = |id| hazards.plan.systems.iter().any(|system| system.uses.contains(id));
        for candidate in self.candidates.iter_mut().filter(|candidate| !candidate.is_told) {
            let id = candidate.it.id;
            if from.contains(id) != to.contains(id) && is_used(id) {
                candidate.tell(how, false, hazards, out);
            }
        }
    }

    /// A load has gone back to `tick`. What a later step wrote on some event now stands, as a point
    /// does that was never scored.
    pub(super) fn loaded(&mut self, tick: Tick, hazards: &Hazards, out: &mut Batch) {
        self.candidates.retain(|Candidate { it, changes, last, .. }| {
            let Some((written, stamp)) = last.filter(|(written, _)| *written > tick) else { return true };
            let is_state = it.is_games_state()
                && !hazards.catalog.ignored.contains(it.id)
                && !hazards.changed_outside.contains(&it.id);
            let is_suspect = is_state && changes * SELDOM < self.steps;
            if is_suspect {
                let text = format!(
                    "The step of tick {written} changed `{}`, which is not registered for rollback, \
                     and a load of tick {tick} left it so. It is not recorded, so whether the \
                     machines now differ in it is not known.",
                    it.name
                );
                out.events.push(Event::Remark(Remark::NotUndone, text, Some(stamp)));
            }
            !is_suspect
        });
    }
}

impl Candidate {
    /// Steps change it in the way that `how` says, which may be by writing its value.
    fn tell(&mut self, how: &str, is_written: bool, hazards: &Hazards, out: &mut Batch) {
        let Type { id, ref name, ref owner, .. } = self.it;
        if std::mem::replace(&mut self.is_told, true) {
            return;
        }
        let is_ignored = hazards.catalog.ignored.contains(id);
        let depends =
            |s: &StepSystem| s.uses.contains(id) && !(is_ignored && s.writes.contains(id));
        let text = format!("uses `{name}`, which {how}. That is not registered for rollback.");
        hazards.tell(depends, Hazard::NotRestored, &text, out);
        let cache = Cache { name: name.clone(), is_of_states: self.it.is_of_states() };
        match owner {
            _ if is_ignored => {}
            Owner::Library(_) if self.it.is_of_states() => {
                out.events.push(Event::Remark(Remark::Unreadable, name.clone(), None));
                out.events.push(Event::Unrestored(cache.into()));
            }
            Owner::Library(library) => {
                let what = format!("the types of {library} that are not registered for rollback");
                out.events.push(Event::Remark(Remark::Ignored, what, None));
                out.events.push(Event::Unrestored(cache.into()));
            }
            _ if is_written || hazards.catalog.unread.contains(id) => {
                out.events.push(Event::Remark(Remark::Unreadable, name.clone(), None));
            }
            _ => {}
        }
    }
}
