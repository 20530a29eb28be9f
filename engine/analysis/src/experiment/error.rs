//! Why steps cannot be run again at all.

use std::path::PathBuf;

use crate::replay::{ReplayError, Timeline, shown};
use crate::schema::{SchemaError, printable};

/// Why a timeline cannot be verified at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VerifyError {
    /// It cannot be read.
    #[error(transparent)]
    Replay(#[from] ReplayError),
    /// It is of another game.
    #[error("{}: this is a replay of `{}`, not of `{expected}`", shown(.path), printable(.found))]
    #[non_exhaustive]
    OtherGame {
        /// The file.
        path: PathBuf,
        /// The file's game.
        found: String,
        /// This game.
        expected: &'static str,
    },
    /// It is of another version of the simulation.
    #[error(
        "{}: it was recorded with simulation version {found}, and this is version {expected}; \
         it still opens, but only its own version can run it again",
        shown(.path)
    )]
    #[non_exhaustive]
    OtherVersion {
        /// The file.
        path: PathBuf,
        /// The file's version.
        found: u32,
        /// This build's.
        expected: u32,
    },
}

pub(crate) fn misfit(timeline: &Timeline) -> impl Fn(SchemaError) -> VerifyError {
    |error| timeline.unusable(format!("it does not fit this game: {error}")).into()
}
