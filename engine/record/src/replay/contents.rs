//! Lists the frames of a file, and finds its damage.
//!
//! Every checksum is tested here, when the file is opened. So all readers know the same gaps before
//! they start, and none meets damage halfway.

use std::collections::{BTreeMap, BTreeSet};

use super::bytes::{Bytes, Malformed};
use super::file::ReplayFile;
use super::frame::{
    self, FINDINGS, HEAD_BYTES, HEADER, Head, INDEX, Place, SIGNATURE_BYTES, SYNC, TABLES,
    TRAILER_BYTES,
};
use super::{FORMAT_VERSION, Problem, ReplayError};
use crate::sim::Tick;

/// How many frames a file may hold: 70 days of a small state, or 19 hours of one that fills a chunk.
const MAX_FRAMES: usize = 1 << 22;
/// Damaged frames may overlap. Their bytes may add up to so many times the file's.
const MAX_DAMAGED_SIZES: u64 = 4;
/// How many bytes are read at a time in the search for a frame, and to tell what a foreign file is.
const WINDOW_BYTES: usize = 4096;

/// A stretch of a file.
#[derive(Clone, Copy)]
pub(super) enum Piece {
    Intact(Place),
    /// A frame whose bytes are lost. Its head, or the index, says what it was.
    Lost(Place),
    /// Bytes in which no frame can be made out.
    Unreadable,
}

/// What a file holds.
#[derive(Default)]
pub(super) struct Contents {
    /// In the order of the file.
    pub(super) pieces: Vec<Piece>,
    /// The chunks that have been taken out or repeated since, and which of the two.
    pub(super) amiss: Vec<(Place, &'static str)>,
    /// Whether the writer finished it.
    pub(super) is_complete: bool,
    pub(super) format_version: u16,
    /// Damage that costs no records, as clauses.
    pub(super) flaws: Vec<&'static str>,
}

impl Contents {
    pub(super) fn of(source: &ReplayFile) -> Result<Self, ReplayError> {
        let mut this = Self::default();
        let format_version = this.read_signature(source)?;
        let (mut offset, mut damaged_bytes) = (SIGNATURE_BYTES as u64, 0);
        let (mut chunks, mut unreadable) = (BTreeSet::new(), BTreeMap::new());
        while offset < source.len {
            if this.pieces.len() + this.amiss.len() == MAX_FRAMES {
                return Err(source.corrupt(offset, format!("a file may have {MAX_FRAMES} frames")));
            }
            let bytes = source.read(offset, HEAD_BYTES)?;
            let head = bytes.first_chunk().and_then(|bytes| Head::parse(bytes, offset).ok());
            let whole = head.filter(|head| head.end() <= source.len);
            if let Some(index) = whole.filter(|head| head.place.kind == INDEX) {
                this.read_index(source, index, &unreadable);
                break;
            }
            if let Some(head @ Head { place, .. }) = whole {
                if head.is_intact(&source.read(offset + HEAD_BYTES as u64, head.stored as usize)?) {
                    let name = (place.kind, place.timeline, place.first, head.checksum);
                    match place.is_chunk() && !chunks.insert(name) {
                        true => this.amiss.push((place, "a chunk is there twice")),
                        false => this.pieces.push(Piece::Intact(place)),
                    }
                    offset = head.end();
                    continue;
                }
                damaged_bytes += u64::from(head.stored);
                if damaged_bytes > MAX_DAMAGED_SIZES * source.len {
                    return Err(source.corrupt(offset, "its frames overlap"));
                }
            }
            // Bytes may have been taken out, so the next frame may begin inside this one.
            let next = next_head(source, offset + 1)?;
            match head {
                _ if next.is_none() && whole.is_none() => {
                    this.is_complete = trailer(source)? == Some(offset);
                    this.flaws.extend(this.is_complete.then_some("its index is damaged"));
                }
                Some(head) => this.pieces.push(Piece::Lost(head.place)),
                None => {
                    unreadable.insert(offset, this.pieces.len());
                    this.pieces.push(Piece::Unreadable);
                }
            }
            offset = next.unwrap_or(source.len);
        }
        let has_tables = |piece: &Piece| matches!(piece, Piece::Intact(p) if p.kind == TABLES);
        let by_chunks = || if this.pieces.iter().any(has_tables) { 1 } else { FORMAT_VERSION };
        Ok(Self { format_version: format_version.unwrap_or_else(by_chunks), ..this })
    }

    /// Gives the format's version, unless the signature is damaged.
    fn read_signature(&mut self, source: &ReplayFile) -> Result<Option<u16>, ReplayError> {
        let start = source.read(0, WINDOW_BYTES)?;
        let first = source.head(SIGNATURE_BYTES as u64).ok().flatten();
        match frame::check_signature(&start[..start.len().min(SIGNATURE_BYTES)]) {
            Ok(version) => Ok(Some(version)),
            Err(Problem::Foreign | Problem::Corrupt { .. })
                if first.is_some_and(|head| head.place.kind == HEADER) =>
            {
                self.flaws.push("its signature is damaged");
                Ok(None)
            }
            Err(Problem::Foreign) => Err(source.error(Problem::of_foreign(&start))),
            Err(problem) => Err(source.error(problem)),
        }
    }

    /// Sets the frames that were found against those that were written. `unreadable` has the
    /// position among the pieces of each such stretch, by its offset.
    fn read_index(&mut self, source: &ReplayFile, index: Head, unreadable: &BTreeMap<u64, usize>) {
        let end = index.end() + TRAILER_BYTES as u64;
        self.is_complete = end <= source.len;
        self.flaws.extend((end < source.len).then_some("bytes follow its end, and are not read"));
        let listed = source.frame(index.place).ok().and_then(|it| parse_index(Bytes(&it)).ok());
        let Some(listed) = listed else { return self.flaws.push("its index is damaged") };

        // Offsets are wrong once a frame has moved, so frames go by what they hold.
        let name = |place: &Place| (place.kind, place.timeline, place.first, place.last);
        let found = self.pieces.iter().filter_map(|piece| match piece {
            Piece::Intact(place) | Piece::Lost(place) => Some(name(place)),
            Piece::Unreadable => None,
        });
        let found: BTreeSet<_> = found.collect();
        for place in listed {
            match unreadable.get(&place.offset) {
                Some(&position) if !place.is_chunk() || !found.contains(&name(&place)) => {
                    self.pieces[position] = Piece::Lost(place);
                }
                _ if place.kind == FINDINGS && !found.contains(&name(&place)) => {
                    self.pieces.push(Piece::Lost(place));
                }
                _ if place.is_chunk() && !found.contains(&name(&place)) => {
                    self.amiss.push((place, "a chunk is gone"));
                }
                _ => {}
            }
        }
    }
}

/// The offset that a finished file ends with.
fn trailer(source: &ReplayFile) -> Result<Option<u64>, ReplayError> {
    let bytes = source.read(source.len.saturating_sub(TRAILER_BYTES as u64), TRAILER_BYTES)?;
    Ok(bytes.try_into().ok().map(u64::from_le_bytes))
}

/// The offset of the first sound head from `from` on.
fn next_head(source: &ReplayFile, from: u64) -> Result<Option<u64>, ReplayError> {
    for start in (from..source.len).step_by(WINDOW_BYTES) {
        let window = source.read(start, WINDOW_BYTES + HEAD_BYTES - 1)?;
        let is_head = |(bytes, offset): &(&[u8; HEAD_BYTES], u64)| {
            bytes.starts_with(SYNC) && Head::parse(bytes, *offset).is_ok()
        };
        if let Some((_, offset)) = window.array_windows().zip(start..).find(is_head) {
            return Ok(Some(offset));
        }
    }
    Ok(None)
}

fn parse_index(mut bytes: Bytes<'_>) -> Result<Vec<Place>, Malformed> {
    fn narrow<T: TryFrom<i128>>(value: impl Into<i128>) -> Result<T, Malformed> {
        T::try_from(value.into()).map_err(|_| "out of range".into())
    }
    let (mut places, mut first, mut offset) = (Vec::new(), Tick(0), 0_u64);
    while !bytes.0.is_empty() {
        let (kind, timeline) = (narrow(bytes.unsigned()?)?, narrow(bytes.unsigned()?)?);
        first = Tick(narrow(i128::from(first.0) + i128::from(bytes.signed()?))?);
        let last = first + narrow::<u32>(bytes.unsigned()?)?;
        // Offsets ascend, so no frame can be listed, and paid for, twice.
        let step = bytes.size()?;
        if step == 0 || places.len() == MAX_FRAMES {
            return Err("out of range".into());
        }
        offset += step as u64;
        places.push(Place { kind, timeline, first, last, offset });
    }
    Ok(places)
}
