//! Joins what the game's code shows to the report that the files give.

use rayon::prelude::*;
use serde::Serialize;

use super::experiment::{self, Failure, Why};
use super::prose::{self, listed};
use super::{Clue, Course, Desync, DesyncKind, Onset, Report, Verdict, VerifyError, explain};
use crate::replay::{Peer, Replay};
use crate::sim::Simulation;

/// How much [`diagnose`] ran again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rerun {
    /// The steps of all machines, each up to its first that does not reproduce.
    pub steps: u64,
    /// For each machine whose steps this build cannot run, why not. Safe to print.
    pub refused: Vec<String>,
}

/// The report of [`explain`], with what running each recorded step again adds to it.
///
/// It finds a wrong result in any field on any machine, predicted or not. The first on each
/// machine is put to two experiments. If the step gives two results from one restored start,
/// it is [`Unrepeatable`](DesyncKind::Unrepeatable). If it reproduces when the match is played on
/// from its start instead, something is [`Unsaved`](DesyncKind::Unsaved). Otherwise it is that
/// [`Machine`](DesyncKind::Machine)'s, unless the file lacks the start from which to tell.
///
/// # Errors
/// If a chunk is corrupt, or this build can run no machine's steps.
pub fn diagnose<G: Simulation>(replay: &Replay) -> Result<Report, VerifyError> {
    let mut report = explain(replay)?;
    let suspect = report.desyncs.iter().map(|onset| onset.desync.tick).collect();
    let timelines = replay.timelines().par_iter();
    let results: Vec<_> = timelines.map(|t| experiment::run::<G>(t, &suspect)).collect();

    let (mut rerun, mut failures) = (Rerun::default(), Vec::new());
    let is_all_refused = results.iter().all(Result::is_err);
    for result in results {
        match result {
            Ok((steps, failure)) => {
                rerun.steps += steps;
                failures.extend(failure);
            }
            Err(error) if is_all_refused => return Err(error),
            Err(error) => rerun.refused.push(error.to_string()),
        }
    }
    if failures.is_empty() && rerun.refused.is_empty() {
        report.desyncs.iter_mut().for_each(|onset| acquit(&mut onset.desync));
    }
    failures.sort_by_key(|failure| failure.tick);
    let mut failures = failures.into_iter().peekable();
    while let Some(first) = failures.next() {
        let (tick, kind) = (first.tick, kind_of(&first));
        let alike =
            std::iter::from_fn(|| failures.next_if(|f| (f.tick, kind_of(f)) == (tick, kind)));
        let peers = [first.peer].into_iter().chain(alike.map(|failure| failure.peer)).collect();
        settle(&mut report.desyncs, first, peers);
    }

    report.desyncs.sort_by_key(|onset| onset.desync.tick);
    report.desync = report.desyncs.first().map(|onset| onset.desync.clone());
    if report.desync.is_some() {
        report.verdict = Verdict::Desync;
    }
    report.rerun = Some(rerun);
    report.next = report.next_steps(false);
    Ok(report)
}

fn kind_of(failure: &Failure) -> DesyncKind {
    match failure.why {
        Why::Unrepeatable(..) => DesyncKind::Unrepeatable,
        Why::Unsaved(_) => DesyncKind::Unsaved,
        Why::Machine(_) => DesyncKind::Machine,
        Why::Open(_) => DesyncKind::Step,
    }
}

/// Every step reproduces, so what is still open lies in what the steps were given.
fn acquit(desync: &mut Desync) {
    let has_client = desync.fields[0].values.iter().any(|v| matches!(v.0, Peer::Client(_)));
    if desync.kind == DesyncKind::Step && has_client {
        desync.say(
            "Every step that was run again reproduces. So look for something that the client does \
             not predict, or for a rule that only the server runs.",
        );
    }
}

/// Adds `failure`, which all of `peers` had, to the desync of its tick, or as a new one.
fn settle(onsets: &mut Vec<Onset>, failure: Failure, peers: Vec<Peer>) {
    let (kind, evidence) = (kind_of(&failure), prose::of_failure(&failure, &listed(&peers)));
    let Failure { peer, tick, fields, .. } = failure;
    let is_it = |Onset { desync, .. }: &Onset| {
        let is_shown = |field: &super::Field| field.values.iter().any(|v| peers.contains(&v.0));
        desync.tick == tick && desync.fields.iter().any(is_shown)
    };
    let position = onsets.iter().position(is_it).unwrap_or_else(|| {
        let desync = match fields.is_empty() {
            true => Desync::without_fields(tick, DesyncKind::Step, peer, String::new()),
            false => Desync::new(tick, DesyncKind::Step, fields),
        };
        onsets.push(Onset {
            desync,
            course: Course::Unknown,
            until: tick,
            follows: None,
            times: 1,
        });
        onsets.len() - 1
    });
    let Onset { desync, follows, .. } = &mut onsets[position];
    desync.say(evidence);
    // What the files proved stands.
    if desync.kind == DesyncKind::Step {
        (desync.kind, desync.lead, *follows) = (kind, Some(peer), None);
        desync.drop_clue(Clue::MissingTouch);
    }
    if kind == DesyncKind::Machine && matches!(desync.kind, DesyncKind::Machine | DesyncKind::Rules)
    {
        desync.machines = peers;
    }
}
