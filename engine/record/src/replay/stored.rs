//! The frames of one timeline, and the way from a key chunk to any that depends on it.

use std::ops::RangeInclusive;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::bytes::{Budget, MAX_CHUNK_WORDS, Malformed};
use super::codec::{self};
use super::file::ReplayFile;
use super::frame::{GAP, MAX_CHAIN, Place, REVISION, TABLES};
use super::rows::Rows;
use super::stream::StreamReader;
use super::{Chunk, Gap, Header, Problem, ReplayError, Revision};
use crate::schema::{Flat, Widening};
use crate::sim::Tick;

/// How many of a timeline's gap frames are read: the last so many.
pub(super) const MAX_GAPS: usize = 4096;
/// How many places in a timeline can be read on from: a viewer has two scans, a playhead and a ruler.
const MAX_CURSORS: usize = 4;

pub(super) struct TimelineFrames {
    pub(super) header: Header,
    pub(super) chunks: Vec<Place>,
    /// The positions of those that need no other.
    keys: Vec<usize>,
    /// The ticks that damage has cost, and how.
    pub(super) losses: Vec<(RangeInclusive<Tick>, &'static str)>,
    /// The last chunk that was written, whether or not it can be read.
    last: Option<Place>,
    state: Reading,
    /// Whether bytes have been passed over since the last chunk, in which no frame was made out.
    has_hole: bool,
    revisions: Vec<Place>,
    gaps: Vec<Place>,
    /// The last revision, and where it is. It serves most chunks.
    newest: (Option<Place>, Revision),
    /// The one used last is at the back.
    cursors: Mutex<Vec<ChunkDecoder>>,
    /// The position of the last chunk that proved corrupt, and the error's offset and detail.
    damage: Mutex<Option<(usize, u64, String)>>,
}

/// Which chunks can be read, of those that come next in the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reading {
    Any,
    FromKeyChunk,
    /// The schemas by which they were written are lost.
    FromRevision,
}

/// A reader that has come up to a chunk.
struct ChunkDecoder {
    next: usize,
    reader: StreamReader,
    revision: (Option<Place>, Revision),
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl TimelineFrames {
    pub(super) fn open(source: &ReplayFile, place: Place) -> Result<Self, ReplayError> {
        let header: Header = source.json(place, "header")?;
        let unreadable =
            |why| source.corrupt(place.offset, format!("the header is unreadable: {why}"));
        header.validate().map_err(unreadable)?;
        Ok(Self {
            newest: (None, Revision::first(&header)),
            header,
            chunks: Vec::new(),
            keys: Vec::new(),
            losses: Vec::new(),
            last: None,
            state: Reading::FromKeyChunk,
            has_hole: false,
            revisions: Vec::new(),
            gaps: Vec::new(),
            cursors: Mutex::default(),
            damage: Mutex::default(),
        })
    }

    /// Takes its next frame, which is intact.
    pub(super) fn add(&mut self, place: Place) {
        match place.kind {
            _ if place.is_chunk() => self.add_chunk(place),
            REVISION => {
                self.revisions.push(place);
                self.state = self.state.min(Reading::FromKeyChunk);
            }
            GAP => self.gaps.push(place),
            _ => {}
        }
    }

    fn add_chunk(&mut self, place: Place) {
        let follows = self.pass(place);
        let is_readable = match (self.state, place.carries_on()) {
            (Reading::FromRevision, _) | (Reading::FromKeyChunk, true) => false,
            (Reading::Any, true) => {
                follows && self.keys.last().is_some_and(|key| self.chunks.len() - key < MAX_CHAIN)
            }
            (_, false) => true,
        };
        if is_readable {
            self.keys.extend((!place.carries_on()).then_some(self.chunks.len()));
            self.chunks.push(place);
            self.state = Reading::Any;
        } else {
            self.lose_chunk(place, "a chunk that these ticks build on is lost");
        }
    }

    /// Takes its next frame, whose bytes are lost.
    pub(super) fn add_lost(&mut self, place: Place) {
        match place.kind {
            _ if place.is_chunk() => {
                self.pass(place);
                self.lose_chunk(place, "a chunk fails its checksum");
            }
            REVISION => self.state = Reading::FromRevision,
            GAP => {
                let next = self.next_tick();
                self.losses.push((next..=next, "the note of a gap fails its checksum"));
            }
            _ => {}
        }
    }

    /// Takes bytes in which no frame can be made out.
    pub(super) fn add_hole(&mut self) {
        self.has_hole = true;
    }

    /// Goes on to the chunk at `place`, and says whether it is the one that was written next.
    fn pass(&mut self, place: Place) -> bool {
        let follows = self.last.map_or(place.first == Tick(0), |last| place.follows(&last));
        if std::mem::take(&mut self.has_hole) {
            if !follows {
                let from = self.next_tick();
                self.losses.push((from..=from.max(place.first - 1), "a chunk is gone"));
            } else if self.header.state.is_learnt() {
                // No chunk is missing, so what was there may have been a revision.
                self.state = Reading::FromRevision;
            }
        }
        self.last = Some(place);
        follows
    }

    /// Ends its frames.
    pub(super) fn close(&mut self) {
        if std::mem::take(&mut self.has_hole) {
            let next = self.next_tick();
            self.losses.push((next..=next, "its last frame is unreadable"));
        }
    }

    /// The tick after the last that any chunk so far was about.
    pub(super) fn next_tick(&self) -> Tick {
        self.last.map_or(Tick(0), |last| last.last + 1)
    }

    fn lose_chunk(&mut self, place: Place, how: &'static str) {
        self.losses.push((place.first..=place.last, how));
        self.state = self.state.max(Reading::FromKeyChunk);
    }

    /// The header with the last schemas.
    pub(super) fn grown_header(&mut self, source: &ReplayFile) -> Result<Header, ReplayError> {
        if let Some(&place) = self.revisions.last() {
            self.newest = (Some(place), source.json(place, "list of fields")?);
        }
        let Revision { state, input, .. } = self.newest.1.clone();
        Ok(Header { state, input, ..self.header.clone() })
    }

    pub(super) fn gaps(
        &self,
        source: &ReplayFile,
    ) -> impl Iterator<Item = Result<Gap, ReplayError>> {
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
        source: &ReplayFile,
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

    fn corrupt(&self, source: &ReplayFile, place: Place, why: &Malformed) -> ReplayError {
        let (peer, first, last) = (self.header.peer, place.first, place.last);
        source.corrupt(place.offset, format!("{peer}'s ticks {first} to {last}: {why}"))
    }

    fn bytes(&self, source: &ReplayFile, place: Place) -> Result<Vec<u8>, ReplayError> {
        source.frame(place).map_err(|error| match error.problem() {
            Problem::Corrupt { detail, .. } => self.corrupt(source, place, &detail.as_str().into()),
            _ => error,
        })
    }

    /// Reads on from a cursor if one is on the way to `position`, and else from its key chunk.
    fn rows(
        &self,
        source: &ReplayFile,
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
            let is_on_the_way = |cursor: &ChunkDecoder| {
                (key + 1..=position).contains(&cursor.next)
                    && cursor.reader.is_outline() == is_outline
            };
            let on_the_way = (0..cursors.len()).filter(|&i| is_on_the_way(&cursors[i]));
            let nearest = on_the_way.max_by_key(|&i| cursors[i].next);
            nearest.map(|nearest| cursors.remove(nearest))
        };
        let mut rows = Rows::new(is_outline);
        loop {
            let next = cursor.as_ref().map_or(key, |cursor| cursor.next);
            let wanted = (next == position).then_some(&mut rows);
            let read = self.read(source, cursor, next, is_outline, wanted);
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
        source: &ReplayFile,
        cursor: Option<ChunkDecoder>,
        position: usize,
        is_outline: bool,
        rows: Option<&mut Rows>,
    ) -> Result<ChunkDecoder, ReplayError> {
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
        Ok(ChunkDecoder { next: position + 1, reader, revision: (wanted, revision) })
    }
}

impl Revision {
    /// Lays the values of a chunk of this revision out by the schemas of `header`.
    /// An outline has only inputs.
    fn widen(&self, chunk: &mut Chunk, header: &Header, is_outline: bool) -> Result<(), Malformed> {
        let [states, inputs] = self.widenings(&Self::first(header));
        if states.keeps_words() && inputs.keeps_words() {
            return Ok(());
        }
        let mut budget = Budget(2 * MAX_CHUNK_WORDS);
        let mut widen = |widening: &Widening, value: &mut Flat| {
            widening.apply(value)?;
            budget.spend(value.len())
        };
        let mut commands =
            chunk.versions.iter_mut().flat_map(|version| &mut version.commands.inputs);
        commands.try_for_each(|command| widen(&inputs, &mut command.input))?;
        chunk.screens.iter_mut().try_for_each(|screen| widen(&inputs, &mut screen.input))?;
        if !is_outline {
            chunk.snapshots.iter_mut().try_for_each(|given| widen(&states, &mut given.state))?;
            let mut stepped = chunk.versions.iter_mut().flat_map(|version| version.states_mut());
            stepped.try_for_each(|state| widen(&states, state))?;
        }
        Ok(())
    }
}
