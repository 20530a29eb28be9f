//! What verifying a machine's steps has found.

use serde::Serialize;

use super::coverage::Verdict;
use super::desync::Desync;
use super::rerun::Mismatch;
use crate::replay::{Gap, Peer};

/// What [`verify`](crate::verify()) found. It prints as a line for people.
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
    /// What the machine's records lack. With [`verify_files`](crate::verify_files), the first machine of a match also
    /// has the machines whose files are not among those given.
    pub gaps: Vec<Gap>,
    /// With [`verify_files`](crate::verify_files), what the match's files show of this machine although every step reproduces.
    pub desync: Option<Desync>,
    /// `Desync` with a mismatch, else that of `desync`, else `Incomplete` with a gap, else `Clean`.
    pub verdict: Verdict,
}
