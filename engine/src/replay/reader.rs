//! Opens the files of a match, without the game's code.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::file::Source;
use super::{EXTENSION, FINDINGS, Header, Peer, Problem, ReplayError, Timeline};
use crate::schema::{self, Schema, SchemaError};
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
        let (mut state, mut input) = (first.header().state.clone(), first.header().input.clone());
        for timeline in &timelines[1..] {
            let (this, that) = (timeline.header(), first.header());
            if (this.match_id, &this.game) != (that.match_id, &that.game) {
                let (this, that, other) = (this.match_id, that.match_id, first.path().to_owned());
                return Err(timeline.source.error(Problem::OtherMatch { this, other, that }));
            }
            let other_build = Problem::OtherBuild { peer: this.peer, other: that.peer };
            let united = state.unite(&this.state).zip(input.unite(&this.input));
            (state, input) = united.ok_or_else(|| timeline.source.error(other_build))?;
        }
        for timeline in &mut timelines {
            // A traced schema keeps its own hints, and learns only what the others call cosmetic.
            let fit = |own: &Schema, all: &Schema| {
                (!all.is_learnt()).then(|| own.unite(all)).flatten().unwrap_or_else(|| all.clone())
            };
            let own = timeline.header();
            timeline.lay_out(fit(&own.state, &state), fit(&own.input, &input));
        }
        let span = |t: &Timeline| t.ticks().map(|ticks| ticks.end().since(*ticks.start()));
        timelines.sort_by_key(|t| (t.peer(), t.header().shared, std::cmp::Reverse(span(t))));
        // A game that gives every match one id would have two of them taken for a desync.
        let started = |timeline: &Timeline| timeline.header().started;
        let is_other_run = |[a, b]: &&[Timeline; 2]| {
            a.peer() == b.peer() && started(a).zip(started(b)).is_some_and(|(a, b)| a != b)
        };
        if let Some([one, other]) = timelines.array_windows().find(is_other_run) {
            return Err(other.unusable(format!(
                "{} was also recorded at another time, in {}; give the files of one match",
                one.peer(),
                super::error::shown(one.path())
            )));
        }
        timelines.dedup_by_key(|timeline| timeline.peer());
        Ok(Self { timelines })
    }

    /// The same match with these fields taken for [cosmetic](crate::Hints::cosmetic) ones,
    /// which nothing compares. In a path, `[]` is every item of a list.
    ///
    /// # Errors
    /// If the state has no such field.
    pub fn ignoring(mut self, fields: &[schema::Path]) -> Result<Self, SchemaError> {
        for timeline in &mut self.timelines {
            let Header { state, input, .. } = timeline.header();
            timeline.lay_out(state.ignoring(fields)?, input.clone());
        }
        Ok(self)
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

    /// How many ticks were played within [`Replay::ticks`].
    pub fn tick_count(&self) -> u32 {
        // The first is the state from which the match went on, but a log has that only for tick 0.
        let is_step = |first: Tick| self.header().imported && first > Tick(0);
        self.ticks().map_or(0, |t| t.end().since(*t.start()) + u32::from(is_step(*t.start())))
    }

    /// The ticks of the server, or without it those that any timeline has.
    pub fn ticks(&self) -> Option<RangeInclusive<Tick>> {
        self.timeline(Peer::Server).and_then(Timeline::ticks).or_else(|| {
            let all = self.timelines.iter().filter_map(Timeline::ticks);
            all.reduce(|a, b| *a.start().min(b.start())..=*a.end().max(b.end()))
        })
    }

    /// Where the findings of a diagnosis lie, unless the replay is in memory.
    pub(crate) fn findings_path(&self) -> Option<PathBuf> {
        let path = Some(&self.timelines[0]).filter(|first| first.source.is_on_disk)?.path();
        // A folder holds one match's machines, but any number of packed matches.
        Some(match Peer::of_file(path) {
            Some(_) => path.with_file_name(FINDINGS),
            None => path.with_extension(FINDINGS),
        })
    }

    /// A sentence for each file that is cut off, or whose recording an error ended.
    pub fn warnings(&self) -> Vec<String> {
        self.timelines.iter().filter_map(Timeline::warning).collect()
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
