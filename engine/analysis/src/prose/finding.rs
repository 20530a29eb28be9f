//! Corrections, disputes, incidents and what `verify` found, in words.

use std::fmt::{self, Display, Formatter};

use super::{contrasted, counted, field_name};
use crate::report::{
    Correction, Dispute, DisputeKind, Finding, Incident, IncidentKind, Mismatch, Verified,
};
use crate::schema::printable;

impl Display for Correction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} mispredicted tick {}: {}.", self.peer, self.since, self.evidence)?;
        if self.is_normal() {
            f.write_str(" This is normal.")?;
        }
        if let Some(field) = self.fields.first() {
            let values = contrasted([&field.left, &field.right]).join(" and not ");
            write!(f, " On tick {}, {} was {values}.", self.tick, field_name(&field.path))?;
        }
        match self.resimulated {
            0 => Ok(()),
            ticks => write!(f, " It ran {} again.", counted(ticks, "tick")),
        }
    }
}

impl DisputeKind {
    /// What to call it.
    pub const fn title(self) -> &'static str {
        match self {
            Self::DeniedHit => "Denied hit",
            Self::FalseDodge => "False dodge",
            Self::UnseenHit => "Unseen hit",
        }
    }

    /// What it means, in a few words.
    pub const fn meaning(self) -> &'static str {
        match self {
            Self::DeniedHit => "the shooter saw a hit that did not count",
            Self::FalseDodge => "the victim saw a shot pass, and was hit",
            Self::UnseenHit => "the victim never saw the shot coming",
        }
    }
}

impl Display for Dispute {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { peer, shot, evidence, .. } = self;
        match self.kind {
            DisputeKind::DeniedHit => write!(f, "{peer} saw shot {shot} hit, but {evidence}."),
            DisputeKind::FalseDodge => {
                write!(f, "{peer} saw shot {shot} miss, and was hit: {evidence}.")
            }
            DisputeKind::UnseenHit => write!(f, "{peer} never saw shot {shot} coming: {evidence}."),
        }
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Desync(desync) => desync.fmt(f),
            Self::Correction(correction) => correction.fmt(f),
            Self::Dispute(dispute) => dispute.fmt(f),
        }
    }
}

impl Display for Incident {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (Self { tick, peer, .. }, text) = (self, printable(self.text.as_deref().unwrap_or("")));
        match self.kind {
            IncidentKind::TimedOut => write!(f, "tick {tick}: {peer} timed out"),
            IncidentKind::Left => write!(f, "tick {tick}: {peer} left"),
            IncidentKind::Bookmark if text.is_empty() => {
                write!(f, "tick {tick}: {peer}'s bookmark")
            }
            IncidentKind::Bookmark => write!(f, "tick {tick}: {peer}'s bookmark: {text}"),
            IncidentKind::Checksums => {
                write!(f, "tick {tick}: {peer}'s game reported that checksums differ")
            }
            IncidentKind::Warning => write!(f, "tick {tick}: {peer}'s recorder warns: {text}"),
        }
    }
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (tick, values) = (self.tick, contrasted([&self.recorded, &self.computed]));
        match (&self.panic, &self.recorded, &self.computed) {
            (Some(message), ..) => write!(f, "tick {tick} panics: {}", printable(message)),
            (None, None, None) => {
                write!(f, "tick {tick} never ended when it was recorded, but does now")
            }
            _ => {
                let (path, values) = (field_name(&self.path), values.join(", but comes out as "));
                write!(f, "tick {tick} does not reproduce: {path} was recorded as {values}")
            }
        }
    }
}

impl Display for Verified {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { peer, steps, .. } = self;
        match (&self.mismatch, self.skipped) {
            (Some(mismatch), _) => return write!(f, "{peer}: {mismatch}"),
            (None, 0) => write!(f, "{peer}: all {steps} steps reproduce"),
            (None, skipped) => {
                write!(
                    f,
                    "{peer}: {steps} steps reproduce; the start of {skipped} more is not in the file"
                )
            }
        }?;
        self.desync.iter().try_for_each(|desync| write!(f, "\n  but: {desync}"))?;
        self.gaps.iter().try_for_each(|gap| write!(f, "\n  incomplete: {gap}"))
    }
}
