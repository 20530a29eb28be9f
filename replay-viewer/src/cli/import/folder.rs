//! The folder that replays are imported into. A match of several rounds has a folder for each.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use retick::internal::analysis::MatchDraft;

const ROUND_PREFIX: &str = "round-";

pub(super) fn of_round(folder: &Path, round: u32) -> PathBuf {
    folder.join(format!("{ROUND_PREFIX}{round}"))
}

/// The folders of rounds in `folder`.
fn rounds_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let is_round = |path: &PathBuf| {
        let number = path.file_name().and_then(|it| it.to_str()?.strip_prefix(ROUND_PREFIX));
        number.is_some_and(|number| number.parse::<u32>().is_ok()) && path.is_dir()
    };
    let paths = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    Ok(paths.collect::<io::Result<Vec<_>>>()?.into_iter().filter(is_round).collect())
}

/// The replays of the match in `folder`, and of its rounds.
pub(super) fn replays_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut all = MatchDraft::replays_in(folder)?;
    for round in rounds_in(folder)? {
        all.extend(MatchDraft::replays_in(&round)?);
    }
    Ok(all)
}

fn move_replays(from: &Path, to: &Path) -> io::Result<()> {
    for replay in MatchDraft::replays_in(from)? {
        fs::rename(&replay, to.join(replay.file_name().unwrap_or_default()))?;
    }
    Ok(())
}

/// Puts the match in `draft`, with its rounds, in place of that in `folder` and all of its rounds.
pub(super) fn replace(folder: &Path, draft: MatchDraft) -> io::Result<()> {
    let mut earlier = rounds_in(folder)?;
    for new in rounds_in(draft.path())? {
        let place = folder.join(new.file_name().unwrap_or_default());
        fs::create_dir_all(&place)?;
        let round = MatchDraft::new(&place)?;
        move_replays(&new, round.path())?;
        round.commit()?;
        earlier.retain(|old| *old != place);
    }
    draft.commit()?;
    for old in earlier {
        MatchDraft::new(&old)?.commit()?;
        // It is empty, or else this leaves it alone.
        _ = fs::remove_dir(old);
    }
    Ok(())
}

/// Hands out the folder of each round while the replays are written.
pub(super) struct Rounds<'a> {
    root: &'a Path,
    /// The latest that any machine has begun.
    latest: Mutex<u32>,
}

impl<'a> Rounds<'a> {
    pub(super) fn new(root: &'a Path) -> Self {
        Self { root, latest: Mutex::new(1) }
    }

    /// Has `create` make a file in the folder of `round`, and tells it whether the round is new.
    /// The first round moves into a folder of its own when a second begins.
    pub(super) fn create<T>(
        &self,
        round: u32,
        create: impl FnOnce(&Path, bool) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let is_new = round > *latest;
        if is_new && *latest == 1 {
            fs::create_dir_all(of_round(self.root, 1))?;
            move_replays(self.root, &of_round(self.root, 1))?;
        }
        *latest = round.max(*latest);
        let folder = if *latest == 1 { self.root.to_owned() } else { of_round(self.root, round) };
        fs::create_dir_all(&folder)?;
        create(&folder, is_new)
    }
}
