//! Saves a file atomically: it appears whole or not at all.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, bail};
use retick::analysis::Pack;
use retick::internal::analysis::Packed;
use retick::replay::{Replay, Timeline};
use tempfile::NamedTempFile;

use crate::words;

/// Fails as [`whole`] would before it writes, and leaves nothing behind.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn check(path: &Path, replace: bool) -> anyhow::Result<()> {
    begin(path, replace).map(drop)
}

/// An empty file beside `path`, which goes when it is dropped.
fn begin(path: &Path, replace: bool) -> anyhow::Result<NamedTempFile> {
    if path.exists() && !path.is_file() {
        bail!("{}: it is not a file", failed(path));
    } else if !replace && path.symlink_metadata().is_ok() {
        bail!(exists(path));
    }
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    // A file of our own making has the usual permissions, and not those of a secret.
    let partial =
        tempfile::Builder::new().prefix(".retick-").make_in(folder, |p| File::create_new(p));
    partial.with_context(|| failed(path))
}

pub(crate) fn failed(path: &Path) -> String {
    format!("cannot write {}", words::path(path))
}

fn exists(path: &Path) -> String {
    format!("{} exists already", words::path(path))
}

/// Writes beside `path`, and renames only once `write` has succeeded.
pub(crate) fn whole<T>(
    path: &Path,
    replace: bool,
    write: impl FnOnce(&mut dyn Write) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let partial = begin(path, replace)?;
    let mut out = BufWriter::new(partial.as_file());
    let result = write(&mut out)?;
    out.flush().and_then(|()| partial.as_file().sync_all()).with_context(|| failed(path))?;
    drop(out);
    match if replace { partial.persist(path) } else { partial.persist_noclobber(path) } {
        Ok(_) => Ok(result),
        Err(refusal) if refusal.error.kind() == ErrorKind::AlreadyExists => bail!(exists(path)),
        Err(refusal) => Err(refusal.error).with_context(|| failed(path)),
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
    whole(path, replace, |out| Ok(pack.write(replay, out)?))
}
