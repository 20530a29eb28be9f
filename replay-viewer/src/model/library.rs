//! The matches that were recorded on this computer, and which files make up one.

use std::path::{Path, PathBuf};

use retick::internal::analysis::size_of_files;
use retick::internal::replay::{Replay, ReplayError, is_replay};
use retick::schema::printable;
use retick::{Entity, Tick};

use super::names::Names;
use super::reader::Reader;
use super::task::Feed;
use crate::words;

/// The `open` match together with `more` of its files. `None` if those take its place instead: they
/// are of another match, or have all of its machines, as a clip of it does.
pub(crate) fn joined(open: Option<&Replay>, more: &Replay) -> Result<Option<Replay>, ReplayError> {
    let is_same = |open: &&Replay| {
        let (this, that) = (open.header(), more.header());
        (this.match_id, &this.game) == (that.match_id, &that.game)
    };
    let has_others =
        |open: &&Replay| open.timelines().iter().any(|it| more.timeline(it.peer()).is_none());
    open.filter(is_same).filter(has_others).map(|open| more.join(open)).transpose()
}

/// A match, or why its files cannot be read. All text is safe to print.
#[derive(Clone, Debug)]
pub(crate) struct LibraryEntry {
    pub(crate) path: PathBuf,
    pub(crate) name: String,
    pub(crate) summary: Result<Summary, String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Summary {
    started: Option<u64>,
    /// The cells under [`COLUMNS`].
    pub(crate) cells: [String; COLUMNS.len()],
}

const MAX_NAMES: usize = 256;
pub(crate) const COLUMNS: [&str; 6] = ["Date", "Game", "Players", "Length", "Result", "Size"];

impl Summary {
    fn read(path: &Path) -> Result<Self, ReplayError> {
        let replay = Replay::open(path)?;
        let (header, ticks) = (replay.header(), replay.ticks());
        let reader = Reader::new(replay.clone());
        let track = reader.index.track(header.peer).expect("the header is a timeline's");
        let (mut players, mut result) = (0, Vec::new());
        // Those who were there at half-time may have left by the end.
        let [first, last] = ticks.map_or([0.0; 2], |t| [t.start().0.into(), t.end().0.into()]);
        for moment in [f64::midpoint(first, last), last] {
            let Some(state) = track.world(moment)? else { continue };
            let entities = header.state.entities(&state).into_iter();
            players = players.max(entities.filter(|(e, _)| matches!(e, Entity::Player(_))).count());
            result = reader.readouts(&state);
        }
        let mut names = Names::default();
        for tick in [last, f64::midpoint(first, last), first].map(|moment| Tick(moment as u32)) {
            let known = track.records((tick, tick), |it| &it.names, |_| true)?;
            known.iter().for_each(|name| names.learn(name));
        }
        let names: Vec<_> = names.all().map(|(_, name)| name).take(MAX_NAMES).collect();
        let colon = if names.is_empty() { "" } else { ": " };
        let recorded = replay.timelines().iter().filter(|t| t.peer().player().is_some()).count();
        let length = words::clock((last - first) / f64::from(header.tick_rate));
        let cells = [
            header.started.map_or("simulated".to_owned(), words::date),
            printable(&header.game).into_owned(),
            format!("{}{colon}{}", players.max(recorded), names.join(", ")),
            if replay.warnings().is_empty() { length } else { format!("{length}, cut off") },
            format!("{:.200}", result.join(" · ")),
            words::bytes(size_of_files(&replay)),
        ];
        Ok(Self { started: header.started, cells })
    }
}

#[derive(Default)]
pub(crate) struct Library {
    pub(crate) folder: Option<PathBuf>,
    pub(crate) search: String,
    /// Newest first.
    entries: Vec<LibraryEntry>,
    feed: Feed<LibraryEntry>,
}

impl Library {
    pub(crate) fn read(folder: Option<PathBuf>) -> Self {
        let listing = folder.clone();
        let feed = Feed::spawn(async move |sender| {
            let paths = listing.iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
            for path in paths.map(|entry| entry.path()) {
                let name = words::path(Path::new(path.file_name().unwrap_or_default()));
                if !name.starts_with('.') && (is_replay(&path) || path.is_dir()) {
                    let summary = Summary::read(&path).map_err(|e| e.problem().to_string());
                    if sender.send(LibraryEntry { path, name, summary }).is_err() {
                        return;
                    }
                }
            }
        });
        Self { folder, feed, ..Self::default() }
    }

    pub(crate) fn poll(&mut self) {
        let key = |e: &LibraryEntry| (e.summary.as_ref().ok().map(|s| s.started), e.name.clone());
        while let Some(entry) = self.feed.poll() {
            let position = self.entries.partition_point(|other| key(other) > key(&entry));
            self.entries.insert(position, entry);
        }
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.feed.is_open()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The entries that hold every word of the search.
    pub(crate) fn found(&self) -> Vec<&LibraryEntry> {
        let search = self.search.to_lowercase();
        let matches = |entry: &&LibraryEntry| {
            let cells = entry.summary.iter().flat_map(|summary| &summary.cells);
            search.split_whitespace().all(|word| {
                cells.clone().chain([&entry.name]).any(|text| text.to_lowercase().contains(word))
            })
        };
        self.entries.iter().filter(matches).collect()
    }
}
