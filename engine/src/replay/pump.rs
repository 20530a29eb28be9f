//! A thread that keeps coding and the disk away from the game, behind a queue of batches.
//!
//! The game's thread adds to one batch under a lock that is hardly ever contended, while this thread
//! works through the other. It looks for work ten times a second, and is woken only when much has
//! piled up. So a small state costs the game no system call, and the two batches' memory is reused.

use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::Writer;

const POLL: Duration = Duration::from_millis(100);
/// A chunk is written after this long even if the game stands still. It is a little more than a
/// chunk's ticks take, so that the two limits do not take turns and cut slivers.
const MAX_UNWRITTEN: Duration = Duration::from_millis(1650);
/// So many queued words are worth a system call.
const WAKE_WORDS: usize = 1 << 16;
/// How long a flush holds up a game that would rather have a gap than wait.
const MAX_FLUSH_WAIT: Duration = Duration::from_secs(2);

/// What the thread does with a batch.
pub(crate) trait Sink {
    type Batch: Default + Send + 'static;
    type Out: Write;

    /// Empties `batch`.
    fn take(&mut self, batch: &mut Self::Batch);

    fn writer(&mut self) -> &mut Writer<Self::Out>;

    fn into_writer(self) -> Writer<Self::Out>;
}

pub(crate) struct Pump<B> {
    shared: Arc<Shared<B>>,
    /// `None` once finished.
    thread: Option<JoinHandle<()>>,
    /// The backlog in words, when it was last seen.
    backlog: usize,
    wake_words: usize,
}

#[derive(Default)]
struct Shared<B> {
    queue: Mutex<Queue<B>>,
    has_work: Condvar,
    has_shrunk: Condvar,
    error: OnceLock<io::Error>,
}

#[derive(Default)]
struct Queue<B> {
    batch: B,
    /// What that counts for, and with it the batch that is being worked through. Nothing counts as 0.
    words: usize,
    backlog: usize,
    is_urgent: bool,
    is_closed: bool,
}

impl<B> Shared<B> {
    #[inline]
    fn queue(&self) -> MutexGuard<'_, Queue<B>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn hurry(&self, queue: &mut Queue<B>) {
        if !std::mem::replace(&mut queue.is_urgent, true) {
            self.has_work.notify_one();
        }
    }

    fn fail(&self, error: io::Error) {
        // Under the lock, or a waiter could miss it between its test and its sleep.
        let _queue = self.queue();
        self.error.get_or_init(|| error);
        self.has_shrunk.notify_all();
    }
}

impl<B: Default + Send + 'static> Pump<B> {
    /// Starts the thread, on which `open` runs first.
    pub(crate) fn spawn<S: Sink<Batch = B>>(
        open: impl FnOnce() -> io::Result<S> + Send + 'static,
    ) -> io::Result<Self> {
        let shared = Arc::new(Shared::default());
        let (theirs, subscriber) =
            (Arc::clone(&shared), tracing::dispatcher::get_default(Clone::clone));
        let thread = thread::Builder::new().name("retick-writer".to_owned()).spawn(move || {
            // A subscriber that the game sets later is the global one.
            let is_set = !subscriber.is::<tracing::subscriber::NoSubscriber>();
            let _scope = is_set.then(|| tracing::dispatcher::set_default(&subscriber));
            // The game may be waiting, so even an output that panics must end in an error.
            let result =
                std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(open()?, &theirs)));
            let panicked = |_| Err(io::Error::other("the writer's thread panicked"));
            result.unwrap_or_else(panicked).unwrap_or_else(|error| theirs.fail(error));
        })?;
        Ok(Self { shared, thread: Some(thread), backlog: 0, wake_words: WAKE_WORDS })
    }

    /// Wakes the thread in good time for a queue that is full at so many words.
    pub(crate) fn holding(mut self, words: usize) -> Self {
        self.wake_words = WAKE_WORDS.min(words / 8);
        self
    }
}

impl<B> Pump<B> {
    /// Lets `add` put so many `words` into the batch.
    #[inline]
    pub(crate) fn push(&mut self, words: usize, add: impl FnOnce(&mut B)) {
        let mut queue = self.shared.queue();
        add(&mut queue.batch);
        (queue.words, queue.backlog) = (queue.words + words, queue.backlog + words);
        self.backlog = queue.backlog;
        if queue.words >= self.wake_words {
            self.shared.hurry(&mut queue);
        }
    }

    /// Whether more than so many words have yet to be dealt with.
    #[inline]
    pub(crate) fn is_behind(&mut self, words: usize) -> bool {
        // Only this side adds to the backlog, so it is at most what it was.
        if self.backlog > words {
            let mut queue = self.shared.queue();
            self.backlog = queue.backlog;
            self.shared.hurry(&mut queue);
        }
        self.backlog > words
    }

    /// Whether the backlog fell to `words`, or the recording ended, within `patience`.
    pub(crate) fn wait_for(&mut self, words: usize, patience: Duration) -> bool {
        let mut queue = self.shared.queue();
        self.shared.hurry(&mut queue);
        let is_behind =
            |queue: &mut Queue<B>| queue.backlog > words && self.shared.error.get().is_none();
        let waited = self.shared.has_shrunk.wait_timeout_while(queue, patience, is_behind);
        let (queue, waited) = waited.unwrap_or_else(PoisonError::into_inner);
        self.backlog = queue.backlog;
        !waited.timed_out()
    }

    /// Whether all was dealt with. Unless the game `waits`, it gives up after two seconds.
    pub(crate) fn drain(&mut self, waits: bool) -> bool {
        self.wait_for(0, if waits { Duration::MAX } else { MAX_FLUSH_WAIT })
            && self.error().is_none()
    }

    /// The error that ended the recording, if one has.
    #[inline]
    pub(crate) fn error(&self) -> Option<&io::Error> {
        self.shared.error.get()
    }

    /// Waits until all that is queued, and the index, have been written.
    pub(crate) fn finish(&mut self) -> io::Result<()> {
        let Some(thread) = self.thread.take() else { return Ok(()) };
        let mut queue = self.shared.queue();
        queue.is_closed = true;
        self.shared.hurry(&mut queue);
        drop(queue);
        // It catches its own panics.
        _ = thread.join();
        Arc::get_mut(&mut self.shared).and_then(|shared| shared.error.take()).map_or(Ok(()), Err)
    }
}

impl<B> Drop for Pump<B> {
    fn drop(&mut self) {
        // The writer has told `tracing` of its error.
        _ = self.finish();
    }
}

fn work<S: Sink>(mut sink: S, shared: &Shared<S::Batch>) -> io::Result<()> {
    let (mut batch, mut is_closed) = (S::Batch::default(), false);
    // When the last chunk ended, and when the last batch came.
    let (mut written, mut heard) = ((0, Instant::now()), Some(Instant::now()));
    while !is_closed && sink.writer().error().is_none() {
        let waited =
            shared.has_work.wait_timeout_while(shared.queue(), POLL, |queue| !queue.is_urgent);
        let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
        std::mem::swap(&mut batch, &mut queue.batch);
        let words = std::mem::take(&mut queue.words);
        (is_closed, queue.is_urgent) = (queue.is_closed, false);
        drop(queue);

        let now = Instant::now();
        sink.take(&mut batch);
        let writer = sink.writer();
        heard = if words > 0 { Some(now) } else { heard };
        // A step that hangs is worth having on disk without its outcome.
        if writer.is_in_step() && heard.take_if(|heard| now - *heard > MAX_UNWRITTEN).is_some() {
            writer.write_stuck_step();
        }
        if writer.chunks() == written.0 && now - written.1 > MAX_UNWRITTEN {
            writer.write_chunk();
            written.1 = now;
        }
        if writer.chunks() != written.0 {
            written = (writer.chunks(), now);
        }
        // After an error, whoever waits is to wake up to that.
        if words > 0 && writer.error().is_none() {
            shared.queue().backlog -= words;
            shared.has_shrunk.notify_all();
        }
    }
    sink.into_writer().finish().map(drop)
}
