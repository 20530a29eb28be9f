//! Defines the errors of hosting, joining and playing over UDP.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use crate::net::NetError;
use crate::schema::printable;

/// What ends or prevents a match over UDP. Each prints as a sentence for a player.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum UdpError {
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
    /// The server plays something else.
    #[error("the server plays `{}`, not `{ours}`", printable(.theirs))]
    #[non_exhaustive]
    OtherGame {
        /// The server's game.
        theirs: String,
        /// This one.
        ours: &'static str,
    },
    /// The server has another version of the simulation.
    #[error("the server has version {theirs} of the game, and this is version {ours}")]
    #[non_exhaustive]
    OtherVersion {
        /// The server's version.
        theirs: u32,
        /// This one.
        ours: u32,
    },
    /// The versions agree, but the game's types or the engine's protocol do not.
    #[error("the server has another build of the game, whose data does not fit this one")]
    #[non_exhaustive]
    OtherBuild,
    /// The server is private, and the client has no token.
    #[error("the server is private, and joining it takes a token")]
    TokenNeeded,
    /// The token is of no use here, for this reason.
    #[error("the token {0}")]
    BadToken(TokenFault),
    /// A text is not a key.
    #[error("a key is 64 hex digits, not all of them 0")]
    BadKey,
    /// People have every seat.
    #[error("the server is full")]
    Full,
    /// The game's rules and map are too large to send.
    #[error("the game's rules are larger than {} bytes", super::rules::MAX_BYTES)]
    #[non_exhaustive]
    RulesTooLarge,
    /// The server has ended the match.
    #[error("the server ended the match")]
    Ended,
    /// The server has given up on this client.
    #[error("the server dropped this client, because it had not heard from it")]
    Dropped,
    /// The server has been silent for so long.
    #[error("the server is gone: it has been silent for {} s", .0.as_secs())]
    Vanished(Duration),
    /// The server or the client failed.
    #[error(transparent)]
    Net(#[from] NetError),
}

/// Why a token is of no use. It prints as the rest of a sentence about the token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TokenFault {
    /// Its text or its contents are not a token's.
    #[error("is damaged or incomplete")]
    Damaged,
    /// Its lifetime is over.
    #[error("has expired")]
    Expired,
    /// It names another game, or another version of this one.
    #[error("was issued for another game or version")]
    OtherGame,
    /// The server has no key, and a client with a token does not settle for that.
    #[error("is for a private server, and this one is open")]
    OpenServer,
    /// It has had its seat, or the server cannot open it.
    #[error("was not accepted: it has been used before, or was issued with another key")]
    Refused,
}

impl UdpError {
    pub(super) fn socket(address: SocketAddr) -> impl Fn(io::Error) -> Self {
        move |error| match error.kind() {
            io::ErrorKind::AddrInUse => Self::PortInUse(address),
            _ => Self::Socket { address, error },
        }
    }
}
