//! Reads one component of one entity.

use bevy::ecs::change_detection::Tick;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;

use super::turns::Line;
use crate::catalog::{Kind, Reader};
use crate::value::{Reflector, Tape};

pub(super) struct Copier {
    reflector: Reflector,
    /// The types whose failure has been logged.
    failed: HashSet<&'static str>,
}

#[inline]
pub(super) fn last_changed(world: &World, entity: Entity, kind: &Kind) -> Option<Tick> {
    Some(world.get_entity(entity).ok()?.get_change_ticks_by_id(kind.id)?.changed)
}

impl Copier {
    pub(super) fn new(world: &World) -> Self {
        Self { reflector: Reflector::new(world), failed: HashSet::new() }
    }

    /// Adds the value to `tape`, and gives the line that wrote it.
    ///
    /// Bevy shows that line only through a mutable borrow. Nothing is marked as changed.
    #[inline]
    pub(super) fn copy(
        &mut self,
        world: &mut World,
        entity: Entity,
        kind: &Kind,
        tape: &mut Tape,
    ) -> Option<Line> {
        match &kind.reader {
            Reader::Component(reflect) if kind.is_mutable => {
                let value = reflect.reflect_mut(world.get_entity_mut(entity).ok()?)?;
                self.reflector.copy(&*value, tape);
                return Some(value.changed_by().into_option());
            }
            Reader::Component(reflect) => {
                self.reflector.copy(reflect.reflect(world.get_entity(entity).ok()?)?, tape);
            }
            Reader::Registry(id) => self.reflector.copy(world.get_reflect(entity, *id).ok()?, tape),
            Reader::Serde(serialize) => {
                if let Err(error) = serialize(world.get_entity(entity).ok()?, tape) {
                    if self.failed.insert(kind.name) {
                        warn!("a `{}` is not recorded: {error}", kind.name);
                    }
                    return None;
                }
            }
        }
        Some(
            world.get_mut_by_id(entity, kind.id).and_then(|value| value.changed_by().into_option()),
        )
    }
}
