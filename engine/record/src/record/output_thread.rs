//! The only thread of a recording that touches its output, so that a stalled disk stalls no other.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::replay::Peer;

/// How long a running game waits for the coder and the output together.
const MAX_BRIEF_WAIT: Duration = Duration::from_millis(200);
/// What the output gets even if the coder has used that time up.
const MIN_BRIEF_WAIT: Duration = Duration::from_millis(30);
/// For how long an output may take nothing before a caller who asked to wait gives up on it.
pub const MAX_STALL: Duration = Duration::from_secs(10);
/// The output gets so much at a time, by which a slow one is told from a stalled one.
const BLOCK_BYTES: usize = 64 << 10;

/// How long to wait for the output.
#[derive(Clone, Copy)]
pub(super) enum Wait {
    /// As long as a running game can afford, and not at all if the output is stalled already.
    Briefly,
    /// As long as the output keeps taking bytes.
    UnlessStalled,
}

impl Wait {
    /// When a wait for the coder ends, if it `began` then.
    pub(super) fn deadline(self, began: Instant) -> Option<Instant> {
        matches!(self, Self::Briefly).then(|| began + MAX_BRIEF_WAIT)
    }
}

/// An output's error is kept, and each who asks is given one like it.
pub(super) fn copy_of(error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), error.to_string())
}

/// A handle on the thread. Writing to it only queues the bytes: it neither blocks nor fails.
#[derive(Clone)]
pub(super) struct OutputThread(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    has_work: Condvar,
    is_idle: Condvar,
    error: OnceLock<io::Error>,
}

#[derive(Default)]
struct State {
    blocks: VecDeque<Vec<u8>>,
    waiting_bytes: usize,
    /// When the output last made progress, or got work. `None` while it has nothing to do.
    busy_since: Option<Instant>,
    is_closed: bool,
}

impl OutputThread {
    /// Starts the thread, on which `open` runs first. It runs until it is [closed](Self::close).
    pub(super) fn spawn<W: Write>(
        peer: Peer,
        open: impl FnOnce() -> io::Result<W> + Send + 'static,
    ) -> io::Result<Self> {
        let this = Self(Arc::default());
        this.state().busy_since = Some(Instant::now());
        let own = this.clone();
        spawn("retick-output", move || {
            if let Err(error) = caught(|| own.copy_to(&mut open()?)) {
                tracing::error!("the recording of {peer} has ended: {error}");
                _ = own.0.error.set(error);
            }
            *own.state() = State { is_closed: true, ..State::default() };
            own.0.is_idle.notify_all();
        })?;
        Ok(this)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn copy_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut state = self.state();
        loop {
            if let Some(block) = state.blocks.pop_front() {
                (state.waiting_bytes, state.busy_since) =
                    (state.waiting_bytes - block.len(), Some(Instant::now()));
                drop(state);
                out.write_all(&block).and_then(|()| out.flush())?;
                state = self.state();
            } else if state.is_closed {
                return Ok(());
            } else {
                state.busy_since = None;
                self.0.is_idle.notify_all();
                state = self.0.has_work.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    fn give_work(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        if !state.is_closed {
            change(&mut state);
            state.busy_since.get_or_insert_with(Instant::now);
            self.0.has_work.notify_one();
        }
    }

    /// Has the thread write what is queued, drop the output and end, however long that takes.
    pub(super) fn close(&self) {
        self.give_work(|state| state.is_closed = true);
    }

    pub(super) fn waiting_bytes(&self) -> usize {
        self.state().waiting_bytes
    }

    /// Why the output could not be opened or written.
    #[inline]
    pub(super) fn error(&self) -> Option<&io::Error> {
        self.0.error.get()
    }

    /// Whether the thread has done all that it was given, or has failed, before the wait was over.
    /// The caller has been waiting since `began`.
    pub(super) fn wait(&self, wait: Wait, began: Instant) -> bool {
        let brief_end = (began + MAX_BRIEF_WAIT).max(Instant::now() + MIN_BRIEF_WAIT);
        let mut state = self.state();
        while let Some(since) = state.busy_since {
            let deadline = match wait {
                Wait::Briefly => brief_end.min(since + MAX_BRIEF_WAIT),
                Wait::UnlessStalled => since.max(began) + MAX_STALL,
            };
            let Some(left) = deadline.checked_duration_since(Instant::now()) else { return false };
            let waited = self.0.is_idle.wait_timeout(state, left);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        true
    }
}

impl Write for OutputThread {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(BLOCK_BYTES)];
        self.give_work(|state| {
            state.waiting_bytes += bytes.len();
            match state.blocks.back_mut() {
                Some(last) if last.len() + bytes.len() <= BLOCK_BYTES => last.extend(bytes),
                _ => state.blocks.push_back(bytes.to_vec()),
            }
        });
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Runs `work` on a thread that logs where its parent does.
#[doc(hidden)]
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    let subscriber = tracing::dispatcher::get_default(Clone::clone);
    thread::Builder::new().name(name.to_owned()).spawn(move || {
        // A subscriber that the game sets later is the global one.
        let is_set = !subscriber.is::<tracing::subscriber::NoSubscriber>();
        let _scope = is_set.then(|| tracing::dispatcher::set_default(&subscriber));
        work();
    })
}

/// Someone may be waiting for `work`, and so must get a result even after a panic.
pub(super) fn caught(work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let panicked = |_| Err(io::Error::other("the writer's thread panicked"));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked)
}
