//! Runs every recorded step again, to see whether it gives what was recorded.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::PathBuf;

use rayon::prelude::*;
use serde::Serialize;

use super::extent::Extent;
use super::verifier::{Verifier, Walked};
use super::{Census, Verdict};
use crate::record::Code;
use crate::replay::{Gap, Peer, Replay, ReplayError, Timeline, shown};
use crate::schema::{Path, Value, printable};
use crate::sim::{Simulation, Tick};

/// What [`verify`] found. It prints as a line for people.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verified {
    /// The machine.
    pub peer: Peer,
    /// The steps that were run again, up to and including any mismatch.
    pub steps: u64,
    /// The steps whose start lies outside the file, as at the edge of a clip or a gap.
    pub skipped: u64,
    /// Whether the file was finished. If not, it was read up to the cut.
    pub complete: bool,
    /// The first step that did not reproduce.
    pub mismatch: Option<Mismatch>,
    /// What the machine's records lack. With [`verify_files`], the first machine of a match also
    /// has the machines whose files are not among those given.
    pub gaps: Vec<Gap>,
    /// `Desync` with a mismatch, else `Incomplete` with a gap, else `Clean`.
    pub verdict: Verdict,
}

impl Verified {
    fn conclude(&mut self, gaps: Vec<Gap>) {
        self.verdict = match self.mismatch {
            Some(_) => Verdict::Desync,
            None if gaps.is_empty() => Verdict::Clean,
            None => Verdict::Incomplete,
        };
        self.gaps = gaps;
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

/// Why a timeline cannot be verified at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VerifyError {
    /// It cannot be read.
    #[error(transparent)]
    Replay(#[from] ReplayError),
    /// It is of another game.
    #[error("{}: this is a replay of `{}`, not of `{expected}`", shown(.path), printable(.found))]
    #[non_exhaustive]
    OtherGame {
        /// The file.
        path: PathBuf,
        /// The file's game.
        found: String,
        /// This game.
        expected: &'static str,
    },
    /// It is of another version of the simulation.
    #[error(
        "{}: it was recorded with simulation version {found}, and this is version {expected}; \
         it still opens, but only its own version can run it again",
        shown(.path)
    )]
    #[non_exhaustive]
    OtherVersion {
        /// The file.
        path: PathBuf,
        /// The file's version.
        found: u32,
        /// This build's.
        expected: u32,
    },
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
        Verifier::new(code, timeline)?.walk(&mut |task, mut start| {
            mismatch = task.mismatch(&task.run(&mut start)?);
            Ok(if mismatch.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
    let (peer, complete) = (timeline.peer(), timeline.is_complete());
    let (gaps, verdict) = (Vec::new(), Verdict::Clean);
    Ok((Verified { peer, steps, skipped, complete, mismatch, gaps, verdict }, extent))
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

pub(crate) fn verify_files_with<'a>(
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
    let mut matches = BTreeMap::<_, BTreeMap<_, _>>::new();
    let key = |extent: &Extent| {
        (
            extent.timeline.header().match_id,
            extent.timeline.header().clip || extent.timeline.header().shared,
        )
    };
    for (_, extent) in results.iter().flatten().flatten() {
        matches
            .entry(key(extent))
            .or_default()
            .entry(extent.peer())
            .or_insert_with(|| extent.clone());
    }
    let gaps = |(key, extents): (_, BTreeMap<Peer, Extent>)| {
        let peers: Vec<_> = extents.keys().copied().collect();
        (key, (peers, Census::of(extents.into_values().collect()).gaps()))
    };
    let matches: BTreeMap<_, _> = matches.into_iter().map(gaps).collect();
    let conclude = |(mut verified, extent): (Verified, Extent)| {
        let (peers, gaps) = &matches[&key(&extent)];
        let is_first = peers[0] == verified.peer;
        let is_told_here =
            |gap: &&Gap| gap.peer == verified.peer || is_first && !peers.contains(&gap.peer);
        verified.conclude(gaps.iter().filter(is_told_here).cloned().collect());
        verified
    };
    let named = files.iter().zip(results);
    named
        .flat_map(|(file, results)| results.into_iter().map(|r| (file.as_path(), r.map(conclude))))
        .collect()
}
