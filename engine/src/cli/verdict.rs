//! Gives the verdict on a match that this process has just played, by running its steps again.

use super::output;
use super::stop::Stop;
use crate::analysis::{self, Diagnosis, Report};
use crate::internal::record::{self, Code};
use crate::replay::Replay;
use crate::sim::Simulation;

/// The report on `replay`, whose findings become a part of it, and whether the user has interrupted.
/// If they did so in time, it is that of the files alone, and is not clean.
pub(super) fn of<G: Simulation>(replay: &mut Replay) -> anyhow::Result<(Report, bool)> {
    // A game that catches Ctrl-C itself keeps it.
    let stop = Stop::on_signal_or_after(None).unwrap_or_default();
    let diagnosis = Diagnosis::for_verdict(Code::of::<G>());
    let doing = "Running the steps again (Ctrl-C skips this)";
    if let Some(report) = diagnose(&diagnosis, replay, doing, &stop)? {
        return Ok((report, stop.is_due()));
    }
    drop(stop);
    output::warn("interrupted, so only the files are compared; Ctrl-C again ends that too");
    let mut report = analysis::explain(replay)?;
    report.miss_rerun();
    Ok((report, true))
}

/// Runs `diagnosis` with a progress bar, and keeps its findings. `None` if `stop` has come first.
pub(super) fn diagnose(
    diagnosis: &Diagnosis,
    replay: &mut Replay,
    doing: &'static str,
    stop: &Stop,
) -> anyhow::Result<Option<Report>> {
    hush_experiments();
    let bar = output::progress(doing, Some(0));
    let report = diagnosis.run_while(replay, &|done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        !stop.is_due()
    })?;
    drop(bar);
    if let Some(Err(error)) = report.as_ref().map(|report| report.add_findings_to(replay)) {
        output::warn(format_args!("the findings are not saved: {error}"));
    }
    Ok(report)
}

/// A step that panics in an experiment is in the report, and need not fill the terminal.
fn hush_experiments() {
    static HOOK: std::sync::Once = std::sync::Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !record::is_panic_expected() {
                usual(panic);
            }
        }));
    });
}
