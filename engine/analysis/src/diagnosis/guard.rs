//! Checks that the steps of a replay no longer show a bug, whatever they gave when it was recorded.
//!
//! A fix changes the results, so those cannot be the test. What must hold is that the step ends,
//! and gives one result for one start and one set of inputs.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::child::{Launcher, Order, PROCESSES};
use crate::experiment::error::VerifyError;
use crate::experiment::results::Ran;
use crate::experiment::step::Experiment;
use crate::experiment::verifier::Verifier;
use crate::prose;
use crate::record::{Code, Live};
use crate::replay::{Header, Replay, Timeline, Version, VersionId};
use crate::report::rerun::{Retry, StepId};
use crate::schema::{Flat, SchemaError, printable};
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
    /// What is still wrong, as a sentence.
    pub(super) fn fault(&self, replay: &Replay) -> Result<Option<String>, VerifyError> {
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
        let last: Vec<_> = seen.values().rev().flatten().take(MAX_RELAUNCHED).collect();
        let orders: Vec<_> = last.iter().map(|run| Order::once(run.step)).collect();
        for launcher in self.launcher.into_iter().cycle().take(PROCESSES) {
            let unusable = |error| replay.timelines()[0].unusable(prose::of_failed_launch(error));
            for (answer, run) in launcher.run(&orders).map_err(unusable)?.iter().zip(&last) {
                if let Some(contrast) = run.ran.contrast(&answer.ran, run.schemas()) {
                    return Ok(Some(told(
                        run.step,
                        &prose::of_retry(&contrast, Retry::InNewProcess),
                    )));
                }
            }
        }
        Ok(None)
    }

    fn walk<'a>(
        &self,
        timeline: &'a Timeline,
        seen: &mut BTreeMap<Tick, Vec<Seen<'a>>>,
    ) -> Result<Option<String>, VerifyError> {
        let (header, mut fault) = (timeline.header(), None);
        let mut live = None::<(VersionId, Live)>;
        Verifier::with_header(self.code, timeline, header)?.walk(
            &mut |experiment, mut state| {
                let (version, step) =
                    (experiment.version, StepId::of(header.peer, experiment.version));
                let counts = self.only.is_none_or(|only| only == version.tick);
                let ran = experiment.run(&mut state)?;
                let mut found = if counts { repeat(experiment, &ran)? } else { None };
                let parent = live.take().filter(|(id, _)| Some(*id) == version.parent);
                let own = parent
                    .map(|(_, own)| own)
                    .or_else(|| (version.tick == Tick(1)).then(|| experiment.game.start())?);
                if let Some(own) =
                    own.filter(|_| version.scope == Scope::All && version.changes.is_empty())
                {
                    let (own, unsaved) = play_on(experiment, own)?;
                    (state, found) = (own, found.or(unsaved.filter(|_| counts)));
                }
                live = Some((version.id, state));
                if counts {
                    let (version, start) = (version.clone(), experiment.start.clone());
                    seen.entry(version.tick).or_default().push(Seen {
                        step,
                        header,
                        version,
                        start,
                        ran,
                    });
                }
                fault = found.map(|sentence| told(step, &sentence));
                Ok(if fault.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            },
        )?;
        Ok(fault)
    }
}

fn told(StepId { tick, peer, .. }: StepId, sentence: &str) -> String {
    format!("Tick {tick} of {peer}: {sentence}")
}

fn repeat(experiment: &Experiment<'_>, first: &Ran) -> Result<Option<String>, SchemaError> {
    if let Ran::Panicked(message) = first {
        return Ok(Some(format!("The step panics: {}", printable(message))));
    }
    let other = experiment.find_other(first)?;
    let contrast = other.and_then(|(other, _)| first.contrast(&other, experiment.game.schemas()));
    Ok(contrast.map(|contrast| prose::of_retry(&contrast, Retry::AtOnce)))
}

/// Runs the step on a state that earlier ones have left, and on a saved and loaded copy of that.
fn play_on(
    experiment: &Experiment<'_>,
    mut state: Live,
) -> Result<(Live, Option<String>), SchemaError> {
    // Mended code may well get to a state that the replay's learnt schema cannot hold.
    let Ok(start) = experiment.game.save(&state) else { return Ok((state, None)) };
    let experiment = Experiment { start, ..*experiment };
    let (loaded, played) = (experiment.run_loaded()?, experiment.run(&mut state)?);
    let contrast = played.contrast(&loaded, experiment.game.schemas());
    Ok((state, contrast.map(|contrast| prose::of_retry(&contrast, Retry::AfterLoading))))
}

impl Seen<'_> {
    fn schemas(&self) -> [&crate::schema::Schema; 2] {
        [&self.header.state, &self.header.event]
    }

    /// How it differs from another run with the same premises, if it does.
    fn departs_from(&self, other: &Self) -> Option<String> {
        let premises = |run: &'_ Self| {
            let Version { scope, commands, .. } = &run.version;
            let inputs = commands.inputs.iter().map(|c| (c.player, c.view, c.input.clone()));
            (
                scope.clone(),
                commands.joins.clone(),
                commands.leaves.clone(),
                inputs.collect::<Vec<_>>(),
            )
        };
        // A server's commands are more than their inputs, and a client's are not those.
        let is_comparable = self.step < other.step
            && (self.header.mode() == crate::replay::Mode::P2p || !self.header.is_of_simulation())
            && self.header.state.agree(&self.start, &other.start)
            && premises(self) == premises(other)
            && self.header.rules() == other.header.rules();
        let contrast = is_comparable.then(|| self.ran.contrast(&other.ran, self.schemas()))??;
        Some(told(self.step, &prose::of_retry(&contrast, Retry::As(other.step.peer))))
    }
}
