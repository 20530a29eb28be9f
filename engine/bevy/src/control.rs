//! The resource through which a game reaches its recording, and the life of each.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bevy::prelude::*;
use bevy_ggrs::ggrs::{Config, Frame};
use retick_record::Peer;
use retick_record::internal::record::Folder;
use retick_record::internal::record::tick_of;

use crate::batch::Call;
use crate::plan::StepPlan;
use crate::session::{RecordedSession, SessionInfo};
use crate::settings::Settings;
use crate::worker::Results;

/// How long a running game waits for the worker to write a mark out.
const MAX_MARK_WAIT: Duration = Duration::from_millis(240);

/// The recording of the present session, or of the last one. [`RetickPlugin`](crate::RetickPlugin)
/// inserts it, and most games never need it.
#[derive(Resource, Clone)]
pub struct Retick(Arc<Mutex<Control>>);

pub(crate) struct Control {
    settings: Arc<Settings>,
    /// The session's frame when it was last seen, if there is a session. It may not be recorded.
    frame: Option<Frame>,
    pub(crate) recorded: Option<RecordedSession>,
    /// Earlier recordings, which may still be waiting for the disk. Dropping one waits for it.
    pub(crate) closed: Vec<RecordedSession>,
    /// The folder and the results of the latest recording.
    latest: (Folder, Arc<Results>),
    /// The last warning about types that cannot be read.
    warning: Option<String>,
}

impl Retick {
    pub(crate) fn new(settings: Arc<Settings>) -> Self {
        let control = Control {
            settings,
            frame: None,
            recorded: None,
            closed: Vec::new(),
            latest: Default::default(),
            warning: None,
        };
        Self(Arc::new(control.into()))
    }

    /// A system that has panicked never held it.
    pub(crate) fn lock(&self) -> MutexGuard<'_, Control> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Where the replay is, once some of it has been written. [`flush`](Self::flush) first to be sure of that.
    pub fn folder(&self) -> Option<PathBuf> {
        self.lock().latest.0.get().cloned()
    }

    /// The desync that a sync test has found, as it was logged. It comes from another thread, so
    /// [`flush`](Self::flush) first to be sure of the latest frame.
    pub fn finding(&self) -> Option<String> {
        self.lock().latest.1.finding.get().cloned()
    }

    /// Bookmarks the present tick, with at most 256 bytes of text. As with
    /// [`Recorder::mark`](retick_record::Recorder::mark), it returns within 250 ms.
    pub fn mark(&self, text: &str) {
        self.call(Call::Mark(text.to_owned()), MAX_MARK_WAIT);
    }

    /// Marks the `frame` of ggrs's `DesyncDetected`. The checksums are recorded without this, but
    /// it puts a mark on the timeline, has a flight recorder write, and has evidence handed out.
    pub fn desync(&self, frame: Frame) {
        self.call(Call::Desync(tick_of(frame)), MAX_MARK_WAIT);
    }

    /// The next piece of this machine's evidence, to be sent to the others over a reliable, ordered
    /// channel. See [`Recorder::take_evidence`](retick_record::Recorder::take_evidence).
    pub fn take_evidence(&self) -> Option<Vec<u8>> {
        self.lock().latest.1.evidence().pop_front()
    }

    /// Takes such a piece from the machine whose first player has this `handle`.
    pub fn receive_evidence(&self, handle: usize, piece: &[u8]) {
        if let (Some(recorded), Ok(handle)) = (&mut self.lock().recorded, handle.try_into()) {
            recorded.call(Call::Evidence(Peer::P2p(handle), piece.to_vec()));
        }
    }

    /// Waits until all that has been recorded would survive the end of the process. It gives up on
    /// a disk that takes nothing for 10 seconds.
    pub fn flush(&self) {
        self.lock().closed.clear();
        self.call(Call::Flush, Duration::MAX);
    }

    /// The game may exit right after it.
    fn call(&self, call: Call, patience: Duration) {
        if let Some(recorded) = &mut self.lock().recorded {
            recorded.call(call);
            recorded.await_worker(patience);
        }
    }
}

impl Control {
    /// A request is about to be served. Gives the recording, which has seen the world as it is.
    pub(crate) fn request<C: Config>(&mut self, world: &mut World) -> Option<&mut RecordedSession> {
        if !self.recorded.as_ref().is_some_and(|recorded| recorded.is_current) {
            let info = self.follow::<C>(world).filter(|_| world.contains_resource::<StepPlan>())?;
            if self.frame.replace(info.frame).is_none() {
                self.start(world, &info);
            }
        }
        let recorded = self.recorded.as_mut()?;
        recorded.catch_up(world);
        Some(recorded)
    }

    /// Finishes the recording if its session is gone, or has been replaced by a new one.
    pub(crate) fn follow<C: Config>(&mut self, world: &mut World) -> Option<SessionInfo> {
        let info = SessionInfo::of::<C>(world);
        if info.as_ref().map(|info| info.frame) < self.frame {
            self.finish(world);
            self.frame = None;
        }
        info
    }

    fn start(&mut self, world: &mut World, info: &SessionInfo) {
        match RecordedSession::start(world, info, &self.settings, self.latest.0.clone()) {
            Ok((recorded, warning)) => {
                warning.iter().filter(|_| warning != self.warning).for_each(|text| warn!("{text}"));
                self.latest = (recorded.folder.clone(), recorded.results.clone());
                (self.recorded, self.warning) = (Some(recorded), warning);
            }
            Err(error) => error!("this session is not recorded: {error}"),
        }
    }

    pub(crate) fn finish(&mut self, world: &mut World) {
        let Some(mut recorded) = self.recorded.take() else { return };
        recorded.watch.remove_from(world);
        recorded.send();
        recorded.worker.close();
        self.closed.push(recorded);
        self.closed.retain(|recorded| !recorded.worker.is_finished());
    }
}
