//! Stretches of ticks that a machine's records lack, and why.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::Peer;
use crate::schema::printable;
use crate::sim::{Tick, span};

/// The longest detail, in bytes.
const MAX_DETAIL_BYTES: usize = 1024;

/// Ticks of which a machine's records are missing. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// The machine.
    pub peer: Peer,
    /// The first tick that is missing.
    pub from: Tick,
    /// The last one that is known to be.
    pub to: Tick,
    /// Why.
    pub why: Loss,
    /// What more the file says, such as the error that ended it. It may come from a stranger.
    pub detail: Option<String>,
}

/// Why records are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// The file ends early.
    CutOff,
    /// A part of the file was lost or changed after it was written.
    Damaged,
    /// They were never written: the disk fell behind, or only the last seconds were kept.
    Dropped,
    /// An error ended the recording.
    RecorderFailed,
    /// The machine's file is not among those that were opened.
    NoFile,
    /// The machine lost its connection, or never got one.
    TimedOut,
}

#[doc(hidden)]
impl Gap {
    pub fn new(peer: Peer, ticks: RangeInclusive<Tick>, why: Loss) -> Self {
        let (from, to) = ticks.into_inner();
        Self { peer, from, to: to.max(from), why, detail: None }
    }

    pub fn because(self, detail: &str) -> Self {
        let detail = &detail[..detail.floor_char_boundary(MAX_DETAIL_BYTES)];
        Self { detail: Some(detail.to_owned()), ..self }
    }

    pub(super) fn is_valid(&self) -> bool {
        self.from <= self.to && self.detail.as_ref().is_none_or(|d| d.len() <= MAX_DETAIL_BYTES)
    }

    /// Whether nothing was recorded after it, so that it lasts for as long as the match did.
    pub fn is_final(&self) -> bool {
        matches!(self.why, Loss::CutOff | Loss::RecorderFailed)
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { peer, from, to, .. } = self;
        match from == to {
            true if self.is_final() => write!(f, "{peer}, from tick {from} on: "),
            _ => write!(f, "{peer}, {}: ", span(self.from, self.to)),
        }?;
        if let (Loss::TimedOut, Some(how)) = (self.why, &self.detail) {
            return f.write_str(&printable(how));
        }
        f.write_str(match self.why {
            Loss::CutOff => "its file ends early",
            Loss::Damaged => "its file is damaged",
            Loss::Dropped => "not recorded",
            Loss::RecorderFailed => "its recording failed",
            Loss::NoFile => "its file is missing",
            Loss::TimedOut => "it had no connection",
        })?;
        self.detail.iter().try_for_each(|detail| write!(f, " ({})", printable(detail)))
    }
}
