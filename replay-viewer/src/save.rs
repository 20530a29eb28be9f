//! Saves a file through a [`FileDraft`], with errors that name it.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, bail};
use retick::analysis::Pack;
use retick::internal::analysis::{FileDraft, Packed};
use retick::replay::{Replay, Timeline};

use crate::words;

pub(crate) fn failed(path: &Path) -> String {
    format!("cannot write {}", words::path(path))
}

/// Writes beside `path`, and renames only once `write` has succeeded.
pub(crate) fn atomically<T>(
    path: &Path,
    replace: bool,
    write: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> anyhow::Result<T> {
    FileDraft::new(path, replace).and_then(|draft| draft.write(write)).with_context(|| failed(path))
}

/// Refuses an output that is one of the inputs, under whatever name.
pub(crate) fn spare<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    output: &Path,
) -> anyhow::Result<()> {
    if let Ok(target) = output.canonicalize()
        && inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == target))
    {
        bail!("{} is being read; write to another file", words::path(output));
    }
    Ok(())
}

/// Packs `replay` into `path`.
pub(crate) fn pack(
    replay: &Replay,
    pack: &Pack,
    path: &Path,
    replace: bool,
) -> anyhow::Result<Packed> {
    spare(replay.timelines().iter().map(Timeline::path), path)?;
    atomically(path, replace, |out| pack.write(replay, out).map_err(io::Error::other))
}
