//! Copies the values of one recorded type out of the world, with whichever reader it has.

use bevy::ecs::change_detection::Tick;
use bevy::prelude::*;

use crate::catalog::Kind;
use crate::reader::{Filter, Member, Reader, Sink, Typed};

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
                Reader::Registry(_) | Reader::Marker => {
                    let Some(tick) = changed(world) else { continue };
                    let line = world.get_mut_by_id(entity, kind.id).map(|value| value.changed_by());
                    let value = match kind.reader {
                        Reader::Registry(id) => world.get_reflect(entity, id).ok(),
                        _ => Some(&() as &dyn Reflect),
                    };
                    if let Some(value) = value {
                        sink.reflect(slot, value, tick, line.and_then(|line| line.into_option()));
                    }
                }
                Reader::Typed(_) => {}
            }
        }
    }
}
