//! Finds out, by running one machine's steps in other ways, why one of them does not reproduce.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use super::compare::{Located, fields_among};
use super::determinism::first_difference;
use super::verifier::{KEPT_SECONDS, Ran, Task, Verifier};
use super::{Field, Mismatch, VerifyError};
use crate::replay::{Peer, Timeline};
use crate::schema::{Path, SchemaError, Value};
use crate::sim::{Entity, Scope, Simulation, Tick};

/// So many runs of a step miss a choice between two orders once in 32,000 times.
const REPEATS: usize = 16;

/// The first step of a machine that fails an experiment.
pub(super) struct Failure {
    pub(super) peer: Peer,
    pub(super) tick: Tick,
    /// The fields concerned, with the values that the machine recorded. None if the step panics.
    pub(super) fields: Vec<Located>,
    pub(super) why: Why,
}

pub(super) enum Why {
    /// Two runs from one restored start gave these values.
    Unrepeatable(Path, [Option<Value>; 2]),
    /// It reproduces when the match is played on from its start, and not from a restored state.
    Unsaved(Mismatch),
    /// It does not reproduce when it is run just as the machine ran it.
    Machine(Mismatch),
    /// It does not reproduce from a restored state, and the match cannot be played on up to it.
    Open(Mismatch),
}

/// Runs the steps again, and gives how many with the first failure. Those of the `suspect` ticks
/// are repeated even if they reproduce, which may be luck.
pub(super) fn run<G: Simulation>(
    timeline: &Timeline,
    suspect: &BTreeSet<Tick>,
) -> Result<(u64, Option<Failure>), VerifyError> {
    let (peer, mut failure) = (timeline.peer(), None);
    let walked = Verifier::<G>::new(timeline)?.walk(&mut |task, mut start| {
        let (tick, ran) = (task.version.tick, task.run(&mut start)?);
        let mismatch = task.mismatch(&ran);
        let unsteady = match mismatch.is_some() || suspect.contains(&tick) {
            true => repeat(task, &ran)?,
            false => None,
        };
        let (why, other) = match (unsteady, mismatch) {
            (Some((why, again)), None) => (why, again),
            (Some((why, _)), Some(_)) => (why, ran),
            (None, Some(mismatch)) => (Why::Open(mismatch), ran),
            (None, None) => return Ok(ControlFlow::Continue(())),
        };
        failure = Some(Failure { peer, tick, fields: fields(task, peer, &other), why });
        Ok(ControlFlow::Break(()))
    })?;
    if let Some(Failure { why, .. }) = &mut failure
        && let Why::Open(mismatch) = why
    {
        // A client restores each start from a snapshot, as was just done.
        let is_client = matches!(peer, Peer::Client(_));
        match if is_client { Some(false) } else { play_on::<G>(timeline, walked.steps)? } {
            Some(true) => *why = Why::Unsaved(mismatch.clone()),
            Some(false) => *why = Why::Machine(mismatch.clone()),
            None => {}
        }
    }
    Ok((walked.steps, failure))
}

/// The first of some more runs that gives something else than `first`.
fn repeat<G: Simulation>(
    task: &Task<'_, G>,
    first: &Ran,
) -> Result<Option<(Why, Ran)>, SchemaError> {
    // A step that panics is told as that, and would only fill the terminal.
    let Ok(first) = first else { return Ok(None) };
    for _ in 1..REPEATS {
        let again = task.run(&mut task.restored()?)?;
        let difference = again.as_ref().ok().and_then(|a| first_difference(task.model, first, a));
        if let Some((path, values)) = difference {
            return Ok(Some((Why::Unrepeatable(path, values), again)));
        }
    }
    Ok(None)
}

/// Where `ran` departs from the record.
fn fields<G: Simulation>(task: &Task<'_, G>, peer: Peer, ran: &Ran) -> Vec<Located> {
    let (Some(then), Ok(now)) = (task.version.state(), ran) else { return Vec::new() };
    let states = [then, &now.state].map(|state| (peer, state.clone(), Scope::All));
    let mut fields = fields_among(&task.model.state, &states, &|_| true);
    fields.iter_mut().for_each(|located| located.field.values.truncate(1));
    // Else it is an event that differs.
    if let Some(Mismatch { path, recorded, .. }) = task.mismatch(ran).filter(|_| fields.is_empty())
    {
        let field =
            Field { path: path.clone(), entity: Entity::World, values: vec![(peer, recorded)] };
        fields.push(Located { field, group: path, reordered: false });
    }
    fields
}

/// Plays the first `steps` as the machine did, from the game's own start and without ever saving.
/// Says whether the last of them reproduces so, or `None` if they cannot be played up to it.
fn play_on<G: Simulation>(timeline: &Timeline, steps: u64) -> Result<Option<bool>, VerifyError> {
    // Only peers roll back.
    let reach = if timeline.peer() == Peer::Server { 0 } else { KEPT_SECONDS };
    let (mut live, mut left, mut answer) = (BTreeMap::<Tick, G::State>::new(), steps, None);
    Verifier::<G>::new(timeline)?.walk(&mut |task, _| {
        let (model, tick) = (task.model, task.version.tick);
        let before =
            if tick == Tick(1) { Some(model.game.start()) } else { live.get(&(tick - 1)).cloned() };
        let Some(mut state) = before else { return Ok(ControlFlow::Break(())) };
        if !model.state.agree(&model.state.flatten(&state)?, &task.start) {
            return Ok(ControlFlow::Break(()));
        }
        let reproduces = task.mismatch(&task.run(&mut state)?).is_none();
        left = left.saturating_sub(1);
        answer = (left == 0).then_some(reproduces);
        live = live.split_off(&(tick - reach * timeline.header().tick_rate));
        live.insert(tick, state);
        Ok(if left > 0 && reproduces { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    Ok(answer)
}
