//! What a machine does besides recording, to narrow a desync down.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

/// The costlier ways of watching a step. All are off by default.
///
/// A writer takes them from its [header](super::Header::diagnostics), and a server, a client or a
/// peer asks its [recorder](super::RecordSink::diagnostics).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diagnostics {
    /// Whether the step's [checkpoints](crate::checkpoint) are recorded.
    pub checkpoints: bool,
    /// Heavy mode: one step in so many is also run from a saved and loaded state. A difference
    /// is recorded, flushed and sent to `tracing` at once.
    pub heavy: Option<NonZeroU32>,
}

impl Diagnostics {
    pub(super) fn is_off(&self) -> bool {
        *self == Self::default()
    }
}
