//! What a diagnosis has found, in the form in which it is kept with the match.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::desync::{Clue, DesyncKind, FieldCounts};
use super::rerun::{Mechanism, Ruling, StepId};
use super::trace::Trace;
use crate::replay::{MatchId, Peer};
use crate::schema::Path;
use crate::sim::{Entity, Tick};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Findings {
    pub(crate) format: u32,
    #[serde(default)]
    pub(crate) match_id: Option<MatchId>,
    /// The machines that were diagnosed. Beside the replays, each has its records' fingerprint.
    pub(crate) timelines: BTreeMap<Peer, u64>,
    pub(crate) rerun: Rerun,
    #[serde(default)]
    pub(crate) is_of_program: bool,
    pub(crate) settled: Vec<Settled>,
    /// By step.
    pub(crate) rulings: Vec<(StepId, Ruling)>,
}

impl Findings {
    /// What was run again, unless the diagnosis only watched a program play the match.
    pub(crate) fn rerun(&self) -> Option<Rerun> {
        Some(self.rerun.clone()).filter(|_| !self.is_of_program)
    }

    /// The source files that they name.
    pub(crate) fn into_source_files(mut self) -> BTreeSet<String> {
        let acquitted = self.rerun.first_acquitted.iter_mut().map(|it| &mut it.trace);
        let traces = self.settled.iter_mut().map(|it| &mut it.trace).chain(acquitted);
        traces.flat_map(Trace::files_mut).map(std::mem::take).collect()
    }
}

/// What the experiments say of one step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Settled {
    pub(crate) step: StepId,
    /// The machines whose steps of that tick it is about.
    pub(crate) peers: Vec<Peer>,
    pub(crate) kind: DesyncKind,
    pub(crate) evidence: String,
    pub(crate) trace: Trace,
    /// If the step does not reproduce, which makes it a desync whether or not the files show one.
    pub(crate) failure: Option<Failed>,
    #[serde(default)]
    pub(crate) mechanism: Option<Mechanism>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Failed {
    pub(crate) fields: Vec<(Path, Entity)>,
    pub(crate) field_count: usize,
    pub(crate) summary: FieldCounts,
    pub(crate) clues: Vec<(Clue, String)>,
    /// How many steps it stands for, and the tick of the last.
    pub(crate) times: u32,
    pub(crate) until: Tick,
}

/// What a [`Diagnosis`](crate::Diagnosis) has run again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rerun {
    /// The steps of all machines.
    pub steps: u64,
    /// The steps that could not be, since a file lacks their start or what they rewind to.
    pub skipped: u64,
    /// For each machine whose steps this build cannot run, why not. Safe to print.
    pub refused: Vec<String>,
    /// The steps that the files alone leave unexplained, and that have a cause after all.
    pub acquitted: u64,
    /// The first of those.
    pub first_acquitted: Option<Acquittal>,
}

impl Rerun {
    /// Whether there were steps, and every machine's could be run.
    pub(crate) fn is_whole(&self) -> bool {
        self.steps > 0 && self.refused.is_empty()
    }
}

/// A correction whose cause no `touch` reports.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Acquittal {
    /// The tick of the step.
    pub tick: Tick,
    /// The client.
    pub peer: Peer,
    /// The cause, as a clause.
    pub cause: String,
    /// Where the server's step departs from the client's, and so where the `touch` belongs.
    pub trace: Trace,
}
