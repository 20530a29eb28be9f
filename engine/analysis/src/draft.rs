//! Replaces files without putting the old ones at risk: the new are written beside them, under a
//! hidden name that readers pass over, and take their places only once they are whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempDir, TempPath};

use crate::replay::{EVIDENCE_FOLDER, FINDINGS, Peer};

/// What a summary's file has in place of the extension of the findings'.
pub(crate) const SUMMARY_EXTENSION: &str = "summary";
const HIDDEN_PREFIX: &str = ".retick-";

/// Gives `path` these contents, or fails and leaves it as it was.
#[doc(hidden)]
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    FileDraft::new(path, true)?.write(|out| out.write_all(bytes))
}

/// Writes `bytes` beside `path` and closes the file, so that any number can wait to be persisted.
pub(crate) fn stage_file(path: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    let mut draft = FileDraft::new(path, true)?.draft;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    Ok(draft.into_temp_path())
}

/// A file that is to take the place of `path`. Dropping it discards it.
pub struct FileDraft<'a> {
    path: &'a Path,
    replace: bool,
    draft: NamedTempFile,
}

impl<'a> FileDraft<'a> {
    /// # Errors
    /// If no file can be made there, or without `replace` if the path is taken.
    pub fn new(path: &'a Path, replace: bool) -> io::Result<Self> {
        if path.exists() && !path.is_file() {
            return Err(io::Error::other("it is not a file"));
        } else if !replace && path.symlink_metadata().is_ok() {
            return Err(io::Error::new(ErrorKind::AlreadyExists, "it exists already"));
        }
        let folder = path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
        // A file of our own making has the usual permissions, and not those of a secret.
        let create = |path: &Path| File::create_new(path);
        let draft = tempfile::Builder::new().prefix(HIDDEN_PREFIX).make_in(folder, create)?;
        Ok(Self { path, replace, draft })
    }

    /// Has `write` fill it, and then moves it into its place.
    ///
    /// # Errors
    /// If `write` or the disk fails, or without `replace` if the path has been taken meanwhile.
    pub fn write<T>(self, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        let Self { path, replace, draft } = self;
        let mut out = BufWriter::new(draft.as_file());
        let written = write(&mut out)?;
        // Some file systems report a full disk only here.
        out.into_inner().map_err(io::IntoInnerError::into_error)?.sync_all()?;
        let moved = if replace { draft.persist(path) } else { draft.persist_noclobber(path) };
        moved.map(|_| written).map_err(|refusal| refusal.error)
    }
}

/// A match that is being written to replace the one in a folder. Dropping it discards the new match.
#[derive(Debug)]
pub struct MatchDraft {
    folder: PathBuf,
    draft: TempDir,
}

impl MatchDraft {
    /// Makes a hidden folder inside `folder`.
    ///
    /// # Errors
    /// If that fails.
    pub fn new(folder: &Path) -> io::Result<Self> {
        let draft = tempfile::Builder::new().prefix(HIDDEN_PREFIX).tempdir_in(folder)?;
        Ok(Self { folder: folder.to_owned(), draft })
    }

    /// The files that make up the match in `folder`: those that are named as a machine's replay,
    /// there and among its evidence.
    ///
    /// # Errors
    /// If the folder cannot be read.
    pub fn replays_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
        let list = |folder: &Path| {
            let paths = folder.read_dir()?.map(|entry| Ok(entry?.path()));
            let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
            paths.retain(|path| Peer::of_file(path).is_some() && !path.is_dir());
            paths.sort();
            io::Result::Ok(paths)
        };
        Ok([list(folder)?, list(&folder.join(EVIDENCE_FOLDER)).unwrap_or_default()].concat())
    }

    /// Where to write the new replays.
    pub fn path(&self) -> &Path {
        self.draft.path()
    }

    /// Puts the new replays in place of the earlier match and its findings. Other files stay.
    ///
    /// # Errors
    /// If a file cannot be moved. The earlier match is then put back.
    pub fn commit(mut self) -> io::Result<()> {
        let mut earlier = Self::replays_in(&self.folder)?;
        let is_replacing = !earlier.is_empty();
        let findings = self.folder.join(FINDINGS);
        let beside = [findings.with_extension(SUMMARY_EXTENSION), findings];
        earlier.extend(beside.into_iter().filter(|it| is_replacing && it.exists()));
        let aside = |(number, old)| (old, self.path().join(format!("earlier-{number}")));
        let mut moves: Vec<_> = earlier.into_iter().enumerate().map(aside).collect();
        for new in Self::replays_in(self.path())? {
            if is_replacing {
                File::options().write(true).open(&new)?.sync_all()?;
            }
            let name = new.strip_prefix(self.path()).map_err(|_| ErrorKind::InvalidInput)?;
            let place = self.folder.join(name);
            place.parent().map_or(Ok(()), fs::create_dir_all)?;
            moves.push((new, place));
        }
        for (done, (from, to)) in moves.iter().enumerate() {
            if let Err(error) = fs::rename(from, to) {
                let undo = moves[..done].iter().rev().map(|(from, to)| fs::rename(to, from));
                // What cannot be put back must not go with the draft.
                self.draft.disable_cleanup(undo.filter(Result::is_err).count() > 0);
                return Err(error);
            }
        }
        Ok(())
    }
}
