//! Ends long work, such as live play: on a signal, after its time, or when one of its threads says so.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use anyhow::Context;

/// What a shell reports for a process that Ctrl-C has killed.
const INTERRUPTED: i32 = 130;
/// Signals so close together are one request: `timeout` and a closing terminal send two.
const GRACE: Duration = Duration::from_secs(3);

/// How long a process that is about to be ended waits for its replays.
const MAX_SAVING: Duration = Duration::from_secs(15);

/// The work that signals go to. A process has one handler, and each piece of work takes it over.
#[derive(Default)]
struct SignalTarget {
    /// Of work that still runs, and that no signal has reached.
    is_requested: Weak<AtomicBool>,
    last_request: Option<Instant>,
}

impl SignalTarget {
    /// Hands a signal to the work. `false` means that the process must end in its place.
    fn absorbs(&mut self, now: Instant) -> bool {
        if let Some(flag) = std::mem::take(&mut self.is_requested).upgrade() {
            flag.store(true, Ordering::Relaxed);
            self.last_request = Some(now);
        }
        self.last_request.is_some_and(|request| now - request <= GRACE)
    }
}

fn signal_target() -> MutexGuard<'static, Option<SignalTarget>> {
    static TARGET: Mutex<Option<SignalTarget>> = Mutex::new(None);
    TARGET.lock().unwrap_or_else(PoisonError::into_inner)
}

fn on_signal() {
    if signal_target().as_mut().is_some_and(|target| !target.absorbs(Instant::now())) {
        std::process::exit(INTERRUPTED);
    }
}

/// Catches Ctrl-C and its like, and gives a test of whether one has come.
#[doc(hidden)]
pub fn stop_on_signal() -> anyhow::Result<impl Fn() -> bool + Sync> {
    Stop::on_signal_or_after(None).map(|stop| move || stop.is_due())
}

/// Only its guard sets off the default one.
#[derive(Clone, Default)]
pub(super) struct Stop {
    is_requested: Arc<AtomicBool>,
    is_awaited: Arc<AtomicBool>,
    /// How many threads have a replay open.
    workers: Arc<AtomicUsize>,
    deadline: Option<Instant>,
}

impl Stop {
    /// While this lives, Ctrl-C, SIGTERM, SIGHUP and closing the console set it off. Another
    /// signal, seconds later, ends the process at once, in case a disk hangs.
    pub(super) fn on_signal_or_after(length: Option<Duration>) -> anyhow::Result<Self> {
        let this =
            Self { deadline: length.map(|length| Instant::now() + length), ..Self::default() };
        let mut signal_target = signal_target();
        if signal_target.is_none() {
            ctrlc::set_handler(on_signal).context("cannot catch Ctrl-C")?;
            #[cfg(unix)]
            on_termination().context("cannot catch SIGTERM")?;
            #[cfg(windows)]
            on_console_close().context("cannot watch the console")?;
        }
        signal_target.get_or_insert_default().is_requested = Arc::downgrade(&this.is_requested);
        Ok(this)
    }

    /// [`Stop::and_wait`] waits until this is dropped.
    pub(super) fn work(&self) -> impl Drop {
        self.workers.fetch_add(1, Ordering::SeqCst);
        OnDrop(|| _ = self.workers.fetch_sub(1, Ordering::SeqCst))
    }

    pub(super) fn and_wait(&self) {
        self.is_requested.store(true, Ordering::Relaxed);
        self.is_awaited.store(true, Ordering::Relaxed);
        let start = Instant::now();
        while self.workers.load(Ordering::SeqCst) > 0 && start.elapsed() < MAX_SAVING {
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub(super) fn is_awaited(&self) -> bool {
        self.is_awaited.load(Ordering::Relaxed)
    }

    pub(super) fn is_due(&self) -> bool {
        self.is_requested.load(Ordering::Relaxed)
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Requests the stop when it is dropped, so that a thread that fails or panics ends the others.
    pub(super) fn guard(&self) -> impl Drop {
        OnDrop(|| self.is_requested.store(true, Ordering::Relaxed))
    }
}

struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// Windows ends a process as soon as its handler for a closed console returns. That of `ctrlc`
/// returns at once, and tokio's, which is called before it, does not.
#[cfg(windows)]
fn on_console_close() -> std::io::Result<()> {
    let mut closed = tokio::signal::windows::ctrl_close()?;
    let watch = move || {
        futures_lite::future::block_on(closed.recv());
        on_signal();
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// The feature `termination` of `ctrlc` would do this, but to the game's own handler too.
#[cfg(unix)]
fn on_termination() -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGTERM, SIGHUP])?;
    std::thread::Builder::new().spawn(move || signals.forever().for_each(|_| on_signal())).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_signal_is_one_request_even_if_the_work_has_ended_in_between() {
        let (stop, start) = (Stop::default(), Instant::now());
        let mut target =
            SignalTarget { is_requested: Arc::downgrade(&stop.is_requested), last_request: None };
        assert!(target.absorbs(start) && stop.is_due());
        assert!(!target.absorbs(start + 2 * GRACE), "the disk may hang");
        drop(stop);
        assert!(target.absorbs(start + GRACE / 2));
        assert!(!SignalTarget::default().absorbs(start), "there is no work to stop");
    }

    #[test]
    fn a_window_that_is_about_to_be_killed_waits_for_the_replays() {
        let (stop, is_saved) = (Stop::default(), AtomicBool::new(false));
        let saving = stop.work();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !stop.is_due() {
                    std::thread::yield_now();
                }
                is_saved.store(true, Ordering::SeqCst);
                drop(saving);
            });
            stop.and_wait();
            assert!(is_saved.load(Ordering::SeqCst));
        });
    }
}
