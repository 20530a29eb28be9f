//! Runs what reads the disk on threads of its own, so that a stalled disk stalls nothing else.

use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;
use std::time::Duration;

/// How long the worker, which has to keep up with the game, waits for the disk.
const MAX_DISK_WAIT: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(crate) struct Disk {
    /// A channel for each job that was not done in time. It closes when the job is.
    late: Vec<Receiver<()>>,
}

impl Disk {
    /// Whether a job is overdue.
    pub(crate) fn is_stalled(&mut self) -> bool {
        self.late.retain(|job| job.try_recv() == Err(TryRecvError::Empty));
        !self.late.is_empty()
    }

    /// What `job` gives, if that comes soon. It runs to its end anyway.
    pub(crate) fn run<T: Send + 'static>(
        &mut self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let wait = if self.is_stalled() { Duration::ZERO } else { MAX_DISK_WAIT };
        let ((answer, answered), (running, ended)) = (mpsc::channel(), mpsc::channel());
        thread::Builder::new().spawn(move || drop((answer.send(job()), running))).ok()?;
        answered.recv_timeout(wait).inspect_err(|_| self.late.push(ended)).ok()
    }

    /// Waits for the jobs that are late, for 10 seconds at most.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn await_late(&mut self) {
        let deadline = std::time::Instant::now() + retick_record::internal::record::MAX_STALL;
        for job in &self.late {
            _ = job.recv_timeout(deadline.saturating_duration_since(std::time::Instant::now()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_that_stalls_is_left_behind_and_still_runs_to_its_end() {
        let (mut disk, (release, stall)) = (Disk::default(), mpsc::channel::<()>());
        let (done, result) = mpsc::channel();
        assert_eq!(disk.run(move || done.send(stall.recv())), None);
        assert!(disk.is_stalled() && result.try_recv().is_err());
        release.send(()).unwrap();
        disk.await_late();
        assert_eq!((disk.is_stalled(), result.try_recv()), (false, Ok(Ok(()))));
    }
}
