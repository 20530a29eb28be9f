//! The notes and findings of a scan, as a summary keeps them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::replay::Peer;
use crate::sim::Tick;

/// Each list of bytes is postcard's values, end to end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contents {
    /// By machine and kind of fact, since like compresses with like.
    pub(crate) notes: BTreeMap<(Peer, u8), Column>,
    pub(crate) findings: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    /// By how many ticks each note follows the one before, and the tick of the last.
    pub(crate) steps: Vec<u8>,
    pub(crate) last: Tick,
    pub(crate) facts: Vec<u8>,
}
