//! Checks that the steps of a replay no longer show a bug, whatever they gave when it was recorded.
//!
//! A fix changes the results, so those cannot be the test. What must hold is that the step ends,
//! and gives one result for one start and one set of inputs.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::child::Launcher;
use crate::experiment::error::VerifyError;
use crate::experiment::play_on::PlayedOn;
use crate::experiment::results::Ran;
use crate::experiment::step::Experiment;
use crate::experiment::verifier::Verifier;
use crate::judge::run::other_input;
use crate::prose;
use crate::record::{Code, Live};
use crate::replay::{Header, Mode, Replay, Timeline, Version};
use crate::report::{Flaw, Retry, StepId};
use crate::schema::{Flat, SchemaError};
use crate::sim::{Scope, Tick};

/// How many steps are run in new processes too: the last so many of the first machine that has any.
const MAX_RELAUNCHED: usize = 16;

/// One step, as it is set against other machines'.
struct Seen<'a> {
    step: StepId,
    header: &'a Header,
    version: Version,
    start: Flat,
    ran: Ran,
}

pub(super) struct Guard<'a> {
    pub(super) code: &'a Code,
    pub(super) launcher: Option<&'a Launcher>,
    /// The only tick that counts, if not all do.
    pub(super) only: Option<Tick>,
}

impl Guard<'_> {
    /// The first step with which something is still wrong.
    pub(super) fn fault(&self, replay: &Replay) -> Result<Option<(StepId, Flaw)>, VerifyError> {
        let mut seen = BTreeMap::<Tick, Vec<Seen<'_>>>::new();
        for timeline in replay.timelines() {
            if let Some(fault) = self.walk(timeline, &mut seen)? {
                return Ok(Some(fault));
            }
        }
        if seen.is_empty() {
            return Err(replay.timelines()[0].unusable("it holds no step to run again").into());
        }
        let pairs = seen
            .values()
            .flat_map(|runs| runs.iter().flat_map(|a| runs.iter().map(move |b| (a, b))));
        if let Some(fault) = { pairs }.find_map(|(one, other)| one.departs_from(other)) {
            return Ok(Some(fault));
        }
        let Some(launcher) = self.launcher else { return Ok(None) };
        let last = seen.values().rev().flatten().take(MAX_RELAUNCHED);
        let last: Vec<_> = last.map(|run| (run.step, &run.ran, run.header)).collect();
        let unusable = |error| replay.timelines()[0].unusable(prose::of_failed_launch(error));
        let differing = launcher.contradict(&last).map_err(unusable)?;
        Ok(differing.map(|(step, contrast)| (step, Flaw::Differs(contrast, Retry::InNewProcess))))
    }

    fn walk<'a>(
        &self,
        timeline: &'a Timeline,
        seen: &mut BTreeMap<Tick, Vec<Seen<'a>>>,
    ) -> Result<Option<(StepId, Flaw)>, VerifyError> {
        let (header, mut fault) = (timeline.header(), None);
        let mut played = PlayedOn::default();
        let verifier = Verifier::with_header(self.code, timeline, header)?;
        verifier.walk(&mut |experiment, mut state| {
            let (version, step) = (experiment.version, StepId::of(header.peer, experiment.version));
            let counts = self.only.is_none_or(|only| only == version.tick);
            let ran = experiment.run(&mut state)?;
            let mut found = if counts { repeat(experiment, &ran)? } else { None };
            let own = played.take_start(experiment);
            if let Some(own) =
                own.filter(|_| version.scope == Scope::All && version.changes.is_empty())
            {
                let (own, unsaved) = play_on(experiment, own)?;
                (state, found) = (own, found.or(unsaved.filter(|_| counts)));
            }
            played.keep(experiment, state);
            if counts {
                let (version, start) = (version.clone(), experiment.start.clone());
                let run = Seen { step, header, version, start, ran };
                seen.entry(step.tick).or_default().push(run);
            }
            fault = found.map(|flaw| (step, flaw));
            Ok(if fault.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(fault)
    }
}

fn repeat(experiment: &Experiment<'_>, first: &Ran) -> Result<Option<Flaw>, SchemaError> {
    if let Ran::Panicked(message) = first {
        return Ok(Some(Flaw::Panics(message.clone())));
    }
    let other = experiment.find_other(first)?;
    let contrast = other.and_then(|(other, _)| first.contrast(&other, experiment.game.schemas()));
    Ok(contrast.map(|contrast| Flaw::Differs(contrast, Retry::AtOnce)))
}

/// Runs the step on a state that earlier ones have left, and on a saved and loaded copy of that.
fn play_on(
    experiment: &Experiment<'_>,
    mut state: Live,
) -> Result<(Live, Option<Flaw>), SchemaError> {
    // Mended code may well get to a state that the replay's learnt schema cannot hold.
    let Ok(start) = experiment.game.save(&state) else { return Ok((state, None)) };
    let experiment = Experiment { start, ..*experiment };
    let (loaded, played) = (experiment.run_loaded()?, experiment.run(&mut state)?);
    let contrast = played.contrast(&loaded, experiment.game.schemas());
    Ok((state, contrast.map(|contrast| Flaw::Differs(contrast, Retry::AfterLoading))))
}

impl Seen<'_> {
    /// How it differs from another run with the same premises, if it does.
    fn departs_from(&self, other: &Self) -> Option<(StepId, Flaw)> {
        let premises = |run: &Self| {
            let Version { scope, commands, .. } = &run.version;
            let views = commands.inputs.iter().map(|command| (command.player, command.view));
            (scope.clone(), commands.joins.clone(), commands.leaves.clone(), Vec::from_iter(views))
        };
        // A server's commands are more than their inputs, and a client's are not those.
        let is_comparable = self.step < other.step
            && (self.header.mode() == Mode::P2p || !self.header.is_of_simulation())
            && self.header.state.agree(&self.start, &other.start)
            && premises(self) == premises(other)
            && other_input([self, other].map(|it| &it.version.commands), &self.header.input)
                .is_none()
            && self.header.rules() == other.header.rules();
        let schemas = [&self.header.state, &self.header.event];
        let contrast = is_comparable.then(|| self.ran.contrast(&other.ran, schemas))??;
        Some((self.step, Flaw::Differs(contrast, Retry::As(other.step.peer))))
    }
}
