//! Keeps compression and the disk away from the thread that ticks.

use std::io::{self, Write};
use std::thread;
use std::time::Duration;

use super::{Diagnostics, Header, Mark, MarkKind, Pump, Record, Recorder, Sink, Snapshot, Writer};
use crate::sim::Tick;

const DEFAULT_QUEUE_BYTES: usize = 64 << 20;

/// A [`Writer`] on a thread of its own, behind a bounded queue: the recorder for live play.
///
/// Recording does not wait, unless it is [told to](Self::waiting). If the output falls so far
/// behind that the queue fills, whole steps are dropped until it is half empty, and a
/// [`MarkKind::Gap`] says so. The file still opens and verifies. The first error ends the
/// recording, and the game goes on.
///
/// Dropping it writes what is queued, so a panic that unwinds loses nothing. A process that is
/// killed loses the last two seconds, and whatever its disk was behind.
pub struct BackgroundWriter {
    pump: Pump<Vec<Record>>,
    diagnostics: Diagnostics,
    capacity_words: usize,
    waits: bool,
    gap: Option<Dropping>,
    /// The tick of the latest record, queued or not.
    tick: Tick,
    is_in_step: bool,
    dropped: u64,
}

impl<W: Write> Sink for Writer<W> {
    type Batch = Vec<Record>;
    type Out = W;

    fn take(&mut self, batch: &mut Vec<Record>) {
        batch.drain(..).for_each(|record| self.record(record));
    }

    fn writer(&mut self) -> &mut Self {
        self
    }

    fn into_writer(self) -> Self {
        self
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
        let capacity_words = bytes / size_of::<u64>();
        Ok(Self {
            pump: Pump::spawn(open)?.holding(capacity_words),
            diagnostics,
            capacity_words,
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
        self.pump.error()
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
        self.pump.drain(self.waits)
    }

    /// Waits until all that is queued, and the index, have been written.
    ///
    /// # Errors
    /// The error that ended the recording.
    pub fn finish(mut self) -> io::Result<()> {
        self.close()
    }

    fn close(&mut self) -> io::Result<()> {
        self.end_gap(self.tick);
        // The writer's own thread cannot tell, and a flight recorder must.
        if thread::panicking() {
            self.enqueue(Record::Flush);
        }
        self.pump.finish()
    }

    fn enqueue(&mut self, record: Record) {
        self.pump.push(record.words(), |batch| batch.push(record));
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
        let is_full = self.pump.is_behind(self.capacity_words);
        if is_full && self.waits {
            self.pump.wait_for(self.capacity_words / 2, Duration::MAX);
        } else if is_full {
            self.gap.get_or_insert_default();
        } else if self.gap.is_some() && !self.pump.is_behind(self.capacity_words / 2) {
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
            Record::Name(_) | Record::Gap(_) | Record::Timeout(_) | Record::FlushSoon => {
                return self.enqueue(record);
            }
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
        // The writer has told `tracing` of its error.
        _ = self.close();
    }
}
