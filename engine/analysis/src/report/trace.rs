//! From the field to the line: where in the game's code two runs of a step parted.

use serde::{Deserialize, Serialize};

use super::rerun::Breakpoint;
use crate::replay::Source;
use crate::schema::Path;
use crate::sim::{Checkpoint, Site, portable_path};

/// A place in the game's code. It prints safely, as `label (file:line)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Place {
    /// The source file.
    pub file: Option<String>,
    /// The line in it, from 1.
    pub line: Option<u32>,
    /// The name of a checkpoint, or of the code that wrote the field, such as a system.
    pub label: Option<String>,
}

impl Place {
    pub(crate) fn new(file: impl Into<String>, line: u32) -> Self {
        Self { file: Some(file.into()), line: Some(line), label: None }
    }

    pub(crate) fn of_source(source: &Source) -> Self {
        let (file, line) = source.0.line.clone().unzip();
        Self { file, line, label: source.0.label.clone() }
    }

    pub(crate) fn of(checkpoint: &Checkpoint) -> Self {
        let Site { file, line, label } = &*checkpoint.site;
        Self { label: Some(label.clone()), ..Self::new(file, *line) }
    }
}

/// What is known of where in the step a desync began. It prints for people, a line for each fact.
///
/// Its texts may come from a stranger's file, so show them through
/// [`printable`](crate::schema::printable).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trace {
    /// Between which [checkpoints](crate::sim::checkpoint) two runs parted.
    pub checkpoints: Option<Parting>,
    /// The code that wrote the field, if the game records that.
    #[serde(default)]
    pub author: Option<Author>,
    /// The field that a debugger watched.
    pub watched: Option<Path>,
    /// The runs in which it did so: two that differ, or the only one that this machine can give.
    pub runs: Vec<WatchedRun>,
    /// Where the step panics.
    pub panic: Option<Place>,
    /// Why there is no more, and what would help.
    pub note: Option<String>,
    /// How a debugger gets to the first write that differs.
    #[serde(skip)]
    pub(crate) breakpoint: Option<Breakpoint>,
}

impl Trace {
    /// The best single place: the panic, the first write that differs, the field's author, or else
    /// the checkpoint by which the runs had parted. There is none if nothing explains the difference.
    pub fn place(&self) -> Option<Place> {
        // A debugger cannot tell a generator from its caller, if that is the only one.
        let is_exact = self.author.as_ref().is_some_and(|it| matches!(it.part, Part::Extra));
        let mut writes = self.runs.iter().flat_map(|run| &run.writes);
        let write = writes.find(|write| write.is_first_to_differ && !is_exact);
        let line = self.panic.as_ref().or(write.and_then(|write| write.stack.get(write.frame)));
        let checkpoint = self.checkpoints.as_ref().and_then(Parting::place);
        let label = checkpoint.and_then(|checkpoint| checkpoint.label.clone());
        let author = self.author.as_ref().map(|author| &author.place);
        let named = author.filter(|place| **place != Place::default()).or(checkpoint);
        line.map(|line| Place { label: label.or(line.label.clone()), ..line.clone() })
            .or(named.cloned())
    }

    /// Leaves its places, without values, source text, notes or the folders of a machine.
    pub(crate) fn redact(&mut self) {
        (self.watched, self.note) = (None, None);
        for write in self.runs.iter_mut().flat_map(|run| &mut run.writes) {
            (write.value, write.code) = (None, None);
        }
        if let Some(parting) = &mut self.checkpoints {
            parting.values = None;
        }
        for file in self.files_mut() {
            *file = portable_path(file).to_owned();
        }
    }

    /// The source file of each of its places.
    pub(crate) fn files_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let mut places: Vec<&mut Place> = self.panic.iter_mut().collect();
        if let Some(Author { place, other_place, .. }) = &mut self.author {
            places.extend(other_place.iter_mut().chain([place]));
        }
        for write in self.runs.iter_mut().flat_map(|run| &mut run.writes) {
            places.extend(&mut write.stack);
        }
        if let Some(Parting { after, next, .. }) = &mut self.checkpoints {
            places.extend(next.iter_mut().chain([after]).flatten());
        }
        places.into_iter().filter_map(|place| place.file.as_mut())
    }
}

/// One run of a step under a debugger.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WatchedRun {
    /// Which run it is, such as `as peer1`.
    pub name: String,
    /// Up to 128 of the writes that changed the field, in order, round the first that differs.
    pub writes: Vec<FieldWrite>,
    /// How many came before those.
    #[serde(default)]
    pub earlier: usize,
    /// How many were seen after them.
    #[serde(default)]
    pub later: usize,
}

/// One write that changed the watched field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FieldWrite {
    /// What the field held then. Of a value that is more than a number, only the last is known.
    pub value: Option<String>,
    /// The game's own line that made the write, and its callers.
    pub stack: Vec<Place>,
    /// The position there of the innermost line that sets this write apart. It is 0 unless this is
    /// the first write that differs.
    #[serde(default)]
    pub frame: usize,
    /// That line's text, if the source was at hand.
    pub code: Option<String>,
    /// Whether it is the first in which the two runs differ.
    pub is_first_to_differ: bool,
}

/// Where two runs of a step parted, by their checkpoints.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parting {
    /// What to call the two runs: mostly their machines.
    pub sides: [String; 2],
    /// The last checkpoint that was equal, unless none was.
    pub after: Option<Place>,
    /// The one that each run came to next, unless its step ended.
    pub next: [Option<Place>; 2],
    /// How the values there differ, if the step was run again.
    pub values: Option<String>,
    /// Whether the second run is a client's that simulated only a part.
    pub is_partial: bool,
}

impl Parting {
    /// Whether one run took a branch that the other did not.
    pub fn is_branch(&self) -> bool {
        let [one, other] = self.next.each_ref().map(|next| next.as_ref().map(|place| &place.label));
        one != other
    }

    pub(crate) fn place(&self) -> Option<&Place> {
        self.next.iter().flatten().next().or(self.after.as_ref())
    }
}

/// The code that wrote a desync's field, by [what the game told](crate::record::Recorder::wrote)
/// or by the accesses to a [tracked](crate::sim::Tracked) value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Author {
    /// Its name and the line, as far as they are known.
    pub place: Place,
    /// What it wrote, such as `entities[].Velocity`.
    pub fields: Path,
    /// What the records show of that write.
    pub part: Part,
    /// Where the other run wrote instead, if it took another branch.
    pub other_place: Option<Place>,
    /// The run that made the access, if only one did.
    #[serde(default)]
    pub only_in: Option<String>,
}

impl Author {
    pub(crate) fn new(place: Place, fields: Path, part: Part) -> Self {
        Self { place, fields, part, other_place: None, only_in: None }
    }
}

/// Why two runs' accesses to a tracked field give no [`Author`].
pub(crate) enum NoLine {
    /// The draws from this field have the line of `rand_core`, and not their own.
    InRand(Path),
    /// The accesses to this field are on the same lines, and what each left is not known.
    Unhashed(Path, Vec<Place>),
    SameAccesses,
    ShiftedLines,
    MissingItem,
    ManyAccesses,
}

/// What part an [`Author`]'s write has in a desync.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Part {
    /// Two runs of the step wrote the same up to this write.
    FirstToDiffer,
    /// Two runs made the same accesses up to this one, which one of them made more or earlier.
    Extra,
    /// It is the step's last write to the field. The runs had differed before.
    Last,
    /// It came between two steps.
    Outside,
    /// A load should have undone it, and did not.
    NotUndone,
    /// It came after another write to the same value, and nothing orders the two.
    Unordered,
    /// It is the first write to a new object, whose field no code sets.
    Uninitialised,
}
