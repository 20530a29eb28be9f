//! Ends live play: on a signal, after its time, or when one of its threads says so.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Context;

/// What a shell reports for a process that Ctrl-C has killed.
const INTERRUPTED: i32 = 130;
/// Signals so close together are one request: `timeout` and a closing terminal send two.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub(super) struct Stop {
    is_requested: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

impl Stop {
    /// From now on Ctrl-C, SIGTERM and SIGHUP end play in good order. Another one, seconds
    /// later, ends the process at once, in case a disk hangs.
    pub(super) fn on_signal_or_after(length: Option<Duration>) -> anyhow::Result<Self> {
        let is_requested = Arc::new(AtomicBool::new(false));
        let (flag, mut first) = (Arc::clone(&is_requested), None);
        let handler = move || {
            if first.get_or_insert_with(Instant::now).elapsed() > GRACE {
                std::process::exit(INTERRUPTED);
            }
            flag.store(true, Ordering::Relaxed);
        };
        ctrlc::set_handler(handler).context("cannot catch Ctrl-C")?;
        Ok(Self { is_requested, deadline: length.map(|length| Instant::now() + length) })
    }

    /// One that only its guard sets off.
    pub(super) fn manual() -> Self {
        Self { is_requested: Arc::default(), deadline: None }
    }

    pub(super) fn is_due(&self) -> bool {
        self.is_requested.load(Ordering::Relaxed)
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Requests the stop when it is dropped, so that a thread that fails or panics ends the others.
    pub(super) fn guard(&self) -> impl Drop {
        struct Guard<'a>(&'a AtomicBool);
        impl Drop for Guard<'_> {
            fn drop(&mut self) {
                self.0.store(true, Ordering::Relaxed);
            }
        }
        Guard(&self.is_requested)
    }
}
