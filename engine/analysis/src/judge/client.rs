//! What the two adapters for a client have in common.

use std::collections::BTreeMap;

use crate::replay::{Check, Version, VersionId};
use crate::report::desync::Desync;
use crate::report::reason::Misprediction;
use crate::schema::Flat;
use crate::sim::Tick;

/// What came of setting one step of a client against the server's.
#[allow(clippy::large_enum_variant, reason = "it is matched at once, and never stored")]
pub(crate) enum Judged {
    Equal,
    Mispredicted(Misprediction),
    Desync(Box<Desync>),
    /// The records that would tell are missing.
    Unknown,
}

/// The records of a client that a later check may still be about.
#[derive(Default)]
pub(crate) struct Recent {
    pub(crate) versions: BTreeMap<VersionId, Version>,
    pub(crate) snapshots: BTreeMap<Tick, Flat>,
    pub(crate) last_check: Option<Check>,
}

impl Recent {
    /// What the parent of `version` gave, or else its snapshot.
    pub(crate) fn given(&self, version: &Version) -> Option<&Flat> {
        match version.parent {
            Some(parent) => self.versions.get(&parent)?.state(),
            None => self.snapshots.get(&version.snapshot?),
        }
    }
}
