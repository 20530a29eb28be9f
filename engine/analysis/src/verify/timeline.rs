//! Runs one machine's recorded steps again.

use std::ops::ControlFlow;

use crate::experiment::error::VerifyError;
use crate::experiment::verifier::{Verifier, Walked};
use crate::index::extent::Extent;
use crate::record::Code;
use crate::replay::{Gap, Timeline};
use crate::report::{Verdict, Verified};
use crate::sim::Simulation;

impl Verified {
    pub(super) fn conclude(&mut self, gaps: Vec<Gap>) {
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

pub(super) fn rerun_steps(
    code: &Code,
    timeline: &Timeline,
) -> Result<(Verified, Extent), VerifyError> {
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
