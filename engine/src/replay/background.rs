//! Keeps compression and the disk away from the thread that ticks.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::{Header, Mark, MarkKind, Record, Recorder, Snapshot, Writer};
use crate::sim::Tick;

const DEFAULT_QUEUE_BYTES: usize = 64 << 20;
/// A chunk is written after this long even if the game stands still. It is a little less than a
/// chunk's five seconds of ticks, so that the two limits do not take turns and cut slivers.
const MAX_UNWRITTEN: Duration = Duration::from_millis(4800);

/// A [`Writer`] on a thread of its own, behind a bounded queue: the recorder for live play.
///
/// Recording never waits. If the output falls so far behind that the queue fills, whole steps
/// are dropped until it is half empty, and a [`MarkKind::Gap`] says so. The file still opens and
/// verifies. The first error ends the recording, and the game goes on.
///
/// Dropping it writes what is queued, so a panic that unwinds loses nothing. A process that is
/// killed loses the last five seconds, and whatever its disk was behind.
pub struct BackgroundWriter {
    /// `None` once finished.
    worker: Option<(Sender<Record>, JoinHandle<()>)>,
    shared: Arc<Shared>,
    capacity_words: usize,
    gap: Option<Gap>,
    /// The tick of the latest record, queued or not.
    tick: Tick,
    dropped: u64,
}

#[derive(Default)]
struct Shared {
    queued_words: AtomicUsize,
    error: OnceLock<io::Error>,
}

/// The records that are being dropped.
#[derive(Default)]
struct Gap {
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
        let (sender, queue) = mpsc::channel();
        let shared = Arc::new(Shared::default());
        let theirs = Arc::clone(&shared);
        let thread = thread::Builder::new().name("retick-writer".to_owned()).spawn(move || {
            if let Err(error) = write_all(out, header, &queue, &theirs.queued_words) {
                theirs.error.get_or_init(|| error);
            }
        })?;
        Ok(Self {
            worker: Some((sender, thread)),
            shared,
            capacity_words: bytes / size_of::<u64>(),
            gap: None,
            tick: Tick(0),
            dropped: 0,
        })
    }

    /// The error that ended the recording, if one has.
    pub fn error(&self) -> Option<&io::Error> {
        self.shared.error.get()
    }

    /// How many records a full queue has cost.
    pub fn dropped(&self) -> u64 {
        self.dropped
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
        let Some((sender, thread)) = self.worker.take() else { return };
        drop(sender);
        if thread.join().is_err() {
            self.shared.error.get_or_init(|| io::Error::other("the writer's thread panicked"));
        }
    }

    fn enqueue(&self, record: Record) {
        if let Some((sender, _)) = &self.worker {
            self.shared.queued_words.fetch_add(record.words(), Ordering::Relaxed);
            // This fails only once the thread has ended, and it has said why.
            _ = sender.send(record);
        }
    }

    fn end_gap(&mut self, tick: Tick) {
        let Some(Gap { records, snapshot }) = self.gap.take() else { return };
        let text = format!("{records} records were dropped, because the disk fell behind");
        self.enqueue(Record::Mark(Mark { tick, kind: MarkKind::Gap, text }));
        if let Some(snapshot) = snapshot {
            self.enqueue(Record::Snapshot(snapshot));
        }
    }
}

impl Recorder for BackgroundWriter {
    fn record(&mut self, record: Record) {
        if self.error().is_some() {
            return;
        }
        // Names are few, and would be missed long after a gap.
        if let Record::Name(_) = record {
            return self.enqueue(record);
        }
        // An outcome has no tick. It never opens or ends a gap, and so shares its step's fate.
        if let Some(tick) = record.tick() {
            self.tick = tick;
            let queued = self.shared.queued_words.load(Ordering::Relaxed);
            if queued > self.capacity_words {
                self.gap.get_or_insert_default();
            } else if queued <= self.capacity_words / 2 {
                self.end_gap(tick);
            }
        }
        let Some(gap) = &mut self.gap else { return self.enqueue(record) };
        gap.records += 1;
        self.dropped += 1;
        if let Record::Snapshot(snapshot) = record {
            gap.snapshot = Some(snapshot);
        }
    }
}

impl Drop for BackgroundWriter {
    fn drop(&mut self) {
        self.close();
    }
}

fn write_all(
    out: impl Write,
    header: Header,
    queue: &Receiver<Record>,
    queued_words: &AtomicUsize,
) -> io::Result<()> {
    let mut writer = Writer::new(out, header)?;
    let (mut written_at, mut is_in_step) = (Instant::now(), false);
    while writer.error().is_none() {
        let left = MAX_UNWRITTEN.saturating_sub(written_at.elapsed());
        if left.is_zero() && !is_in_step {
            writer.write_chunk();
            written_at = Instant::now();
            continue;
        }
        match queue.recv_timeout(if is_in_step { MAX_UNWRITTEN } else { left }) {
            Ok(record) => {
                queued_words.fetch_sub(record.words(), Ordering::Relaxed);
                is_in_step = matches!(record, Record::Begin(_));
                writer.record(record);
            }
            // A step that hangs is worth having on disk without its outcome.
            Err(RecvTimeoutError::Timeout) => is_in_step = false,
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    writer.finish().map(drop)
}
