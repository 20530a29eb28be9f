//! Where a writer's finished chunks go: straight to its output, or into memory until they are wanted.

use std::collections::VecDeque;
use std::io::{self, Write};

use super::chain::Chain;
use super::frame::{Frames, Sealed};
use super::{Gap, Header, Loss, Revision};
use crate::sim::Tick;

/// Only texts and lists of bytes are left to compress, and those may be large.
const LEVEL: i32 = 1;

pub(super) struct Outlet<W> {
    frames: Frames<W>,
    /// Until it is written.
    header: Option<Header>,
    peer: super::Peer,
    /// The number of the last revision in the output.
    revision: u32,
    /// How many ticks a flight recorder keeps. Any other outlet holds nothing back.
    kept_ticks: Option<u32>,
    held: VecDeque<(Sealed, Revision)>,
    /// The chunks that made way since the last release.
    forgotten: Option<(Tick, Tick)>,
}

impl<W: Write> Outlet<W> {
    pub(super) fn new(out: W, header: Header, kept_ticks: Option<u32>) -> io::Result<Self> {
        header.validate().map_err(io::Error::other)?;
        let mut this = Self {
            frames: Frames::new(out, LEVEL),
            peer: header.peer,
            header: Some(header),
            revision: 0,
            kept_ticks,
            held: VecDeque::new(),
            forgotten: None,
        };
        if kept_ticks.is_none() {
            this.release()?;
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
        self.held.push_back((sealed, chain.revision().clone()));
        let Some(ticks) = self.kept_ticks else { return self.release() };
        // The chunks up to a key chunk go together, since none can be read without those before it.
        while let Some(key) = self.held.iter().skip(1).position(|(chunk, _)| chunk.is_key_chunk())
            && self.held.iter().take(key + 1).all(|(old, _)| old.last + ticks <= newest)
        {
            for (old, _) in self.held.drain(..=key) {
                let (first, last) = self.forgotten.unwrap_or((old.first, old.last));
                self.forgotten = Some((first, last.max(old.last)));
            }
        }
        Ok(())
    }

    /// Writes all that is held.
    pub(super) fn release(&mut self) -> io::Result<()> {
        if let Some(header) = self.header.take() {
            self.frames.header(0, &header)?;
        }
        if let Some((first, last)) = self.forgotten.take() {
            let gap = Gap::new(self.peer, first.max(Tick(1))..=last, Loss::Dropped);
            self.frames.gap(0, &gap.because("only the last seconds were kept"))?;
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
        self.release()?;
        self.frames.gap(0, gap)
    }

    /// Marks the file as complete, if one was begun. What is still held is not wanted.
    pub(super) fn finish(mut self) -> io::Result<W> {
        if self.header.is_none() {
            let held = self.held.iter().map(|(chunk, _)| (chunk.first, chunk.last));
            let unwritten =
                self.forgotten.into_iter().chain(held).reduce(|a, b| (a.0, a.1.max(b.1)));
            (self.held, self.forgotten) = (VecDeque::new(), unwritten);
            self.release()?;
            self.frames.finish()?;
        }
        Ok(self.frames.out)
    }
}
