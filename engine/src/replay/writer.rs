//! Appends one machine's records to a file.

use std::io::{self, Write};

use super::codec::Encoder;
use super::frame::Frames;
use super::{Header, Name, Record, Recorder, Snapshot};
use crate::schema::SchemaError;
use crate::sim::Tick;

const CHUNK_SECONDS: u32 = 5;
/// A chunk ends early at this many numbers, well within what a reader will unfold.
const CHUNK_WORDS: usize = 1 << 21;
/// The tables leave little but skewed bytes to compress, so higher levels gain next to nothing.
const LEVEL: i32 = 1;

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
    chunk: Encoder,
    /// Every chunk repeats them.
    names: Vec<Name>,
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
        let (frames, chunk, names) = (Some(frames), Encoder::new(&header), Vec::new());
        Ok(Self {
            header,
            frames,
            error: None,
            chunk,
            names,
            words: 0,
            limit: None,
            snapshot: None,
        })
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
        let mut chunk = std::mem::replace(&mut self.chunk, Encoder::new(&self.header));
        if let (Some(frames), None) = (&mut self.frames, &self.error) {
            let named = self.names.iter().try_for_each(|name| chunk.name(name));
            self.error =
                named.map_err(io::Error::other).and_then(|()| frames.chunk(0, chunk)).err();
        }
        (self.words, self.limit) = (0, None);
        for name in std::mem::take(&mut self.names) {
            self.names.retain(|earlier| earlier.player.slot() != name.player.slot());
            self.names.push(name);
        }
    }

    fn make_room(&mut self, tick: Tick) {
        let ticks = CHUNK_SECONDS * self.header.tick_rate;
        // Screens count the time on a client whose tick stands still.
        if self.limit.is_some_and(|limit| tick > limit)
            || self.chunk.screens() > ticks
            || self.words > CHUNK_WORDS
        {
            self.write_chunk();
        }
        // Tick 0 is no step, and takes no time.
        self.limit.get_or_insert(tick.max(Tick(1)) + (ticks - 1));
    }

    fn take(&mut self, record: Record) -> Result<(), SchemaError> {
        record.tick().into_iter().for_each(|tick| self.make_room(tick));
        self.words += record.words();
        match (&record, &self.snapshot) {
            (Record::Snapshot(snapshot), _) => self.snapshot = Some(snapshot.clone()),
            (Record::Begin(version), Some(snapshot))
                if version.snapshot == Some(snapshot.tick) && !self.chunk.has_snapshots() =>
            {
                self.chunk.record(&Record::Snapshot(snapshot.clone()))?;
            }
            (Record::Name(name), _) => {
                self.names.retain(|known| known.player != name.player);
                self.names.push(name.clone());
                return Ok(());
            }
            _ => {}
        }
        self.chunk.record(&record)
    }
}

impl<W: Write> Recorder for Writer<W> {
    fn record(&mut self, record: Record) {
        if self.error.is_none()
            && let Err(error) = self.take(record)
        {
            self.error.get_or_insert(io::Error::other(error));
        }
    }
}

impl<W: Write> Drop for Writer<W> {
    fn drop(&mut self) {
        self.close();
    }
}
