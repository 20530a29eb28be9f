//! Defines and checks the messages that travel inside `renetcode2`'s encrypted packets.

use serde::{Deserialize, Serialize};

/// The largest UDP payload that every IPv6 path carries. Nothing longer is sent or read.
pub(super) const MAX_PACKET_BYTES: usize = 1232;

/// What one packet carries, in either direction.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Payload<'a> {
    /// A datagram of the server or the client.
    Play(&'a [u8]),
    /// One of the [connection's reliable channel](super::joining). Without bytes, it only asks a
    /// host for an answer.
    Reliable(&'a [u8]),
    Close(CloseReason),
}

/// Why a server closes a connection.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum CloseReason {
    Full,
    Silent,
    Ended,
    /// Another connection has taken a seat with the same token.
    Spent,
}

pub(super) fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("messages hold nothing that postcard refuses")
}

pub(super) fn decode<'a, M: Deserialize<'a>>(payload: &'a [u8]) -> Option<M> {
    postcard::from_bytes(payload).ok()
}

/// Whether `renetcode2` may be shown this datagram.
///
/// Before it authenticates a packet, version 1.0 slices by the length that the first byte gives
/// for the sequence number, and adds to that number. Both panic on values that no peer sends.
pub(super) fn is_well_formed(datagram: &[u8]) -> bool {
    const TAG_BYTES: usize = 16;
    /// A server numbers its handshake packets from 2⁶³.
    const HANDSHAKE_TOP_BYTE: u8 = 0x80;
    let sequence_bytes = datagram.first().map_or(0, |prefix| usize::from(prefix >> 4));
    (1 + sequence_bytes + TAG_BYTES..=MAX_PACKET_BYTES).contains(&datagram.len())
        && (sequence_bytes < 8 || sequence_bytes == 8 && datagram[8] == HANDSHAKE_TOP_BYTE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::MAX_DATAGRAM_BYTES;

    #[test]
    fn the_largest_datagram_fits_a_packet() {
        let payload = encode(&Payload::Play(&[0; MAX_DATAGRAM_BYTES]));
        assert!(is_well_formed(&[&[0x75; 8], &payload[..], &[0; 16]].concat()));
    }

    #[test]
    fn a_sequence_number_must_leave_room_for_the_tag() {
        assert!(is_well_formed(&[0x25; 19]));
        assert!(!is_well_formed(&[0x25; 18]));
        assert!(is_well_formed(&[0x80; 100]));
        assert!(!is_well_formed(&[0x85; 100]));
        assert!(!is_well_formed(&[0x95; 100]));
        assert!(!is_well_formed(&[]));
    }
}
