//! Defines the wire format: inputs go up, and snapshots come down.
//!
//! Every encoding is exact. Counters go at their full value in a code that
//! grows with them, so nothing wraps. A decoder does work in proportion to
//! stated limits, and gives a [`Rejected`] for anything that it cannot use.

mod baseline;
mod bits;
mod delta;
mod input;
mod lanes;
mod parts;
mod runs;
mod snapshot;

pub(super) use input::{InputPacket, SampledInput};
pub(super) use lanes::{
    client_channel, decode_message, decode_whole_snapshot, encode_message, encode_whole_snapshot,
    server_channel,
};
pub(super) use parts::{Assembler, split};
pub(super) use snapshot::{
    Bases, DecodedSnapshot, QueueStatus, RemotePlayer, SnapshotCodec, SnapshotWorld,
};

use crate::replay::Traffic;

/// How many of its latest inputs each side keeps as bases for the next ones.
pub(super) const INPUT_HISTORY: u32 = 256;
/// How long each side keeps snapshots as bases for the next ones.
pub(super) const SNAPSHOT_HISTORY_SECONDS: u32 = 2;

/// Why a datagram is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rejected {
    /// No honest peer sends it.
    Malformed,
    /// It has been overtaken, or came before.
    Stale,
}

impl Rejected {
    pub(super) fn count(self, traffic: &mut Traffic) {
        match self {
            Self::Malformed => traffic.malformed += 1,
            Self::Stale => traffic.stale += 1,
        }
    }
}

impl From<crate::schema::SchemaError> for Rejected {
    fn from(_: crate::schema::SchemaError) -> Self {
        Self::Malformed
    }
}
