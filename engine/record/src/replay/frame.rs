//! The container: a signature, then checksummed zstd frames.
//!
//! | bytes | signature |
//! | --- | --- |
//! | 8 | `\x89RETICK\n` |
//! | 2, 2 | the format version, and its complement |
//!
//! | bytes | frame |
//! | --- | --- |
//! | 4 | `RTKF`, by which a reader finds the next frame after damage |
//! | 1 | kind |
//! | 2 | timeline |
//! | 4, 4 | first and last tick |
//! | 4, 4 | length as stored and as expanded |
//! | 8 | XXH3 of the stored bytes |
//! | 4 | the low half of the XXH3 of the fields above |
//!
//! Numbers are little-endian. A finished file ends with an index frame and that frame's offset.

use std::io::{self, Write};
use std::ops::RangeInclusive;

use xxhash_rust::xxh3::xxh3_64;
use zstd::zstd_safe::CCtx;

use super::bytes::{put, put_signed};
use super::{FORMAT_VERSION, Gap, Header, MatchId, Problem, Revision};
use crate::sim::Tick;

const MAGIC: &[u8; 8] = b"\x89RETICK\n";
pub(super) const SIGNATURE_BYTES: usize = 12;
pub(super) const SYNC: &[u8; 4] = b"RTKF";
pub(super) const HEAD_BYTES: usize = 35;
pub(super) const TRAILER_BYTES: usize = 8;

pub(super) const HEADER: u8 = 1;
/// A chunk of format 1.
pub(super) const TABLES: u8 = 2;
pub(super) const INDEX: u8 = 3;
pub(super) const REVISION: u8 = 4;
pub(super) const GAP: u8 = 5;
/// What a diagnosis has found in the match that the file holds.
pub(super) const FINDINGS: u8 = 6;
/// What a scan of that match has found, for readers that would rather not decode it.
pub(super) const SUMMARY: u8 = 7;
/// A chunk that carries on from the one before, and one that starts afresh. To either is added how
/// many chunks its timeline has before it, modulo 64, so that the heads alone show when one is gone.
const CHUNK: u8 = 128;
pub(super) const KEY_CHUNK: u8 = 192;
const CHUNK_NUMBERS: u8 = 64;

/// How many chunks a key chunk and those that depend on it may be.
pub(super) const MAX_CHAIN: usize = 1 << 16;

/// How many timelines a file may hold.
pub const MAX_TIMELINES: usize = 1024;

/// How large a frame may be, stored or expanded.
const fn max_bytes(kind: u8) -> u32 {
    match kind {
        GAP => 8 << 10,
        HEADER | REVISION => 4 << 20,
        _ => 64 << 20,
    }
}

/// Checks the first bytes of a file, of which there may be too few, and gives its format.
pub(super) fn check_signature(bytes: &[u8]) -> Result<u16, Problem> {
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
        version => Ok(version),
    }
}

/// What a frame says about itself.
#[derive(Clone, Copy, Debug)]
pub(super) struct Head {
    pub(super) place: Place,
    pub(super) stored: u32,
    expanded: u32,
    pub(super) checksum: u64,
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

impl Place {
    pub(super) fn is_chunk(&self) -> bool {
        self.kind == TABLES || self.kind >= CHUNK
    }

    /// Whether it is a chunk that can be read only after the one before it.
    pub(super) fn carries_on(&self) -> bool {
        (CHUNK..KEY_CHUNK).contains(&self.kind)
    }

    /// Whether its number is the next after that of `chunk`.
    pub(super) fn follows(&self, chunk: &Self) -> bool {
        chunk.kind >= CHUNK
            && self.kind % CHUNK_NUMBERS == chunk.kind.wrapping_add(1) % CHUNK_NUMBERS
    }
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

    pub(super) fn is_intact(&self, stored: &[u8]) -> bool {
        xxh3_64(stored) == self.checksum
    }

    pub(super) fn expand(&self, stored: &[u8]) -> Result<Vec<u8>, &'static str> {
        if !self.is_intact(stored) {
            return Err("a frame fails its checksum");
        }
        let expanded = zstd::bulk::decompress(stored, self.expanded as usize).ok();
        expanded
            .filter(|bytes| bytes.len() == self.expanded as usize)
            .ok_or("a frame does not expand to its stated size")
    }
}

/// A frame that is compressed, and has no place yet.
pub(super) struct Sealed {
    kind: u8,
    pub(super) first: Tick,
    pub(super) last: Tick,
    expanded: u32,
    stored: Vec<u8>,
}

impl Sealed {
    pub(super) fn is_key_chunk(&self) -> bool {
        self.kind == KEY_CHUNK
    }

    pub(super) fn checksum(&self) -> u64 {
        xxh3_64(&self.stored)
    }

    /// Its bytes in the file.
    pub(super) fn len(&self) -> usize {
        HEAD_BYTES + self.stored.len()
    }
}

/// Writes a file frame by frame, and one timeline after another. The signature goes with the first.
pub(super) struct Frames<W> {
    pub(super) out: W,
    compressor: CCtx<'static>,
    level: i32,
    pub(super) offset: u64,
    /// The index so far, at about 9 bytes a chunk.
    index: Vec<u8>,
    last: (Tick, u64),
    /// The number of the timeline's next chunk.
    chunks: u8,
    /// Whether a write has failed, perhaps halfway. More bytes would turn a cut into damage.
    is_broken: bool,
}

impl<W: Write> Frames<W> {
    pub(super) fn new(out: W, level: i32) -> Self {
        let (compressor, index, last) = (CCtx::create(), Vec::new(), (Tick(0), 0));
        Self { out, compressor, level, offset: 0, index, last, chunks: 0, is_broken: false }
    }

    pub(super) fn header(&mut self, timeline: u16, header: &Header) -> io::Result<()> {
        header.validate().map_err(io::Error::other)?;
        self.chunks = 0;
        self.json(HEADER, timeline, header)
    }

    pub(super) fn revision(&mut self, timeline: u16, revision: &Revision) -> io::Result<()> {
        self.json(REVISION, timeline, revision)
    }

    pub(super) fn gap(&mut self, timeline: u16, gap: &Gap) -> io::Result<()> {
        self.json(GAP, timeline, gap)
    }

    fn json(&mut self, kind: u8, timeline: u16, value: &impl serde::Serialize) -> io::Result<()> {
        self.frame(kind, timeline, serde_json::to_vec(value)?)
    }

    pub(super) fn seal_chunk(
        &mut self,
        is_key: bool,
        ticks: RangeInclusive<Tick>,
        parts: &[Vec<u8>],
    ) -> io::Result<Sealed> {
        self.seal(if is_key { KEY_CHUNK } else { CHUNK }, ticks.into_inner().into(), parts)
    }

    /// Marks the file as complete.
    pub(super) fn finish(&mut self) -> io::Result<()> {
        let (offset, index) = (self.offset, std::mem::take(&mut self.index));
        self.frame(INDEX, 0, index)?;
        self.write(&offset.to_le_bytes())
    }

    /// One zstd frame. Each part starts a block, and so gets a code that suits it alone.
    fn compress(&mut self, parts: &[Vec<u8>], expanded: usize) -> io::Result<Vec<u8>> {
        /// A shorter part does not pay for a code of its own.
        const MIN_BLOCK_BYTES: usize = 64;
        let mut encoder = zstd::Encoder::with_context(Vec::new(), &mut self.compressor);
        encoder.set_parameter(zstd::zstd_safe::CParameter::CompressionLevel(self.level))?;
        encoder.set_pledged_src_size(Some(expanded as u64))?;
        for (position, part) in parts.iter().enumerate() {
            if position > 0 && part.len() >= MIN_BLOCK_BYTES {
                encoder.flush()?;
            }
            encoder.write_all(part)?;
        }
        encoder.finish()
    }

    /// Writes a frame that is no chunk, and so has no ticks.
    pub(super) fn frame(&mut self, kind: u8, timeline: u16, bytes: Vec<u8>) -> io::Result<()> {
        let sealed = self.seal(kind, [Tick(0); 2], &[bytes])?;
        self.put(timeline, &sealed)
    }

    fn seal(
        &mut self,
        kind: u8,
        [first, last]: [Tick; 2],
        parts: &[Vec<u8>],
    ) -> io::Result<Sealed> {
        let expanded = parts.iter().map(Vec::len).sum();
        let stored = self.compress(parts, expanded)?;
        if stored.len().max(expanded) > max_bytes(kind) as usize {
            return Err(io::Error::other("a header may have 4 MiB, and a chunk 64 MiB"));
        }
        Ok(Sealed { kind, first, last, expanded: expanded as u32, stored })
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if std::mem::replace(&mut self.is_broken, true) {
            return Err(io::Error::other("an earlier write has failed"));
        }
        self.out.write_all(bytes)?;
        self.out.flush()?;
        (self.offset, self.is_broken) = (self.offset + bytes.len() as u64, false);
        Ok(())
    }

    pub(super) fn put(&mut self, timeline: u16, sealed: &Sealed) -> io::Result<()> {
        let Sealed { mut kind, first, last, expanded, ref stored } = *sealed;
        if kind >= CHUNK {
            kind += self.chunks;
            self.chunks = (self.chunks + 1) % CHUNK_NUMBERS;
        }
        if self.offset == 0 {
            let version = [FORMAT_VERSION.to_le_bytes(), (!FORMAT_VERSION).to_le_bytes()];
            self.write(&[MAGIC, version.as_flattened()].concat())?;
        }
        let mut frame = Vec::with_capacity(HEAD_BYTES + stored.len());
        frame.extend(SYNC);
        frame.push(kind);
        frame.extend(timeline.to_le_bytes());
        for field in [first.0, last.0, stored.len() as u32, expanded] {
            frame.extend(field.to_le_bytes());
        }
        frame.extend(sealed.checksum().to_le_bytes());
        frame.extend((xxh3_64(&frame) as u32).to_le_bytes());
        frame.extend(stored);

        put(&mut self.index, kind.into());
        put(&mut self.index, timeline.into());
        put_signed(&mut self.index, i64::from(first.0) - i64::from(self.last.0.0));
        put(&mut self.index, last.since(first).into());
        put(&mut self.index, self.offset - self.last.1);
        self.last = (first, self.offset);
        self.write(&frame)
    }
}

/// Tells one timeline's records from any others, by the checksums of its chunks.
pub(super) fn fingerprint(match_id: MatchId, checksums: &[u64]) -> u64 {
    let words = [match_id.0].into_iter().chain(checksums.iter().copied());
    xxh3_64(&Vec::from_iter(words.flat_map(u64::to_le_bytes)))
}
