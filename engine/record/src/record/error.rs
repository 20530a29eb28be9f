//! Why a recording cannot start, or has ended.

use std::io;
use std::path::PathBuf;

use crate::replay::shown;
use crate::schema::SchemaError;
use crate::sim::Tick;

/// What kept a recording from starting, or ended it. The game can go on either way.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordError {
    /// A setting is out of its range.
    #[error("{0}")]
    Setting(String),
    /// A value refuses to be serialised or breaks a limit, or a hint does not fit.
    #[error("the game's data cannot be recorded: {0}")]
    Schema(SchemaError),
    /// The calls cannot be those of a game's loop, so what follows could not be trusted.
    #[error("a call on tick {tick} is out of order: {problem}")]
    #[non_exhaustive]
    OutOfOrder {
        /// The recorder's tick then.
        tick: Tick,
        /// What was called, and what was expected.
        problem: String,
    },
    /// The replay cannot be written.
    #[error("cannot write {}: {error}", .path.as_deref().map_or("the replay".to_owned(), shown))]
    #[non_exhaustive]
    Write {
        /// The file, if it is one.
        path: Option<PathBuf>,
        /// What the system said.
        error: io::Error,
    },
}

// Not `#[from]`: as a source, it would be printed a second time in a chain of errors.
impl From<SchemaError> for RecordError {
    fn from(error: SchemaError) -> Self {
        Self::Schema(error)
    }
}
