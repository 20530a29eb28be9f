//! What replays say: causes, desyncs, shots, and whether each step reproduces.
//!
//! Two machines' steps are *comparable* when the predicted entities started
//! equal, the commands and the view time were equal, and nothing unpredicted
//! that differed took part. A comparable step with different results is a
//! [`Desync`], or a suspect where the client knew only a part. Any other wrong prediction is a [`Correction`], whose [`Cause`] is the
//! first of those premises to fail, with evidence for that tick and that entity.
//!
//! Nothing here says more than the records show. A [`DesyncKind`] is proven by them,
//! a [`Clue`] is worded as a guess, and a [`Verdict`] goes with its [`Coverage`].
//!
//! All of this works from the files alone, a few chunks at a time. Only
//! a [`Diagnosis`], [`verify`], [`Golden`] and [`check_determinism`] need the game's code.

mod advice;
mod attempts;
mod author;
mod cause;
mod census;
mod client;
mod client_server;
mod clock;
mod clues;
mod compare;
mod coverage;
mod desync;
mod determinism;
mod diagnosis;
mod draft;
mod extent;
mod figures;
mod finding;
mod flights;
mod golden;
mod heavy;
mod holdings;
mod inputs;
mod kept;
mod lone;
mod onsets;
mod outline;
mod pack;
mod peers;
mod plain_client;
mod predicted;
mod prose;
mod repeats;
mod report;
mod rerun;
mod results;
mod ruling;
mod run;
mod shot_story;
mod shots;
mod sight;
mod story;
mod stretches;
mod tally;
mod trace;
mod track;
mod untouched;
mod verifier;
mod verify;
mod window;
mod withheld;

pub use advice::CorrectionGroup;
pub use attempts::{Attempt, Fate};
pub use author::{Author, Part};
pub use census::{Census, Incident, IncidentKind};
pub use compare::{Comparison, compare};
pub use coverage::{Blindness, Checked, Coverage, Reasons, Unseen, Verdict};
pub use desync::{Clue, Count, Course, Desync, DesyncKind, Onset, Summary};
pub use determinism::{Nondeterminism, Trial, check_determinism};
pub use diagnosis::{Acquittal, Clip, Diagnosis, Rerun, diagnose, diagnosed};
pub use draft::{FileDraft, MatchDraft, replace_file};
pub use figures::{Bandwidth, Causes, Inputs, PeerReport, RangeBand, Shots, Wait};
pub use finding::{Cause, Correction, Dispute, DisputeKind, Field, Finding};
pub use flights::{Flight, flights};
pub use golden::{Golden, GoldenError};
pub use holdings::Holdings;
pub use outline::{Fact, Note, outline};
pub use pack::{Keep, Pack, Packed};
pub use prose::command;
pub use report::Report;
pub use shot_story::{ShotStory, Witness};
pub use sight::Sight;
pub use story::{InputFate, InputStory, Story, story};
pub use trace::{FieldWrite, Parting, Place, Trace, WatchedRun};
pub use track::Track;
pub use verify::verify_files_with;
pub use verify::{Mismatch, Verified, VerifyError, verify, verify_files, verify_with};
pub use withheld::Withheld;

use std::sync::Arc;

use diagnosis::{Findings, StoredFindings};
use futures_lite::future::block_on as at_once;
use retick_record::internal::{math, record, replay, scene, schema, sim};
use ruling::Referee;

use crate::replay::{Mode, Replay, ReplayError};

/// Is told how [`scan`] gets on. `()` ignores it all.
pub trait Observer {
    /// Something deserves a look. Findings come roughly, not strictly, in the order of their ticks.
    fn found(&mut self, _finding: Finding) {}

    /// So many chunks of so many are done. Return `false` to stop, for a report of that much.
    fn progress(&mut self, _done: usize, _total: usize) -> bool {
        true
    }
}

impl Observer for () {}

impl Observer for Vec<Finding> {
    fn found(&mut self, finding: Finding) {
        self.push(finding);
    }
}

/// The report on a match, with the findings of a diagnosis if those are packed with it or
/// [saved](Report::save_findings) beside it.
///
/// # Errors
/// If a chunk is corrupt or cannot be read.
pub fn explain(replay: &Replay) -> Result<Report, ReplayError> {
    scan(replay, &mut ())
}

/// The report on a match, and on the way every correction, desync and disputed shot in it.
///
/// # Errors
/// If a chunk is corrupt or cannot be read.
pub fn scan(replay: &Replay, observer: &mut dyn Observer) -> Result<Report, ReplayError> {
    at_once(scan_in_turns(replay, observer))
}

/// [`scan`] for a program without threads, as in a browser. It lets other work have a turn before
/// each chunk, and waits for nothing, so any executor will do.
///
/// # Errors
/// As for that.
pub async fn scan_in_turns(
    replay: &Replay,
    observer: &mut dyn Observer,
) -> Result<Report, ReplayError> {
    let StoredFindings { findings, is_damaged, notes } = StoredFindings::of(replay);
    let findings = findings.map(Arc::new);
    let mut rulings = findings.as_deref();
    let referee = rulings.as_mut().map(|saved| saved as _);
    let mut report = scan_by(replay, findings.clone(), referee, observer).await?;
    if is_damaged {
        report.miss_rerun();
    }
    report.next.extend(notes);
    Ok(report)
}

/// A scan that takes `findings` in, and none that are saved.
fn scan_with(
    replay: &Replay,
    findings: Option<Arc<Findings>>,
    observer: &mut dyn Observer,
) -> Result<Report, ReplayError> {
    let mut rulings = findings.as_deref();
    at_once(scan_by(replay, findings.clone(), rulings.as_mut().map(|saved| saved as _), observer))
}

async fn scan_by(
    replay: &Replay,
    findings: Option<Arc<Findings>>,
    referee: Option<&mut dyn Referee>,
    observer: &mut dyn Observer,
) -> Result<Report, ReplayError> {
    let (mut tally, mut census) =
        (tally::Tally::new(replay, findings, observer), Census::new(replay));
    match replay.header().mode() {
        Mode::Server => client_server::scan(replay, &mut census, referee, &mut tally).await?,
        Mode::P2p => peers::scan(replay, &mut census, &mut tally).await?,
    }
    tally.finish(replay, &census)
}
