//! Defines the errors that prevent or end a match, however it is played.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use crate::replay::{ReplayError, shown};
use crate::schema::{Difference, SchemaError, Value};
use crate::setting::BadSetting;
use crate::sim::Tick;

/// Why a match cannot start or go on: with a server or among peers, over UDP or in the lab.
///
/// Each prints as a sentence. A bad packet is no error: it is dropped and counted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MatchError {
    /// A setting, a scenario, a scene or a key is unusable. A scenario's file and line are named.
    #[error("{0}")]
    Setting(String),
    /// One of the game's values cannot be turned into numbers, or back.
    #[error("the game's data cannot be sent or recorded: {0}")]
    Schema(#[from] SchemaError),
    /// One input does not fit in a datagram or, among peers, in the fixed size that ggrs needs.
    #[error("an input is larger than {max_bytes} bytes")]
    #[non_exhaustive]
    InputTooLarge {
        /// The limit.
        max_bytes: usize,
    },
    /// Messages are sent faster than the server takes them.
    #[error("too many messages are waiting to be sent")]
    Backlog,
    /// Every slot, or the one asked for, is taken.
    #[error("the server is full")]
    Full,
    /// The other machine has another game, version or build, or is set up for another match.
    #[error("{0}")]
    Incompatible(String),

    /// Another program has the port.
    #[error("cannot listen on {0}: the port is in use")]
    PortInUse(SocketAddr),
    /// The system refuses a socket for this address.
    #[error("cannot use the address {address}: {error}")]
    #[non_exhaustive]
    Socket {
        /// The address.
        address: SocketAddr,
        /// What the system said.
        error: io::Error,
    },
    /// Nothing answered, or the answers stopped before the client had joined.
    #[error("no server answers at {0}")]
    NoAnswer(SocketAddr),
    /// The server is private, and the client has no token.
    #[error("the server is private, and joining it takes a token")]
    TokenNeeded,
    /// The token is damaged, expired or used, or is for another server, game or version.
    #[error("the token {0}")]
    BadToken(&'static str),
    /// The server has ended the match.
    #[error("the server ended the match")]
    Ended,
    /// The server has given up on this client.
    #[error("the server dropped this client, because it had not heard from it")]
    Dropped,
    /// The server has been silent for so long.
    #[error("the server is gone: it has been silent for {} s", .0.as_secs())]
    Vanished(Duration),

    /// In a sync test, a step gave two results.
    #[error(
        "tick {tick} does not repeat: {} was {}, and after a rollback {}",
        .field.path, Value::text_of(&.field.left), Value::text_of(&.field.right)
    )]
    #[non_exhaustive]
    Unrepeatable {
        /// The step's tick.
        tick: Tick,
        /// The first field that differs, with the first result on the left.
        field: Box<Difference>,
    },
    /// ggrs refused.
    #[cfg(feature = "ggrs")]
    #[error("ggrs: {0}")]
    Ggrs(#[from] ggrs::GgrsError),

    /// The lab's folder holds replays already.
    #[error("{} exists already", shown(.0))]
    Exists(PathBuf),
    /// The lab cannot write a replay.
    #[error("cannot write {}: {error}", shown(.path))]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
    /// The lab cannot read back what it has recorded.
    #[error(transparent)]
    Replay(#[from] ReplayError),
    /// The lab has played the match, but this fault was not planted.
    #[error(
        "the fault {0} never fired: that machine did not step that tick, or had no such field then"
    )]
    FaultNeverFired(String),
}

impl MatchError {
    #[cfg(feature = "udp")]
    pub(crate) fn socket(address: SocketAddr) -> impl Fn(io::Error) -> Self {
        move |error| match error.kind() {
            io::ErrorKind::AddrInUse => Self::PortInUse(address),
            _ => Self::Socket { address, error },
        }
    }

    /// The versions agree, but the game's types or the engine's protocol do not.
    #[cfg(feature = "udp")]
    pub(crate) fn other_build() -> Self {
        let why = "the server has another build of the game, whose data does not fit this one";
        Self::Incompatible(why.to_owned())
    }
}

impl From<BadSetting> for MatchError {
    fn from(bad: BadSetting) -> Self {
        Self::Setting(bad.to_string())
    }
}
