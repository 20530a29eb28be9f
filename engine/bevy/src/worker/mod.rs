//! Keeps a copy of the world on a thread of its own, and shows it to the recorder.

mod code;
mod mirror;
mod sources;
mod sync_test;

use std::io;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

use bevy::log::error;
use retick_record::internal::record::spawn;
use retick_record::{Hints, Input, Recorder, Recording, Tick};

use crate::batch::{Batch, Call, Event, KindId, Section, Slot, Stamp};
use crate::catalog::Catalog;
use crate::disk::Disk;
use crate::folder::{Destination, Folder, MatchFile};
use crate::value::{Token, split_value};
use mirror::Mirror;
use sources::{Sources, WriteGroup};
use sync_test::SyncTestMonitor;

/// How many batches the worker may be behind before the game waits for it.
const MAX_BEHIND: usize = 64;

/// What a worker records, and where.
pub(crate) struct Job {
    pub(crate) recording: Recording,
    pub(crate) hints: Hints,
    pub(crate) folder: Folder,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) is_sync_test: bool,
    pub(crate) finding: Arc<OnceLock<String>>,
}

/// The game's end of a worker. Dropping it waits until the replay is finished.
pub(crate) struct WorkerHandle {
    batches: Option<SyncSender<Batch>>,
    spent: Receiver<Batch>,
    thread: Option<JoinHandle<()>>,
}

impl WorkerHandle {
    pub(crate) fn spawn(destination: Destination, job: Job) -> io::Result<Self> {
        let ((batches, queue), (recycle, spent)) =
            (mpsc::sync_channel(MAX_BEHIND), mpsc::channel());
        let thread = spawn("bevy_retick", move || {
            let mut worker = Worker::new(destination, job);
            for mut batch in queue {
                worker.take(&mut batch);
                _ = recycle.send(batch);
            }
            worker.finish();
        })?;
        Ok(Self { batches: Some(batches), spent, thread: Some(thread) })
    }

    /// Hands over what is in `batch`, and leaves it empty.
    pub(crate) fn send(&self, batch: &mut Batch) {
        if let Some(batches) = self.batches.as_ref().filter(|_| !batch.events.is_empty()) {
            // Those that a hitch has left over are dropped, so that the same memory goes round.
            let spent = self.spent.try_iter().last();
            _ = batches.send(std::mem::replace(batch, spent.unwrap_or_default()));
        }
    }

    /// Has the worker finish the replay, and does not wait for that.
    pub(crate) fn close(&mut self) {
        self.batches = None;
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }
}

impl Drop for WorkerHandle {
    fn drop(&mut self) {
        self.batches = None;
        self.thread.take().map(JoinHandle::join);
    }
}

struct Worker {
    job: Job,
    /// Until the recorder has it.
    file: Option<MatchFile>,
    mirror: Mirror,
    sources: Sources,
    /// None before the first state, and for good if that is refused.
    recorder: Option<Recorder>,
    /// Those of the next step.
    inputs: Vec<Input<Vec<Token>>>,
    /// Whether the mirror has changed since the recorder saw it.
    is_changed: bool,
    sync_test: Option<SyncTestMonitor>,
    /// For the sync test's own replay.
    disk: Disk,
}

impl Worker {
    fn new(destination: Destination, job: Job) -> Self {
        Self {
            file: Some(MatchFile::new(destination)),
            mirror: Mirror::new(job.catalog.clone()),
            sources: Sources::new(job.catalog.clone()),
            recorder: None,
            inputs: Vec::new(),
            is_changed: false,
            sync_test: job.is_sync_test.then(SyncTestMonitor::default),
            disk: Disk::default(),
            job,
        }
    }

    fn take(&mut self, batch: &mut Batch) {
        let (mut values, mut slots) = (&batch.tape.0[..], batch.slots.drain(..));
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
                    for slot in slots.by_ref().take(count as usize) {
                        if let Some(hash) = self.mirror.set(slot, kind, value()) {
                            self.wrote(slot, Some(kind), stamp, hash);
                        }
                    }
                }
                Event::Removed { slot, kind, stamp } => {
                    let hash = self.mirror.remove(slot, kind);
                    self.wrote(slot, Some(kind), stamp, hash);
                }
                Event::Writer(writer) => self.sources.introduce(*writer),
                Event::Hazard(writer, hazard, text) => {
                    self.sources.add_hazard(writer, hazard, text)
                }
                Event::Order(writer, order) => self.sources.set_order(writer, order),
                Event::Input(Input::Known(())) => self.inputs.push(Input::Known(value().into())),
                Event::Input(Input::Guessed(())) => {
                    self.inputs.push(Input::Guessed(value().into()))
                }
                Event::Input(_) => self.inputs.push(Input::Absent),
                Event::Start => self.start(),
                Event::Call(call) => self.call(call),
            }
        }
        batch.tape.0.clear();
    }

    fn wrote(&mut self, slot: Slot, kind: Option<KindId>, stamp: Stamp, hash: u64) {
        self.sources.add(WriteGroup { stamp, section: self.mirror.section(slot), kind }, hash);
        self.is_changed = true;
    }

    fn start(&mut self) {
        let Job { recording, hints, catalog, .. } = &self.job;
        let Some(file) = self.file.take() else { return };
        let cosmetic =
            catalog.kinds().filter(|(_, kind)| kind.is_cosmetic).flat_map(|(_, kind)| {
                let sections = match kind.is_resource {
                    true => &[Section::Resources][..],
                    false => &[Section::Entities, Section::WithoutRollback],
                };
                sections.iter().map(|section| section.path(Some(kind)).to_string())
            });
        let hints =
            cosmetic.fold(hints.clone().entities("entities"), |all, one| all.cosmetic(&one));
        self.sources.discard();
        self.is_changed = false;
        match recording.clone().hints(hints).write_to(file, &self.mirror) {
            // A sync test never guesses, and yet its ticks are not final at once.
            Ok(recorder) => self.recorder.insert(recorder).confirm(Tick(0)),
            Err(error) => error!("this session is not recorded: {error}"),
        }
    }

    fn call(&mut self, call: Call) {
        let Self { recorder: Some(recorder), mirror, sources, inputs, is_changed, .. } = self
        else {
            self.inputs.clear();
            return self.sources.discard();
        };
        if matches!(call, Call::Between | Call::Saved(_) | Call::Begin) {
            sources.tell_outside(recorder);
            if std::mem::take(is_changed) { recorder.observe(mirror) } else { recorder.unchanged() }
        }
        match call {
            Call::Between | Call::Saved(None) => {}
            Call::Saved(Some(checksum)) => recorder.checksum(checksum),
            Call::Loaded(tick) => {
                sources.tell_not_undone(tick, recorder);
                recorder.restore(tick, mirror);
                *is_changed = false;
            }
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
                recorder.end(mirror);
                *is_changed = false;
                self.sync_test.take_if(|_| self.job.finding.get().is_some());
                if self.sync_test.as_mut().is_some_and(|test| test.is_suspect(tick, mirror.hash()))
                {
                    self.report();
                }
            }
            Call::Confirm(tick) => recorder.confirm(tick),
            Call::Mark(text) => recorder.mark(&text),
            Call::Desync(tick) if self.sync_test.is_some() => {
                recorder.desync(tick);
                self.report();
                self.sync_test = None;
            }
            Call::Desync(_) if self.job.is_sync_test => {}
            Call::Desync(tick) => recorder.desync(tick),
            Call::Flush => {
                _ = recorder.flush();
                self.disk.await_late();
            }
            Call::Reached(_done) => {}
        }
    }

    /// Logs the desync that a sync test's replay shows, once the disk has that.
    fn report(&mut self) {
        let Some(flush) = self.recorder.as_mut().map(Recorder::start_flush) else { return };
        let (folder, found) = (self.job.folder.clone(), self.job.finding.clone());
        self.disk.run(move || {
            _ = flush();
            let Some(folder) = folder.get() else { return };
            let (finding, folder) = (sync_test::finding(folder), folder.display());
            match finding {
                Ok(Some(finding)) if found.set(finding.clone()).is_ok() => {
                    error!("{finding}\nTo see it: retick view {folder}");
                }
                Ok(_) => {}
                Err(error) => error!("the sync test's replay in {folder} cannot be read: {error}"),
            }
        });
    }

    fn finish(mut self) {
        // The recorder logs its own errors.
        drop(self.recorder);
        self.disk.await_late();
    }
}
