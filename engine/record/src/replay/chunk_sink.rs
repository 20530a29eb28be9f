//! Where a writer's finished chunks go: to its output, or into memory until they can go there.
//!
//! This is the one place where a recording drops ticks. A flight recorder holds its chunks until a
//! flush, and any recorder holds them while its output is far behind. Either way the oldest make
//! way, and a gap in the file says so.

use std::collections::VecDeque;
use std::io::{self, Write};

use super::chain::Chain;
use super::frame::{Frames, Sealed};
use super::{Gap, Header, Loss, Peer, Revision};
use crate::sim::Tick;

/// Only texts and lists of bytes are left to compress, and those may be large.
const LEVEL: i32 = 1;

const NOT_KEPT: &str = "only the last seconds were kept";
const FELL_BEHIND: &str = "the disk fell behind";

/// The bound on an output that queues what it is given.
pub(crate) struct Backlog<W> {
    /// How much waits in it.
    pub(crate) bytes: fn(&W) -> usize,
    /// Half of this may wait there, and the newest chunks take the other half here.
    pub(crate) max_bytes: usize,
}

pub(super) struct ChunkSink<W> {
    frames: Frames<W>,
    backlog: Option<Backlog<W>>,
    /// Until it is written.
    header: Option<Header>,
    peer: Peer,
    /// The number of the last revision in the output.
    revision: u32,
    /// How many ticks a flight recorder keeps.
    kept_ticks: Option<u32>,
    held: VecDeque<(Sealed, Revision)>,
    held_bytes: usize,
    /// Whether what is held is to be written as soon as the output has room.
    is_due: bool,
    /// The chunks that made way since the last write.
    dropped: Option<Gap>,
    pub(super) has_overflowed: bool,
}

impl<W: Write> ChunkSink<W> {
    pub(super) fn new(
        out: W,
        header: Header,
        kept_ticks: Option<u32>,
        backlog: Option<Backlog<W>>,
    ) -> io::Result<Self> {
        header.validate().map_err(io::Error::other)?;
        let mut this = Self {
            frames: Frames::new(out, LEVEL),
            backlog,
            peer: header.peer,
            header: Some(header),
            revision: 0,
            kept_ticks,
            held: VecDeque::new(),
            held_bytes: 0,
            is_due: false,
            dropped: None,
            has_overflowed: false,
        };
        if kept_ticks.is_none() {
            this.write_held()?;
        }
        Ok(this)
    }

    pub(super) fn out(&mut self) -> &mut W {
        &mut self.frames.out
    }

    /// Ends the chunk that `chain` is making.
    pub(super) fn chunk(&mut self, chain: &mut Chain) -> io::Result<()> {
        let Some(sealed) = chain.seal(&mut self.frames)? else { return Ok(()) };
        let newest = sealed.last;
        self.held_bytes += sealed.len();
        self.held.push_back((sealed, chain.revision().clone()));
        self.is_due |= self.kept_ticks.is_none();
        self.write_due()?;
        // The chunks up to a key chunk go together, since none can be read without those before it.
        while let Some(why) = self.reason_to_drop(newest) {
            self.drop_oldest(self.first_key().unwrap_or_default(), why);
            if why == FELL_BEHIND && !std::mem::replace(&mut self.has_overflowed, true) {
                tracing::warn!("the replay of {} will have a gap: {why}", self.peer);
            }
        }
        Ok(())
    }

    /// The position of the first key chunk that has others before it.
    fn first_key(&self) -> Option<usize> {
        Some(1 + self.held.iter().skip(1).position(|(chunk, _)| chunk.is_key_chunk())?)
    }

    /// Why the chunks before that one have to go, if they do.
    fn reason_to_drop(&self, newest: Tick) -> Option<&'static str> {
        let mut oldest = self.held.iter().take(self.first_key()?);
        if self.is_due {
            return (self.held_bytes > self.backlog.as_ref()?.max_bytes / 2).then_some(FELL_BEHIND);
        }
        let ticks = self.kept_ticks?;
        oldest.all(|(old, _)| old.last + ticks <= newest).then_some(NOT_KEPT)
    }

    fn drop_oldest(&mut self, count: usize, why: &str) {
        for (old, _) in self.held.drain(..count) {
            self.held_bytes -= old.len();
            let (from, to) = self.dropped.take().map_or((old.first, old.last), |g| (g.from, g.to));
            let ticks = from.max(Tick(1))..=to.max(old.last);
            self.dropped = Some(Gap::new(self.peer, ticks, Loss::Dropped).because(why));
        }
    }

    /// Has all that is held written, now or when the output has room.
    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.is_due = true;
        self.write_due()
    }

    pub(super) fn write_due(&mut self) -> io::Result<()> {
        let is_full = |it: &Backlog<W>| (it.bytes)(&self.frames.out) > it.max_bytes / 2;
        if self.is_due && !self.backlog.as_ref().is_some_and(is_full) {
            self.write_held()?;
        }
        Ok(())
    }

    pub(super) fn is_due(&self) -> bool {
        self.is_due
    }

    fn write_held(&mut self) -> io::Result<()> {
        (self.is_due, self.held_bytes) = (false, 0);
        if let Some(header) = self.header.take() {
            self.frames.header(0, &header)?;
        }
        if let Some(gap) = self.dropped.take() {
            self.frames.gap(0, &gap)?;
        }
        while let Some((chunk, revision)) = self.held.pop_front() {
            if std::mem::replace(&mut self.revision, revision.number) != revision.number {
                self.frames.revision(0, &revision)?;
            }
            self.frames.put(0, &chunk)?;
        }
        Ok(())
    }

    /// Writes `gap`, after all that is held.
    pub(super) fn gap(&mut self, gap: &Gap) -> io::Result<()> {
        self.write_held()?;
        self.frames.gap(0, gap)
    }

    /// Marks the file as complete, if one was begun. What a flight recorder holds is not wanted.
    pub(super) fn finish(mut self) -> io::Result<W> {
        if !self.is_due {
            self.drop_oldest(self.held.len(), NOT_KEPT);
        }
        if self.header.is_none() {
            self.write_held()?;
            self.frames.finish()?;
        }
        Ok(self.frames.out)
    }
}
