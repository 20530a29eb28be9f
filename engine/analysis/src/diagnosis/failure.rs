//! Finds the steps that do not reproduce, or do not repeat.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use crate::experiment::error::VerifyError;
use crate::experiment::results::Ran;
use crate::experiment::step::{Experiment, Passed};
use crate::experiment::verifier::Verifier;
use crate::judge::accesses::AccessedRuns;
use crate::judge::checkpoints::passed;
use crate::judge::clues;
use crate::prose;
use crate::record::Code;
use crate::replay::{Peer, Timeline, VersionId};
use crate::report::{
    Contrast, DesyncKind, Failed, Field, FieldCounts, Located, MAX_FIELDS, Mismatch, Parting,
    StepId, Target, Trace, fields_among,
};
use crate::schema::{Path, Schema, SchemaError};
use crate::sim::{Scope, Tick};

/// How many failures of one machine are told apart, and how many in one group of fields.
const MAX_FAILURES: usize = 16;
const MAX_ALIKE: usize = 4;

/// A step that gave something else than was recorded, or two results.
#[derive(Clone)]
pub(super) struct Failure {
    pub(super) step: StepId,
    /// The fields concerned, and the steps that it stands for.
    pub(super) failed: Failed,
    /// What it gave from its loaded start, and what it passed on the way.
    pub(super) ran: Ran,
    pub(super) passed: Passed,
    pub(super) mismatch: Option<Mismatch>,
    /// How another such run differed, if one did.
    pub(super) unsteady: Option<Contrast>,
    /// Where two runs part, by their checkpoints and accesses.
    pub(super) trace: Trace,
    /// A field that changed in the record just as the first wrong one did, and here too.
    pub(super) twin: Option<Path>,
    pub(super) target: Option<Target>,
    /// Whether the recorder was shown the state just before the step.
    pub(super) is_start_seen: bool,
}

impl Failure {
    /// What its first field is called in any item.
    pub(super) fn group(&self) -> Option<&Path> {
        self.failed.summary.by_field.first().map(|count| &count.path)
    }

    /// Runs `experiment` some more, which has given `first`.
    /// `None` if every run gives what was recorded.
    pub(super) fn of(
        experiment: &Experiment<'_>,
        peer: Peer,
        first: Ran,
    ) -> Result<Option<Self>, SchemaError> {
        let schemas = experiment.game.schemas();
        let (second, passed_here) = experiment.run_noting(&mut experiment.loaded()?)?;
        let mut other = first.contrast(&second, schemas).map(|_| second.clone());
        let again = experiment.find_other(&second)?;
        again.iter().for_each(|(again, _)| _ = other.get_or_insert_with(|| again.clone()));
        let mismatch = experiment.mismatch(&first);
        let Some(astray) = mismatch.as_ref().map(|_| &first).or(other.as_ref()) else {
            return Ok(None);
        };
        let fields = fields(experiment, peer, astray);
        let trace = match (&again, &experiment.version.outcome) {
            (Some((_, passed)), _) => parting(
                schemas[0],
                prose::TWO_RUNS.map(str::to_owned),
                [&passed_here, passed],
                &fields,
            ),
            (None, Some(outcome)) if other.is_none() => {
                // What the machine has not recorded must not look left out.
                let mut here = passed_here.clone();
                let checkpoints = passed(experiment.version).unwrap_or_default().to_vec();
                here.checkpoints.retain(|_| outcome.checkpoints.is_some());
                here.accesses.retain(|_| outcome.writes.iter().any(|it| it.source.0.is_access()));
                let then = Passed { checkpoints, accesses: outcome.writes.clone() };
                parting(
                    schemas[0],
                    [peer.to_string(), prose::THIS_BUILD.to_owned()],
                    [&then, &here],
                    &fields,
                )
            }
            _ => Trace::default(),
        };
        let recorded = experiment.version.state().map(|then| Ran::Gave(then.clone(), Vec::new()));
        let target = match &other {
            Some(other) => Target::of_runs(schemas[0], [&first, other]),
            None => recorded.and_then(|then| Target::of_runs(schemas[0], [&then, &first])),
        };
        let named = fields.iter().map(|it| (it.field.path.clone(), it.field.entity));
        let failed = Failed {
            fields: named.take(MAX_FIELDS).collect(),
            field_count: fields.len(),
            summary: FieldCounts::of(&fields),
            clues: clues::in_values(&fields, DesyncKind::Step),
            times: 1,
            until: experiment.version.tick,
        };
        Ok(Some(Self {
            step: StepId::of(peer, experiment.version),
            failed,
            unsteady: other.and_then(|other| first.contrast(&other, schemas)),
            twin: mismatch.as_ref().and_then(|mismatch| twin(experiment, &first, mismatch)),
            ran: first,
            passed: passed_here,
            mismatch,
            trace,
            target,
            is_start_seen: experiment.version.is_start_seen || !schemas[0].is_learnt(),
        }))
    }
}

/// Where two runs of one step part, whose results differ in `fields`.
pub(super) fn parting(
    schema: &Schema,
    names: [String; 2],
    runs: [&Passed; 2],
    fields: &[Located],
) -> Trace {
    let checkpoints = Parting::between(names.clone(), runs.map(|run| &run.checkpoints[..]));
    let writes = runs.map(|run| &run.accesses[..]);
    let runs = AccessedRuns { schema, names, writes, fields, are_other_builds: false };
    Trace { checkpoints, author: runs.parting().and_then(Result::ok), ..Trace::default() }
}

/// The field that `ran` has taken from the value that it leaves in the wrong one to the value that
/// the record has there. In the match the two may have been one.
fn twin(experiment: &Experiment<'_>, ran: &Ran, wrong: &Mismatch) -> Option<Path> {
    let mut changes =
        experiment.game.schemas()[0].diff(&experiment.start, ran.state()?).into_iter();
    changes.find(|it| (&it.left, &it.right) == (&wrong.computed, &wrong.recorded)).map(|it| it.path)
}

/// Where `ran` departs from the record. There is no such field if either has no result.
pub(super) fn fields(experiment: &Experiment<'_>, peer: Peer, ran: &Ran) -> Vec<Located> {
    let states = experiment.version.state().zip(ran.state());
    let states = states.map(|(then, now)| [then, now].map(|s| (peer, s.clone(), Scope::All)));
    let fields =
        states.map(|states| fields_among(experiment.game.schemas()[0], &states, &|_| true));
    fields.filter(|fields| !fields.is_empty()).unwrap_or_else(|| {
        let located = |Mismatch { path, recorded, computed, .. }| {
            let values = vec![(peer, recorded), (peer, computed)];
            let field = Field::of_world(Path::clone(&path), values);
            Located { field, group: path, reordered: false }
        };
        let has_value =
            |mismatch: &Mismatch| mismatch.recorded.is_some() || mismatch.computed.is_some();
        experiment.mismatch(ran).filter(has_value).map(located).into_iter().collect()
    })
}

/// What running all of a machine's steps again has shown.
#[derive(Default)]
pub(super) struct Survey {
    pub(super) steps: u64,
    pub(super) skipped: u64,
    /// The first step that fails in each field.
    pub(super) failures: Vec<Failure>,
    /// Every step that did not reproduce, and their ticks.
    pub(super) failed: BTreeSet<VersionId>,
    pub(super) failed_ticks: BTreeSet<Tick>,
}

impl Survey {
    /// `goes_on` is asked before each chunk.
    pub(super) fn of(
        code: &Code,
        timeline: &Timeline,
        goes_on: &dyn Fn() -> bool,
    ) -> Result<Self, VerifyError> {
        let mut this = Self::default();
        let (verifier, peer) = (Verifier::new(code, timeline)?, timeline.peer());
        let chunks = (0..timeline.chunk_ticks().len()).take_while(|_| goes_on());
        let walked = verifier.walk_chunks(chunks, &mut |experiment, mut start| {
            let ran = experiment.run(&mut start)?;
            let Some(Mismatch { tick, path, panic, .. }) = experiment.mismatch(&ran) else {
                return Ok(ControlFlow::Continue(()));
            };
            this.failed.insert(experiment.version.id);
            this.failed_ticks.insert(tick);
            match this.standing_for(&path).map(|known| &mut known.failed) {
                // A rollback runs a tick again, which is no new case.
                Some(known) if tick <= known.until => {}
                Some(known) => (known.times, known.until) = (known.times.saturating_add(1), tick),
                None => this.failures.extend(Failure::of(experiment, peer, ran)?),
            }
            // Whatever panics once is likely to do so on every step, and to say so each time.
            Ok(if panic.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(Self { steps: walked.steps, skipped: walked.skipped, ..this })
    }

    /// The failure that stands for a later one in the field at `path`.
    fn standing_for(&mut self, path: &Path) -> Option<&mut Failure> {
        let is_same = |known: &Failure| known.mismatch.as_ref().is_some_and(|m| m.path == *path);
        let is_alike = |known: &Failure| known.group().is_some_and(|group| path.is_within(group));
        let alike: Vec<_> =
            (0..self.failures.len()).filter(|&i| is_alike(&self.failures[i])).collect();
        let position = (self.failures.iter().position(is_same))
            .or(alike.get(MAX_ALIKE - 1).copied())
            .or((self.failures.len() == MAX_FAILURES).then_some(MAX_FAILURES - 1));
        self.failures.get_mut(position?)
    }
}
