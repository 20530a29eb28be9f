//! Tells from a change tick which system made the change.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::component::ComponentId;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use crate::batch::{Batch, Event, Stamp, WriteLocation, Writer, WriterId};
use crate::types::has_names;

/// What is being looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// The first state, or one that has been loaded. Nobody has written that.
    Given,
    Between,
    Step,
}

pub(super) struct Turns {
    pub(super) phase: Phase,
    /// The last tick before the phase.
    pub(super) began: Tick,
    /// The last tick of each turn in the step so far, and whose it was.
    ends: Vec<(Tick, WriterId)>,
    /// The systems that are running. Each but the last runs the schedule of the next.
    running: Vec<WriterId>,
    /// The last tick that was asked about. A system's writes all have the same.
    last: Option<(Tick, u32, WriterId)>,
    outsiders: HashMap<Writer, WriterId>,
    writers: u32,
}

impl Turns {
    pub(super) fn new(world: &mut World) -> Self {
        Self {
            phase: Phase::Given,
            began: world.increment_change_tick(),
            ends: Vec::new(),
            running: Vec::new(),
            last: None,
            outsiders: HashMap::new(),
            writers: WriterId::UNKNOWN.0,
        }
    }

    pub(super) fn introduce(&mut self, writer: Writer, out: &mut Batch) -> WriterId {
        out.events.push(Event::Writer(writer.into()));
        self.writers += 1;
        WriterId(self.writers)
    }

    pub(super) fn enter(&mut self, phase: Phase, world: &mut World) {
        (self.phase, self.began, self.last) = (phase, world.increment_change_tick(), None);
        self.ends.clear();
        self.running.clear();
    }

    /// The id that the next writer will get.
    pub(super) fn next_writer(&self) -> WriterId {
        WriterId(self.writers + 1)
    }

    pub(super) fn system_begins(&mut self, writer: WriterId, world: &mut World) {
        self.end(self.running.last().copied().unwrap_or(WriterId::UNKNOWN), world);
        self.running.push(writer);
    }

    pub(super) fn system_ends(&mut self, writer: WriterId, world: &mut World) {
        self.running.pop();
        self.end(writer, world);
    }

    /// All since the last turn was the work of `writer`. Commands do not raise the tick themselves.
    pub(super) fn end(&mut self, writer: WriterId, world: &mut World) {
        self.ends.push((world.increment_change_tick(), writer));
    }

    /// The last tick before the turn that has just ended.
    pub(super) fn last_began(&self) -> Tick {
        self.ends.iter().nth_back(1).map_or(self.began, |&(end, _)| end)
    }

    /// For a change that has no tick, and so must be of the turn that has just ended.
    pub(super) fn latest(&self, location: WriteLocation) -> Stamp {
        let writer = self.ends.last().map_or(WriterId::UNKNOWN, |&(_, writer)| writer);
        Stamp { turn: self.ends.len().saturating_sub(1) as u32, writer, location }
    }

    #[inline]
    pub(super) fn stamp(
        &mut self,
        tick: Tick,
        location: WriteLocation,
        world: &World,
        out: &mut Batch,
    ) -> Stamp {
        let (_, turn, writer) = match self.last {
            Some(last) if last.0 == tick => last,
            _ => self.look_up(tick, world, out),
        };
        Stamp { turn, writer, location }
    }

    fn look_up(&mut self, tick: Tick, world: &World, out: &mut Batch) -> (Tick, u32, WriterId) {
        let age = |tick: Tick| tick.get().wrapping_sub(self.began.get());
        let turn = self.ends.partition_point(|&(end, _)| age(end) < age(tick));
        let writer = match self.phase {
            Phase::Given => None,
            Phase::Step => self.ends.get(turn).map(|&(_, writer)| writer),
            Phase::Between => outsider(tick, world).map(|writer| self.outsider_id(writer, out)),
        };
        *self.last.insert((tick, turn as u32, writer.unwrap_or(WriterId::UNKNOWN)))
    }

    fn outsider_id(&mut self, writer: Writer, out: &mut Batch) -> WriterId {
        self.outsiders.get(&writer).copied().unwrap_or_else(|| {
            let id = self.introduce(writer.clone(), out);
            self.outsiders.insert(writer, id);
            id
        })
    }
}

/// Commands write with the tick that the next system will have, which would pass for theirs. An
/// observer is a system too, so this one uses up the tick of each insertion of these `components`.
pub(super) fn observer(components: impl Iterator<Item = ComponentId>) -> Observer {
    components.fold(Observer::new(|_: On<Insert>| {}), Observer::with_component)
}

/// The system whose last run has this tick.
fn outsider(tick: Tick, world: &World) -> Option<Writer> {
    world.get_resource::<Schedules>()?.iter().find_map(|(label, schedule)| {
        let (_, system) = schedule.systems().ok()?.find(|(_, one)| one.get_last_run() == tick)?;
        let name = has_names().then(|| system.name().shortname().to_string());
        Some(Writer { name, schedule: Some(format!("{label:?}")), ..Writer::default() })
    })
}
