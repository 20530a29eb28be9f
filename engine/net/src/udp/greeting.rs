//! Gets the message that a player joins with from a client to its server, in numbered parts.

use std::collections::BTreeMap;

use super::message::{self, PART_BYTES, Part};
use crate::sim::Envelope;

const MAX_PARTS: u32 = Envelope::MAX_WIRE_BYTES.div_ceil(PART_BYTES) as u32;

/// The server's end.
#[derive(Default)]
pub(super) struct Greeting(BTreeMap<u32, Vec<u8>>);

impl Greeting {
    pub(super) fn add(&mut self, Part { number, bytes, .. }: Part<'_>) {
        if number < MAX_PARTS {
            self.0.insert(number, bytes.to_vec());
        }
    }

    pub(super) fn has(&self, parts: u32) -> bool {
        self.0.keys().copied().eq(0..parts)
    }

    /// `None` if there is none, or it is no message.
    pub(super) fn take(&mut self) -> Option<Envelope> {
        message::decode(&std::mem::take(&mut self.0).into_values().flatten().collect::<Vec<_>>())
    }
}
