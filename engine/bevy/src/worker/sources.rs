//! Gathers single writes by system, type and line, and tells the recorder of each group.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::log::warn;
use bevy::platform::collections::HashSet;
use retick_record::internal::replay::Remark;
use retick_record::{Hazard, Path, Recorder, Source, Tick};

use super::code;
use crate::batch::{Cache, KindId, Section, Stamp, WriteLocation, Writer, WriterId};
use crate::catalog::{Catalog, Role, listed};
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
    /// That of its items, if it has had its turn in this step.
    order: Option<u32>,
    /// For its writes in steps, which have `turn` 0 here. `None` is for a step in which it makes none.
    sources: BTreeMap<Option<WriteGroup>, Source>,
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
    /// The libraries' types that steps change and no load restores.
    caches: Vec<Cache>,
    /// Until then, it does not matter what a load would lose.
    has_loaded: bool,
    warned: HashSet<(WriterId, WriteLocation)>,
    /// For each type that no load restores, when its writer is not known.
    anonymous: Vec<Source>,
}

impl Sources {
    pub(super) fn new(catalog: Arc<Catalog>) -> Self {
        let lost = catalog.kinds().filter(|(_, kind)| kind.role == Role::Unregistered);
        let anonymous = lost.map(|(_, kind)| {
            let lost = if kind.is_resource {
                ""
            } else {
                " An entity that a load brings back has lost it."
            };
            Source::new(kind.path())
                .hazard(Hazard::NotRestored, &(not_registered(kind.name) + lost))
        });
        Self {
            anonymous: anonymous.collect(),
            catalog,
            disk: Disk::default(),
            writers: vec![KnownWriter::default()],
            pending: Vec::new(),
            unrestored: BTreeMap::new(),
            caches: Vec::new(),
            has_loaded: false,
            warned: HashSet::new(),
        }
    }

    fn known(&mut self, writer: WriterId) -> &mut KnownWriter {
        &mut self.writers[writer.0 as usize]
    }

    pub(super) fn writer(&self, writer: WriterId) -> &Writer {
        &self.writers[writer.0 as usize].writer
    }

    pub(super) fn introduce(&mut self, writer: Writer) {
        self.writers.push(KnownWriter { writer, ..KnownWriter::default() });
    }

    pub(super) fn add_hazard(&mut self, writer: WriterId, hazard: Hazard, text: String) {
        let known = self.known(writer);
        known.hazards.push((hazard, text));
        known.sources.clear();
    }

    pub(super) fn add_cache(&mut self, it: Cache) {
        self.caches.push(it);
        // By their names, the first are what a physics library carries from one step to the next.
        let position = |name: &str, words: &[&str]| words.iter().position(|it| name.contains(it));
        self.caches.sort_by_cached_key(|Cache { name, .. }| {
            let is_scratch =
                position(name, &["Diagnostics", "Cached", "Workspace", "Bit"]).is_some();
            let rank =
                position(name, &["Graph", "Island", "Sleep", "Time<", "Contact", "Tree", "Prox"]);
            (is_scratch, rank.unwrap_or(usize::MAX), name.clone())
        });
        self.writers.iter_mut().for_each(|known| known.sources.clear());
    }

    pub(super) fn set_order(&mut self, writer: WriterId, order: u32) {
        self.known(writer).order = Some(order);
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

    /// The code that made a write to `fields`.
    pub(super) fn at(&self, fields: Path, stamp: Stamp) -> Source {
        let source = self
            .writer(stamp.writer)
            .name
            .as_deref()
            .into_iter()
            .fold(Source::new(fields), Source::label);
        stamp.location.into_iter().fold(source, |source, at| source.at(at.file(), at.line()))
    }

    pub(super) fn source(&self, WriteGroup { stamp, section, kind }: WriteGroup) -> Source {
        self.at(section.path(kind.map(|kind| self.catalog[kind].name)), stamp)
    }

    /// Tells of the writes of the step that gives `tick`.
    pub(super) fn tell_step(&mut self, tick: Tick, recorder: &mut Recorder) {
        for (group, sum) in self.take() {
            let group = WriteGroup { stamp: Stamp { turn: 0, ..group.stamp }, ..group };
            self.tell(group.stamp.writer, Some(group), (sum as u32).max(1), recorder);
            self.known(group.stamp.writer).has_written = true;
            let role = group.kind.map(|kind| self.catalog[kind].role);
            if group.section == Section::WithoutRollback || role == Some(Role::Unregistered) {
                self.unrestored.insert(group, tick);
            }
        }
        // A hazard may be why a system has written nothing, and have been unknown when it did.
        for writer in (0..self.writers.len() as u32).map(WriterId) {
            let KnownWriter { order, hazards, has_written, .. } = self.known(writer);
            if !std::mem::take(has_written) && order.is_some() && !hazards.is_empty() {
                self.tell(writer, None, 0, recorder);
            }
            self.known(writer).order = None;
        }
    }

    fn tell(
        &mut self,
        writer: WriterId,
        group: Option<WriteGroup>,
        values: u32,
        recorder: &mut Recorder,
    ) {
        if !self.known(writer).sources.contains_key(&group) {
            let stamp =
                group.map_or(Stamp { turn: 0, writer, location: None }, |group| group.stamp);
            self.read_code(stamp);
            let source =
                group.map_or_else(|| self.at(Path::default(), stamp), |it| self.source(it));
            let source = self.with_hazards(source, writer);
            self.known(writer).sources.insert(group, source);
        }
        let KnownWriter { sources, order, .. } = self.known(writer);
        recorder.wrote(&sources[&group], values, order.unwrap_or_default());
    }

    fn read_code(&mut self, Stamp { writer, location, .. }: Stamp) {
        let KnownWriter { writer, hazards, has_been_read, .. } =
            &mut self.writers[writer.0 as usize];
        if let (Some(system), Some(at)) = (writer.name.clone(), location)
            && !(*has_been_read || writer.is_library || self.disk.is_stalled())
        {
            let found =
                self.disk.run(move || code::hazards(&system, at.file())).unwrap_or_default();
            // The write may be in a method of another file, and a later one in the system's own.
            *has_been_read = !found.is_empty();
            hazards.extend(found);
        }
    }

    fn with_hazards(&self, mut source: Source, writer: WriterId) -> Source {
        let KnownWriter { writer, hazards, .. } = &self.writers[writer.0 as usize];
        if !writer.reads.is_empty() {
            let paths = writer.reads.iter().map(|&kind| self.catalog[kind].path().to_string());
            source = source.remark(Remark::Reads, &paths.collect::<Vec<_>>().join("\n"));
        }
        let caches = self.caches.iter().filter(|it| writer.is_library || it.is_of_states);
        let names: Vec<_> = caches.map(|it| it.name.as_str()).collect();
        // A system that a lost state keeps from running again leaves no write to say so.
        if (self.has_loaded || !writer.is_library) && !names.is_empty() {
            let names = listed(names, 12);
            let text = format!("The step changes these types, and no load restores them: {names}.");
            source = source.hazard(Hazard::NotRestored, &text);
        }
        let unseen = format!(
            "Retick cannot see all that {} reads. Look there for a `Local`, a static, a clock, a \
             random generator or the order of a `HashMap`.",
            writer.name.as_ref().map_or("that code".to_owned(), |name| format!("`{name}`"))
        );
        let (weak, strong): (Vec<_>, Vec<_>) = hazards
            .iter()
            .filter(|(hazard, _)| {
                self.has_loaded || !matches!(hazard, Hazard::NotRestored | Hazard::UntrackedEntity)
            })
            .partition(|(hazard, _)| *hazard == Hazard::UnseenValue);
        // A source keeps only its first few.
        let all = strong.into_iter().chain(weak);
        let source = all.fold(source, |source, (hazard, text)| source.hazard(*hazard, text));
        if writer.is_library { source } else { source.hazard(Hazard::UnseenValue, &unseen) }
    }

    /// Tells of the writes between two steps, and logs each system's first to rollback state.
    pub(super) fn tell_outside(&mut self, recorder: &mut Recorder) {
        for (group, sum) in self.take() {
            let kind = group.kind.map(|kind| &self.catalog[kind]);
            if kind.is_some_and(|kind| !kind.is_compared()) {
                continue;
            }
            let who = match self.writer(group.stamp.writer) {
                Writer { name: Some(name), schedule: Some(schedule), .. } => {
                    format!("`{name}` runs in `{schedule}`, and")
                }
                _ => "Code outside `GgrsSchedule`".to_owned(),
            };
            let what = kind
                .map_or("spawns or despawns an entity with `Rollback`".to_owned(), |k| {
                    format!("changes `{}`, which the step uses", k.name)
                });
            let text = format!("{who} {what}. No other machine repeats that, nor does a rollback.");
            let is_restored = group.section != Section::WithoutRollback
                && kind.is_none_or(|kind| kind.role == Role::Restored);
            if is_restored && self.warned.insert((group.stamp.writer, group.stamp.location)) {
                let at = group.stamp.location.map(|at| format!(" It does so at {at}."));
                warn!("{text}{}", at.unwrap_or_default());
            }
            recorder.wrote(&self.source(group).hazard(Hazard::OutsideWrite, &text), sum as u32, 0);
        }
    }

    /// Tells of the writes since `tick` that a load of it has no means to undo.
    pub(super) fn tell_not_undone(&mut self, tick: Tick, recorder: &mut Recorder) {
        self.pending.clear();
        if !std::mem::replace(&mut self.has_loaded, true) {
            self.writers.iter_mut().for_each(|known| known.sources.clear());
        }
        for (&group, _) in self.unrestored.iter().filter(|(_, written)| **written > tick) {
            let (hazard, text) = match (group.section, group.kind) {
                (Section::WithoutRollback, _) | (_, None) => {
                    (Hazard::UntrackedEntity, STRAY.into())
                }
                (_, Some(kind)) => (Hazard::NotRestored, not_registered(self.catalog[kind].name)),
            };
            recorder.wrote(&self.source(group).hazard(hazard, &text), 0, 0);
        }
        self.anonymous.iter().for_each(|source| recorder.wrote(source, 0, 0));
    }
}

const STRAY: &str = "That entity has no `Rollback`, and a step changes it. Spawn it with \
                     `Rollback`, or with `Unrecorded` if nothing depends on it.";

fn not_registered(name: &str) -> String {
    format!("`{name}` is not registered for rollback.")
}
