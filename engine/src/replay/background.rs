//! Keeps compression and the disk away from the thread that ticks.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::{Diagnostics, Header, Mark, MarkKind, Record, Recorder, Snapshot, Writer};
use crate::sim::Tick;

const DEFAULT_QUEUE_BYTES: usize = 64 << 20;
/// A chunk is written after this long even if the game stands still. It is a little less than a
/// chunk's five seconds of ticks, so that the two limits do not take turns and cut slivers.
const MAX_UNWRITTEN: Duration = Duration::from_millis(4800);
/// How long a flush holds up a game that would rather have a gap than wait.
const MAX_FLUSH_WAIT: Duration = Duration::from_secs(2);

/// A [`Writer`] on a thread of its own, behind a bounded queue: the recorder for live play.
///
/// Recording does not wait, unless it is [told to](Self::waiting). If the output falls so far
/// behind that the queue fills, whole steps are dropped until it is half empty, and a
/// [`MarkKind::Gap`] says so. The file still opens and verifies. The first error ends the
/// recording, and the game goes on.
///
/// Dropping it writes what is queued, so a panic that unwinds loses nothing. A process that is
/// killed loses the last five seconds, and whatever its disk was behind.
pub struct BackgroundWriter {
    /// `None` once finished.
    worker: Option<(Sender<Record>, JoinHandle<()>)>,
    shared: Arc<Shared>,
    diagnostics: Diagnostics,
    capacity_words: usize,
    waits: bool,
    gap: Option<Dropping>,
    /// The tick of the latest record, queued or not.
    tick: Tick,
    is_in_step: bool,
    dropped: u64,
}

#[derive(Default)]
struct Shared {
    /// What the queued records count for. Each counts until it is dealt with, so none is 0.
    backlog_words: Mutex<usize>,
    has_shrunk: Condvar,
    error: OnceLock<io::Error>,
}

impl Shared {
    fn backlog(&self) -> MutexGuard<'_, usize> {
        self.backlog_words.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the backlog fell to `words`, or the recording ended, within `patience`.
    fn wait_for(&self, words: usize, patience: Duration) -> bool {
        let is_behind = |backlog: &mut usize| *backlog > words && self.error.get().is_none();
        let waited = self.has_shrunk.wait_timeout_while(self.backlog(), patience, is_behind);
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    fn fail(&self, error: io::Error) {
        // Under the lock, or a waiter could miss it between its test and its sleep.
        let _backlog = self.backlog();
        self.error.get_or_init(|| error);
        self.has_shrunk.notify_all();
    }
}

/// The records that are being dropped.
#[derive(Default)]
struct Dropping {
    records: u64,
    /// The latest snapshot among them, from which the steps after the gap start.
    snapshot: Option<Snapshot>,
}

impl BackgroundWriter {
    /// Starts the thread, with a queue of 64 MiB. Even the header is written there.
    ///
    /// # Errors
    /// If the system has no thread to give.
    pub fn new(out: impl Write + Send + 'static, header: Header) -> io::Result<Self> {
        Self::with_capacity(DEFAULT_QUEUE_BYTES, out, header)
    }

    /// The same, with a queue that holds about `bytes`, and at least one step.
    ///
    /// # Errors
    /// If the system has no thread to give.
    pub fn with_capacity(
        bytes: usize,
        out: impl Write + Send + 'static,
        header: Header,
    ) -> io::Result<Self> {
        let Header { peer, diagnostics, .. } = header;
        let open = move || Writer::new(out, header);
        let report = move |error: &io::Error| tracing::error!("{peer} is not recorded: {error}");
        Self::spawn(bytes, diagnostics, move || open().inspect_err(report))
    }

    /// A flight recorder, as [`Writer::keeping_last`] describes.
    ///
    /// # Errors
    /// As for that, and if the system has no thread to give.
    pub fn keeping_last(
        seconds: u32,
        out: impl Write + Send + 'static,
        header: Header,
    ) -> io::Result<Self> {
        let writer = Writer::keeping_last(seconds, out, header)?;
        Self::spawn(DEFAULT_QUEUE_BYTES, writer.diagnostics(), move || Ok(writer))
    }

    fn spawn<W: Write>(
        bytes: usize,
        diagnostics: Diagnostics,
        open: impl FnOnce() -> io::Result<Writer<W>> + Send + 'static,
    ) -> io::Result<Self> {
        let (sender, queue) = mpsc::channel();
        let shared = Arc::new(Shared::default());
        let theirs = Arc::clone(&shared);
        let thread = thread::Builder::new().name("retick-writer".to_owned()).spawn(move || {
            // The game may be waiting, so even a sink that panics must end in an error.
            let work = || write_all(open()?, &queue, &theirs);
            let panicked = |_| Err(io::Error::other("the writer's thread panicked"));
            let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
            result.unwrap_or_else(panicked).unwrap_or_else(|error| theirs.fail(error));
        })?;
        Ok(Self {
            worker: Some((sender, thread)),
            shared,
            diagnostics,
            capacity_words: bytes / size_of::<u64>(),
            waits: false,
            gap: None,
            tick: Tick(0),
            is_in_step: false,
            dropped: 0,
        })
    }

    /// Makes a full queue hold the game up, so that no tick is dropped: for runs without a clock.
    #[must_use]
    pub fn waiting(mut self) -> Self {
        self.waits = true;
        self
    }

    /// The error that ended the recording, if one has.
    pub fn error(&self) -> Option<&io::Error> {
        self.shared.error.get()
    }

    /// How many records a full queue has cost.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// Waits until all that has been recorded is written, and says whether it is. Unless the
    /// writer is [waiting](Self::waiting), it gives up on a stalled output after two seconds.
    pub fn flush(&mut self) -> bool {
        if !self.is_in_step {
            self.end_gap(self.tick);
        }
        self.enqueue(Record::Flush);
        let patience = if self.waits { Duration::MAX } else { MAX_FLUSH_WAIT };
        self.shared.wait_for(0, patience) && self.error().is_none()
    }

    /// Waits until all that is queued, and the index, have been written.
    ///
    /// # Errors
    /// The error that ended the recording.
    pub fn finish(mut self) -> io::Result<()> {
        self.close();
        Arc::get_mut(&mut self.shared).and_then(|shared| shared.error.take()).map_or(Ok(()), Err)
    }

    fn close(&mut self) {
        self.end_gap(self.tick);
        // The writer's own thread cannot tell, and a flight recorder must.
        if thread::panicking() {
            self.enqueue(Record::Flush);
        }
        let Some((sender, thread)) = self.worker.take() else { return };
        drop(sender);
        // It catches its own panics.
        _ = thread.join();
    }

    fn enqueue(&self, record: Record) {
        if let Some((sender, _)) = &self.worker {
            *self.shared.backlog() += record.words();
            // This fails only once the thread has ended, and it has said why.
            _ = sender.send(record);
        }
    }

    fn end_gap(&mut self, tick: Tick) {
        let Some(Dropping { records, snapshot }) = self.gap.take() else { return };
        let text = format!("{records} records were dropped, because the disk fell behind");
        self.enqueue(Record::Mark(Mark { tick, kind: MarkKind::Gap, text }));
        if let Some(snapshot) = snapshot {
            self.enqueue(Record::Snapshot(snapshot));
        }
    }

    /// Waits for room, or else opens or ends a gap.
    fn regulate(&mut self, tick: Tick) {
        self.tick = tick;
        let backlog = *self.shared.backlog();
        if backlog > self.capacity_words && self.waits {
            self.shared.wait_for(self.capacity_words / 2, Duration::MAX);
        } else if backlog > self.capacity_words {
            self.gap.get_or_insert_default();
        } else if backlog <= self.capacity_words / 2 {
            self.end_gap(tick);
        }
    }
}

impl Recorder for BackgroundWriter {
    fn record(&mut self, record: Record) {
        match &record {
            _ if self.error().is_some() => return,
            Record::Flush => {
                self.flush();
                return;
            }
            // These are few, and would be missed long after a gap.
            Record::Mark(Mark { kind, .. }) if *kind != MarkKind::Gap => {
                return self.enqueue(record);
            }
            Record::Name(_) | Record::Gap(_) | Record::Timeout(_) => return self.enqueue(record),
            Record::Revision(_) => {
                let snapshot = self.gap.as_mut().and_then(|gap| gap.snapshot.take());
                snapshot.into_iter().for_each(|old| self.enqueue(Record::Snapshot(old)));
                return self.enqueue(record);
            }
            // No gap opens or ends during a step, so an outcome shares the fate of its beginning.
            Record::Outcome(_) => self.is_in_step = false,
            Record::Begin(version) => {
                self.regulate(version.tick);
                self.is_in_step = true;
            }
            _ if self.is_in_step => {}
            _ => record.tick().into_iter().for_each(|tick| self.regulate(tick)),
        }
        let Some(gap) = &mut self.gap else { return self.enqueue(record) };
        gap.records += 1;
        self.dropped += 1;
        if let Record::Snapshot(snapshot) = record {
            gap.snapshot = Some(snapshot);
        }
    }

    fn diagnostics(&self) -> Diagnostics {
        self.diagnostics
    }
}

impl Drop for BackgroundWriter {
    fn drop(&mut self) {
        self.close();
    }
}

fn write_all<W: Write>(
    mut writer: Writer<W>,
    queue: &Receiver<Record>,
    shared: &Shared,
) -> io::Result<()> {
    let (mut written_at, mut is_in_step) = (Instant::now(), false);
    while writer.error().is_none() {
        let left = MAX_UNWRITTEN.saturating_sub(written_at.elapsed());
        if left.is_zero() {
            writer.write_chunk();
            written_at = Instant::now();
            continue;
        }
        match queue.recv_timeout(if is_in_step { MAX_UNWRITTEN } else { left }) {
            Ok(record) => {
                let words = record.words();
                is_in_step = matches!(record, Record::Begin(_));
                writer.record(record);
                // After an error, whoever waits is to wake up to that.
                if writer.error().is_none() {
                    *shared.backlog() -= words;
                    shared.has_shrunk.notify_all();
                }
            }
            // A step that hangs is worth having on disk without its outcome.
            Err(RecvTimeoutError::Timeout) if std::mem::take(&mut is_in_step) => {
                writer.write_stuck_step();
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    writer.finish().map(drop)
}
