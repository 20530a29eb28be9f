//! Defines the errors that stop a peer.

use std::io;
use std::path::PathBuf;

use crate::record::RecordError;
use crate::replay::{Peer, shown};
use crate::schema::{Difference, SchemaError, Value};
use crate::setting::BadSetting;
use crate::sim::Tick;

/// A fault of the set-up or the game. Lost packets and lost peers are none.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum P2pError {
    /// A setting is out of its range, or the seats do not fit together.
    #[error("{0}")]
    Setting(String),
    /// One of the game's values cannot be turned into numbers, or back.
    #[error("the game's data cannot be sent or recorded: {0}")]
    Schema(#[from] SchemaError),
    /// One input is too large for ggrs, whose inputs have a fixed size.
    #[error("an input is larger than {} bytes", super::input::CAPACITY)]
    #[non_exhaustive]
    InputTooLarge,
    /// Another machine is set up for another match.
    #[error("cannot play with {peer}: {why}")]
    #[non_exhaustive]
    Incompatible {
        /// The machine that was expected at its address.
        peer: Peer,
        /// What differs.
        why: String,
    },
    /// In a [`SyncTest`](super::SyncTest), a step gave two results.
    #[error(
        "tick {tick} does not repeat: {} was {}, and after a rollback {}",
        .field.path, shown_value(&.field.left), shown_value(&.field.right)
    )]
    #[non_exhaustive]
    Unrepeatable {
        /// The step's tick.
        tick: Tick,
        /// The first field that differs, with the first result on the left.
        field: Box<Difference>,
    },
    /// A replay cannot be written.
    #[error("cannot write {}: {error}", shown(.path))]
    #[non_exhaustive]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
    /// A recording has ended for another reason.
    #[error(transparent)]
    Record(RecordError),
    /// ggrs refused.
    #[error("ggrs: {0}")]
    Ggrs(#[from] ggrs::GgrsError),
}

impl From<BadSetting> for P2pError {
    fn from(bad: BadSetting) -> Self {
        Self::Setting(bad.to_string())
    }
}

impl From<RecordError> for P2pError {
    fn from(error: RecordError) -> Self {
        match error {
            RecordError::Setting(problem) => Self::Setting(problem),
            RecordError::Schema(error) => Self::Schema(error),
            RecordError::Write { path: Some(path), error, .. } => Self::Write { path, error },
            other => Self::Record(other),
        }
    }
}

fn shown_value(value: &Option<Value>) -> String {
    value.as_ref().map_or("nothing".to_owned(), Value::to_string)
}
