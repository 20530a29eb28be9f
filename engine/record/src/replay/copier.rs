//! Writes a new file from chunks that have been read.

use std::io::{self, Write};
use std::path::Path;

use super::chain::{Chain, Keys};
use super::frame::{FINDINGS, Frames, SUMMARY, fingerprint};
use super::{Chunk, Gap, Header, MatchId, Problem, ReplayError};

/// A copy can be made again, so it has fewer key chunks than a recording.
const KEY_SECONDS: u32 = 60;

/// How hard a copy is compressed. The numbers are zstd's levels.
#[derive(Clone, Copy, Debug, Default)]
#[doc(hidden)]
pub enum Effort {
    /// For a file that is made once and read often.
    #[default]
    Thorough = 12,
    Quick = 1,
}

/// Takes one timeline after another.
pub struct Copier<W> {
    frames: Frames<W>,
    timelines: u16,
}

/// Takes the chunks and gaps of one timeline.
pub struct TimelineCopier<'a, W> {
    frames: &'a mut Frames<W>,
    number: u16,
    chain: Chain,
    match_id: MatchId,
    checksums: Vec<u64>,
}

#[doc(hidden)]
impl<W: Write> Copier<W> {
    pub fn new(out: W, effort: Effort) -> Self {
        Self { frames: Frames::new(out, effort as i32), timelines: 0 }
    }

    pub fn timeline(&mut self, header: &Header) -> Result<TimelineCopier<'_, W>, ReplayError> {
        let (number, keys) = (self.timelines, Keys::After(KEY_SECONDS * header.tick_rate));
        self.frames.header(number, header).map_err(unwritable)?;
        self.timelines += 1;
        let (frames, chain, match_id) =
            (&mut self.frames, Chain::new(header, keys), header.match_id);
        Ok(TimelineCopier { frames, number, chain, match_id, checksums: Vec::new() })
    }

    /// How many bytes have been written.
    pub fn size(&self) -> u64 {
        self.frames.offset
    }

    pub fn summary(&mut self, bytes: Vec<u8>) -> Result<(), ReplayError> {
        self.frames.frame(SUMMARY, 0, bytes).map_err(unwritable)
    }

    pub fn finish(mut self) -> Result<W, ReplayError> {
        self.frames.finish().map_err(unwritable)?;
        Ok(self.frames.out)
    }
}

#[doc(hidden)]
impl<W: Write> TimelineCopier<'_, W> {
    /// Adds what a diagnosis has found in the whole file, as JSON, or the note that this is lost.
    pub fn findings(&mut self, json: Option<Vec<u8>>) -> Result<(), ReplayError> {
        let json = json.unwrap_or_else(|| b"null".to_vec());
        self.frames.frame(FINDINGS, 0, json).map_err(unwritable)
    }

    pub fn chunk(&mut self, chunk: &Chunk) -> Result<(), ReplayError> {
        self.checksums
            .extend(self.chain.copy(self.frames, self.number, chunk).map_err(unwritable)?);
        Ok(())
    }

    /// What a reader will find for the chunks so far.
    pub fn fingerprint(&self) -> u64 {
        fingerprint(self.match_id, &self.checksums)
    }

    pub fn gap(&mut self, gap: &Gap) -> Result<(), ReplayError> {
        self.frames.gap(self.number, gap).map_err(unwritable)
    }

    /// What has been written to so far.
    pub(super) fn out(&self) -> &W {
        &self.frames.out
    }
}

fn unwritable(error: io::Error) -> ReplayError {
    ReplayError::new(Path::new("the output"), Problem::Io(error))
}
