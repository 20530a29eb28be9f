//! Opens the files of a match, without the game's code.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::error::shown;
use super::file::Source;
use super::frame::{CHUNK, HEADER, MAX_TIMELINES, Place};
use super::{Chunk, EXTENSION, Header, Peer, Problem, ReplayError, codec};
use crate::sim::Tick;

/// How far below a folder [`Replay::find`] looks.
const MAX_FOLDER_DEPTH: usize = 16;

/// One match: a timeline for each machine whose recording is at hand. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Replay {
    /// Sorted by peer, and never empty.
    timelines: Vec<Timeline>,
}

impl Replay {
    /// Opens a replay, a packed match or a folder of replays. It reads headers
    /// and indexes only, so damage to a chunk shows when that chunk is read.
    ///
    /// # Errors
    /// If a file is not a readable replay, or the files are of different matches.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReplayError> {
        Self::open_all([path])
    }

    /// Opens several paths as one match. Of two timelines of one machine, the fuller is kept.
    ///
    /// # Errors
    /// As for [`Replay::open`].
    pub fn open_all(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Self, ReplayError> {
        let mut timelines = Vec::new();
        for file in Self::find(paths)? {
            timelines.extend(Timeline::all_in(Source::open(&file)?)?);
        }
        Self::of(timelines)
    }

    /// Opens files that are in memory, each with a name for messages.
    ///
    /// # Errors
    /// As for [`Replay::open`].
    pub fn from_bytes(
        files: impl IntoIterator<Item = (impl AsRef<Path>, Vec<u8>)>,
    ) -> Result<Self, ReplayError> {
        let mut timelines = Vec::new();
        for (name, bytes) in files {
            timelines.extend(Timeline::all_in(Source::in_memory(name.as_ref(), bytes))?);
        }
        Self::of(timelines)
    }

    /// The files that `paths` name: each file once, and the replays up to 16 levels below each folder.
    ///
    /// # Errors
    /// If a path is missing, or a folder is unreadable or holds no replay.
    pub fn find(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Vec<PathBuf>, ReplayError> {
        let mut files = Vec::new();
        for path in paths {
            let (path, before) = (path.as_ref(), files.len());
            if path.metadata().map_err(|error| ReplayError::new(path, error))?.is_dir() {
                search(path, 0, &mut files)?;
            } else {
                files.push(path.to_owned());
            }
            if files.len() == before {
                return Err(ReplayError::new(path, Problem::NoReplays));
            }
        }
        let mut seen = BTreeSet::new();
        files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
        Ok(files)
    }

    fn of(mut timelines: Vec<Timeline>) -> Result<Self, ReplayError> {
        let first = timelines
            .first()
            .ok_or_else(|| ReplayError::new(Path::new("."), Problem::NoReplays))?;
        for timeline in &timelines {
            let (this, that) = (timeline.header(), first.header());
            if (this.match_id, &this.game) != (that.match_id, &that.game) {
                let (this, that, other) = (this.match_id, that.match_id, first.path().to_owned());
                return Err(timeline.source.error(Problem::OtherMatch { this, other, that }));
            }
            if !this.state.is_compatible(&that.state) || !this.input.is_compatible(&that.input) {
                let (peer, other) = (this.peer, that.peer);
                return Err(timeline.source.error(Problem::OtherBuild { peer, other }));
            }
        }
        let span = |t: &Timeline| t.ticks().map(|ticks| ticks.end().since(*ticks.start()));
        timelines.sort_by_key(|t| (t.peer(), t.header().shared, std::cmp::Reverse(span(t))));
        timelines.dedup_by_key(|timeline| timeline.peer());
        Ok(Self { timelines })
    }

    /// The server's timeline first, then by player. There is at least one.
    pub fn timelines(&self) -> &[Timeline] {
        &self.timelines
    }

    /// One machine's timeline.
    pub fn timeline(&self, peer: Peer) -> Option<&Timeline> {
        self.timelines.iter().find(|timeline| timeline.peer() == peer)
    }

    /// The first timeline's header, for what all have in common.
    pub fn header(&self) -> &Header {
        self.timelines[0].header()
    }

    /// The ticks of the server, or without it those that any timeline has.
    pub fn ticks(&self) -> Option<RangeInclusive<Tick>> {
        self.timeline(Peer::Server).and_then(Timeline::ticks).or_else(|| {
            let all = self.timelines.iter().filter_map(Timeline::ticks);
            all.reduce(|a, b| *a.start().min(b.start())..=*a.end().max(b.end()))
        })
    }

    /// A sentence for each file that is cut off.
    pub fn warnings(&self) -> Vec<String> {
        let cut = self.timelines.iter().filter(|timeline| !timeline.is_complete);
        cut.filter_map(Timeline::warning).collect()
    }
}

fn search(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<(), ReplayError> {
    let entries = folder.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.map_err(|error| ReplayError::new(folder, error))?;
    entries.sort_by_key(|entry| entry.file_name());
    // Hidden names include the `._name` files that macOS leaves in archives.
    for entry in entries.iter().filter(|e| !e.file_name().as_encoded_bytes().starts_with(b".")) {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if depth < MAX_FOLDER_DEPTH {
                search(&path, depth + 1, files)?;
            }
        } else if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(EXTENSION)) {
            files.push(path);
        }
    }
    Ok(())
}

/// What one machine recorded. Clones are cheap, and any thread may read one.
#[derive(Clone)]
pub struct Timeline {
    source: Arc<Source>,
    header: Arc<Header>,
    chunks: Arc<[Place]>,
    /// For each chunk, the least tick from it on and the greatest up to it. Both ascend.
    reach: Arc<[(Tick, Tick)]>,
    is_complete: bool,
}

impl Timeline {
    fn all_in(source: Source) -> Result<Vec<Self>, ReplayError> {
        let contents = source.contents()?;
        let mut found: Vec<(Header, Vec<Place>)> = Vec::new();
        for place in contents.places {
            let number = usize::from(place.timeline);
            match (place.kind, found.len()) {
                (HEADER, count) if number == count && count < MAX_TIMELINES => {
                    found.push((read_header(&source, place)?, Vec::new()));
                }
                (CHUNK, count) if number < count => found[number].1.push(place),
                (HEADER | CHUNK, _) => {
                    return Err(source.corrupt(place.offset, "a frame is of no timeline"));
                }
                _ => {}
            }
        }
        if found.is_empty() {
            return Err(source.error(Problem::CutOff));
        }
        let source = Arc::new(source);
        let timeline = |(header, chunks): (Header, Vec<Place>)| Self {
            source: source.clone(),
            header: Arc::new(header),
            reach: reach(&chunks).into(),
            chunks: chunks.into(),
            is_complete: contents.is_complete,
        };
        Ok(found.into_iter().map(timeline).collect())
    }

    /// What the machine said before its ticks.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The machine.
    pub fn peer(&self) -> Peer {
        self.header.peer
    }

    /// The file that holds it, perhaps with others.
    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// The size of that file in bytes.
    pub fn file_bytes(&self) -> u64 {
        self.source.len
    }

    /// Whether the file was finished. If not, it is cut off or still being written.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// A sentence that says so, if the file is cut off.
    pub fn warning(&self) -> Option<String> {
        let (path, peer) = (shown(self.path()), self.peer());
        (!self.is_complete).then(|| match self.ticks() {
            Some(ticks) => {
                format!("{path}: the file is cut off; {peer} is read up to tick {}", ticks.end())
            }
            None => format!("{path}: the file is cut off before {peer}'s first tick"),
        })
    }

    /// From the earliest to the latest tick that a record is about.
    pub fn ticks(&self) -> Option<RangeInclusive<Tick>> {
        Some(self.reach.first()?.0..=self.reach.last()?.1)
    }

    /// The ticks of each chunk, in the order of recording. Neighbours may overlap.
    pub fn chunk_ticks(&self) -> impl ExactSizeIterator<Item = RangeInclusive<Tick>> {
        self.chunks.iter().map(|place| place.first..=place.last)
    }

    /// The positions of the chunks that have records about any of `ticks`.
    pub fn chunks_within(&self, ticks: RangeInclusive<Tick>) -> impl Iterator<Item = usize> {
        let (from, to) = ticks.into_inner();
        let start = self.reach.partition_point(|&(_, greatest)| greatest < from);
        let end = self.reach.partition_point(|&(least, _)| least <= to);
        (start..end).filter(move |&i| self.chunks[i].first <= to && from <= self.chunks[i].last)
    }

    /// Reads the chunk at `position`. Past the last, that is an empty one.
    ///
    /// # Errors
    /// If it is corrupt, or the file cannot be read.
    pub fn chunk(&self, position: usize) -> Result<Chunk, ReplayError> {
        let read = |&place| read_chunk(&self.source, &self.header, place);
        self.chunks.get(position).map_or_else(|| Ok(Chunk::default()), read)
    }

    /// Reads every chunk in turn.
    pub fn chunks(&self) -> impl Iterator<Item = Result<Chunk, ReplayError>> {
        (0..self.chunks.len()).map(|position| self.chunk(position))
    }

    pub(crate) fn unusable(&self, why: impl Into<String>) -> ReplayError {
        self.source.error(Problem::Unusable(why.into()))
    }
}

fn reach(chunks: &[Place]) -> Vec<(Tick, Tick)> {
    let mut reach: Vec<_> = chunks.iter().map(|place| (place.first, place.last)).collect();
    for later in 1..reach.len() {
        let earlier = reach.len() - 1 - later;
        reach[later].1 = reach[later].1.max(reach[later - 1].1);
        reach[earlier].0 = reach[earlier].0.min(reach[earlier + 1].0);
    }
    reach
}

impl fmt::Debug for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Timeline({} in {}, {:?})", self.peer(), shown(self.path()), self.ticks())
    }
}

pub(super) fn read_header(source: &Source, place: Place) -> Result<Header, ReplayError> {
    let header = serde_json::from_slice::<Header>(&source.frame(place)?).map_err(|e| e.to_string());
    let header = header.and_then(|header| header.validate().map(|()| header));
    header.map_err(|detail| {
        source.corrupt(place.offset, format!("the header is unreadable: {detail:.200}"))
    })
}

pub(super) fn read_chunk(
    source: &Source,
    header: &Header,
    place: Place,
) -> Result<Chunk, ReplayError> {
    let corrupt = |detail: &str| {
        let (peer, first, last) = (header.peer, place.first, place.last);
        source.corrupt(place.offset, format!("{peer}'s ticks {first} to {last}: {detail}"))
    };
    let bytes = source.frame(place).map_err(|error| match error.problem() {
        Problem::Corrupt { detail, .. } => corrupt(detail),
        _ => error,
    })?;
    let chunk = codec::decode(header, &bytes).map_err(|malformed| corrupt(&malformed.0))?;
    match chunk.ticks() {
        Some(ticks) if ticks.start() < &place.first || ticks.end() > &place.last => {
            Err(corrupt("it holds other ticks"))
        }
        _ => Ok(chunk),
    }
}
