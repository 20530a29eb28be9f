//! What the game's thread tells the worker.

use std::panic::Location;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use bevy::prelude::Entity;
use retick_record::internal::record::Accessed;
use retick_record::internal::replay::Remark;
use retick_record::{Hazard, Input, Path, Peer, Tick};

use crate::value::Tape;

/// Events, and the slots and values that they refer to, all in order.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) events: Vec<Event>,
    pub(crate) slots: Vec<Slot>,
    pub(crate) tape: Tape,
}

/// Where the worker keeps one entity. It is used again after a despawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot(pub(crate) u32);

impl Slot {
    /// The one that holds the resources.
    pub(crate) const RESOURCES: Self = Self(0);
}

/// A position in the catalog of recorded types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct KindId(pub(crate) u32);

impl KindId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A field of the recorded state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Section {
    Entities,
    Resources,
    Given,
    WithoutRollback,
}

impl Section {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Entities => "entities",
            Self::Resources => "resources",
            Self::Given => "given",
            Self::WithoutRollback => "without_rollback",
        }
    }

    /// The path of the type with this `name` in any entity here, or of the entities themselves.
    pub(crate) fn path(self, name: Option<&str>) -> Path {
        let each = if let Self::Resources | Self::Given = self { "" } else { "[]" };
        let all: Path = format!("{}{each}", self.name()).parse().unwrap_or_default();
        name.map_or(all.clone(), |name| all.field(name))
    }
}

/// A system, by its place among the [`Event::Writer`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct WriterId(pub(crate) u32);

impl WriterId {
    /// Code that has no name.
    pub(crate) const UNKNOWN: Self = Self(0);
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Writer {
    pub(crate) name: Option<String>,
    /// The schedule that it runs in, if that is outside the step.
    pub(crate) schedule: Option<String>,
    pub(crate) is_library: bool,
    /// The recorded types that it uses and no load restores.
    pub(crate) reads: Vec<KindId>,
    /// The systems that may write what it writes, before it or after it.
    pub(crate) rivals: Vec<WriterId>,
}

/// The line of code that made a change, if Bevy tracks that.
pub(crate) type WriteLocation = Option<&'static Location<'static>>;

/// Who made a change, and when. The order is that of the writes, as far as it is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp {
    /// How many systems had run in the step.
    pub(crate) turn: u32,
    pub(crate) writer: WriterId,
    pub(crate) location: WriteLocation,
}

/// A type of a library that is not recorded.
pub(crate) struct Cache {
    pub(crate) name: String,
    /// Whether it is a part of Bevy's states, which decide what systems run.
    pub(crate) is_of_states: bool,
}

pub(crate) enum Event {
    Spawned {
        slot: Slot,
        entity: Entity,
        key: Arc<str>,
        section: Section,
        stamp: Stamp,
    },
    Despawned {
        slot: Slot,
        stamp: Stamp,
    },
    /// In each of the next `count` slots, the component or resource is now the next value.
    Set {
        count: u32,
        kind: KindId,
        stamp: Stamp,
    },
    Removed {
        slot: Slot,
        kind: KindId,
        stamp: Stamp,
    },
    /// So many entities with `Rollback` have been spawned in the session.
    SpawnCount(usize),
    Writer(Box<Writer>),
    Hazard(WriterId, Hazard, String),
    /// Something that the report is to say, about the write with this stamp if there is one.
    Remark(Remark, String, Option<Stamp>),
    /// A step has changed this type of a library, and no load restores it.
    Unrestored(Box<Cache>),
    /// This system has had its turn, with a hash of the order in which its queries met their entities.
    Order(WriterId, u32),
    /// What one system has done to tracked values.
    Accessed(Accessed),
    /// The next player's input, which is the next value of the tape unless it is absent.
    Input(Input<()>),
    /// What has been told so far is the first state.
    Start,
    Call(Call),
}

/// An event that goes to the recorder.
pub(crate) enum Call {
    /// What has been told since the last request was done between steps.
    Between,
    /// With the game's own checksum, if ggrs compares those.
    Saved(Option<u32>),
    Loaded(Tick),
    /// The load of this tick began, and never ended.
    LoadFailed(Tick),
    Begin,
    End,
    Confirm(Tick),
    Mark(String),
    Desync(Tick),
    Flush,
    /// A piece of that machine's evidence.
    Evidence(Peer, Vec<u8>),
    /// The sender is dropped when the worker has dealt with all before it.
    #[cfg_attr(target_family = "wasm", expect(dead_code, reason = "the worker is never behind"))]
    Reached(Sender<()>),
}
