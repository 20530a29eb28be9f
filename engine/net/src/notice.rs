//! Defines the news that a host or a peer has for its user.

use std::net::SocketAddr;

use crate::replay::Peer;
use crate::sim::{PlayerId, Tick};

/// Something that a player, or whoever runs a server, should be told. A host's own bots come and
/// go without one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// A client took a seat on a host.
    #[non_exhaustive]
    Joined {
        /// Whom it plays.
        player: PlayerId,
        /// Where it is.
        address: SocketAddr,
    },
    /// A client said goodbye. Or a peer is out of the match, from the same tick on every machine
    /// that goes on.
    #[non_exhaustive]
    Left {
        /// Who.
        player: PlayerId,
        /// The first tick without them.
        tick: Tick,
    },
    /// A client fell silent, and lost its seat. Or a peer did, here or for another, and a player
    /// then leaves.
    #[non_exhaustive]
    TimedOut {
        /// Which.
        peer: Peer,
    },
    /// A peer's checksum differs, for the first time. The replays of both say where and why.
    #[non_exhaustive]
    Desync {
        /// Whose.
        peer: Peer,
        /// The tick that was compared. The desync may be older.
        tick: Tick,
    },
}
