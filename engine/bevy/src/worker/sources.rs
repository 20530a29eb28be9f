//! Gathers single writes by system, type and line, and tells the recorder of each group.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::log::warn;
use bevy::platform::collections::{HashMap, HashSet};
use retick_record::{Hazard, Path, Recorder, Source, Tick};

use super::code;
use crate::batch::{KindId, Section, Stamp, Writer, WriterId};
use crate::catalog::Catalog;
use crate::disk::Disk;

/// What a group of writes has in common. Without a kind they are spawns or despawns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct WriteGroup {
    pub(super) stamp: Stamp,
    pub(super) section: Section,
    pub(super) kind: Option<KindId>,
}

#[derive(Default)]
struct KnownWriter {
    writer: Writer,
    hazards: Vec<(Hazard, String)>,
    order: u32,
    /// For its writes in steps, which have `turn` 0 here.
    sources: BTreeMap<WriteGroup, Source>,
    /// For steps in which it writes nothing, if it has hazards.
    idle: Option<Source>,
    has_written: bool,
    /// Whether the hazards in its source have been added.
    has_been_read: bool,
}

pub(super) struct Sources {
    catalog: Arc<Catalog>,
    /// For the game's source files.
    disk: Disk,
    /// By their ids.
    writers: Vec<KnownWriter>,
    /// Sums of hashes since the last state. A group may come more than once.
    pending: Vec<(WriteGroup, u64)>,
    /// The last tick on which each group wrote something that no load restores.
    unrestored: BTreeMap<WriteGroup, Tick>,
    warned: HashSet<(WriterId, Option<KindId>)>,
    /// For a type that no load restores, when its writer is not known.
    anonymous: HashMap<KindId, Source>,
}

impl Sources {
    pub(super) fn new(catalog: Arc<Catalog>) -> Self {
        let lost = catalog.kinds().filter(|(_, kind)| !kind.is_restored && !kind.is_cosmetic);
        let anonymous = lost.map(|(id, kind)| {
            let section = if kind.is_resource { Section::Resources } else { Section::Entities };
            let source = Source::new(section.path(Some(kind)));
            (id, source.hazard(Hazard::NotRestored, &not_registered(kind.name)))
        });
        Self {
            anonymous: anonymous.collect(),
            catalog,
            disk: Disk::default(),
            writers: vec![KnownWriter::default()],
            pending: Vec::new(),
            unrestored: BTreeMap::new(),
            warned: HashSet::new(),
        }
    }

    fn known(&mut self, writer: WriterId) -> &mut KnownWriter {
        &mut self.writers[writer.0 as usize]
    }

    pub(super) fn introduce(&mut self, writer: Writer) {
        self.writers.push(KnownWriter { writer, ..KnownWriter::default() });
    }

    pub(super) fn add_hazard(&mut self, writer: WriterId, hazard: Hazard, text: String) {
        let known = self.known(writer);
        let name = known.writer.name.as_deref().unwrap_or_default();
        let idle = known.idle.take().unwrap_or_else(|| Source::new(Path::default()).label(name));
        known.idle = Some(idle.hazard(hazard, &text));
        known.hazards.push((hazard, text));
        known.sources.clear();
    }

    pub(super) fn set_order(&mut self, writer: WriterId, order: u32) {
        self.known(writer).order = order;
    }

    pub(super) fn add(&mut self, group: WriteGroup, hash: u64) {
        match self.pending.last_mut() {
            Some((last, sum)) if *last == group => *sum = sum.wrapping_add(hash),
            _ => self.pending.push((group, hash)),
        }
    }

    /// Each group with its sum, in the order of the writes.
    fn take(&mut self) -> BTreeMap<WriteGroup, u64> {
        let mut sums = BTreeMap::<_, u64>::new();
        for (group, part) in self.pending.drain(..) {
            sums.entry(group).and_modify(|sum| *sum = sum.wrapping_add(part)).or_insert(part);
        }
        sums
    }

    pub(super) fn discard(&mut self) {
        self.pending.clear();
    }

    fn source(&self, group: WriteGroup) -> Source {
        let WriteGroup { stamp, section, kind } = group;
        let source = Source::new(section.path(kind.map(|kind| &self.catalog[kind])));
        let name = self.writers[stamp.writer.0 as usize].writer.name.as_deref();
        let source = name.into_iter().fold(source, Source::label);
        stamp.location.into_iter().fold(source, |source, at| source.at(at.file(), at.line()))
    }

    /// Tells of the writes of the step that gives `tick`.
    pub(super) fn tell_step(&mut self, tick: Tick, recorder: &mut Recorder) {
        for (group, sum) in self.take() {
            let group = WriteGroup { stamp: Stamp { turn: 0, ..group.stamp }, ..group };
            if !self.known(group.stamp.writer).sources.contains_key(&group) {
                let source = self.with_hazards(self.source(group), group.stamp);
                self.known(group.stamp.writer).sources.insert(group, source);
            }
            let KnownWriter { sources, order, has_written, .. } = self.known(group.stamp.writer);
            recorder.wrote(&sources[&group], (sum as u32).max(1), *order);
            *has_written = true;
            let kind = group.kind.map(|kind| &self.catalog[kind]);
            if group.section == Section::WithoutRollback || kind.is_some_and(|k| !k.is_restored) {
                self.unrestored.insert(group, tick);
            }
        }
        // A hazard may be why a system has written nothing, and have been unknown when it did.
        for KnownWriter { idle, order, has_written, .. } in &mut self.writers {
            let idle = idle.as_ref().filter(|_| !*has_written);
            idle.into_iter().for_each(|source| recorder.wrote(source, 0, *order));
            *has_written = false;
        }
    }

    fn with_hazards(&mut self, source: Source, stamp: Stamp) -> Source {
        let KnownWriter { writer, hazards, has_been_read, .. } =
            &mut self.writers[stamp.writer.0 as usize];
        let Some(name) = &writer.name else { return source };
        if let Some(at) = stamp.location.filter(|_| !*has_been_read && !self.disk.is_stalled()) {
            let system = name.to_string();
            let found =
                self.disk.run(move || code::hazards(&system, at.file())).unwrap_or_default();
            // The write may be in a method of another file, and a later one in the system's own.
            *has_been_read = !found.is_empty();
            hazards.extend(found);
        }
        if hazards.is_empty() {
            let text = format!(
                "Bevy shows nothing wrong with what `{name}` is given. Look in it for a `Local`, a \
                 static, a clock, a random generator or the order of a `HashMap`."
            );
            return source.hazard(Hazard::UnseenValue, &text);
        }
        hazards.iter().fold(source, |source, (hazard, text)| source.hazard(*hazard, text))
    }

    /// Tells of the writes between two steps, and logs each system's first to a type.
    pub(super) fn tell_outside(&mut self, recorder: &mut Recorder) {
        for (group, sum) in self.take() {
            let kind = group.kind.map(|kind| &self.catalog[kind]);
            if kind.is_some_and(|kind| kind.is_cosmetic) {
                continue;
            }
            let who = match &self.writers[group.stamp.writer.0 as usize].writer {
                Writer { name: Some(name), schedule: Some(schedule) } => {
                    format!("`{name}` runs in `{schedule}`, and")
                }
                _ => "Code outside `GgrsSchedule`".to_owned(),
            };
            let what = kind
                .map_or("spawns or despawns an entity with `Rollback`".to_owned(), |k| {
                    format!("changes `{}`, which is rollback state", k.name)
                });
            let text = format!("{who} {what}. No other machine repeats that, nor does a rollback.");
            if self.warned.insert((group.stamp.writer, group.kind)) {
                let at = group.stamp.location.map(|at| format!(" It does so at {at}."));
                warn!("{text}{}", at.unwrap_or_default());
            }
            recorder.wrote(&self.source(group).hazard(Hazard::OutsideWrite, &text), sum as u32, 0);
        }
    }

    /// Tells of the writes since `tick` that a load of it has no means to undo.
    pub(super) fn tell_not_undone(&mut self, tick: Tick, recorder: &mut Recorder) {
        self.pending.clear();
        for (&group, _) in self.unrestored.iter().filter(|(_, written)| **written > tick) {
            let (hazard, text) = match (group.section, group.kind) {
                (Section::WithoutRollback, _) | (_, None) => {
                    (Hazard::UntrackedEntity, STRAY.into())
                }
                (_, Some(kind)) => (Hazard::NotRestored, not_registered(self.catalog[kind].name)),
            };
            recorder.wrote(&self.source(group).hazard(hazard, &text), 0, 0);
        }
        self.anonymous.values().for_each(|source| recorder.wrote(source, 0, 0));
    }
}

const STRAY: &str = "That entity has no `Rollback`, and a step changes it. Spawn it with \
                     `Rollback`, or with `Unrecorded` if nothing depends on it.";

fn not_registered(name: &str) -> String {
    format!("`{name}` is not registered for rollback.")
}
