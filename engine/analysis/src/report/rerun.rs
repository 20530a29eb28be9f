//! What came of running steps again.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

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

/// A field, and what each of two runs had in it.
pub(crate) type Contrast = (Path, [Option<Value>; 2]);

/// How a step gets its start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Way {
    /// Its start is loaded, and no other step runs.
    Loaded,
    /// The steps that led to it run on one state, which is never saved. That keeps what serde loses.
    PlayedOn,
    /// All that the machine ran before it runs, each from its loaded start. That sets up whatever
    /// the step keeps outside its state.
    InOrder,
}

/// A field, named so that it is found wherever its entity is in a list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Target {
    pub(crate) entity: Entity,
    /// From the entity on.
    pub(crate) path: Path,
}

/// One step for a new process to run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) step: StepId,
    /// The machine in whose place it runs.
    pub(crate) peer: Peer,
    pub(crate) way: Way,
    /// At most so many runs. They end with the first that gives another result.
    pub(crate) runs: usize,
    /// The field to have the debugger watch.
    pub(crate) target: Option<Target>,
}

impl Order {
    pub(crate) fn once(step: StepId) -> Self {
        Self { step, peer: step.peer, way: Way::Loaded, runs: 1, target: None }
    }
}

/// Where a field lies in the memory of a program on the C library.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Location {
    /// 0 if the program has no such field, or it is more than a number.
    pub(crate) address: u64,
    pub(crate) size: u64,
    /// Which bits of those bytes are the field's.
    pub(crate) mask: u64,
    pub(crate) is_signed: bool,
    pub(crate) is_pointer: bool,
}

/// One run of a program on the C library, up to a tick.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Playback {
    pub(crate) command: Vec<OsString>,
    /// What a report calls it.
    pub(crate) name: String,
    /// Which of the program's recorders is meant. By default it is the first.
    pub(crate) peer: Option<Peer>,
    pub(crate) tick: Tick,
    /// Whether `tick` is that of the first state, so that the watch begins with the program.
    pub(crate) is_start: bool,
    /// Each field to watch, and the id of its entity.
    pub(crate) fields: Vec<(Path, Option<Value>)>,
    /// Where an earlier run had them in the end. Then addresses are not random.
    pub(crate) pinned: Option<Vec<Location>>,
    /// The field whose memory is filled with a pattern before the step.
    pub(crate) poisoned: Option<usize>,
    /// The functions of which the run tells whether the step has entered them.
    pub(crate) probed: Vec<Callee>,
}

/// A function on a stack by gdb's name for it, and the line that it has come to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Callee {
    pub(crate) name: String,
    pub(crate) file: String,
    pub(crate) line: u32,
}

/// How a watched run is started.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Launch {
    Step(Order),
    Program(Playback),
}

/// One write of a watched run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Breakpoint {
    pub(crate) launch: Launch,
    /// How often the debugger has stopped in the step by then.
    pub(crate) stops: u32,
    /// The number of the frame to show.
    pub(crate) level: u32,
}

/// What is known of how a desync came about, beyond its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Mechanism {
    /// The step gives another result when it is run so.
    Varies(Retry),
    ReadsMachine,
    ReadsInputStatus,
    /// The machines agreed, and no step that starts from a loaded state gives their result.
    LostInSaving,
    /// Each machine made a change between steps, but on another tick.
    UnevenChange,
    /// It showed in the state that a machine joined with.
    Join,
    /// A new object's field keeps what its memory held before.
    Uninitialised,
    /// It began on a tick that the logs do not have.
    BetweenSamples,
    /// The game's checksum covers something that its log leaves out.
    Unlogged,
    /// A client's log shows a wrong step, and no correction.
    Uncorrected,
}

/// How a step was run once more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// It does not reproduce, and on this other tick two runs differ in the same field.
    UnrepeatableOn(Tick, Retry),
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
