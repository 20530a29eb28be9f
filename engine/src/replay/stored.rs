//! The frames of one timeline, and the way from a key chunk to any that depends on it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::bytes::Malformed;
use super::codec::{self, Rows};
use super::file::Source;
use super::frame::{GAP, MAX_CHAIN, Place, REVISION, TABLES};
use super::stream::StreamReader;
use super::{Chunk, Gap, Header, Problem, ReplayError, Revision};

/// How many of a timeline's gap frames are read: the last so many.
pub(super) const MAX_GAPS: usize = 4096;
/// How far back the search for an intact revision goes.
const MAX_DAMAGED_REVISIONS: usize = 8;
/// How many places in a timeline can be read on from: a viewer has two scans, a playhead and a ruler.
const MAX_CURSORS: usize = 4;

pub(super) struct Stored {
    pub(super) header: Header,
    pub(super) chunks: Vec<Place>,
    /// The positions of those that need no other.
    keys: Vec<usize>,
    /// The chunks that depend on one that is gone.
    pub(super) orphans: Vec<Place>,
    revisions: Vec<Place>,
    gaps: Vec<Place>,
    /// The last revision, and where it is. It serves most chunks.
    newest: (Option<Place>, Revision),
    /// The one used last is at the back.
    cursors: Mutex<Vec<Cursor>>,
    /// The position of the last chunk that proved corrupt, and the error's offset and detail.
    damage: Mutex<Option<(usize, u64, String)>>,
}

/// A reader that has come up to a chunk.
struct Cursor {
    next: usize,
    reader: StreamReader,
    revision: (Option<Place>, Revision),
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Stored {
    pub(super) fn open(source: &Source, place: Place) -> Result<Self, ReplayError> {
        let header: Header = source.json(place, "header")?;
        let unreadable =
            |why| source.corrupt(place.offset, format!("the header is unreadable: {why}"));
        header.validate().map_err(unreadable)?;
        let (newest, [chunks, orphans, revisions, gaps]) =
            ((None, Revision::first(&header)), Default::default());
        let (keys, cursors, damage) = Default::default();
        Ok(Self { header, chunks, keys, orphans, revisions, gaps, newest, cursors, damage })
    }

    pub(super) fn add(&mut self, place: Place) {
        match place.kind {
            _ if place.carries_on() && !self.goes_on_with(place) => self.orphans.push(place),
            _ if place.is_chunk() => {
                self.keys.extend((!place.carries_on()).then_some(self.chunks.len()));
                self.chunks.push(place);
            }
            REVISION => self.revisions.push(place),
            GAP => self.gaps.push(place),
            _ => {}
        }
    }

    fn goes_on_with(&self, next: Place) -> bool {
        let is_unbroken =
            |last: &Place| self.orphans.last().is_none_or(|orphan| orphan.offset < last.offset);
        self.chunks.last().is_some_and(|last| next.follows(last) && is_unbroken(last))
            && self.keys.last().is_some_and(|key| self.chunks.len() - key < MAX_CHAIN)
    }

    /// The header with the last schemas that can be read, and the first error among later ones.
    pub(super) fn grown_header(&mut self, source: &Source) -> (Header, Option<ReplayError>) {
        let mut error = None;
        for &place in self.revisions.iter().rev().take(MAX_DAMAGED_REVISIONS) {
            match source.json(place, "list of fields") {
                Ok(revision) => {
                    self.newest = (Some(place), revision);
                    break;
                }
                Err(damage) => _ = error.get_or_insert(damage),
            }
        }
        let Revision { state, input, .. } = self.newest.1.clone();
        (Header { state, input, ..self.header.clone() }, error)
    }

    pub(super) fn gaps(&self, source: &Source) -> impl Iterator<Item = Result<Gap, ReplayError>> {
        self.gaps[self.gaps.len().saturating_sub(MAX_GAPS)..].iter().map(move |&place| {
            let gap = Gap { peer: self.header.peer, ..source.json(place, "note of a gap")? };
            let invalid = || source.corrupt(place.offset, "the note of a gap is out of range");
            Some(gap).filter(Gap::is_valid).ok_or_else(invalid)
        })
    }

    /// Reads the chunk at `position`, or only its outline, and lays its values out by the schemas
    /// of `header`.
    pub(super) fn chunk(
        &self,
        source: &Source,
        position: usize,
        header: &Header,
        is_outline: bool,
    ) -> Result<Chunk, ReplayError> {
        let place = self.chunks[position];
        let (rows, revision) = if place.kind == TABLES {
            let rows = Rows::of_format_1(&self.bytes(source, place)?);
            (rows.map_err(|why| self.corrupt(source, place, &why))?, Revision::first(&self.header))
        } else {
            self.rows(source, position, is_outline)?
        };
        let chunk = codec::decode(&revision, &header.event, rows).and_then(|mut chunk| {
            revision.widen(&mut chunk, header, is_outline)?;
            match chunk.ticks() {
                Some(ticks) if ticks.start() < &place.first || ticks.end() > &place.last => {
                    Err("it holds other ticks".into())
                }
                _ => Ok(chunk),
            }
        });
        chunk.map_err(|why| self.corrupt(source, place, &why))
    }

    fn corrupt(&self, source: &Source, place: Place, why: &Malformed) -> ReplayError {
        let (peer, first, last) = (self.header.peer, place.first, place.last);
        source.corrupt(place.offset, format!("{peer}'s ticks {first} to {last}: {why}"))
    }

    fn bytes(&self, source: &Source, place: Place) -> Result<Vec<u8>, ReplayError> {
        source.frame(place).map_err(|error| match error.problem() {
            Problem::Corrupt { detail, .. } => self.corrupt(source, place, &detail.as_str().into()),
            _ => error,
        })
    }

    /// Reads on from a cursor if one is on the way to `position`, and else from its key chunk.
    fn rows(
        &self,
        source: &Source,
        position: usize,
        is_outline: bool,
    ) -> Result<(Rows, Revision), ReplayError> {
        let key = self.keys[self.keys.partition_point(|&key| key <= position) - 1];
        // Without this, each later chunk of a damaged chain would have it read again.
        if let Some((_, offset, detail)) =
            locked(&self.damage).as_ref().filter(|(at, ..)| (key..position).contains(at))
        {
            return Err(source.corrupt(*offset, detail));
        }
        let mut cursor = {
            let mut cursors = locked(&self.cursors);
            let is_on_the_way = |cursor: &Cursor| {
                (key + 1..=position).contains(&cursor.next)
                    && cursor.reader.is_outline() == is_outline
            };
            let nearest = (0..cursors.len())
                .filter(|&i| is_on_the_way(&cursors[i]))
                .max_by_key(|&i| cursors[i].next);
            nearest.map(|nearest| cursors.remove(nearest))
        };
        let mut rows = Rows::new(is_outline);
        loop {
            let next = cursor.as_ref().map_or(key, |cursor| cursor.next);
            let read = self.read(
                source,
                cursor,
                next,
                is_outline,
                (next == position).then_some(&mut rows),
            );
            let read = read.inspect_err(|error| {
                if let Problem::Corrupt { offset, detail } = error.problem() {
                    *locked(&self.damage) = Some((next, *offset, detail.clone()));
                }
            })?;
            if next < position {
                cursor = Some(read);
                continue;
            }
            let (revision, mut cursors) = (read.revision.1.clone(), locked(&self.cursors));
            cursors
                .extend(self.chunks.get(read.next).filter(|next| next.carries_on()).map(|_| read));
            let spare = cursors.len().saturating_sub(MAX_CURSORS);
            cursors.drain(..spare);
            return Ok((rows, revision));
        }
    }

    /// Moves a cursor past the chunk at `position`. A key chunk needs none.
    fn read(
        &self,
        source: &Source,
        cursor: Option<Cursor>,
        position: usize,
        is_outline: bool,
        rows: Option<&mut Rows>,
    ) -> Result<Cursor, ReplayError> {
        let place = self.chunks[position];
        let before = self.revisions.partition_point(|revision| revision.offset < place.offset);
        let wanted = before.checked_sub(1).map(|last| self.revisions[last]);
        let known = cursor.iter().map(|cursor| &cursor.revision).chain([&self.newest]);
        let revision = match ({ known }.find(|(place, _)| *place == wanted), wanted) {
            (Some((_, known)), _) => known.clone(),
            (None, Some(older)) => source.json(older, "list of fields")?,
            (None, None) => Revision::first(&self.header),
        };
        let mut reader =
            cursor.map_or_else(|| StreamReader::new(&revision, is_outline), |cursor| cursor.reader);
        let read = match reader.revise(&revision) {
            true => reader.read(&self.bytes(source, place)?, rows),
            false => Err("its fields do not continue those of the chunk before".into()),
        };
        read.map_err(|why| self.corrupt(source, place, &why))?;
        Ok(Cursor { next: position + 1, reader, revision: (wanted, revision) })
    }
}
