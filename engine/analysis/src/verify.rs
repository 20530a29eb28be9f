//! Runs every recorded step again, to see whether it gives what was recorded.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::PathBuf;

use crate::experiment::error::VerifyError;
use crate::experiment::verifier::{Verifier, Walked};
use crate::index::extent::Extent;
use crate::record::Code;
use crate::replay::{Gap, Mode, Peer, Replay, Timeline};
use crate::report::{Desync, Verdict, Verified, differing_rules};
use crate::scan::census::Census;
use crate::scan::explain;
use crate::sim::Simulation;

use rayon::prelude::*;

impl Verified {
    fn conclude(&mut self, gaps: Vec<Gap>) {
        self.verdict = match (&self.mismatch, &self.desync) {
            (Some(_), _) => Verdict::Desync,
            (None, Some(desync)) => desync.verdict(),
            (None, None) if gaps.is_empty() => Verdict::Clean,
            (None, None) => Verdict::Incomplete,
        };
        self.gaps = gaps;
    }
}

/// Runs each recorded step of a machine again, from its recorded start and by
/// its recorded rules, and stops at the first that gives something else.
///
/// # Errors
/// If the timeline is corrupt, holds no steps to run, or is of another game or version.
pub fn verify<G: Simulation>(timeline: &Timeline) -> Result<Verified, VerifyError> {
    verify_with(&Code::of::<G>(), timeline)
}

/// [The same](verify) with any game's code, such as a closure.
///
/// # Errors
/// As for that, and if the recorded states do not fit the closure's types.
pub fn verify_with(code: &Code, timeline: &Timeline) -> Result<Verified, VerifyError> {
    let (mut verified, extent) = rerun_steps(code, timeline)?;
    verified.conclude(extent.gaps());
    Ok(verified)
}

fn rerun_steps(code: &Code, timeline: &Timeline) -> Result<(Verified, Extent), VerifyError> {
    let mut mismatch = None;
    let Walked { extent, steps, skipped } =
        Verifier::new(code, timeline)?.walk(&mut |experiment, mut start| {
            mismatch = experiment.mismatch(&experiment.run(&mut start)?);
            Ok(if mismatch.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
    let (peer, complete) = (timeline.peer(), timeline.is_complete());
    let (gaps, verdict) = (Vec::new(), Verdict::Clean);
    Ok((Verified { peer, steps, skipped, complete, mismatch, gaps, desync: None, verdict }, extent))
}

/// [Verifies](verify) every timeline of every file, on all cores. The files may be of many matches.
///
/// The results are in the order of the files. `finished` is called as each file is done.
pub fn verify_files<G: Simulation>(
    files: &[PathBuf],
    finished: impl Fn() + Sync,
) -> Vec<(&std::path::Path, Result<Verified, VerifyError>)> {
    verify_files_with(&Code::of::<G>(), files, &finished)
}

#[doc(hidden)]
pub fn verify_files_with<'a>(
    code: &Code,
    files: &'a [PathBuf],
    finished: &(dyn Fn() + Sync),
) -> Vec<(&'a std::path::Path, Result<Verified, VerifyError>)> {
    let timelines = |file: &PathBuf| {
        let results: Vec<_> = match Replay::open(file) {
            Ok(replay) => replay.timelines().par_iter().map(|t| rerun_steps(code, t)).collect(),
            Err(error) => vec![Err(error.into())],
        };
        finished();
        results
    };
    let results: Vec<_> = files.par_iter().map(timelines).collect();

    // What a match lacks shows only when its machines are taken together.
    let mut matches = BTreeMap::<_, (BTreeMap<_, _>, bool)>::new();
    let key = |extent: &Extent| {
        let header = extent.timeline.header();
        (header.match_id, header.clip || header.shared)
    };
    for (verified, extent) in results.iter().flatten().flatten() {
        let (extents, is_told) = matches.entry(key(extent)).or_default();
        // Two files of one machine may be of two matches that the game gave one id.
        *is_told |= verified.mismatch.is_some() || extents.contains_key(&extent.peer());
        extents.entry(extent.peer()).or_insert_with(|| extent.clone());
    }
    let together = |(key, (extents, is_told)): (_, (BTreeMap<Peer, Extent>, bool))| {
        let peers: Vec<_> = extents.keys().copied().collect();
        let timelines = extents.values().map(|extent| extent.timeline.clone()).collect();
        let desync = (!is_told).then(|| between_steps(timelines)).flatten();
        (key, (peers, Census::of(extents.into_values().collect()).gaps(), desync))
    };
    let matches: BTreeMap<_, _> = matches.into_par_iter().map(together).collect();
    let conclude = |(mut verified, extent): (Verified, Extent)| {
        let (peers, gaps, desync) = &matches[&key(&extent)];
        let is_first = peers[0] == verified.peer;
        let is_told_here =
            |gap: &&Gap| gap.peer == verified.peer || is_first && !peers.contains(&gap.peer);
        let has_it = |desync: &&Desync| {
            desync.suspect() == verified.peer || is_first && !peers.contains(&desync.suspect())
        };
        verified.desync = desync.as_ref().filter(has_it).cloned();
        verified.conclude(gaps.iter().filter(is_told_here).cloned().collect());
        verified
    };
    let named = files.iter().zip(results);
    named
        .flat_map(|(file, results)| results.into_iter().map(|r| (file.as_path(), r.map(conclude))))
        .collect()
}

/// The desync among machines whose every step reproduces, as after another start or a bad load.
fn between_steps(timelines: Vec<Timeline>) -> Option<Desync> {
    let replay = Replay::of(timelines).ok()?;
    let (first, others) = (replay.header(), replay.timelines().iter().map(Timeline::header));
    // The engine's clients start each step from the server's states, so only their rules can differ.
    let is_settled = first.mode() == Mode::Server && first.is_of_simulation() && { others }
        .all(|other| differing_rules(first, other).is_empty());
    if is_settled { None } else { explain(&replay).ok()?.desync }
}
