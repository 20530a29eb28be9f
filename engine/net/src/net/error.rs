//! Defines the errors that stop a server or a client.

use crate::schema::SchemaError;
use crate::setting::BadSetting;

/// A fault of the set-up or the game. A bad packet is none: it is dropped and counted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NetError {
    /// A setting is out of its range.
    #[error("{0}")]
    Setting(String),
    /// One of the game's values cannot be turned into numbers, or back.
    #[error("the game's data cannot be sent or recorded: {0}")]
    Schema(#[from] SchemaError),
    /// Every slot, or the one asked for, is taken.
    #[error("the server is full")]
    Full,
    /// One input does not fit in a datagram.
    #[error("an input is larger than a datagram of {} bytes", super::MAX_DATAGRAM_BYTES)]
    #[non_exhaustive]
    InputTooLarge,
    /// Messages are sent faster than the server takes them.
    #[error("too many messages are waiting to be sent")]
    Backlog,
}

impl From<BadSetting> for NetError {
    fn from(bad: BadSetting) -> Self {
        Self::Setting(bad.to_string())
    }
}
