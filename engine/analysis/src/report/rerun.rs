//! What came of running steps again.

use serde::{Deserialize, Serialize};

use super::trace::Trace;
use crate::replay::{Peer, Version, VersionId};
use crate::schema::{Path, Value};
use crate::sim::{Entity, PlayerId, Tick};

/// Names one run of one tick on one machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct StepId {
    pub(crate) tick: Tick,
    pub(crate) peer: Peer,
    pub(crate) version: VersionId,
}

impl StepId {
    pub(crate) fn of(peer: Peer, version: &Version) -> Self {
        Self { tick: version.tick, peer, version: version.id }
    }
}

/// A step that gives something else now than it gave then.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// Its tick.
    pub tick: Tick,
    /// The first field that differs: one of the state, or `events[N]`. Empty if the step panics,
    /// or did then and does not now.
    pub path: Path,
    /// What the machine recorded, if it had that field.
    pub recorded: Option<Value>,
    /// What the step gives now, if it has that field.
    pub computed: Option<Value>,
    /// The message with which the step panics, if it does.
    pub panic: Option<String>,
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

/// A field, and what each of two runs had in it.
pub(crate) type Contrast = (Path, [Option<Value>; 2]);

/// How a step was run once more.
#[derive(Clone, Copy)]
pub(crate) enum Retry {
    AtOnce,
    AfterOtherSteps,
    InNewProcess,
    AfterLoading,
    As(Peer),
}

/// What is still wrong with a step that should have been mended.
pub(crate) enum Flaw {
    Panics(String),
    Differs(Contrast, Retry),
}

/// Why a step does not reproduce.
#[derive(Clone)]
pub(crate) enum Why {
    /// Two runs from one loaded start differ.
    Unrepeatable(Contrast, Retry),
    /// It reproduces when the match is played on, and not from a loaded state.
    Unsaved,
    /// It does not reproduce when it is run as the machine ran it.
    Machine,
    /// It does not reproduce in this process, and no other has tried.
    Untried,
    /// It does not reproduce, and the files do not let it be run as the machine ran it.
    Open,
}

/// Something that the server's step had and the client's had not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Premise {
    /// The entity as the server had it, and simulated.
    Entity(Entity),
    /// Another player's commands.
    Input(PlayerId),
    /// The view time that the server granted.
    View,
    /// The server's states to rewind to, in place of the client's snapshots.
    Past,
    JoinsAndLeaves,
    Messages,
    /// The server's scope as a whole, which also has what comes and goes within the step.
    Everything,
}

impl Premise {
    pub(crate) fn entity(&self) -> Option<Entity> {
        if let Self::Entity(entity) = *self { Some(entity) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Ruling {
    /// With these, and with no fewer, the client's step gives the server's result.
    Explained(Vec<Premise>),
    /// It takes the server's rules.
    Rules,
    /// Nothing does, or the client's own result does not reproduce.
    Unexplained,
}
