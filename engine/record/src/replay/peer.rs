//! The names of the machines in a match.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::schema::{PlayerId, printable};

/// A machine: `server`, `client0`, `peer1` or `spectator0`.
///
/// A later user of a slot has its generation in the name, as in `client0.1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Peer {
    /// The authority of a client/server match.
    Server,
    /// The client of this player.
    Client(PlayerId),
    /// The peer-to-peer machine of the player in this slot.
    P2p(u8),
    /// A machine that watches a peer-to-peer match.
    Spectator(u8),
}

impl Peer {
    /// The machine whose replay `file` is named as, such as `peer0.retick`, in any letter case.
    pub fn of_file(file: &Path) -> Option<Self> {
        file.file_stem().filter(|_| super::is_replay(file))?.to_str()?.parse().ok()
    }

    /// What its replay is called in a match's folder, such as `peer0.retick`.
    pub fn file_name(self) -> String {
        format!("{self}.{}", super::EXTENSION)
    }

    /// Who plays on this machine.
    pub const fn player(self) -> Option<PlayerId> {
        match self {
            Self::Client(player) => Some(player),
            Self::P2p(slot) => Some(PlayerId::new(slot)),
            Self::Server | Self::Spectator(_) => None,
        }
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::Server => "server".to_owned(),
            Self::Client(player) => format!("client{player}"),
            Self::P2p(slot) => format!("peer{slot}"),
            Self::Spectator(number) => format!("spectator{number}"),
        })
    }
}

/// A text that names no [`Peer`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{}` is not a peer; peers are named server, client0, client1, … or peer0, peer1, …", printable(.0))]
pub struct UnknownPeer(String);

impl FromStr for Peer {
    type Err = UnknownPeer;

    fn from_str(text: &str) -> Result<Self, UnknownPeer> {
        let name = text.trim().to_ascii_lowercase();
        let (kind, number) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        let client = || {
            let (slot, generation) = number.split_once('.').unwrap_or((number, "0"));
            let (slot, generation) = (slot.parse::<u8>().ok()?, generation.parse::<u16>().ok()?);
            Some(PlayerId::from_bits(u32::from(generation) << 8 | u32::from(slot)))
        };
        let peer = match kind {
            "" if name == "server" => Some(Self::Server),
            "client" => client().map(Self::Client),
            "peer" => number.parse().ok().map(Self::P2p),
            "spectator" => number.parse().ok().map(Self::Spectator),
            _ => None,
        };
        peer.ok_or_else(|| UnknownPeer(text.chars().take(40).collect()))
    }
}

impl TryFrom<String> for Peer {
    type Error = UnknownPeer;

    fn try_from(name: String) -> Result<Self, UnknownPeer> {
        name.parse()
    }
}

impl From<Peer> for String {
    fn from(peer: Peer) -> Self {
        peer.to_string()
    }
}
