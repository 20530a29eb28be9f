//! A desync: what differs, what the records prove about why, and what they only hint at.

use std::collections::BTreeMap;

use serde::ser::{SerializeMap, Serializer};
use serde::{Deserialize, Serialize};

use super::coverage::Verdict;
use super::field::{Field, Located, MAX_FIELDS, Values};
use super::rerun::{Mechanism, StepId};
use super::trace::Trace;
use crate::replay::Peer;
use crate::schema::{Path, Value};
use crate::sim::Tick;

/// How many groups of fields, and how many entities, a summary lists.
const MAX_SUMMARY_ROWS: usize = 8;

/// A tick on which machines, or two runs on one machine, began to differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub struct Desync {
    /// The first tick whose results differ. For a change outside a step, that of the step after it.
    pub tick: Tick,
    /// The last tick on which its fields were seen to agree, if there is one.
    pub last_equal: Option<Tick>,
    /// What the records prove.
    pub kind: DesyncKind,
    /// The machines that the records show to be at fault. Often they do not say.
    pub machines: Vec<Peer>,
    /// The first 16 fields that differ: those that were changed or lost, where that is known.
    /// There is at least one. If `field_count` is 0, it is the whole state, with no values.
    pub fields: Vec<Field>,
    /// How many recorded fields differ.
    pub field_count: usize,
    /// Those fields, counted.
    pub summary: FieldCounts,
    /// Patterns that point somewhere, and prove nothing.
    pub clues: Vec<Clue>,
    /// What the records show, as sentences that are safe to print.
    pub evidence: String,
    /// Whether the machines applied the same inputs on that tick.
    pub inputs_equal: bool,
    /// Whether the files show that the step began from equal states.
    pub starts_equal: bool,
    /// The machine that disagrees with all the others, where three or more can be compared.
    /// A bug that all of them have can strike one alone, so this is no proof.
    pub odd_one_out: Option<Peer>,
    /// The first of the rules in which the machines differ, or else their builds' ids, if they do.
    pub rule: Option<Field>,
    /// Where in the step it began, as far as checkpoints or a diagnosis say.
    pub trace: Box<Trace>,
    /// The runs of the step whose results differ, if it began in one.
    pub(crate) runs: Vec<StepId>,
    /// A sentence for each clue.
    pub(crate) clue_texts: Vec<String>,
    /// The machine to which a clue points.
    pub(crate) lead: Option<Peer>,
    pub(crate) mechanism: Option<Mechanism>,
    /// Whether an experiment has shown that it needs no earlier difference.
    pub(crate) is_settled: bool,
    /// The last tick on which the step that an experiment has settled fails in the same way.
    pub(crate) recurs_until: Option<Tick>,
    /// Whether accesses to its field are recorded.
    pub(crate) is_tracked: bool,
    /// Whether heavy mode found it.
    pub(crate) is_heavy: bool,
    /// Whether the code that wrote it reads a field that differed already.
    pub(crate) is_consequence: bool,
    /// Whether it is the panic of a load.
    pub(crate) is_load: bool,
    /// Whether the game's state has any, so that advice may suspect them.
    pub(crate) has_floats: bool,
}

/// What the records prove about a [`Desync`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DesyncKind {
    /// The first states that can be compared differ.
    Start,
    /// The machines applied different inputs.
    Inputs,
    /// The state changed between two steps.
    OutsideStep,
    /// A load gave something else than was saved.
    BadRestore,
    /// One machine got two results from one start and the same inputs.
    Unrepeatable,
    /// The rules or the builds' ids differ, and so do the results.
    Rules,
    /// The game's own checksums differ while every recorded field is equal.
    Unrecorded,
    /// A step or a load began and never ended.
    Panic,
    /// The step reads something that saving loses. Only a [`Diagnosis`](crate::Diagnosis) shows this.
    Unsaved,
    /// A machine's result does not reproduce. Only a [`Diagnosis`](crate::Diagnosis) shows this.
    Machine,
    /// Fields that were equal came out of a step different, and the records say no more.
    Step,
    /// It may be a desync, and the records at hand cannot tell. It makes the verdict
    /// [`Suspect`](crate::Verdict::Suspect).
    Unexplained,
    /// Two systems that nothing orders changed one value. That too makes it only a suspect.
    Unordered,
}

/// A pattern in a [`Desync`] that points somewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Clue {
    /// The machines' first runs of the tick agree, and a run after a rollback does not.
    AfterRollback,
    /// Floats differ in their last digits only.
    LastBits,
    /// A float is not a number.
    Nan,
    /// Floats differ only in the sign of zero.
    SignedZero,
    /// The same values are in other places.
    Reordered,
    /// The inputs were equal, and the result goes by whether one of them was a guess.
    InputStatus,
    /// The machines' targets or profiles differ.
    Platform,
    /// Something that a client did not predict may have taken part unreported.
    MissingTouch,
    /// The [`Author`](crate::Author) met its items in another order on the two sides.
    ItemOrder,
    /// The author uses state that a load does not restore.
    NotRestored,
    /// The author uses an entity that rollbacks know nothing of.
    UntrackedEntity,
    /// The author keeps state of its own from one step to the next.
    KeptState,
    /// The author reads something that changes outside the steps.
    OutsideValue,
    /// The author runs outside the steps.
    OutsideWrite,
    /// The recorder cannot see all that the author uses, so the cause may lie there.
    UnseenValue,
}

/// Many differing fields, counted by what they are and by whose they are.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FieldCounts {
    /// The 8 largest groups of fields, such as `bodies[].pos.x`.
    pub by_field: Vec<Count>,
    /// The 8 items of lists and maps, such as `bodies[3]`, that have most of them.
    pub by_entity: Vec<Count>,
    /// How many groups there are.
    pub groups: usize,
    /// How many such items there are.
    pub entities: usize,
}

/// How many differing fields a path stands for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Count {
    /// A group of fields, or an entity.
    pub path: Path,
    /// How many.
    pub fields: usize,
}

impl FieldCounts {
    pub(crate) fn of(fields: &[Located]) -> Self {
        let (by_field, groups) = largest(fields.iter().map(|located| located.group.clone()));
        let items =
            fields.iter().filter_map(|located| located.field.path.outermost_item(&located.group));
        let (by_entity, entities) = largest(items);
        Self { by_field, by_entity, groups, entities }
    }
}

/// The paths that come most often, and how many different ones there are.
fn largest(paths: impl Iterator<Item = Path>) -> (Vec<Count>, usize) {
    let mut counts = BTreeMap::new();
    for (position, path) in paths.enumerate() {
        counts.entry(path).or_insert((0, position)).0 += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, (fields, first))| (std::cmp::Reverse(fields), first));
    let all = counts.len();
    let rows = counts.into_iter().take(MAX_SUMMARY_ROWS);
    (rows.map(|(path, (fields, _))| Count { path, fields }).collect(), all)
}

impl Desync {
    /// A desync in `fields`, of which there is at least one.
    pub(crate) fn new(tick: Tick, kind: DesyncKind, fields: Vec<Located>) -> Self {
        let has_start = !fields.is_empty() && kind != DesyncKind::Start && tick > Tick(0);
        Self {
            tick,
            last_equal: has_start.then(|| tick - 1),
            kind,
            machines: Vec::new(),
            field_count: fields.len(),
            summary: FieldCounts::of(&fields),
            fields: fields.into_iter().take(MAX_FIELDS).map(|located| located.field).collect(),
            clues: Vec::new(),
            evidence: String::new(),
            inputs_equal: true,
            starts_equal: true,
            odd_one_out: None,
            rule: None,
            trace: Box::default(),
            runs: Vec::new(),
            clue_texts: Vec::new(),
            lead: None,
            mechanism: None,
            is_settled: false,
            recurs_until: None,
            is_tracked: false,
            is_heavy: false,
            is_consequence: false,
            is_load: false,
            has_floats: false,
        }
    }

    /// One that shows on `peer`, and in no recorded field.
    pub(crate) fn without_fields(tick: Tick, kind: DesyncKind, peer: Peer) -> Self {
        let whole = Field::of_world(Path::default(), vec![(peer, None)]);
        Self { fields: vec![whole], ..Self::new(tick, kind, Vec::new()) }
    }

    /// Whether it shows on `peer`.
    pub(crate) fn involves(&self, peer: Peer) -> bool {
        self.fields.iter().any(|field| field.values.iter().any(|(own, _)| *own == peer))
    }

    /// Whether its machines ran other builds, and not just other rules.
    pub(crate) fn has_other_build(&self) -> bool {
        let is_build =
            |name| ["build", "simulation_version"].map(|n| Path::default().field(n)).contains(name);
        self.rule.as_ref().is_some_and(|rule| is_build(&rule.path))
    }

    pub(crate) fn add_clue(&mut self, clue: Clue, text: String) {
        self.clues.push(clue);
        self.clue_texts.push(text);
    }

    /// Forgets the clues that an experiment has overtaken.
    pub(crate) fn drop_clue(&mut self, clue: Clue) {
        if let Some(position) = self.clues.iter().position(|known| *known == clue) {
            self.clues.remove(position);
            self.clue_texts.remove(position);
        }
    }

    pub(crate) fn say(&mut self, sentence: impl AsRef<str>) {
        self.evidence += if self.evidence.is_empty() { "" } else { " " };
        self.evidence += sentence.as_ref();
    }

    /// The first field that differs, if a recorded one does.
    pub fn path(&self) -> Option<&Path> {
        self.differing().first().map(|field| &field.path)
    }

    /// The id of the entity that [`path`](Self::path) lies in, if that is an item of a list or map.
    pub fn entity_id(&self) -> Option<&Value> {
        self.differing().first()?.id.as_deref()
    }

    /// Whether it is a desync for certain, and not only a suspect.
    pub fn is_proven(&self) -> bool {
        !matches!(self.kind, DesyncKind::Unexplained | DesyncKind::Unordered)
    }

    /// Whether a write to one of its fields may be at fault.
    pub(crate) fn is_watchable(&self) -> bool {
        self.is_proven() && self.field_count > 0 && self.kind != DesyncKind::Inputs
    }

    /// The verdict that it makes.
    pub fn verdict(&self) -> Verdict {
        if self.is_proven() { Verdict::Desync } else { Verdict::Suspect }
    }

    /// A sentence or two for each of its [`clues`](Self::clues).
    pub fn clue_texts(&self) -> &[String] {
        &self.clue_texts
    }

    /// The fields that differ, of which there may be none.
    pub fn differing(&self) -> &[Field] {
        &self.fields[..self.fields.len().min(self.field_count)]
    }

    /// The machine to look at first: one that is at fault, or to which a clue points, or the odd
    /// one out, or else the last that was compared.
    pub fn suspect(&self) -> Peer {
        let last = self.fields.first().and_then(|field| field.values.last()).map(|(peer, _)| *peer);
        let best = self.machines.first().copied().or(self.lead).or(self.odd_one_out);
        best.or(last).unwrap_or(Peer::Server)
    }
}

serde_in_two_forms!(Desync);

impl Desync {
    fn serialize_readably<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (mut map, first) = (out.serialize_map(None)?, self.differing().first());
        map.serialize_entry("tick", &self.tick)?;
        map.serialize_entry("path", &self.path())?;
        map.serialize_entry("entity", &self.entity_id())?;
        map.serialize_entry("last_equal", &self.last_equal)?;
        map.serialize_entry("kind", &self.kind)?;
        map.serialize_entry("machines", &self.machines)?;
        map.serialize_entry("field_count", &self.field_count)?;
        map.serialize_entry("clues", &self.clues)?;
        map.serialize_entry("place", &self.trace.place())?;
        map.serialize_entry("trace", &self.trace)?;
        map.serialize_entry("text", &self.to_string())?;
        map.serialize_entry("values", &first.map(|field| Values(&field.values)))?;
        map.serialize_entry("fields", self.differing())?;
        map.serialize_entry("summary", &self.summary)?;
        map.serialize_entry("inputs_equal", &self.inputs_equal)?;
        map.serialize_entry("starts_equal", &self.starts_equal)?;
        map.serialize_entry("odd_one_out", &self.odd_one_out)?;
        map.serialize_entry("rule", &self.rule)?;
        map.end()
    }
}
