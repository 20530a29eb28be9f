//! Why steps cannot be run again, or fail a test when they are.

use std::path::PathBuf;

use crate::replay::{Peer, ReplayError, Timeline, shown};
use crate::report::Mismatch;
use crate::schema::{Path, SchemaError, printable};
use crate::sim::Tick;

/// The environment variable that makes [`Golden::assert`](crate::Golden::assert) bless.
pub(crate) const BLESS: &str = "RETICK_BLESS";

/// Why a timeline cannot be verified at all, or why a test that runs steps again has failed.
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
    /// A golden step gives something else than was recorded, under the same simulation version.
    #[error(
        "{}: on {peer}, {mismatch}. If that change is meant, raise the simulation version, \
         and then run the test with {BLESS}=1",
        shown(.path)
    )]
    #[non_exhaustive]
    Changed {
        /// The replay.
        path: PathBuf,
        /// The machine whose step it is.
        peer: Peer,
        /// The tick, the field and both values.
        mismatch: Box<Mismatch>,
    },
    /// A golden replay is missing, or of another simulation version.
    #[error("{}: {why}; run the test with {BLESS}=1 to record it", shown(.path))]
    #[non_exhaustive]
    Unblessed {
        /// The replay.
        path: PathBuf,
        /// What is the matter with it.
        why: String,
    },
    /// More than one golden replay has failed.
    #[error("{} replays fail:{}", .failures.len(), indented(.failures))]
    #[non_exhaustive]
    Several {
        /// Each replay's first failure.
        failures: Vec<VerifyError>,
    },
    /// A step gave two results.
    #[error("tick {tick} does not repeat. {how}")]
    #[non_exhaustive]
    Unrepeatable {
        /// The step's tick. It is 0 if the start differs.
        tick: Tick,
        /// The first field that differs: one of the state, or `events[N]`.
        path: Path,
        /// Both values, and what to try, as sentences.
        how: String,
    },
    /// One of the game's values cannot be saved or loaded.
    #[error("the game's data cannot be recorded: {0}")]
    Schema(#[from] SchemaError),
}

fn indented(failures: &[VerifyError]) -> String {
    failures.iter().fold(String::new(), |lines, failure| lines + "\n  " + &failure.to_string())
}

/// Every value, or else every failure. A single failure is given as it is.
pub(crate) fn gather<T>(
    results: impl IntoIterator<Item = Result<T, VerifyError>>,
) -> Result<Vec<T>, VerifyError> {
    let (mut values, mut failures) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(failure) => failures.push(failure),
        }
    }
    match failures.len() {
        0 => Ok(values),
        1 => Err(failures.remove(0)),
        _ => Err(VerifyError::Several { failures }),
    }
}

pub(crate) fn misfit(timeline: &Timeline) -> impl Fn(SchemaError) -> VerifyError {
    |error| timeline.unusable(format!("it does not fit this game: {error}")).into()
}
