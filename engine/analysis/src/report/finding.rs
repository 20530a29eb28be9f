//! The things in a match that deserve a look.

use serde::{Deserialize, Serialize};

use super::correction::Correction;
use super::desync::Desync;
use crate::replay::Peer;
use crate::sim::{ShotId, Tick};

/// Something that went wrong, or looked so to a player. It prints as a sentence or two.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "few are kept, and most are passed on at once")]
pub enum Finding {
    /// A bug: equal premises gave different results. Or a suspect, if it is not
    /// [proven](Desync::is_proven).
    Desync(Desync),
    /// A prediction was wrong.
    Correction(Correction),
    /// A screen and the server disagreed about a shot.
    Dispute(Dispute),
}

impl Finding {
    /// The machine and the tick at which to look.
    pub fn place(&self) -> (Peer, Tick) {
        match self {
            Self::Desync(desync) => (desync.suspect(), desync.tick),
            Self::Correction(correction) => (correction.peer, correction.since),
            Self::Dispute(dispute) => (dispute.peer, dispute.tick),
        }
    }
}

/// A shot about which a screen and the server disagree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Dispute {
    /// Whose screen misled.
    pub peer: Peer,
    /// The tick of the server's deciding test, or else of what the screen showed.
    pub tick: Tick,
    /// Which shot.
    pub shot: ShotId,
    /// In what way.
    pub kind: DisputeKind,
    /// What the records show of why, as a clause.
    pub evidence: String,
}

/// How a screen misled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DisputeKind {
    /// The shooter saw a hit that did not count.
    DeniedHit,
    /// The victim saw a shot pass, and was hit.
    FalseDodge,
    /// The victim was hit by a shot that they never saw coming.
    UnseenHit,
}

/// Something that happened to a machine, or that a person marked. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Incident {
    /// When.
    pub tick: Tick,
    /// Whom it is about.
    pub peer: Peer,
    /// What.
    pub kind: IncidentKind,
    /// A mark's text. It may come from a stranger.
    pub text: Option<String>,
}

/// What an [`Incident`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum IncidentKind {
    /// Another machine gave up on it.
    TimedOut,
    /// Its player left.
    Left,
    /// It marked the moment.
    Bookmark,
    /// Its game reported that checksums differ.
    Checksums,
    /// Its game told the recorder something that proved untrue.
    Warning,
}
