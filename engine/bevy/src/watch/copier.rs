//! Copies the values of one type out of the world. Most of the plugin's time goes here.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::Allow;
use bevy::prelude::*;
use serde::Serialize;

use super::turns::Line;
use crate::batch::{Batch, Slot};
use crate::catalog::{Kind, Reader};
use crate::value::{self, Reflector, Tape};

/// An entity, and where the worker keeps it if it is recorded.
pub(crate) type Member = (Entity, Option<Slot>);

/// Which values to copy, by the tick of their last change.
#[derive(Clone, Copy)]
pub(crate) struct Filter {
    pub(super) now: Tick,
    pub(super) after: Tick,
    /// And those that have not changed since this one.
    pub(super) or_until: Option<Tick>,
    /// Whether most values are likely to pass, so that a look at the tick alone saves nothing.
    pub(super) expects_most: bool,
}

impl Filter {
    /// The same as `Tick::is_newer_than`, which is not inlined. Bevy lets no tick grow so old that it wraps.
    #[inline]
    pub(super) fn is_newer(self, tick: Tick, than: Tick) -> bool {
        self.now.get().wrapping_sub(tick.get()) < self.now.get().wrapping_sub(than.get())
    }

    #[inline]
    fn admits(self, tick: Tick) -> bool {
        self.is_newer(tick, self.after) || self.or_until.is_some_and(|t| !self.is_newer(tick, t))
    }
}

/// So many values in a row were written on one tick, by one line.
pub(super) struct Run {
    pub(super) tick: Tick,
    pub(super) line: Line,
    pub(super) count: u32,
}

/// Where copies go.
pub(crate) struct Sink {
    pub(crate) out: Batch,
    /// Who wrote the last values.
    pub(super) runs: Vec<Run>,
    reflector: Reflector,
}

impl Sink {
    pub(super) fn new(world: &World) -> Self {
        Self { out: Batch::default(), runs: Vec::new(), reflector: Reflector::new(world) }
    }

    /// The value has been added to the tape.
    #[inline]
    fn add(&mut self, slot: Slot, tick: Tick, line: Line) {
        self.out.slots.push(slot);
        let address = |line: Line| line.map(std::ptr::from_ref);
        match self.runs.last_mut() {
            Some(run) if run.tick == tick && address(run.line) == address(line) => run.count += 1,
            _ => self.runs.push(Run { tick, line, count: 1 }),
        }
    }

    #[inline]
    fn reflect(&mut self, slot: Slot, value: &dyn Reflect, tick: Tick, line: Line) {
        self.reflector.copy(value, &mut self.out.tape);
        self.add(slot, tick, line);
    }
}

/// Reads a type that is known when the game is compiled, which is several times quicker.
pub(crate) type Typed = Box<dyn FnMut(&World, &[Member], Filter, &mut Sink) + Send>;

fn typed<T: Component>(
    world: &mut World,
    mut copy: impl FnMut(&T, &mut Reflector, &mut Tape) -> bool + Send + 'static,
) -> Typed {
    let mut query = world.query_filtered::<Ref<T>, Allow<Disabled>>();
    Box::new(move |world, members, filter, sink| {
        let query = query.query(world);
        for &(entity, slot) in members {
            if let (Some(slot), Ok(value)) = (slot, query.get(entity))
                && filter.admits(value.last_changed())
                && copy(&value, &mut sink.reflector, &mut sink.out.tape)
            {
                sink.add(slot, value.last_changed(), value.changed_by().into_option());
            }
        }
    })
}

pub(crate) fn by_reflection<T: Component + Reflect>(world: &mut World) -> Typed {
    typed(world, |value: &T, reflector, tape| {
        reflector.copy(value, tape);
        true
    })
}

pub(crate) fn by_serde<T: Component + Serialize>(world: &mut World) -> Typed {
    let mut has_failed = false;
    typed(world, move |value: &T, _, tape| {
        let Err(error) = value::serialize(value, tape) else { return true };
        if !std::mem::replace(&mut has_failed, true) {
            warn!("a `{}` is not recorded: {error}", disqualified::ShortName::of::<T>());
        }
        false
    })
}

#[inline]
pub(super) fn last_changed(world: &World, entity: Entity, kind: &Kind) -> Option<Tick> {
    Some(world.get_entity(entity).ok()?.get_change_ticks_by_id(kind.id)?.changed)
}

/// The reader of one kind.
pub(super) struct Copier {
    typed: Option<Typed>,
}

impl Copier {
    pub(super) fn new(kind: &Kind, world: &mut World) -> Self {
        let typed = if let Reader::Typed(make) = kind.reader { Some(make(world)) } else { None };
        Self { typed }
    }

    /// Adds the values that `filter` admits to `sink`.
    ///
    /// Bevy shows the line of a write only through a mutable borrow. Nothing is marked as changed.
    pub(super) fn copy(
        &mut self,
        world: &mut World,
        kind: &Kind,
        members: &[Member],
        filter: Filter,
        sink: &mut Sink,
    ) {
        if let Some(typed) = &mut self.typed {
            return typed(world, members, filter, sink);
        }
        let members = members.iter().filter_map(|&(entity, slot)| Some((entity, slot?)));
        for (entity, slot) in members {
            let changed =
                |world: &World| last_changed(world, entity, kind).filter(|&t| filter.admits(t));
            match &kind.reader {
                Reader::Component(reflect) if kind.is_mutable => {
                    if (filter.expects_most || changed(world).is_some())
                        && let Ok(mut entity) = world.get_entity_mut(entity)
                        && let Some(value) = reflect.reflect_mut(&mut entity)
                        && filter.admits(value.last_changed())
                    {
                        let line = value.changed_by().into_option();
                        sink.reflect(slot, &*value, value.last_changed(), line);
                    }
                }
                Reader::Component(reflect) => {
                    if let Some(tick) = changed(world)
                        && let Some(value) = reflect.reflect(world.entity(entity))
                    {
                        sink.reflect(slot, value, tick, None);
                    }
                }
                Reader::Registry(id) => {
                    let Some(tick) = changed(world) else { continue };
                    let line = world.get_mut_by_id(entity, kind.id).map(|value| value.changed_by());
                    if let Ok(value) = world.get_reflect(entity, *id) {
                        sink.reflect(slot, value, tick, line.and_then(|line| line.into_option()));
                    }
                }
                Reader::Typed(_) => {}
            }
        }
    }
}
