//! Keeps compression and the disk away from the thread that ticks.

use std::io::{self, Write};

use super::output_thread::{OutputThread, Wait};
use super::writer_thread::{MAX_CODED_BYTES, WriterThread};
use crate::replay::{Diagnostics, Header, Record, RecordSink};

/// A [`Writer`](crate::replay::Writer) that codes and writes on threads of its own, for live play.
///
/// The game never waits for the output. While that stalls, up to 64 MiB of the replay wait in
/// memory. Past that, ticks are dropped and a gap says so; the file still opens and verifies. Only
/// a game that outruns the coder is held back. The first error ends the recording, and the game
/// goes on.
///
/// Dropping it [finishes](Self::finish) the replay, so a panic that unwinds loses nothing. A
/// process that is killed loses the last two seconds, and whatever its disk was behind.
pub struct BackgroundWriter {
    thread: WriterThread,
    diagnostics: Diagnostics,
}

impl BackgroundWriter {
    /// Starts the threads. Even the header is written there.
    ///
    /// # Errors
    /// If the header breaks a limit, or the system has no thread to give.
    pub fn new(out: impl Write + Send + 'static, header: Header) -> io::Result<Self> {
        Self::spawn(|| Ok(out), header, None)
    }

    /// `open` runs on the output's thread. `max_bytes` takes the place of the 64 MiB.
    #[doc(hidden)]
    pub fn spawn<W: Write>(
        open: impl FnOnce() -> io::Result<W> + Send + 'static,
        header: Header,
        max_bytes: Option<usize>,
    ) -> io::Result<Self> {
        let output = OutputThread::spawn(header.peer, open)?;
        let max_bytes = max_bytes.unwrap_or(MAX_CODED_BYTES);
        let thread = WriterThread::spawn(output, &header, Default::default(), None, max_bytes)?;
        Ok(Self { thread, diagnostics: header.diagnostics })
    }

    /// The error that ended the recording, if one has.
    pub fn error(&self) -> Option<&io::Error> {
        self.thread.error()
    }

    /// Whether the output has been so far behind that ticks were dropped.
    pub fn has_gap(&self) -> bool {
        self.thread.has_gap()
    }

    /// Waits until all that has been recorded is written, and says whether it is. It gives up on
    /// an output that takes nothing for 10 seconds.
    pub fn flush(&mut self) -> bool {
        self.thread.flush([])(Wait::UnlessStalled).is_ok()
    }

    /// Waits until all that is queued, and the index, have been written.
    ///
    /// # Errors
    /// The error that ended the recording, or `TimedOut` if the output takes nothing for 10
    /// seconds. The rest is then still written, if the output goes on while the process lives.
    pub fn finish(mut self) -> io::Result<()> {
        self.thread.finish()
    }
}

impl RecordSink for BackgroundWriter {
    fn record(&mut self, record: Record) {
        if !matches!(record, Record::Flush) {
            self.thread.push(record.words(), |batch| batch.calls.push(record.into()));
        } else if let Err(error) = self.thread.flush([])(Wait::Briefly) {
            tracing::warn!("a mark is not on disk yet: {error}");
        }
    }

    fn diagnostics(&self) -> Diagnostics {
        self.diagnostics
    }
}
