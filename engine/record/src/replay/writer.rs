//! Appends one machine's records to a file.

use std::io::{self, Write};

use super::chain::{Chain, Keys};
use super::chunk_sink::{Backlog, ChunkSink};
use super::{
    Diagnostics, Gap, Header, Loss, Name, Outcome, Peer, Record, RecordSink, Revision, Snapshot,
    Version,
};
use crate::sim::Tick;

/// How much of the match a chunk holds, and so how much a process that is killed can lose.
const CHUNK_MILLIS: u32 = 1500;
/// The least time from one key chunk to the next.
const KEY_SECONDS: u32 = 20;
/// A chunk ends early at this many numbers, so that a seek unfolds few large states.
const CHUNK_WORDS: usize = 1 << 20;
/// The most that a flight recorder keeps.
const MAX_KEPT_SECONDS: u32 = 3600;
/// For how many ticks a machine that is no client may yet go back to a snapshot.
const SNAPSHOT_TICKS: u32 = 512;

/// Writes a timeline as it happens, a chunk at a time.
///
/// It compresses and writes on the calling thread, so a live game takes a
/// [`BackgroundWriter`](crate::record::BackgroundWriter) instead. The first error ends the recording: it goes
/// to `tracing`, into the file if that can still be written, and [`Writer::finish`] returns it.
/// Dropping a writer finishes it too, so a panic loses nothing.
pub struct Writer<W: Write> {
    peer: Peer,
    diagnostics: Diagnostics,
    /// `None` once finished.
    sink: Option<ChunkSink<W>>,
    error: Option<io::Error>,
    chain: Chain,
    chunk_ticks: u32,
    /// How many chunks have ended.
    chunks: u64,
    /// Every chunk repeats them.
    names: Vec<Name>,
    words: usize,
    /// The last tick that the chunk may hold, once it has a record.
    limit: Option<Tick>,
    /// The last tick of the chunks that are written.
    written: Tick,
    /// The next chunk needs it again, if one of its versions names it.
    snapshot: Option<Snapshot>,
    /// The step that is running. It waits for its outcome, so that no chunk ends between the two.
    running: Option<Version>,
}

impl<W: Write> Writer<W> {
    /// Writes the header.
    ///
    /// # Errors
    /// If that fails, or the header breaks a limit.
    pub fn new(out: W, header: Header) -> io::Result<Self> {
        Self::open(out, header, None, None)
    }

    /// A flight recorder: it keeps the last `seconds` in memory, and writes them only on a
    /// [flush](Self::flush), an error or a panic. Until then `out` is not touched.
    ///
    /// # Errors
    /// If the header breaks a limit, or `seconds` is not from 1 to 3,600.
    pub fn keeping_last(seconds: u32, out: W, header: Header) -> io::Result<Self> {
        Self::open(out, header, Some(seconds), None)
    }

    pub(crate) fn open(
        out: W,
        header: Header,
        kept_seconds: Option<u32>,
        backlog: Option<Backlog<W>>,
    ) -> io::Result<Self> {
        if kept_seconds.is_some_and(|seconds| !(1..=MAX_KEPT_SECONDS).contains(&seconds)) {
            let problem = format!("a flight recorder keeps from 1 to {MAX_KEPT_SECONDS} seconds");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
        }
        let ticks = |seconds: u32| seconds.saturating_mul(header.tick_rate);
        // Chunks are forgotten from key to key, so many keys keep close to what was asked for.
        let every = |kept: u32| ticks((kept / 4).clamp(1, KEY_SECONDS));
        let keys =
            kept_seconds.map_or(Keys::After(ticks(KEY_SECONDS)), |kept| Keys::Every(every(kept)));
        let chunk_ticks = (ticks(CHUNK_MILLIS) / 1000).min(kept_seconds.map_or(u32::MAX, every));
        Ok(Self {
            sink: Some(ChunkSink::new(out, header.clone(), kept_seconds.map(ticks), backlog)?),
            peer: header.peer,
            diagnostics: header.diagnostics,
            error: None,
            chain: Chain::new(&header, keys),
            chunk_ticks,
            chunks: 0,
            names: Vec::new(),
            words: 0,
            limit: None,
            written: Tick(0),
            snapshot: None,
            running: None,
        })
    }

    /// The error that ended the recording, if one has.
    pub fn error(&self) -> Option<&io::Error> {
        self.error.as_ref()
    }

    /// Writes all that has been recorded, and flushes the output.
    pub fn flush(&mut self) {
        self.record(Record::Flush);
    }

    /// Writes the last chunk and the index, and hands the output back.
    ///
    /// # Errors
    /// The first error of the whole recording.
    pub fn finish(mut self) -> io::Result<W> {
        self.close(false).expect("only dropping closes a writer a second time")
    }

    pub(crate) fn out(&mut self) -> Option<&mut W> {
        self.sink.as_mut().map(ChunkSink::out)
    }

    fn close(&mut self, is_panicking: bool) -> Option<io::Result<W>> {
        self.sink.as_ref()?;
        let has_gone_wrong = is_panicking || self.running.is_some();
        self.write_stuck_step();
        if has_gone_wrong {
            self.flush();
        }
        let sink = self.sink.take()?;
        let finish = || sink.finish().inspect_err(|error| self.report(error));
        Some(if self.error.is_some() { Err(self.error.take()?) } else { finish() })
    }

    /// Ends the chunk, with the step that is running, as one that may never end.
    pub(crate) fn write_stuck_step(&mut self) {
        self.attempt(|this| {
            this.running.clone().into_iter().try_for_each(|step| this.step(step, None))?;
            this.end_chunk()
        });
    }

    pub(crate) fn write_chunk(&mut self) {
        self.attempt(Self::end_chunk);
    }

    /// Hands the output what it had no room for, if it has now. Says whether nothing is left.
    pub(crate) fn write_due_chunks(&mut self) -> bool {
        self.attempt(|this| this.sink.iter_mut().try_for_each(ChunkSink::write_due));
        !self.sink.as_ref().is_some_and(ChunkSink::is_due)
    }

    pub(crate) fn has_overflowed(&self) -> bool {
        self.sink.as_ref().is_some_and(|sink| sink.has_overflowed)
    }

    /// Changes whenever a chunk ends.
    pub(crate) fn chunks(&self) -> u64 {
        self.chunks
    }

    pub(crate) fn is_in_step(&self) -> bool {
        self.running.is_some()
    }

    /// Ends the recording.
    pub(crate) fn fail(&mut self, error: io::Error) {
        self.write_chunk();
        self.attempt(|_| Err(error));
    }

    #[inline]
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> io::Result<()>) {
        let Some(Err(error)) = self.error.is_none().then(|| work(self)) else { return };
        self.report(&error);
        let next = self.written + 1;
        let gap = Gap::new(self.peer, next..=next, Loss::RecorderFailed);
        // If the output is what failed, there is nowhere left to say so.
        _ = self.sink.as_mut().map(|sink| sink.gap(&gap.because(&error.to_string())));
        self.error = Some(error);
    }

    fn report(&self, error: &io::Error) {
        tracing::error!("the recording of {} has ended: {error}", self.peer);
    }

    fn end_chunk(&mut self) -> io::Result<()> {
        let Some(ticks) = self.chain.open().ticks() else { return Ok(()) };
        let encoder = self.chain.encoder();
        self.names.iter().try_for_each(|name| encoder.name(name)).map_err(io::Error::other)?;
        self.sink.iter_mut().try_for_each(|sink| sink.chunk(&mut self.chain))?;
        (self.words, self.limit, self.written) = (0, None, self.written.max(*ticks.end()));
        self.chunks += 1;
        for name in std::mem::take(&mut self.names) {
            self.names.retain(|earlier| earlier.player.slot() != name.player.slot());
            self.names.push(name);
        }
        Ok(())
    }

    fn make_room(&mut self, tick: Tick) -> io::Result<()> {
        // Screens count the time on a client whose tick stands still.
        if self.limit.is_some_and(|limit| tick > limit)
            || self.chain.open().screens() > self.chunk_ticks
            || self.words > CHUNK_WORDS
            || self.chain.open().is_full()
        {
            self.end_chunk()?;
        }
        // Tick 0 is no step, and takes no time.
        self.limit.get_or_insert(tick.max(Tick(1)) + (self.chunk_ticks - 1));
        Ok(())
    }

    fn put(&mut self, record: &Record) -> io::Result<()> {
        self.words += record.words();
        self.chain.encoder().record(record).map_err(io::Error::other)
    }

    fn step(&mut self, version: Version, outcome: Option<Outcome>) -> io::Result<()> {
        self.make_room(version.tick)?;
        if let Some(snapshot) = &self.snapshot
            && version.snapshot == Some(snapshot.tick)
            && self.chain.open().last_snapshot().is_none()
        {
            self.put(&Record::Snapshot(snapshot.clone()))?;
        }
        let is_old = |given: &mut Snapshot| {
            version.snapshot.is_none() && version.tick > given.tick + SNAPSHOT_TICKS
        };
        self.snapshot.take_if(is_old);
        self.put(&Record::Begin(version))?;
        outcome.map_or(Ok(()), |outcome| self.put(&Record::Outcome(outcome)))
    }

    /// A chunk has one layout, so it ends here.
    fn revise(&mut self, revision: Revision) -> io::Result<()> {
        let [states, _] = self.chain.revision().widenings(&revision);
        self.end_chunk()?;
        let running = self.running.iter_mut().flat_map(Version::states_mut);
        let mut held = running.chain(self.snapshot.iter_mut().map(|given| &mut given.state));
        held.try_for_each(|state| states.apply(state)).map_err(io::Error::other)?;
        self.chain.revise(revision);
        Ok(())
    }

    fn accept(&mut self, record: Record) -> io::Result<()> {
        match record {
            Record::Begin(version) => match self.running.replace(version) {
                Some(unfinished) => self.step(unfinished, None),
                None => Ok(()),
            },
            Record::Outcome(outcome) => {
                self.running.take().map_or(Ok(()), |version| self.step(version, Some(outcome)))
            }
            Record::Name(name) => {
                self.names.retain(|known| known.player != name.player);
                self.names.push(name);
                Ok(())
            }
            Record::Revision(revision) => self.revise(revision),
            Record::Flush | Record::FlushSoon => {
                self.end_chunk()?;
                self.sink.iter_mut().try_for_each(ChunkSink::flush)
            }
            Record::Gap(gap) => {
                // It is the recording that failed, and not the step.
                self.running = None;
                self.end_chunk()?;
                self.sink.iter_mut().try_for_each(|sink| sink.gap(&gap))
            }
            record => {
                record.tick().into_iter().try_for_each(|tick| self.make_room(tick))?;
                if let Record::Snapshot(snapshot) = &record {
                    // A chunk's snapshots ascend.
                    if self.chain.open().last_snapshot() >= Some(snapshot.tick) {
                        self.end_chunk()?;
                    }
                    self.snapshot = Some(snapshot.clone());
                }
                self.put(&record)
            }
        }
    }
}

impl<W: Write> RecordSink for Writer<W> {
    fn record(&mut self, record: Record) {
        self.attempt(|this| this.accept(record));
    }

    fn diagnostics(&self) -> Diagnostics {
        self.diagnostics
    }
}

impl<W: Write> Drop for Writer<W> {
    fn drop(&mut self) {
        self.close(std::thread::panicking());
    }
}
