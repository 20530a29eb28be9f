//! The game's end of a worker, which runs on a thread of its own.

use std::io;
use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError, TrySendError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use retick_record::internal::record::spawn;

use super::recorder::{Job, Worker};
use crate::batch::{Batch, Call, Event};

/// How many batches the worker may be behind before the game waits for it.
const MAX_BEHIND: usize = 64;
/// How many are kept for later frames.
const MAX_SPARE: usize = 4;

/// The worker looks for work this often, since waking it would cost each frame a system call.
const POLL: Duration = Duration::from_millis(20);

/// Dropping it waits until the replay is finished.
pub(crate) struct WorkerHandle {
    batches: Option<SyncSender<Batch>>,
    spent: Receiver<Batch>,
    spare: Vec<Batch>,
    thread: Option<JoinHandle<()>>,
}

impl WorkerHandle {
    pub(crate) fn spawn(job: Job) -> io::Result<Self> {
        let ((batches, queue), (recycle, spent)) =
            (mpsc::sync_channel(MAX_BEHIND), mpsc::channel());
        let thread = spawn("bevy_retick", move || {
            let mut worker = Worker::new(job);
            loop {
                match queue.try_recv() {
                    Ok(mut batch) => {
                        worker.take(&mut batch);
                        _ = recycle.send(batch);
                    }
                    Err(TryRecvError::Empty) => thread::park_timeout(POLL),
                    Err(TryRecvError::Disconnected) => break,
                }
            }
        })?;
        Ok(Self { batches: Some(batches), spent, spare: Vec::new(), thread: Some(thread) })
    }

    /// Hands over what is in `batch`, and leaves it empty.
    pub(crate) fn send(&mut self, batch: &mut Batch) {
        if let Some(batches) = self.batches.as_ref().filter(|_| !batch.events.is_empty()) {
            // Those that a hitch has left over are dropped, so that the same memory goes round.
            self.spare.extend(self.spent.try_iter());
            self.spare.truncate(MAX_SPARE);
            let full = std::mem::replace(batch, self.spare.pop().unwrap_or_default());
            if let Err(TrySendError::Full(full)) = batches.try_send(full) {
                self.wake();
                _ = batches.send(full);
            }
        }
    }

    fn wake(&self) {
        self.thread.iter().for_each(|thread| thread.thread().unpark());
    }

    /// The same, and returns when the worker has dealt with it, or after `patience`.
    pub(crate) fn send_and_wait(&mut self, batch: &mut Batch, patience: Duration) {
        let (done, wait) = mpsc::channel();
        batch.events.push(Event::Call(Call::Reached(done)));
        self.send(batch);
        self.wake();
        _ = wait.recv_timeout(patience);
    }

    /// Has the worker finish the replay, and does not wait for that.
    pub(crate) fn close(&mut self) {
        self.batches = None;
        self.wake();
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }
}

impl Drop for WorkerHandle {
    fn drop(&mut self) {
        self.close();
        self.thread.take().map(JoinHandle::join);
    }
}
