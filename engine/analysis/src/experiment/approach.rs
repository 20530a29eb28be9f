//! The ways of getting to one recorded step.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use super::error::VerifyError;
use super::play_on::PlayedOn;
use super::step::Experiment;
use super::verifier::{KEPT_SECONDS, Verifier};
use crate::record::{Code, Live};
use crate::replay::{Header, Replay, ReplayError, Timeline, VersionId};
use crate::report::{StepId, Way};
use crate::schema::SchemaError;
use crate::sim::Tick;

/// How far back the state at hand goes without having been loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lineage {
    /// To the game's own start, as the machine's did.
    Whole,
    /// To a load of state 0.
    FromTheFirstState,
    Shorter,
}

pub(crate) struct Approach<'a> {
    code: &'a Code,
    timeline: &'a Timeline,
    header: &'a Header,
    step: StepId,
}

impl<'a> Approach<'a> {
    pub(crate) fn new(code: &'a Code, replay: &'a Replay, step: StepId) -> Option<Self> {
        let timeline = replay.timeline(step.peer)?;
        Some(Self { code, timeline, header: timeline.header(), step })
    }

    /// As the machine with another header, and by its rules.
    pub(crate) fn under(self, header: &'a Header) -> Self {
        Self { header, ..self }
    }

    /// Calls `visit` with the step and its start. `None` if the file lacks that.
    pub(crate) fn go<T>(
        &self,
        way: Way,
        mut visit: impl FnMut(&Experiment<'_>, Live, Lineage) -> Result<T, SchemaError>,
    ) -> Result<Option<T>, VerifyError> {
        let ancestors = if way == Way::PlayedOn { self.ancestors()? } else { BTreeSet::new() };
        let recent = self.step.tick - KEPT_SECONDS * self.header.tick_rate;
        let from = if way == Way::Loaded { recent } else { Tick(0) };
        let chunks = |from: Tick| self.timeline.chunks_within(from..=self.step.tick);
        let start = chunks(from).next().unwrap_or(0);
        let end = chunks(self.step.tick).last().map_or(0, |last| last + 1);
        let (mut played, mut lineage, mut answer) = (PlayedOn::default(), Lineage::Shorter, None);
        let verifier = Verifier::with_header(self.code, self.timeline, self.header)?;
        verifier.walk_chunks(start..end, &mut |experiment, mut state| {
            let (game, id) = (experiment.game, experiment.version.id);
            if ancestors.contains(&id) {
                let is_first = experiment.version.tick == Tick(1);
                let is_start = |state: &Live| {
                    game.save(state)
                        .is_ok_and(|saved| game.schemas()[0].agree(&saved, &experiment.start))
                };
                let own = played.take_start(experiment);
                (state, lineage) = match (own.filter(is_start), is_first) {
                    (Some(own), true) => (own, Lineage::Whole),
                    (Some(own), false) => (own, lineage),
                    (None, true) => (state, Lineage::FromTheFirstState),
                    (None, false) => (state, Lineage::Shorter),
                };
            }
            if id == self.step.version {
                answer = Some(visit(experiment, state, lineage)?);
                return Ok(ControlFlow::Break(()));
            }
            if way == Way::InOrder || ancestors.contains(&id) {
                experiment.run(&mut state)?;
                played.keep(experiment, state);
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(answer)
    }

    /// The step, its parent, and so on: all but what rollbacks have undone.
    fn ancestors(&self) -> Result<BTreeSet<VersionId>, ReplayError> {
        let mut parents = BTreeMap::new();
        for position in self.timeline.chunks_within(Tick(0)..=self.step.tick) {
            let versions = self.timeline.chunk(position)?.versions;
            parents.extend(versions.iter().filter_map(|v| Some((v.id, v.parent?))));
        }
        Ok(std::iter::successors(Some(self.step.version), |id| parents.remove(id)).collect())
    }
}
