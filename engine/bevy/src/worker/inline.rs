//! The game's end of a worker in a browser, which has no other thread to give it.

use std::io;
use std::time::Duration;

use super::recorder::{Job, Worker};
use crate::batch::Batch;

/// It has the methods of the threaded one, and each has done its work when it returns.
pub(crate) struct WorkerHandle(Option<Worker>);

impl WorkerHandle {
    pub(crate) fn spawn(job: Job) -> io::Result<Self> {
        Ok(Self(Some(Worker::new(job))))
    }

    pub(crate) fn send(&mut self, batch: &mut Batch) {
        self.0.iter_mut().for_each(|worker| worker.take(batch));
    }

    pub(crate) fn send_and_wait(&mut self, batch: &mut Batch, _: Duration) {
        self.send(batch);
    }

    pub(crate) fn close(&mut self) {
        self.0 = None;
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.0.is_none()
    }
}
