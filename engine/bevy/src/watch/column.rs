//! Follows the values of one recorded type.

use bevy::ecs::change_detection::Tick;
use bevy::prelude::*;
use retick_record::internal::replay::Remark;

use super::copier::{Copier, last_changed};
use super::entities::EntityList;
use super::turns::Turns;
use crate::batch::{Event, KindId, Slot, Stamp};
use crate::catalog::Kind;
use crate::reader::{Filter, Sink};

/// Who may have written a type since it was last looked at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pending {
    Nobody,
    Library,
    Game,
}

/// Which values are copied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scan<'a> {
    Changed,
    /// Only these lists can have changed.
    ChangedIn(&'a [usize]),
    /// A system can write without raising a tick.
    All,
}

pub(super) struct Column {
    pub(super) copier: Copier,
    /// The lists whose entities have it.
    pub(super) lists: Vec<usize>,
    pub(super) pending: Pending,
    /// The last system that could write it, unless every value has been copied since.
    pub(super) last_writer: Option<Stamp>,
    /// The last tick that has been looked at.
    seen: Tick,
    /// For a resource, whether it exists.
    is_present: bool,
    /// Whether the last look after a system found every value changed.
    was_all_new: bool,
    has_unread_field: bool,
}

impl Column {
    pub(super) fn new(kind: &Kind, seen: Tick, world: &mut World) -> Self {
        Self {
            copier: Copier::new(kind, world),
            lists: Vec::new(),
            pending: Pending::Nobody,
            last_writer: None,
            seen,
            is_present: false,
            was_all_new: false,
            has_unread_field: false,
        }
    }

    pub(super) fn scan(
        &mut self,
        (id, kind): (KindId, &Kind),
        scan: Scan<'_>,
        world: &mut World,
        lists: &[EntityList],
        turns: &mut Turns,
        sink: &mut Sink,
    ) {
        let resource = world.resource_entities().get(kind.id);
        let resource = resource.filter(|&entity| last_changed(world, entity, kind).is_some());
        let takes_all = scan == Scan::All || resource.is_some() && !self.is_present;
        let filter = Filter {
            now: world.change_tick(),
            after: self.seen,
            takes_all,
            expects_most: takes_all || self.last_writer.is_some() && self.was_all_new,
        };
        let resource = resource.map(|entity| (entity, Some(Slot::RESOURCES)));
        let (mut all, before) = (resource.iter().len(), sink.out.slots.len());
        for list in &self.lists {
            let members = &lists[*list].members;
            all += members.len();
            if !matches!(scan, Scan::ChangedIn(only) if !only.contains(list)) {
                self.copier.copy(world, kind, members, filter, sink);
            }
        }
        self.copier.copy(world, kind, resource.as_slice(), filter, sink);
        for run in sink.runs.drain(..) {
            let stamp = match filter.is_newer(run.tick, filter.after) {
                true => turns.stamp(run.tick, run.line, world, &mut sink.out),
                false => self.last_writer.unwrap_or_else(|| turns.latest(None)),
            };
            sink.out.events.push(Event::Set { count: run.count, kind: id, stamp });
        }
        if self.last_writer.is_some() {
            let is_whole = sink.out.slots.len() - before == all;
            self.was_all_new = if takes_all { self.was_all_new } else { is_whole };
            self.last_writer.take_if(|_| is_whole || takes_all);
        }
        if std::mem::replace(&mut self.is_present, resource.is_some()) && resource.is_none() {
            let stamp = turns.latest(None);
            sink.out.events.push(Event::Removed { slot: Slot::RESOURCES, kind: id, stamp });
        }
        (self.seen, self.pending) = (world.increment_change_tick(), Pending::Nobody);
        self.note_unread(kind, sink);
    }

    /// Tells once if a value that has just been copied has a part that cannot be read.
    pub(super) fn note_unread(&mut self, kind: &Kind, sink: &mut Sink) {
        if let Some(part) =
            sink.reflector.unread.take().filter(|_| kind.is_games && kind.is_compared())
            && !std::mem::replace(&mut self.has_unread_field, true)
        {
            let what = match disqualified::ShortName(part).to_string() {
                part if part == kind.name => part,
                part => format!("the {part} in {}", kind.name),
            };
            sink.out.events.push(Event::Remark(Remark::Unreadable, what, None));
        }
    }
}
