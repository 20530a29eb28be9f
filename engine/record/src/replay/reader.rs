//! Opens the files of a match, without the game's code.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::ReplayFile;
use super::{FINDINGS, Header, Peer, Problem, ReplayError, Timeline, is_replay};
use crate::schema::{self, Schema, SchemaError};
use crate::sim::{Tick, hull};

/// How far below a folder [`Replay::find`] looks.
const MAX_FOLDER_DEPTH: usize = 16;

/// One match: a timeline for each machine whose recording is at hand. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Replay {
    /// Sorted by peer, and never empty.
    timelines: Vec<Timeline>,
    /// The files of which damage has left nothing to read.
    unreadable: Vec<Arc<ReplayError>>,
    /// The findings of a diagnosis that lie in no file, as JSON.
    #[doc(hidden)]
    pub findings: Option<Arc<[u8]>>,
    /// Whether this very process ran the steps of all its machines.
    #[doc(hidden)]
    pub is_played_here: bool,
}

impl Replay {
    /// Opens a replay, a packed match or a folder of replays. It tests every checksum, and decodes
    /// no tick yet. What is damaged becomes a gap, and has a [warning](Self::warnings).
    ///
    /// # Errors
    /// If a file is no replay, no file can be read, or the files are of different matches.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReplayError> {
        Self::open_all([path])
    }

    /// Opens several paths as one match. Of two timelines of one machine, the fuller is kept.
    ///
    /// # Errors
    /// As for [`Replay::open`].
    pub fn open_all(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Self, ReplayError> {
        Self::read(Self::find(paths)?.iter().map(|file| ReplayFile::open(file)))
    }

    /// Opens files that are in memory, each with a name for messages.
    ///
    /// # Errors
    /// As for [`Replay::open`].
    pub fn from_bytes(
        files: impl IntoIterator<Item = (impl AsRef<Path>, Vec<u8>)>,
    ) -> Result<Self, ReplayError> {
        let source = |(name, bytes): (_, _)| Ok(ReplayFile::in_memory(AsRef::as_ref(&name), bytes));
        Self::read(files.into_iter().map(source))
    }

    fn read(
        files: impl Iterator<Item = Result<ReplayFile, ReplayError>>,
    ) -> Result<Self, ReplayError> {
        let (mut timelines, mut unreadable) = (Vec::new(), Vec::new());
        for file in files {
            match Timeline::all_in(file?) {
                Ok(found) => timelines.extend(found),
                Err(error) if is_wrecked_replay(&error) => unreadable.push(error),
                Err(error) => return Err(error),
            }
        }
        if timelines.is_empty() && !unreadable.is_empty() {
            return Err(unreadable.swap_remove(0));
        }
        Ok(Self {
            unreadable: unreadable.into_iter().map(Arc::new).collect(),
            ..Self::of(timelines)?
        })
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

    /// The match of these timelines.
    #[doc(hidden)]
    pub fn of(mut timelines: Vec<Timeline>) -> Result<Self, ReplayError> {
        let no_replays = || ReplayError::new(Path::new("."), Problem::NoReplays);
        let first = timelines.first().ok_or_else(no_replays)?;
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
            let (peer, path) = (one.peer(), super::error::shown(one.path()));
            let why = format!("{peer} was also recorded at another time, in {path}");
            return Err(other.unusable(format!("{why}; give the files of one match")));
        }
        timelines.dedup_by_key(|timeline| timeline.peer());
        let this =
            Self { timelines, unreadable: Vec::new(), findings: None, is_played_here: false };
        // Fields that were blanked in a shared copy would differ from those in any other file.
        match this.timelines.iter().find(|timeline| timeline.header().blanked).cloned() {
            Some(copy) if this.timelines.len() > 1 => this
                .ignoring(copy.header().state.private_fields())
                .map_err(|error| copy.unusable(error.to_string())),
            _ => Ok(this),
        }
    }

    /// The match as if the files of both had been opened together.
    #[doc(hidden)]
    pub fn join(&self, other: &Self) -> Result<Self, ReplayError> {
        let all = Self::of(self.timelines.iter().chain(&other.timelines).cloned().collect())?;
        let mut unreadable = [&self.unreadable[..], &other.unreadable[..]].concat();
        // An intact copy may have come since.
        unreadable
            .retain(|it| Peer::of_file(it.path()).is_none_or(|it| all.timeline(it).is_none()));
        Ok(Self { unreadable, ..all })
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

    /// The same match, of which this very process ran every machine's steps.
    #[doc(hidden)]
    pub fn played_here(self) -> Self {
        Self { is_played_here: true, ..self }
    }

    /// The server's timeline first, then by player. There is at least one.
    pub fn timelines(&self) -> &[Timeline] {
        &self.timelines
    }

    /// One machine's timeline.
    pub fn timeline(&self, peer: Peer) -> Option<&Timeline> {
        self.timelines.iter().find(|timeline| timeline.peer() == peer)
    }

    /// The match as one machine's file shows it by itself.
    pub fn only(&self, peer: Peer) -> Option<Self> {
        Self::of(vec![self.timeline(peer)?.clone()]).ok()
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
            all.reduce(hull)
        })
    }

    /// Where the findings of a diagnosis may lie, beside its files. They are saved in the first.
    #[doc(hidden)]
    pub fn findings_paths(&self) -> impl Iterator<Item = PathBuf> {
        let files = self.timelines.iter().filter(|timeline| timeline.source.is_on_disk);
        // A folder holds one match's machines, but any number of packed matches.
        files.map(Timeline::path).map(|path| match Peer::of_file(path) {
            Some(_) => path.with_file_name(FINDINGS),
            None => path.with_extension(FINDINGS),
        })
    }

    /// The machines whose files are there, and too damaged to be read.
    #[doc(hidden)]
    pub fn unreadable_peers(&self) -> impl Iterator<Item = Peer> {
        self.unreadable.iter().filter_map(|error| Peer::of_file(error.path()))
    }

    /// A sentence for each file that is damaged or cut off, or whose recording an error ended.
    pub fn warnings(&self) -> Vec<String> {
        let unreadable = self.unreadable.iter().map(ToString::to_string);
        let mut all: Vec<_> =
            unreadable.chain(self.timelines.iter().filter_map(Timeline::warning)).collect();
        all.dedup();
        all
    }
}

/// Whether a file is a replay of which nothing is left, and not one that was given by mistake.
fn is_wrecked_replay(error: &ReplayError) -> bool {
    match error.problem() {
        Problem::NoHeader | Problem::CutOff => true,
        Problem::Empty | Problem::Foreign => Peer::of_file(error.path()).is_some(),
        _ => false,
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
        } else if is_replay(&path) {
            files.push(path);
        }
    }
    Ok(())
}
