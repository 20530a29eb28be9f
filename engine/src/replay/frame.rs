//! The container: a signature, then checksummed zstd frames.
//!
//! | bytes | signature |
//! | --- | --- |
//! | 8 | `\x89RETICK\n` |
//! | 2, 2 | the format version, and its complement |
//!
//! | bytes | frame |
//! | --- | --- |
//! | 4 | `RTKF`, by which recovery finds the next frame |
//! | 1 | kind |
//! | 2 | timeline |
//! | 4, 4 | first and last tick |
//! | 4, 4 | length as stored and as expanded |
//! | 8 | XXH3 of the stored bytes |
//! | 4 | the low half of the XXH3 of the fields above |
//!
//! Numbers are little-endian. A finished file ends with an index frame and that frame's offset.

use std::io::{self, Write};

use xxhash_rust::xxh3::xxh3_64;
use zstd::zstd_safe::CCtx;

use super::bytes::{put, put_signed};
use super::codec::{Encoded, Encoder};
use super::{Chunk, FORMAT_VERSION, Header, Problem};
use crate::sim::Tick;

const MAGIC: &[u8; 8] = b"\x89RETICK\n";
pub(super) const SIGNATURE_BYTES: usize = 12;
pub(super) const SYNC: &[u8; 4] = b"RTKF";
pub(super) const HEAD_BYTES: usize = 35;
pub(super) const TRAILER_BYTES: usize = 8;

pub(super) const HEADER: u8 = 1;
pub(super) const CHUNK: u8 = 2;
pub(super) const INDEX: u8 = 3;

/// How many timelines a file may hold.
pub(super) const MAX_TIMELINES: usize = 1024;

/// How large a frame may be, stored or expanded.
const fn max_bytes(kind: u8) -> u32 {
    if kind == HEADER { 4 << 20 } else { 64 << 20 }
}

/// Checks the first bytes of a file, of which there may be too few.
pub(super) fn check_signature(bytes: &[u8]) -> Result<(), Problem> {
    if bytes.is_empty() {
        return Err(Problem::Empty);
    }
    if bytes.iter().zip(MAGIC).any(|(found, wanted)| found != wanted) {
        return Err(Problem::Foreign);
    }
    let Some(&[a, b, c, d]) = bytes.get(MAGIC.len()..) else { return Err(Problem::CutOff) };
    match u16::from_le_bytes([a, b]) {
        version if version == 0 || version != !u16::from_le_bytes([c, d]) => {
            Err(Problem::Corrupt { offset: 8, detail: "the format version is damaged".into() })
        }
        version if version > FORMAT_VERSION => Err(Problem::TooNew { version }),
        _ => Ok(()),
    }
}

/// What a frame says about itself.
#[derive(Clone, Copy, Debug)]
pub(super) struct Head {
    pub(super) place: Place,
    pub(super) stored: u32,
    expanded: u32,
    checksum: u64,
}

/// What a frame holds, and where it is: an entry of the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub(super) kind: u8,
    pub(super) timeline: u16,
    pub(super) first: Tick,
    pub(super) last: Tick,
    pub(super) offset: u64,
}

impl Head {
    pub(super) fn parse(bytes: &[u8; HEAD_BYTES], offset: u64) -> Result<Self, &'static str> {
        let field = |at: usize, len: usize| {
            bytes[at..at + len].iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
        };
        if !bytes.starts_with(SYNC) || field(31, 4) != xxh3_64(&bytes[..31]) & 0xffff_ffff {
            return Err("a frame's head fails its checksum");
        }
        let (first, last) = (Tick(field(7, 4) as u32), Tick(field(11, 4) as u32));
        let place = Place { kind: bytes[4], timeline: field(5, 2) as u16, first, last, offset };
        let (stored, expanded) = (field(15, 4) as u32, field(19, 4) as u32);
        if stored.max(expanded) > max_bytes(place.kind) {
            return Err("a frame is over the limit of 64 MiB, or 4 MiB for a header");
        }
        Ok(Self { place, stored, expanded, checksum: field(23, 8) })
    }

    pub(super) fn end(&self) -> u64 {
        self.place.offset + HEAD_BYTES as u64 + u64::from(self.stored)
    }

    pub(super) fn expand(&self, stored: &[u8]) -> Result<Vec<u8>, &'static str> {
        if xxh3_64(stored) != self.checksum {
            return Err("a frame fails its checksum");
        }
        let expanded = zstd::bulk::decompress(stored, self.expanded as usize).ok();
        expanded
            .filter(|bytes| bytes.len() == self.expanded as usize)
            .ok_or("a frame does not expand to its stated size")
    }
}

/// Writes a file frame by frame.
pub(super) struct Frames<W> {
    pub(super) out: W,
    compressor: CCtx<'static>,
    level: i32,
    offset: u64,
    /// The index so far, at about 9 bytes a chunk.
    index: Vec<u8>,
    last: (Tick, u64),
}

impl<W: Write> Frames<W> {
    pub(super) fn new(mut out: W, level: i32) -> io::Result<Self> {
        let version = [FORMAT_VERSION.to_le_bytes(), (!FORMAT_VERSION).to_le_bytes()];
        out.write_all(&[MAGIC, version.as_flattened()].concat())?;
        let compressor = CCtx::create();
        let offset = SIGNATURE_BYTES as u64;
        Ok(Self { out, compressor, level, offset, index: Vec::new(), last: (Tick(0), 0) })
    }

    pub(super) fn header(&mut self, timeline: u16, header: &Header) -> io::Result<()> {
        header.validate().map_err(io::Error::other)?;
        self.frame(HEADER, timeline, [Tick(0); 2], &[serde_json::to_vec(header)?])
    }

    /// An empty chunk is not written.
    pub(super) fn chunk(&mut self, timeline: u16, chunk: Encoder) -> io::Result<()> {
        let Some(Encoded { ticks, parts }) = chunk.finish() else { return Ok(()) };
        self.frame(CHUNK, timeline, [*ticks.start(), *ticks.end()], &parts)
    }

    /// Writes a chunk that has been read, and perhaps changed.
    pub(super) fn copy(&mut self, timeline: u16, header: &Header, chunk: &Chunk) -> io::Result<()> {
        self.chunk(timeline, Encoder::of(header, chunk).map_err(io::Error::other)?)
    }

    /// Marks the file as complete.
    pub(super) fn finish(&mut self) -> io::Result<()> {
        let (offset, index) = (self.offset, std::mem::take(&mut self.index));
        self.frame(INDEX, 0, [Tick(0); 2], &[index])?;
        self.out.write_all(&offset.to_le_bytes())?;
        self.out.flush()
    }

    /// One zstd frame. Each part ends a block, and so gets a code that suits it alone.
    fn compress(&mut self, parts: &[Vec<u8>], expanded: usize) -> io::Result<Vec<u8>> {
        /// A shorter part does not pay for a code of its own.
        const MIN_BLOCK_BYTES: usize = 64;
        let mut encoder = zstd::Encoder::with_context(Vec::new(), &mut self.compressor);
        encoder.set_parameter(zstd::zstd_safe::CParameter::CompressionLevel(self.level))?;
        encoder.set_pledged_src_size(Some(expanded as u64))?;
        for part in parts {
            encoder.write_all(part)?;
            if part.len() >= MIN_BLOCK_BYTES {
                encoder.flush()?;
            }
        }
        encoder.finish()
    }

    pub(super) fn frame(
        &mut self,
        kind: u8,
        timeline: u16,
        [first, last]: [Tick; 2],
        parts: &[Vec<u8>],
    ) -> io::Result<()> {
        let expanded = parts.iter().map(Vec::len).sum();
        let stored = self.compress(parts, expanded)?;
        if stored.len().max(expanded) > max_bytes(kind) as usize {
            return Err(io::Error::other("a header may have 4 MiB, and a chunk 64 MiB"));
        }
        let mut frame = Vec::with_capacity(HEAD_BYTES + stored.len());
        frame.extend(SYNC);
        frame.push(kind);
        frame.extend(timeline.to_le_bytes());
        for field in [first.0, last.0, stored.len() as u32, expanded as u32] {
            frame.extend(field.to_le_bytes());
        }
        frame.extend(xxh3_64(&stored).to_le_bytes());
        frame.extend((xxh3_64(&frame) as u32).to_le_bytes());
        frame.extend(stored);
        self.out.write_all(&frame)?;
        self.out.flush()?;

        put(&mut self.index, kind.into());
        put(&mut self.index, timeline.into());
        put_signed(&mut self.index, i64::from(first.0) - i64::from(self.last.0.0));
        put(&mut self.index, last.since(first).into());
        put(&mut self.index, self.offset - self.last.1);
        self.last = (first, self.offset);
        self.offset += frame.len() as u64;
        Ok(())
    }
}
