//! What the two adapters for a client have in common.

use std::collections::BTreeMap;

use super::run::Run;
use crate::replay::{Check, Version, VersionId};
use crate::report::{Desync, Misprediction};
use crate::schema::{Flat, Schema};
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
    /// `version`, with what its parent gave or else with its snapshot.
    pub(crate) fn run(&self, schema: &Schema, version: &Version) -> Option<Run> {
        let given = match version.parent {
            Some(parent) => self.versions.get(&parent).and_then(Version::state),
            None => version.snapshot.and_then(|tick| self.snapshots.get(&tick)),
        };
        Run::new(schema, version.clone(), given.cloned())
    }

    /// The runs of `tick` so far.
    pub(crate) fn runs(&self, schema: &Schema, tick: Tick) -> Vec<Run> {
        let versions = self.versions.values().filter(|version| version.tick == tick);
        versions.filter_map(|version| self.run(schema, version)).collect()
    }
}
