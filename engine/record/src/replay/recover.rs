//! Writes a damaged file anew, with its losses marked as gaps.

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::Path;

use rangemap::RangeInclusiveSet;

use super::file::ReplayFile;
use super::{Copier, Effort, Gap, Header, Loss, Peer, Problem, ReplayError, Timeline};
use crate::sim::Tick;

/// What [`Recovery::run`] saved of one timeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recovery {
    /// The machine.
    pub peer: Peer,
    /// How many chunks were intact.
    pub chunks: usize,
    /// The last tick that was saved. Whether any followed it, a cut-off file cannot say.
    pub last: Option<Tick>,
    /// The ticks that are missing, or of which some records are.
    pub lost: Vec<RangeInclusive<Tick>>,
}

impl Recovery {
    /// Copies every chunk of a damaged file that can still be read to `out`.
    ///
    /// # Errors
    /// If no header is intact, since nothing can be read without one, or if `out` fails.
    pub fn run(damaged: impl AsRef<Path>, out: impl Write) -> Result<Vec<Self>, ReplayError> {
        let (mut copier, mut all) = (Copier::new(out, Effort::Thorough), Vec::new());
        let timelines = Timeline::all_in(ReplayFile::open(damaged.as_ref())?)?;
        for timeline in &timelines {
            let header =
                Header { copy_of: Some(timeline.fingerprint()?), ..timeline.header().clone() };
            let (mut copy, peer) = (copier.timeline(&header)?, header.peer);
            if let Some(findings) = timeline.packed_findings().filter(|_| all.is_empty()) {
                copy.findings(findings.ok())?;
            }
            let mut saved = Self { peer, chunks: 0, last: None, lost: Vec::new() };
            let mut gaps = timeline.stated_gaps().to_vec();
            for (chunk, ticks) in timeline.chunks().zip(timeline.chunk_ticks()) {
                match chunk {
                    Ok(chunk) => {
                        copy.chunk(&chunk)?;
                        saved.chunks += 1;
                        saved.last = saved.last.max(Some(*ticks.end()));
                    }
                    Err(error) if matches!(error.problem(), Problem::Corrupt { .. }) => {
                        gaps.push(Gap::new(peer, ticks, Loss::Damaged));
                    }
                    Err(error) => return Err(error),
                }
            }
            gaps.sort_by_key(|gap| gap.from);
            gaps.iter().try_for_each(|gap| copy.gap(gap))?;
            let damaged = gaps.iter().filter(|gap| gap.why == Loss::Damaged);
            let lost: RangeInclusiveSet<u32> = damaged.map(|gap| gap.from.0..=gap.to.0).collect();
            saved.lost = lost.iter().map(|it| Tick(*it.start())..=Tick(*it.end())).collect();
            all.push(saved);
        }
        copier.finish().map(|_| all)
    }
}
