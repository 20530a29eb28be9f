//! Reads a match once, from start to end and a few chunks at a time, for its report and its notes.

pub(crate) mod census;
mod client;
mod client_server;
mod clock;
mod groups;
mod inputs;
mod logged_client;
mod logs;
pub(crate) mod notes;
pub(crate) mod observer;
mod onsets;
mod peers;
mod predicted;
mod remarks;
mod shots;
pub(crate) mod summary;
mod tally;
mod verdict;

use std::path::PathBuf;
use std::sync::Arc;

use futures_lite::future::block_on;

use crate::findings::store::StoredFindings;
use crate::judge::ruling::Referee;
use crate::replay::{Mode, Replay, ReplayError};
use crate::report::{Contents, Findings, Report};
use observer::Observer;
use summary::Summary;
use tally::Tally;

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
    block_on(scan_in_turns(replay, observer))
}

/// [`scan()`] for a program without threads, as in a browser. It lets other work have a turn before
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
    let summarised = match Summary::of(replay, findings.as_deref()) {
        Some(summary) => summary.tell(observer).await,
        None => None,
    };
    let mut report = match summarised {
        Some(report) => {
            Report { rerun: findings.as_deref().and_then(Findings::rerun), findings, ..report }
        }
        None => read(Tally::new(replay, findings, observer), None).await?,
    };
    if is_damaged {
        report.miss_rerun();
    }
    report.next.extend(notes);
    Ok(report)
}

/// Decodes the match. Without a `referee`, the rulings among the tally's findings hold.
async fn read(
    mut tally: Tally<'_>,
    referee: Option<&mut dyn Referee>,
) -> Result<Report, ReplayError> {
    let (replay, findings) = (tally.replay, tally.findings.clone());
    let mut rulings = findings.as_deref();
    let referee =
        referee.map(|it| it as &mut dyn Referee).or(rulings.as_mut().map(|saved| saved as _));
    match replay.header().mode() {
        Mode::Server => client_server::read(replay, referee, &mut tally).await?,
        Mode::P2p => peers::read(replay, &mut tally).await?,
    }
    tally.finish()
}

/// The same at once, with these `findings` and with what a summary needs if the match is long.
pub(crate) fn summarise(
    replay: &Replay,
    findings: Option<Arc<Findings>>,
    referee: Option<&mut dyn Referee>,
    observer: &mut dyn Observer,
) -> Result<Report, ReplayError> {
    let mut tally = Tally::new(replay, findings, observer);
    tally.summary = Summary::is_worthwhile(replay).then(Contents::default);
    block_on(read(tally, referee))
}

impl Report {
    /// Saves what a [`Diagnosis`](crate::Diagnosis) has found beside the files of `replay`, and
    /// gives the file's path. From then on every report on those files has it. A match of two
    /// minutes or more gets a summary too, which spares later readers the decoding.
    ///
    /// # Errors
    /// If this is not a diagnosis's report, the replay is in memory, the file cannot be written, or
    /// it has the findings on a machine whose file is beside these and was left out.
    pub fn save_findings(&self, replay: &Replay) -> Result<PathBuf, ReplayError> {
        let none = || replay.timelines()[0].unusable("there is no diagnosis to save");
        let path = self.findings.as_ref().ok_or_else(none)?.save(replay)?;
        Summary::save(self, replay);
        Ok(path)
    }

    /// Makes what a diagnosis has found a part of `replay`: beside its files, or else in memory.
    #[doc(hidden)]
    pub fn add_findings_to(&self, replay: &mut Replay) -> Result<(), ReplayError> {
        if replay.findings_paths().next().is_some() {
            return self.save_findings(replay).map(drop);
        }
        replay.findings = self.findings.as_ref().map(|findings| findings.to_json().into());
        Ok(())
    }
}
