//! Says what travels on each lane of the reliable channel, and within which limits.

use crate::net::Settings;
use crate::record::EVIDENCE_RATE;
use crate::reliable::{Channel, LaneLimits};
use crate::replay::Evidence;
use crate::sim::{Envelope, Tick};

/// More than the longest code of a state of [`MAX_WORDS`](crate::schema::MAX_WORDS) numbers.
const MAX_SNAPSHOT_BYTES: usize = 128 << 20;

pub(crate) fn server_channel(settings: &Settings) -> Channel {
    let evidence = if settings.evidence_seconds > 0 { Evidence::MAX_BYTES } else { 0 };
    Channel::new([
        LaneLimits { rate: 320_000, max_bytes: Envelope::MAX_WIRE_BYTES },
        LaneLimits { rate: settings.bandwidth, ..LaneLimits::IDLE },
        LaneLimits { max_bytes: evidence, ..LaneLimits::IDLE },
    ])
}

pub(crate) fn client_channel() -> Channel {
    Channel::new([
        LaneLimits { rate: 16_000, max_bytes: Envelope::MAX_WIRE_BYTES },
        LaneLimits { max_bytes: MAX_SNAPSHOT_BYTES, ..LaneLimits::IDLE },
        LaneLimits { rate: EVIDENCE_RATE, ..LaneLimits::IDLE },
    ])
}

/// A message, and the tick on which it was sent.
pub(crate) fn encode_message(tick: Tick, message: &Envelope) -> Vec<u8> {
    postcard::to_stdvec(&(tick, message)).expect("a message serialises")
}

pub(crate) fn decode_message(bytes: &[u8]) -> Option<(Tick, Envelope)> {
    postcard::from_bytes(bytes).ok()
}

/// A snapshot in one piece.
pub(crate) fn encode_whole_snapshot(tick: Tick, body: &[u8]) -> Vec<u8> {
    [&tick.0.to_le_bytes(), body].concat()
}

pub(crate) fn decode_whole_snapshot(bytes: &[u8]) -> Option<(Tick, &[u8])> {
    bytes.split_first_chunk().map(|(tick, body)| (Tick(u32::from_le_bytes(*tick)), body))
}
