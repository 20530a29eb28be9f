//! Defines and checks the messages that travel inside `renetcode2`'s encrypted packets.
//!
//! Joining needs no acknowledgements: the client repeats each request until it has the answer,
//! and the server answers a repeat as it did the first.

use serde::{Deserialize, Serialize};

use super::player_names::NamePage;
use crate::net::Ticket;

/// The largest UDP payload that every IPv6 path carries. Nothing longer is sent or read.
pub(super) const MAX_PACKET_BYTES: usize = 1232;
pub(super) const PART_BYTES: usize = 1024;

/// From a client to its server.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum ClientMessage<'a> {
    /// Asks for a window of the rules' parts, from this one on.
    WantRules(u32),
    /// Asks for a ticket, under a name that may be empty, once so many parts of a greeting are there.
    WantSeat(&'a str, u32),
    Play(&'a [u8]),
    /// Acknowledges the names up to this number.
    HaveNames(u32),
    Greeting(#[serde(borrow)] Part<'a>),
}

/// From a server to one client.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum ServerMessage<'a> {
    Rules(#[serde(borrow)] Part<'a>),
    Seat(Ticket),
    Play(&'a [u8]),
    Close(CloseReason),
    Names(NamePage),
}

/// A piece of the game's rules, or of a greeting.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Part<'a> {
    pub(super) number: u32,
    pub(super) count: u32,
    pub(super) bytes: &'a [u8],
}

impl<'a> Part<'a> {
    pub(super) fn split(bytes: &'a [u8]) -> impl ExactSizeIterator<Item = Self> {
        let count = bytes.len().div_ceil(PART_BYTES) as u32;
        bytes.chunks(PART_BYTES).zip(0..count).map(move |(bytes, number)| Self {
            number,
            count,
            bytes,
        })
    }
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
        let payload = encode(&ServerMessage::Play(&[0; MAX_DATAGRAM_BYTES]));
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
