//! Saves a file through a [`FileDraft`], with errors that name it.

use std::io::{BufWriter, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, bail};
use retick::analysis::Pack;
use retick::internal::analysis::{FileDraft, Packed};
use retick::replay::{Replay, Timeline};

use crate::words;

/// Fails as [`atomically`] would before it writes, and leaves nothing behind.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn check(path: &Path, replace: bool) -> anyhow::Result<()> {
    begin(path, replace).map(drop)
}

fn begin(path: &Path, replace: bool) -> anyhow::Result<FileDraft<'_>> {
    if path.exists() && !path.is_file() {
        bail!("{}: it is not a file", failed(path));
    } else if !replace && path.symlink_metadata().is_ok() {
        bail!(exists(path));
    }
    FileDraft::new(path).with_context(|| failed(path))
}

pub(crate) fn failed(path: &Path) -> String {
    format!("cannot write {}", words::path(path))
}

fn exists(path: &Path) -> String {
    format!("{} exists already", words::path(path))
}

/// Writes beside `path`, and renames only once `write` has succeeded.
pub(crate) fn atomically<T>(
    path: &Path,
    replace: bool,
    write: impl FnOnce(&mut dyn Write) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let mut draft = begin(path, replace)?;
    let mut out = BufWriter::new(draft.file());
    let result = write(&mut out)?;
    let flushed = out.into_inner().map(drop).map_err(|refusal| refusal.into_error());
    match flushed.and_then(|()| draft.commit(replace)) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => bail!(exists(path)),
        committed => committed.map(|()| result).with_context(|| failed(path)),
    }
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
    atomically(path, replace, |out| Ok(pack.write(replay, out)?))
}
