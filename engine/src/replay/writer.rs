//! Appends one machine's records to a file.

use std::io::{self, Write};

use super::frame::Frames;
use super::{Chunk, Header, Record, Recorder, Snapshot};
use crate::sim::Tick;

const CHUNK_SECONDS: u32 = 5;
/// A chunk ends early at this many numbers, well within what a reader will unfold.
const CHUNK_WORDS: usize = 1 << 21;
/// With columns of differences, higher levels gain little.
const LEVEL: i32 = 3;

/// Writes a timeline as it happens, a chunk at a time.
///
/// It compresses and writes on the calling thread. The first error ends the
/// recording, and [`Writer::finish`] returns it. Dropping a writer finishes it
/// too, so a panic loses nothing.
pub struct Writer<W: Write> {
    header: Header,
    /// `None` once finished.
    frames: Option<Frames<W>>,
    error: Option<io::Error>,
    chunk: Chunk,
    words: usize,
    /// The last tick that the chunk may hold, once it has a record.
    limit: Option<Tick>,
    /// The next chunk needs it again, if one of its versions names it.
    snapshot: Option<Snapshot>,
}

impl<W: Write> Writer<W> {
    /// Writes the header.
    ///
    /// # Errors
    /// If that fails, or the header breaks a limit.
    pub fn new(out: W, header: Header) -> io::Result<Self> {
        let mut frames = Frames::new(out, LEVEL)?;
        frames.header(0, &header)?;
        let (frames, chunk) = (Some(frames), Chunk::default());
        Ok(Self { header, frames, error: None, chunk, words: 0, limit: None, snapshot: None })
    }

    /// The error that ended the recording, if one has.
    pub fn error(&self) -> Option<&io::Error> {
        self.error.as_ref()
    }

    /// Writes the last chunk and the index, and hands the output back.
    ///
    /// # Errors
    /// The first error of the whole recording.
    pub fn finish(mut self) -> io::Result<W> {
        self.close().expect("only dropping closes a writer a second time")
    }

    fn close(&mut self) -> Option<io::Result<W>> {
        self.write_chunk();
        let mut frames = self.frames.take()?;
        Some(self.error.take().map_or_else(|| frames.finish(), Err).map(|()| frames.out))
    }

    pub(super) fn write_chunk(&mut self) {
        let chunk = std::mem::take(&mut self.chunk);
        if let (Some(frames), None) = (&mut self.frames, &self.error) {
            self.error = frames.chunk(0, &self.header, &chunk).err();
        }
        (self.words, self.limit) = (0, None);
        for name in chunk.names {
            self.chunk.names.retain(|earlier| earlier.player.slot() != name.player.slot());
            self.chunk.names.push(name);
        }
    }

    fn make_room(&mut self, tick: Tick) {
        let ticks = CHUNK_SECONDS * self.header.tick_rate;
        // Screens count the time on a client whose tick stands still.
        if self.limit.is_some_and(|limit| tick > limit)
            || self.chunk.screens.len() > ticks as usize
            || self.words > CHUNK_WORDS
        {
            self.write_chunk();
        }
        self.limit.get_or_insert(tick + (ticks - 1));
    }
}

impl<W: Write> Recorder for Writer<W> {
    fn record(&mut self, record: Record) {
        if self.error.is_some() {
            return;
        }
        let (tick, words) = measure(&record);
        tick.into_iter().for_each(|tick| self.make_room(tick));
        match (&record, &self.snapshot) {
            (Record::Snapshot(snapshot), _) => self.snapshot = Some(snapshot.clone()),
            (Record::Begin(version), Some(snapshot))
                if version.snapshot == Some(snapshot.tick) && self.chunk.snapshots.is_empty() =>
            {
                self.chunk.snapshots.push(snapshot.clone());
            }
            _ => {}
        }
        self.words += words;
        self.chunk.push(record);
    }
}

impl<W: Write> Drop for Writer<W> {
    fn drop(&mut self) {
        self.close();
    }
}

/// The tick that a record is about, and at least as many words as it unfolds to.
/// An outcome has no tick, since it must stay in the chunk of its step; nor has a name.
pub(super) fn measure(record: &Record) -> (Option<Tick>, usize) {
    const ROW: usize = 64;
    let (tick, words) = match record {
        Record::Snapshot(r) => (Some(r.tick), r.state.words().len()),
        Record::Begin(r) => {
            (Some(r.tick), r.commands.inputs.iter().map(|c| 16 + c.input.words().len()).sum())
        }
        Record::Outcome(r) => {
            let events: usize = r.events.iter().map(|e| ROW + e.what.words().len()).sum();
            (None, r.state.words().len() + events + 6 * r.touches.len())
        }
        Record::Screen(r) => (Some(r.tick), r.input.words().len() + 6 * r.projectiles.len()),
        Record::Queues(r) => (Some(r.tick), 8 * r.players.len()),
        Record::Check(r) => (Some(r.tick), 0),
        Record::Rewind(r) => (Some(r.ended), 0),
        Record::Traffic(r) => (Some(r.tick), 0),
        Record::Mark(r) => (Some(r.tick), 0),
        Record::Heard(r) => (Some(r.tick), r.event.what.words().len()),
        Record::Name(_) => (None, 0),
    };
    (tick, ROW + words)
}
