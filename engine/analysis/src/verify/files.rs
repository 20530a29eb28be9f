//! Verifies the files of many matches. Only the matches in work are open, and in memory.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::groups::{self, Group};
use super::timeline::rerun_steps;
use crate::experiment::error::VerifyError;
use crate::index::extent::Extent;
use crate::parallel;
use crate::record::Code;
use crate::replay::{Gap, Mode, Peer, Replay, Timeline};
use crate::report::{Desync, Verified, differing_rules};
use crate::scan::census::Census;
use crate::scan::explain;
use crate::sim::Simulation;

/// Half of what macOS allows a process by default. A match with more files is open all the same.
const MAX_OPEN_FILES: usize = 128;

/// A timeline whose steps have been run again.
type Rerun = Result<(Verified, Extent), VerifyError>;

/// [Verifies](crate::verify()) every timeline of every file, on all cores and each on a new thread.
/// The files may be of any number of matches.
///
/// The results are in the order of the files. `finished` is called as each file is done.
pub fn verify_files<G: Simulation>(
    files: &[PathBuf],
    finished: impl Fn() + Sync,
) -> Vec<(&Path, Result<Verified, VerifyError>)> {
    verify_files_with(&Code::of::<G>(), files, &finished)
}

#[doc(hidden)]
pub fn verify_files_with<'a>(
    code: &Code,
    files: &'a [PathBuf],
    finished: &(dyn Fn() + Sync),
) -> Vec<(&'a Path, Result<Verified, VerifyError>)> {
    let cores = parallel::cores();
    let mut groups = groups::of(files, cores.min(MAX_OPEN_FILES));
    groups.sort_by_key(|group| group.files.len());
    let mut results = Vec::new();
    for alike in groups.chunk_by(|one, other| one.files.len() == other.files.len()) {
        // The fewer matches are in work, the more threads each has for its machines.
        let size = alike[0].files.len();
        let at_once = (MAX_OPEN_FILES / size).min(alike.len()).clamp(1, cores);
        let threads = cores.div_ceil(at_once);
        let verify_group = |group: &Group| {
            let reruns = parallel::map(&group.files, threads, |&position| {
                let reruns = rerun_file(code, &files[position], threads.div_ceil(size));
                finished();
                reruns
            });
            conclude(group, reruns)
        };
        results.extend(parallel::map(alike, at_once, verify_group).into_iter().flatten());
    }
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(position, result)| (files[position].as_path(), result)).collect()
}

fn rerun_file(code: &Code, file: &Path, threads: usize) -> Vec<Rerun> {
    let rerun = |timeline: &Timeline| parallel::on_new_thread(|| rerun_steps(code, timeline));
    match Replay::open(file) {
        Ok(replay) => parallel::map(replay.timelines(), threads, rerun),
        Err(error) => vec![Err(error.into())],
    }
}

/// Each timeline's result, with its file's position. This closes the files.
fn conclude(group: &Group, reruns: Vec<Vec<Rerun>>) -> Vec<(usize, Result<Verified, VerifyError>)> {
    let findings = MatchFindings::of(group, reruns.iter().flatten().flatten().collect());
    let mut results = Vec::new();
    for (&position, reruns) in group.files.iter().zip(reruns) {
        for rerun in reruns {
            results.push((position, rerun.map(|(verified, _)| findings.add_to(verified))));
        }
    }
    results
}

/// What shows only when a match's machines are taken together.
#[derive(Default)]
struct MatchFindings {
    peers: BTreeSet<Peer>,
    gaps: Vec<Gap>,
    desync: Option<Desync>,
}

impl MatchFindings {
    fn of(group: &Group, reruns: Vec<&(Verified, Extent)>) -> Self {
        if reruns.is_empty() {
            return Self::default();
        }
        let extents: Vec<_> = reruns.iter().map(|(_, extent)| extent.clone()).collect();
        let all_reproduce = reruns.iter().all(|(verified, _)| verified.mismatch.is_none());
        // One machine alone gives suspects that the other files of its match would clear.
        let can_compare = extents.len() > 1 || group.elsewhere.is_empty();
        let desync = if all_reproduce && can_compare { between_steps(&extents) } else { None };
        let peers = extents.iter().map(Extent::peer).collect();
        let mut gaps = Census::of(extents).gaps();
        gaps.retain(|gap| !group.elsewhere.contains(&gap.peer));
        Self { peers, gaps, desync }
    }

    /// The first machine is also told what concerns those that are not here.
    fn add_to(&self, mut verified: Verified) -> Verified {
        let own = verified.peer;
        let is_first = self.peers.first() == Some(&own);
        let is_told = |peer: Peer| peer == own || is_first && !self.peers.contains(&peer);
        verified.desync = self.desync.as_ref().filter(|desync| is_told(desync.suspect())).cloned();
        verified.conclude(self.gaps.iter().filter(|gap| is_told(gap.peer)).cloned().collect());
        verified
    }
}

/// The desync among machines whose every step reproduces, as after another start or a bad load.
fn between_steps(extents: &[Extent]) -> Option<Desync> {
    let replay = Replay::of(extents.iter().map(|extent| extent.timeline.clone()).collect()).ok()?;
    let (first, mut others) = (replay.header(), replay.timelines().iter().map(Timeline::header));
    // The engine's clients start each step from the server's states, so only their rules can differ.
    let is_settled = first.mode() == Mode::Server
        && first.is_of_simulation()
        && others.all(|other| differing_rules(first, other).is_empty());
    if is_settled { None } else { explain(&replay).ok()?.desync }
}
