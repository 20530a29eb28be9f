//! Writes a timeline's chunks, and decides which of them are key chunks.
//!
//! A key chunk holds a whole state, and a reader can start there. That bounds what a seek has to
//! decode and what damage can cost. But a large state outweighs many seconds of its changes, so one
//! comes only when the changes since the last have paid for it, or after two minutes.

use std::io;

use super::codec::Encoder;
use super::frame::{Frames, MAX_CHAIN, Sealed};
use super::stream::StreamWriter;
use super::{Chunk, Header, Revision};
use crate::sim::Tick;

/// However short the time, a key chunk comes once the changes are so many bytes, and so many times
/// the last key chunk.
const MAX_CHANGES: (usize, usize) = (32 << 10, 4);
/// However few the changes, a key chunk comes after so many seconds.
const MAX_KEY_SECONDS: u32 = 120;
/// What a chunk weighs in a seek, besides its bytes.
const CHUNK_WEIGHT: usize = 1024;

/// How far apart key chunks are.
#[derive(Clone, Copy)]
pub(super) enum Keys {
    /// At least so many ticks, since the code has to learn the game anew after each.
    After(u32),
    /// So many ticks, whatever that costs.
    Every(u32),
}

/// The chunks since the last key chunk.
#[derive(Clone, Copy)]
struct Tally {
    first_tick: Tick,
    key_bytes: usize,
    key_words: usize,
    change_bytes: usize,
    chunks: usize,
}

pub(super) struct Chain {
    encoder: Encoder,
    keys: Keys,
    max_age_ticks: u32,
    revision: Revision,
    /// `None` if the next chunk is a key chunk.
    tally: Option<Tally>,
    /// Whether the stream is ready for that chunk.
    is_ready: bool,
}

impl Chain {
    pub(super) fn new(header: &Header, keys: Keys) -> Self {
        let revision = Revision::first(header);
        let encoder = Encoder::new(header, StreamWriter::new(&revision));
        let max_age_ticks = MAX_KEY_SECONDS * header.tick_rate;
        Self { encoder, keys, max_age_ticks, revision, tally: None, is_ready: true }
    }

    pub(super) fn revision(&self) -> &Revision {
        &self.revision
    }

    /// The chunk in the making.
    pub(super) fn open(&self) -> &Encoder {
        &self.encoder
    }

    /// The same, to take a record.
    #[inline]
    pub(super) fn encoder(&mut self) -> &mut Encoder {
        // A reader learns only of the revisions that chunks have, so the others must leave no trace.
        if !std::mem::replace(&mut self.is_ready, true) {
            let stream = self.encoder.stream();
            if self.tally.is_none() || !stream.revise(&self.revision) {
                (*stream, self.tally) = (StreamWriter::new(&self.revision), None);
            }
        }
        &mut self.encoder
    }

    /// Between two chunks: goes on with grown schemas.
    pub(super) fn revise(&mut self, revision: Revision) {
        if !self.revision.widenings(&revision).iter().all(|widening| widening.keeps_words()) {
            self.tally = None;
        }
        self.encoder.revise(&revision.state);
        (self.revision, self.is_ready) = (revision, false);
    }

    /// Ends the chunk. `None` if it is empty.
    pub(super) fn seal<W: io::Write>(
        &mut self,
        frames: &mut Frames<W>,
    ) -> io::Result<Option<Sealed>> {
        let Some(ticks) = self.encoder.ticks() else { return Ok(None) };
        self.encoder.begin_chunk();
        let stream = self.encoder.stream();
        let (is_key, parts) = (self.tally.is_none(), stream.finish_chunk());
        let bytes = parts.iter().map(Vec::len).sum();
        let tally = match self.tally {
            Some(tally) => Tally {
                change_bytes: tally.change_bytes + bytes,
                chunks: tally.chunks + 1,
                ..tally
            },
            None => Tally {
                first_tick: *ticks.start(),
                key_bytes: bytes,
                key_words: stream.held(),
                change_bytes: 0,
                chunks: 1,
            },
        };
        let age = ticks.end().since(tally.first_tick) + 1;
        let changes = tally.change_bytes + CHUNK_WEIGHT * tally.chunks;
        let is_due = match self.keys {
            Keys::After(ticks) => age >= ticks && changes >= tally.key_bytes,
            Keys::Every(ticks) => age >= ticks,
        };
        let is_long = changes >= MAX_CHANGES.0.max(MAX_CHANGES.1 * tally.key_bytes)
            || age >= self.max_age_ticks
            || tally.chunks == MAX_CHAIN;
        self.tally =
            Some(tally).filter(|_| !is_due && !is_long && !stream.is_full(tally.key_words));
        self.is_ready = false;
        frames.seal_chunk(is_key, ticks, &parts).map(Some)
    }

    /// Writes a chunk that has been read, and perhaps changed. Gives its checksum, unless it is empty.
    pub(super) fn copy<W: io::Write>(
        &mut self,
        frames: &mut Frames<W>,
        timeline: u16,
        chunk: &Chunk,
    ) -> io::Result<Option<u64>> {
        if chunk.ticks().is_some() {
            self.encoder().chunk(chunk).map_err(io::Error::other)?;
        }
        self.seal(frames)?.map(|it| frames.put(timeline, &it).map(|()| it.checksum())).transpose()
    }
}
