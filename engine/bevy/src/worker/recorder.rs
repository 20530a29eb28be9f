//! Turns the events of the game's thread into the recorder's calls.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use bevy::log::error;
use bevy::platform::collections::HashSet;
use retick_record::internal::record::Accessed;
use retick_record::internal::replay::Remark;
use retick_record::{Hints, Input, Path, Recorder, Recording, Source, Tick};

use super::mirror::Mirror;
use super::races::Races;
use super::sources::{Sources, WriteGroup};
use super::sync_test::{self, SyncTestMonitor};
use crate::batch::{Batch, Call, Event, KindId, Section, Slot, Stamp, WriterId};
use crate::catalog::{Catalog, Role};
use crate::store::Store;
use crate::value::{Token, split_value};

/// So many resources that are never compared are named one by one.
const MAX_NAMED: usize = 4;

/// What a worker records, and where.
pub(crate) struct Job {
    pub(crate) recording: Recording,
    pub(crate) hints: Hints,
    pub(crate) store: Store,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) is_sync_test: bool,
    pub(crate) results: Arc<Results>,
}

/// What a worker has for the game.
#[derive(Default)]
pub(crate) struct Results {
    /// That of a sync test.
    pub(crate) finding: OnceLock<String>,
    evidence: Mutex<VecDeque<Vec<u8>>>,
}

impl Results {
    /// The pieces that wait to be sent.
    pub(crate) fn evidence(&self) -> MutexGuard<'_, VecDeque<Vec<u8>>> {
        self.evidence.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Dropping it finishes the replay.
pub(super) struct Worker {
    job: Job,
    mirror: Mirror,
    sources: Sources,
    races: Races,
    /// The pairs of systems whose race has been told.
    raced: HashSet<[WriterId; 2]>,
    /// None before the first state, and for good if that is refused.
    recorder: Option<Recorder>,
    /// Those that the recorder has yet to be given.
    notes: Vec<Source>,
    /// Those of the next step.
    inputs: Vec<Input<Vec<Token>>>,
    /// Those of the running step's systems.
    accesses: Vec<Accessed>,
    /// Whether the mirror has changed since the recorder saw it.
    is_changed: bool,
    sync_test: Option<SyncTestMonitor>,
}

impl Worker {
    pub(super) fn new(job: Job) -> Self {
        let catalog = &job.catalog;
        let unregistered = catalog.kinds().filter(|(_, kind)| kind.role == Role::Unregistered);
        let unrestored =
            unregistered.map(|(_, kind)| kind.path()).chain([Section::WithoutRollback.path(None)]);
        let unrestored = unrestored.map(|path| Source::new(path).remark(Remark::Unrestored, ""));
        let unseen = catalog
            .unseen
            .iter()
            .map(|(why, what)| Source::new(Path::default()).remark(*why, what));
        Self {
            mirror: Mirror::new(catalog.clone()),
            sources: Sources::new(catalog.clone()),
            races: Races::default(),
            raced: HashSet::new(),
            recorder: None,
            notes: unseen.chain(unrestored).collect(),
            inputs: Vec::new(),
            accesses: Vec::new(),
            is_changed: false,
            sync_test: job.is_sync_test.then(SyncTestMonitor::default),
            job,
        }
    }

    /// Empties `batch`.
    pub(super) fn take(&mut self, batch: &mut Batch) {
        let (mut values, mut slots) = (&batch.tape.tokens[..], batch.slots.drain(..));
        let mut value = || split_value(&mut values).unwrap_or(&[Token::Unit]);
        for event in batch.events.drain(..) {
            match event {
                Event::Spawned { slot, entity, key, section, stamp } => {
                    let hash = self.mirror.spawn(slot, entity, key, section);
                    self.wrote(slot, None, stamp, hash);
                }
                Event::Despawned { slot, stamp } => {
                    let hash = self.mirror.despawn(slot);
                    self.wrote(slot, None, stamp, hash);
                }
                Event::Set { count, kind, stamp } => {
                    slots
                        .by_ref()
                        .take(count as usize)
                        .for_each(|slot| self.set(slot, kind, value(), stamp));
                }
                Event::Removed { slot, kind, stamp } => {
                    let hash = self.mirror.remove(slot, kind);
                    self.wrote(slot, Some(kind), stamp, hash);
                }
                Event::SpawnCount(count) => {
                    self.is_changed |= std::mem::replace(&mut self.mirror.spawned, count) != count;
                }
                Event::Writer(writer) => self.sources.introduce(*writer),
                Event::Hazard(writer, hazard, text) => {
                    self.sources.add_hazard(writer, hazard, text)
                }
                Event::Remark(remark, text, stamp) => {
                    let bare = || Source::new(Path::default());
                    let source =
                        stamp.map_or_else(bare, |stamp| self.sources.at(Path::default(), stamp));
                    self.notes.push(source.remark(remark, &text));
                }
                Event::Unrestored(it) => self.sources.add_cache(*it),
                Event::Order(writer, order) => self.sources.set_order(writer, order),
                Event::Accessed(accessed) => self.accesses.push(accessed),
                Event::Input(Input::Known(())) => self.inputs.push(Input::Known(value().into())),
                Event::Input(Input::Guessed(())) => {
                    self.inputs.push(Input::Guessed(value().into()))
                }
                Event::Input(_) => self.inputs.push(Input::Absent),
                Event::Start => self.start(),
                Event::Call(call) => self.call(call),
            }
        }
        batch.tape.tokens.clear();
    }

    fn set(&mut self, slot: Slot, kind: KindId, tokens: &[Token], stamp: Stamp) {
        let (rivals, old) =
            (&self.sources.writer(stamp.writer).rivals, self.mirror.cell(slot, kind));
        // What commands insert comes in one order, however the systems ran.
        if !rivals.is_empty()
            && !old.is_empty()
            && self.job.catalog[kind].is_compared()
            && let Some(rival) = self.races.note((slot, kind), [old, tokens], stamp, rivals)
            && self.raced.insert([rival.writer, stamp.writer])
        {
            self.note_race(slot, kind, [rival, stamp]);
        }
        if let Some(hash) = self.mirror.set(slot, kind, tokens) {
            self.wrote(slot, Some(kind), stamp, hash);
        }
    }

    fn note_race(&mut self, slot: Slot, kind: KindId, stamps: [Stamp; 2]) {
        let (section, kind) = (self.mirror.section(slot, Some(kind)), Some(kind));
        let sources = stamps.map(|stamp| self.sources.source(WriteGroup { stamp, section, kind }));
        let [first, second] = sources.each_ref().map(|Source(row)| {
            let name = row.label.as_ref().map_or("a system".to_owned(), |name| format!("`{name}`"));
            row.line.iter().fold(name, |name, (file, line)| format!("{name} ({file}:{line})"))
        });
        let text = format!(
            "In one step, {first} and {second} both changed the same value of {}, and nothing orders \
             them. The plugin runs them in one order everywhere. Without it, each machine may take another.",
            sources[0].0.fields
        );
        let mut names = sources.each_ref().map(|it| it.0.label.as_deref().unwrap_or("a system"));
        names.sort_unstable();
        self.notes
            .push(Source::new(Path::default()).remark(Remark::OpenOrder, &names.join(" and ")));
        self.notes.push(sources[1].clone().remark(Remark::Race, &text));
    }

    fn wrote(&mut self, slot: Slot, kind: Option<KindId>, stamp: Stamp, hash: u64) {
        self.sources
            .add(WriteGroup { stamp, section: self.mirror.section(slot, kind), kind }, hash);
        self.is_changed = true;
    }

    fn start(&mut self) {
        let Job { recording, hints, store, catalog, .. } = &mut self.job;
        let mut hints = hints.clone().entities(Section::Entities.name());
        for (_, kind) in catalog.kinds().filter(|(_, kind)| kind.role == Role::Cosmetic) {
            hints = hints.cosmetic(&kind.path().to_string());
        }
        let given = catalog.kinds().filter(|(_, kind)| kind.role == Role::Given);
        hints = match given.clone().count() {
            ..=MAX_NAMED => {
                given.fold(hints, |all, (_, kind)| all.cosmetic(&kind.path().to_string()))
            }
            _ => hints.cosmetic(Section::Given.name()),
        };
        self.sources.discard();
        self.is_changed = false;
        match store.start(recording.clone().hints(hints), &self.mirror) {
            // A sync test never guesses, and yet its ticks are not final at once.
            Ok(recorder) => self.recorder.insert(recorder).confirm(Tick(0)),
            Err(error) => error!("this session is not recorded: {error}"),
        }
    }

    fn call(&mut self, call: Call) {
        let Self { recorder: Some(recorder), mirror, sources, inputs, is_changed, job, .. } = self
        else {
            self.inputs.clear();
            self.accesses.clear();
            self.notes.clear();
            self.races.end_step();
            return self.sources.discard();
        };
        self.notes.drain(..).for_each(|note| recorder.note(note));
        if matches!(call, Call::Between | Call::Saved(_) | Call::Begin) {
            sources.tell_outside(recorder);
            if std::mem::take(is_changed) { recorder.observe(mirror) } else { recorder.unchanged() }
        }
        let is_written_out = matches!(call, Call::Mark(_) | Call::Desync(_) | Call::Flush);
        match call {
            Call::Between | Call::Saved(None) => {}
            Call::Saved(Some(checksum)) => recorder.checksum(checksum),
            Call::Loaded(tick) => {
                sources.tell_not_undone(tick, recorder);
                recorder.restore(tick, mirror);
                *is_changed = false;
            }
            Call::LoadFailed(tick) => recorder.load_failed(tick),
            Call::Begin => {
                recorder.begin_with(inputs.iter().map(|input| match input {
                    Input::Known(tokens) => Input::Known(mirror.show(tokens)),
                    Input::Guessed(tokens) => Input::Guessed(mirror.show(tokens)),
                    _ => Input::Absent,
                }));
                inputs.clear();
            }
            Call::End => {
                let tick = recorder.tick();
                sources.tell_step(tick, recorder);
                // Last, so that they take the place of no system's write if there are too many.
                for access in self.accesses.drain(..).flat_map(Accessed::into_writes) {
                    recorder.wrote(&access.source, access.values, access.order);
                }
                recorder.end(mirror);
                *is_changed = false;
                self.races.end_step();
                self.sync_test.take_if(|_| job.results.finding.get().is_some());
                if self.sync_test.as_mut().is_some_and(|test| test.is_suspect(tick, mirror.hash()))
                {
                    job.report(recorder);
                }
            }
            // This comes once a frame.
            Call::Confirm(tick) => {
                recorder.confirm(tick);
                job.results.evidence().extend(std::iter::from_fn(|| recorder.take_evidence()));
            }
            Call::Mark(text) => recorder.mark(&text),
            Call::Desync(tick) if self.sync_test.take().is_some() => {
                recorder.desync(tick);
                job.report(recorder);
            }
            Call::Desync(_) if job.is_sync_test => return,
            Call::Desync(tick) => recorder.desync(tick),
            Call::Flush => job.store.flush(recorder),
            Call::Evidence(sender, piece) => {
                if recorder.receive_evidence(sender, &piece) {
                    job.store.offer(recorder);
                }
            }
            Call::Reached(_done) => {}
        }
        if is_written_out {
            job.store.offer(recorder);
        }
    }
}

impl Job {
    /// Logs the desync that a sync test's replay shows, once that can be read.
    fn report(&mut self, recorder: &mut Recorder) {
        let results = self.results.clone();
        self.store.read(recorder, move |replay, place| {
            match replay.and_then(|it| sync_test::finding(&it)) {
                Ok(Some(finding)) if results.finding.set(finding.clone()).is_ok() => {
                    error!("{finding}\nTo see it: retick view {place}");
                }
                Ok(_) => {}
                Err(error) => error!("the sync test's replay cannot be read: {error}"),
            }
        });
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.recorder.take().into_iter().for_each(|recorder| self.job.store.finish(recorder));
    }
}
