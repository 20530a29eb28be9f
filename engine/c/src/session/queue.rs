//! The queue from the game to the worker's thread.
//!
//! The game adds to one batch under a lock, while the worker goes through the other. The worker looks
//! for work by itself, so a state costs the game no system call. Nothing is dropped: a game that
//! outruns the worker waits for it.

use std::collections::VecDeque;
use std::ffi::CString;
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use retick_record::Recorder;

use super::calls::Call;
use super::worker::Worker;
use crate::state::{Copier, Copies};

const POLL: Duration = Duration::from_millis(20);
/// A batch with so many bytes, or so many calls or pieces, is full. It has room for as much again,
/// so that the state which fills it needs no allocation.
const FULL_BYTES: usize = 4 << 20;
const FULL_COUNT: usize = 1 << 15;

/// `T` is what else the game's calls keep under the lock.
pub(super) struct Queue<T> {
    open: Mutex<Open<T>>,
    has_work: Condvar,
    has_room: Condvar,
    error: OnceLock<CString>,
    /// A process that was forked from this one has no worker.
    process: u32,
}

/// The batch that is being filled.
pub(super) struct Open<T> {
    pub(super) calls: Vec<Call>,
    pub(super) copier: Copier,
    /// The pieces that are ready to be sent.
    pub(super) evidence: VecDeque<Vec<u8>>,
    pub(super) game: T,
    is_urgent: bool,
    is_closed: bool,
}

impl<T> Open<T> {
    /// Whether the batch holds this share of what fills it.
    #[inline]
    fn has_one_in(&self, share: usize) -> bool {
        let Copies { pieces, bytes } = &self.copier.copies;
        bytes.len() >= FULL_BYTES / share
            || pieces.len().max(self.calls.len()) >= FULL_COUNT / share
    }
}

fn clear(calls: &mut Vec<Call>, Copies { pieces, bytes }: &mut Copies) {
    pieces.clear();
    bytes.clear();
    calls.reserve(2 * FULL_COUNT);
    pieces.reserve(2 * FULL_COUNT);
    bytes.reserve(2 * FULL_BYTES);
}

impl<T> Queue<T> {
    pub(super) fn new(game: T) -> Self {
        let open = Open {
            calls: Vec::new(),
            copier: Copier::default(),
            evidence: VecDeque::new(),
            game,
            is_urgent: false,
            is_closed: false,
        };
        Self {
            open: open.into(),
            has_work: Condvar::new(),
            has_room: Condvar::new(),
            error: OnceLock::new(),
            process: std::process::id(),
        }
    }

    #[inline]
    pub(super) fn lock(&self) -> MutexGuard<'_, Open<T>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Discards what has been copied so far, and makes the batch ready for use.
    pub(super) fn prepare(&self) {
        let open = &mut *self.lock();
        clear(&mut open.calls, &mut open.copier.copies);
    }

    pub(super) fn is_forked(&self) -> bool {
        std::process::id() != self.process
    }

    /// The batch, once it has room. There is none if the recording is over.
    #[inline]
    pub(super) fn with_room(&self) -> Option<MutexGuard<'_, Open<T>>> {
        let mut open = self.lock();
        while open.has_one_in(1) && !open.is_closed {
            open.is_closed = self.is_forked();
            self.hurry(&mut open);
            open = self.has_room.wait_timeout(open, POLL).unwrap_or_else(PoisonError::into_inner).0;
        }
        if open.has_one_in(2) {
            self.hurry(&mut open);
        }
        (!open.is_closed).then_some(open)
    }

    /// Adds a call at once, and wakes the worker. It is dropped if there is none.
    pub(super) fn push_urgent(&self, call: Call) {
        if self.is_forked() {
            return;
        }
        let mut open = self.lock();
        if !open.is_closed {
            open.calls.push(call);
            self.hurry(&mut open);
        }
    }

    fn hurry(&self, open: &mut Open<T>) {
        if !std::mem::replace(&mut open.is_urgent, true) {
            self.has_work.notify_one();
        }
    }

    /// The worker serves what is queued, and ends.
    pub(super) fn close(&self) {
        let mut open = self.lock();
        open.is_closed = true;
        self.hurry(&mut open);
        self.has_room.notify_all();
    }

    /// Nobody serves the queue any more, so nobody is to wait for a reply.
    pub(super) fn abandon(&self) {
        self.close();
        self.lock().calls.clear();
    }

    #[inline]
    pub(super) fn error(&self) -> Option<&CString> {
        self.error.get()
    }

    /// Says whether it is the first.
    pub(super) fn set_error(&self, error: &str) -> bool {
        self.error.set(CString::new(error.replace('\0', " ")).unwrap_or_default()).is_ok()
    }

    /// Serves the queue until it is closed, and finishes the replay.
    pub(super) fn serve(&self, mut worker: Worker) {
        let (mut calls, mut copies, mut is_closed) = (Vec::new(), Copies::default(), false);
        let note_error = |recorder: &Recorder| {
            if let (Some(error), None) = (recorder.error(), self.error()) {
                self.set_error(&error.to_string());
            }
        };
        while !is_closed {
            clear(&mut calls, &mut copies);
            let mut open = self.lock();
            open.evidence.extend(worker.evidence.drain(..));
            let waited = self.has_work.wait_timeout_while(open, POLL, |open| !open.is_urgent);
            let (mut open, _) = waited.unwrap_or_else(PoisonError::into_inner);
            std::mem::swap(&mut calls, &mut open.calls);
            std::mem::swap(&mut copies, &mut open.copier.copies);
            (is_closed, open.is_urgent) = (open.is_closed, false);
            drop(open);
            self.has_room.notify_all();
            calls.drain(..).for_each(|call| worker.serve(call, &copies, note_error));
            note_error(&worker.recorder);
        }
        if let Err(error) = worker.recorder.finish() {
            self.set_error(&error.to_string());
        }
    }
}
