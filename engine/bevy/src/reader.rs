//! Reads the values of one type, and notes who wrote each. Most of the plugin's time goes here.

use std::any::{TypeId, type_name};

use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::Allow;
use bevy::prelude::*;
use serde::Serialize;

use crate::batch::{Batch, Slot, WriteLocation};
use crate::value::{self, Reflector, Tape};

/// An entity, and where the worker keeps it if it is recorded.
pub(crate) type Member = (Entity, Option<Slot>);

/// Which values to copy, by the tick of their last change.
#[derive(Clone, Copy)]
pub(crate) struct Filter {
    pub(crate) now: Tick,
    pub(crate) after: Tick,
    /// Whether those that have not changed since then pass too.
    pub(crate) takes_all: bool,
    /// Whether most values are likely to pass, so that a look at the tick alone saves nothing.
    pub(crate) expects_most: bool,
}

impl Filter {
    /// The same as `Tick::is_newer_than`, which is not inlined. Bevy lets no tick grow so old that it wraps.
    #[inline]
    pub(crate) fn is_newer(self, tick: Tick, than: Tick) -> bool {
        self.now.get().wrapping_sub(tick.get()) < self.now.get().wrapping_sub(than.get())
    }

    #[inline]
    pub(crate) fn admits(self, tick: Tick) -> bool {
        self.takes_all || self.is_newer(tick, self.after)
    }
}

/// So many values in a row were written on one tick, by one line.
pub(crate) struct WriteRun {
    pub(crate) tick: Tick,
    pub(crate) line: WriteLocation,
    pub(crate) count: u32,
}

/// Where copies go.
pub(crate) struct Sink {
    pub(crate) out: Batch,
    /// Who wrote the last values.
    pub(crate) runs: Vec<WriteRun>,
    pub(crate) reflector: Reflector,
}

impl Sink {
    pub(crate) fn new(world: &World) -> Self {
        Self { out: Batch::default(), runs: Vec::new(), reflector: Reflector::new(world) }
    }

    /// The value has been added to the tape.
    #[inline]
    fn add(&mut self, slot: Slot, tick: Tick, line: WriteLocation) {
        self.out.slots.push(slot);
        let address = |line: WriteLocation| line.map(std::ptr::from_ref);
        match self.runs.last_mut() {
            Some(run) if run.tick == tick && address(run.line) == address(line) => run.count += 1,
            _ => self.runs.push(WriteRun { tick, line, count: 1 }),
        }
    }

    #[inline]
    pub(crate) fn reflect(
        &mut self,
        slot: Slot,
        value: &dyn Reflect,
        tick: Tick,
        line: WriteLocation,
    ) {
        // The common types that are components have readers of their own.
        self.reflector.copy_parts(value.as_partial_reflect(), &mut self.out.tape);
        self.add(slot, tick, line);
    }
}

pub(crate) enum Reader {
    Typed(fn(&mut World) -> Typed),
    Component(ReflectComponent),
    /// Through the registry, which is slower: the type lacks `#[reflect(Component)]`.
    Registry(TypeId),
    /// Only that it is there counts.
    Marker,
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
    typed(world, |value: &T, reflector, tape| {
        let is_copied = value::serialize(value, tape).is_ok();
        reflector.unread = reflector.unread.or((!is_copied).then_some(type_name::<T>()));
        is_copied
    })
}
