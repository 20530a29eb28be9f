//! The queue from a game to the thread that codes its records.
//!
//! The game's thread adds to one batch under a lock that is hardly ever contended, while this thread
//! works through the other. It looks for work ten times a second, and is woken only when much has
//! piled up. So a small state costs the game no system call, and the two batches' memory is reused.
//!
//! Nothing is dropped here: a game that outruns the coder waits for it. The coder never waits for
//! the disk, which is the [`OutputThread`]'s job.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::calls::{Call, Calls};
use super::output_thread::{OutputThread, Wait, caught, copy_of, spawn};
use super::translator::{Beginning, Translator};
use crate::replay::{Backlog, Header, Record, Writer};

const POLL: Duration = Duration::from_millis(100);
/// A chunk is written after this long even if the game stands still. It is a little more than a
/// chunk's ticks take, so that the two limits do not take turns and cut slivers.
const MAX_UNWRITTEN: Duration = Duration::from_millis(1650);
/// So many queued words are worth a system call, and fewer never hold the game back.
const WAKE_WORDS: usize = 1 << 16;
/// How much work the coder may be behind, at its recent pace. A flush has to wait for that.
const MAX_BACKLOG_TIME: Duration = Duration::from_millis(60);

/// How many words may wait for the coder. Past that, the game waits. Each large state among them
/// takes a buffer, which the recorder then keeps.
const MAX_UNCODED_WORDS: usize = 2 << 20;
/// How much may wait for the output. Past that, the replay gets a gap.
pub(super) const MAX_CODED_BYTES: usize = 64 << 20;

pub(super) struct WriterThread {
    shared: Arc<Shared>,
    output: OutputThread,
    /// `None` once finished.
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    has_work: Condvar,
    has_shrunk: Condvar,
    error: OnceLock<io::Error>,
    has_gap: AtomicBool,
}

#[derive(Default)]
struct Queue {
    batch: Calls,
    /// What that counts for, and with it the batch that is being worked through. Nothing counts as 0.
    words: usize,
    backlog: usize,
    /// How many words the coder does in `MAX_BACKLOG_TIME`.
    pace: usize,
    /// How many words have been coded in all.
    coded: u64,
    /// Whether chunks that are due have yet to be handed to the output.
    is_holding_back: bool,
    is_urgent: bool,
    is_closed: bool,
}

impl Queue {
    /// The small calls between two large states always fit, so a step runs while the last is coded.
    #[inline]
    fn has_room(&self, words: usize) -> bool {
        let room = self.pace.min(MAX_UNCODED_WORDS).saturating_sub(words);
        self.words + words <= WAKE_WORDS || self.backlog <= WAKE_WORDS.max(room)
    }

    /// Counts `words` more, and gives the count at which they will have been coded.
    #[inline]
    fn count(&mut self, words: usize) -> u64 {
        (self.words, self.backlog) = (self.words + words, self.backlog + words);
        self.coded + self.backlog as u64
    }
}

impl Shared {
    #[inline]
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn hurry(&self, queue: &mut Queue) {
        if !std::mem::replace(&mut queue.is_urgent, true) {
            self.has_work.notify_one();
        }
    }

    /// Lets the coder work until the queue `is_ready`, the coder has ended or `deadline` has come.
    #[inline]
    fn wait_until(
        &self,
        deadline: Option<Instant>,
        is_ready: impl Fn(&Queue) -> bool,
    ) -> MutexGuard<'_, Queue> {
        let mut queue = self.queue();
        while !is_ready(&queue) && !queue.is_closed {
            self.hurry(&mut queue);
            let left =
                deadline.map_or(Some(POLL), |end| end.checked_duration_since(Instant::now()));
            let Some(left) = left else { break };
            let waited = self.has_shrunk.wait_timeout(queue, left);
            queue = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        queue
    }

    fn await_output(&self, output: &OutputThread, wait: Wait, began: Instant) -> io::Result<()> {
        let is_written = output.wait(wait, began);
        match output.error().or(self.error.get()) {
            Some(error) => Err(copy_of(error)),
            None if is_written => Ok(()),
            None => Err(io::Error::new(io::ErrorKind::TimedOut, "the output has stalled")),
        }
    }
}

impl WriterThread {
    /// Starts the thread. With `kept_seconds` it is a flight recorder.
    pub(super) fn spawn(
        output: OutputThread,
        header: &Header,
        beginning: Beginning,
        kept_seconds: Option<u32>,
        max_bytes: usize,
    ) -> io::Result<Self> {
        // First, so that dropping it closes the output if the rest fails.
        let mut this = Self { shared: Arc::default(), output: output.clone(), thread: None };
        this.shared.queue().pace = MAX_UNCODED_WORDS;
        let backlog = Backlog { bytes: OutputThread::waiting_bytes, max_bytes };
        let writer = Writer::open(output.clone(), header.clone(), kept_seconds, Some(backlog))?;
        let translator = Translator::new(header, beginning, writer);
        let shared = this.shared.clone();
        this.thread = Some(spawn("retick-writer", move || {
            _ = caught(|| work(translator, &shared, &output)).map_err(|it| shared.error.set(it));
            shared.queue().is_closed = true;
            shared.has_shrunk.notify_all();
        })?);
        Ok(this)
    }

    /// Lets `add` put a call with so many `words` of values into the batch, once there is room.
    #[inline]
    pub(super) fn push(&mut self, words: usize, add: impl FnOnce(&mut Calls)) {
        let words = Call::WORDS + words;
        let mut queue = self.shared.wait_until(None, |queue| queue.has_room(words));
        if queue.is_closed {
            return;
        }
        add(&mut queue.batch);
        queue.count(words);
        if queue.words >= WAKE_WORDS {
            self.shared.hurry(&mut queue);
            drop(queue);
            // A mark has no time to wait for a state that takes this long by itself.
            let is_near = |queue: &Queue| queue.backlog / 2 <= WAKE_WORDS.max(queue.pace);
            drop(self.shared.wait_until(None, is_near));
        }
    }

    /// Adds `calls` and a flush at once. Gives the wait, for any thread, until those and all before
    /// them have been coded and written.
    pub(super) fn flush(
        &mut self,
        calls: impl IntoIterator<Item = Call>,
    ) -> Box<dyn FnOnce(Wait) -> io::Result<()> + Send> {
        let (shared, output, mut queue) =
            (self.shared.clone(), self.output.clone(), self.shared.queue());
        if !queue.is_closed {
            queue.batch.calls.extend(calls.into_iter().chain([Record::Flush.into()]));
        }
        let mut goal = queue.count(1);
        self.shared.hurry(&mut queue);
        Box::new(move |wait| {
            let began = Instant::now();
            loop {
                let queue = shared.wait_until(wait.deadline(began), |queue| queue.coded >= goal);
                if queue.coded < goal && !queue.is_closed {
                    return Err(io::Error::new(io::ErrorKind::TimedOut, "it is still being coded"));
                }
                let is_all_out = !queue.is_holding_back || queue.is_closed;
                drop(queue);
                shared.await_output(&output, wait, began)?;
                if is_all_out {
                    return Ok(());
                }
                // The output has room again, and any batch makes the coder notice.
                goal = shared.queue().count(1);
            }
        })
    }

    /// The error that ended the recording, if one has.
    #[inline]
    pub(super) fn error(&self) -> Option<&io::Error> {
        self.output.error().or(self.shared.error.get())
    }

    /// Whether the output has been so far behind that ticks were dropped.
    pub(super) fn has_gap(&self) -> bool {
        self.shared.has_gap.load(Ordering::Relaxed)
    }

    /// Waits until all that is queued, and the index, have been written. If the output stalls, its
    /// thread is left to finish the file alone.
    pub(super) fn finish(&mut self) -> io::Result<()> {
        let Some(thread) = self.thread.take() else { return Ok(()) };
        // The writer's own thread cannot tell, and a flight recorder must.
        if std::thread::panicking() {
            drop(self.flush([]));
        }
        let mut queue = self.shared.queue();
        queue.is_closed = true;
        self.shared.hurry(&mut queue);
        drop(queue);
        // It catches its own panics.
        _ = thread.join();
        self.output.close();
        let finished = self.shared.await_output(&self.output, Wait::UnlessStalled, Instant::now());
        if finished.is_err() && self.error().is_none() {
            let bytes = self.output.waiting_bytes();
            tracing::error!(
                "a replay's output has stalled: its end, over {bytes} bytes, is lost unless the \
                 output goes on before the process exits"
            );
        }
        finished
    }
}

impl Drop for WriterThread {
    fn drop(&mut self) {
        // `tracing` has been told of any error.
        _ = self.finish();
        self.output.close();
    }
}

fn work(
    mut translator: Translator<OutputThread>,
    shared: &Shared,
    output: &OutputThread,
) -> io::Result<()> {
    let (mut batch, mut is_closed) = (Calls::default(), false);
    // When the last chunk ended, and when the last batch came.
    let (mut written, mut heard) = ((0, Instant::now()), Some(Instant::now()));
    // By each of the last two large batches.
    let mut paces = [MAX_UNCODED_WORDS, 0];
    while !is_closed && translator.out.writer.error().is_none() && output.error().is_none() {
        let waited =
            shared.has_work.wait_timeout_while(shared.queue(), POLL, |queue| !queue.is_urgent);
        let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
        std::mem::swap(&mut batch, &mut queue.batch);
        let words = std::mem::take(&mut queue.words);
        (is_closed, queue.is_urgent) = (queue.is_closed, false);
        drop(queue);
        shared.has_shrunk.notify_all();

        let now = Instant::now();
        translator.translate(&mut batch);
        if words >= WAKE_WORDS {
            let pace = words as f64 * MAX_BACKLOG_TIME.div_duration_f64(now.elapsed());
            paces = [paces[1], pace as usize];
        }
        let writer = &mut translator.out.writer;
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
        let is_holding_back = !writer.write_due_chunks();
        shared.has_gap.store(writer.has_overflowed(), Ordering::Relaxed);
        // After an error, whoever waits is to wake up to that.
        if writer.error().is_none() {
            let mut queue = shared.queue();
            (queue.backlog, queue.is_holding_back) = (queue.backlog - words, is_holding_back);
            queue.coded += words as u64;
            // One slow batch, as with a key chunk, is no reason to hold a live game back.
            queue.pace = paces[0].max(paces[1]);
            shared.has_shrunk.notify_all();
        }
    }
    translator.out.writer.finish().map(drop)
}
