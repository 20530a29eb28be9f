//! Finds and reads the frames of one file.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::de::DeserializeOwned;

use super::bytes::{Bytes, Malformed};
use super::frame::{self, HEAD_BYTES, Head, INDEX, Place, SIGNATURE_BYTES, SYNC, TRAILER_BYTES};
use super::{Problem, ReplayError};
use crate::sim::Tick;

/// How many frames a file may hold: 70 days of a small state, or 19 hours of one that fills a chunk.
const MAX_FRAMES: usize = 1 << 22;

trait Medium: Read + Seek + Send {}

impl<T: Read + Seek + Send> Medium for T {}

/// An open file, which any number of threads may read.
pub(super) struct Source {
    pub(super) path: PathBuf,
    pub(super) len: u64,
    pub(super) is_on_disk: bool,
    medium: Mutex<Box<dyn Medium>>,
}

/// The frames of a file.
pub(super) struct Contents {
    pub(super) places: Vec<Place>,
    /// Whether the writer finished it.
    pub(super) is_complete: bool,
    pub(super) format_version: u16,
    /// The chunks that have been taken out or repeated since, and which of the two.
    pub(super) amiss: Vec<(Place, &'static str)>,
}

impl Source {
    pub(super) fn open(path: &Path) -> Result<Self, ReplayError> {
        let failed = |error: io::Error| ReplayError::new(path, error);
        // Opening a pipe or a device could block for ever.
        let metadata = std::fs::metadata(path).map_err(failed)?;
        if !metadata.is_file() {
            return Err(ReplayError::new(path, Problem::Foreign));
        }
        let medium = Mutex::new(Box::new(File::open(path).map_err(failed)?) as Box<dyn Medium>);
        Ok(Self { path: path.to_owned(), len: metadata.len(), is_on_disk: true, medium })
    }

    pub(super) fn in_memory(name: &Path, bytes: Vec<u8>) -> Self {
        let len = bytes.len() as u64;
        let medium = Mutex::new(Box::new(io::Cursor::new(bytes)) as Box<dyn Medium>);
        Self { path: name.to_owned(), len, is_on_disk: false, medium }
    }

    pub(super) fn error(&self, problem: impl Into<Problem>) -> ReplayError {
        ReplayError::new(&self.path, problem)
    }

    pub(super) fn corrupt(&self, offset: u64, detail: impl Into<String>) -> ReplayError {
        self.error(Problem::Corrupt { offset, detail: detail.into() })
    }

    /// Fewer bytes than asked for where the file ends.
    pub(super) fn read(&self, offset: u64, len: usize) -> Result<Vec<u8>, ReplayError> {
        let mut bytes = vec![0; self.len.saturating_sub(offset).min(len as u64) as usize];
        if !bytes.is_empty() {
            let mut medium = self.medium.lock().unwrap_or_else(PoisonError::into_inner);
            let read =
                medium.seek(SeekFrom::Start(offset)).and_then(|_| medium.read_exact(&mut bytes));
            read.map_err(|error| self.error(error))?;
        }
        Ok(bytes)
    }

    /// Gives the format's version.
    pub(super) fn check_signature(&self) -> Result<u16, ReplayError> {
        frame::check_signature(&self.read(0, SIGNATURE_BYTES)?).map_err(|e| self.error(e))
    }

    /// The head at `offset`, unless the file ends before its frame does.
    pub(super) fn head(&self, offset: u64) -> Result<Option<Head>, ReplayError> {
        let Ok(bytes) = self.read(offset, HEAD_BYTES)?.try_into() else { return Ok(None) };
        let head = Head::parse(&bytes, offset).map_err(|detail| self.corrupt(offset, detail))?;
        Ok((head.end() <= self.len).then_some(head))
    }

    /// The checked and expanded bytes of a frame.
    pub(super) fn frame(&self, place: Place) -> Result<Vec<u8>, ReplayError> {
        let head = self.head(place.offset)?.filter(|head| head.place == place);
        let head = head.ok_or_else(|| self.corrupt(place.offset, "the index is wrong"))?;
        let stored = self.read(place.offset + HEAD_BYTES as u64, head.stored as usize)?;
        head.expand(&stored).map_err(|detail| self.corrupt(place.offset, detail))
    }

    /// A frame that holds JSON.
    pub(super) fn json<T: DeserializeOwned>(
        &self,
        place: Place,
        what: &str,
    ) -> Result<T, ReplayError> {
        crate::schema::from_json(&self.frame(place)?).map_err(|error| {
            self.corrupt(
                place.offset,
                format!("the {what} is unreadable: {:.200}", error.to_string()),
            )
        })
    }

    /// From the index if that is sound, and else from head to head.
    pub(super) fn contents(&self) -> Result<Contents, ReplayError> {
        let format_version = self.check_signature()?;
        let (places, amiss) = Default::default();
        let mut contents = Contents { places, is_complete: false, format_version, amiss };
        if let Some(places) = self.index() {
            return Ok(Contents { places, is_complete: true, ..contents });
        }
        let (mut seen, mut offset) = (BTreeSet::new(), SIGNATURE_BYTES as u64);
        while let Some(head) = self.head(offset)? {
            let place = head.place;
            if place.kind == INDEX {
                if head.end() + (TRAILER_BYTES as u64) < self.len {
                    return Err(self.corrupt(head.end(), "bytes follow the end of the replay"));
                }
                contents.is_complete = head.end() + TRAILER_BYTES as u64 <= self.len;
                // The offsets of an index that has moved are wrong, but it still lists what was there.
                let listed =
                    self.frame(place).ok().and_then(|index| parse_index(Bytes(&index)).ok());
                let name = |place: &Place| (place.kind, place.timeline, place.first, place.last);
                let found: BTreeSet<_> = contents.places.iter().map(name).collect();
                let gone = listed
                    .into_iter()
                    .flatten()
                    .filter(|p| p.is_chunk() && !found.contains(&name(p)));
                contents.amiss.extend(gone.map(|place| (place, "a chunk was taken out")));
                break;
            }
            if contents.places.len() + contents.amiss.len() == MAX_FRAMES {
                return Err(self.corrupt(offset, format!("a file may have {MAX_FRAMES} frames")));
            }
            if place.is_chunk()
                && !seen.insert((place.kind, place.timeline, place.first, head.checksum))
            {
                contents.amiss.push((place, "a chunk is there twice"));
            } else {
                contents.places.push(place);
            }
            offset = head.end();
        }
        Ok(contents)
    }

    fn index(&self) -> Option<Vec<Place>> {
        let end = self.len.checked_sub(TRAILER_BYTES as u64)?;
        let offset = u64::from_le_bytes(self.read(end, TRAILER_BYTES).ok()?.try_into().ok()?);
        let head = self.head(offset).ok()?.filter(|h| h.place.kind == INDEX && h.end() == end)?;
        parse_index(Bytes(&self.frame(head.place).ok()?)).ok()
    }

    /// Whether nothing lies between two frames.
    pub(super) fn follows(&self, first: Place, second: Place) -> bool {
        matches!(self.head(first.offset), Ok(Some(head)) if head.end() == second.offset)
    }

    /// Every frame with a sound head, searching past whatever lies between them.
    pub(super) fn salvage(&self) -> Result<Vec<Place>, ReplayError> {
        const WINDOW: usize = 1 << 16;
        let (mut places, mut offset) = (Vec::new(), 0);
        while offset < self.len && places.len() < MAX_FRAMES {
            let window = self.read(offset, WINDOW + HEAD_BYTES - 1)?;
            let heads = window.array_windows().zip(offset..);
            let heads = heads.filter(|(bytes, _)| bytes.starts_with(SYNC));
            let heads = heads.filter_map(|(bytes, offset)| Head::parse(bytes, offset).ok());
            places.extend(heads.map(|head| head.place));
            offset += WINDOW as u64;
        }
        Ok(places)
    }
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
