//! Makes one file of a match: whole, as a clip, or as a copy to share.

mod clip;
mod share;

use std::collections::BTreeSet;
use std::io::Write;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use crate::findings::store::StoredFindings;
use crate::prose::gaps::no_such_ticks;
use crate::replay::{
    Copier, Effort, FORMAT_VERSION, Gap, Header, MAX_TIMELINES, Peer, Replay, ReplayError,
    Timeline, TimelineCopier,
};
use crate::report::{Findings, Holdings, Packed};
use crate::scan::summarise;
use crate::scan::summary::Summary;
use crate::sim::Tick;
use clip::Needs;
use share::Sharing;

pub use share::Keep;

/// How to join the timelines of a match into one file. What a diagnosis has found goes with them.
///
/// ```no_run
/// # mod retick { pub use {retick_analysis as analysis, retick_record::internal::*}; }
/// use retick::Tick;
/// use retick::analysis::Pack;
/// use retick::replay::Replay;
///
/// let clip = std::fs::File::create_new("clip.retick")?;
/// Pack::new().ticks(Tick(1200)..Tick(1260)).write(&Replay::open("match")?, clip)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Pack {
    ticks: Option<Range<Tick>>,
    share: bool,
    kept: BTreeSet<Keep>,
    effort: Effort,
}

impl Pack {
    /// Everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only these ticks, and the earlier states that their steps need, so that the clip verifies.
    pub fn ticks(self, ticks: Range<Tick>) -> Self {
        Self { ticks: Some(ticks), ..self }
    }

    /// A copy that is safe to post. It has one timeline: the server's, else a peer's confirmed
    /// ticks, else the snapshots and events that a client received. It has no diagnostics, no
    /// settings, and nothing that it could [keep](Self::keep).
    pub fn share(self) -> Self {
        Self { share: true, ..self }
    }

    /// Has a shared copy keep something after all.
    pub fn keep(mut self, what: Keep) -> Self {
        self.kept.insert(what);
        self
    }

    /// For a file that is read once and thrown away.
    pub(crate) fn quickly(self) -> Self {
        Self { effort: Effort::Quick, ..self }
    }

    /// Writes the file.
    ///
    /// # Errors
    /// If a chunk is corrupt, the replay has none of the ticks, or `out` fails.
    pub fn write(&self, replay: &Replay, out: impl Write) -> Result<Packed, ReplayError> {
        let window = self.ticks.as_ref().map_or(Tick(0)..=Tick(u32::MAX), |t| t.start..=t.end - 1);
        let has_ticks = |timeline: &&Timeline| match &self.ticks {
            Some(ticks) if ticks.is_empty() => false,
            // That a machine recorded nothing is a part of the whole match.
            None if !self.share => replay.ticks().is_some(),
            _ => timeline.chunks_within(window.clone()).next().is_some(),
        };
        let chosen = replay.timelines().iter().filter(has_ticks);
        let chosen: Vec<_> = chosen.take(if self.share { 1 } else { MAX_TIMELINES }).collect();
        if chosen.is_empty() {
            return Err(replay.timelines()[0].unusable(no_such_ticks(replay, "such ticks")));
        }
        let (mut copier, mut packed) = (Copier::new(out, self.effort), Packed::default());
        let (mut originals, mut fingerprints) = (Holdings::default(), Vec::new());
        for timeline in chosen {
            let mut sharing = self.share.then(|| Sharing::new(timeline.header(), &self.kept));
            let header = self.header(timeline, sharing.as_ref(), &window)?;
            let needs = match self.ticks {
                Some(_) => Needs::of(timeline, &window)?,
                None => Needs::default(),
            };
            let mut copy = copier.timeline(&header)?;
            // Before any tick, so that a file which is cut off still has them.
            if packed.peers.is_empty() {
                let findings = self.add_findings(replay, &header, &window, &mut copy)?;
                packed.findings = findings.is_some();
                packed.holds.source_files =
                    findings.map(Findings::into_source_files).unwrap_or_default();
            }
            for position in timeline.chunks_within(needs.earliest(&window)..=*window.end()) {
                let mut chunk = timeline.chunk(position)?;
                needs.cut(timeline.peer(), &mut chunk, &window);
                originals.add(timeline.header(), &chunk);
                if let Some(sharing) = &mut sharing {
                    chunk = sharing.strip(chunk);
                }
                packed.holds.add(&header, &chunk);
                copy.chunk(&chunk)?;
            }
            for gap in timeline.stated_gaps() {
                let (from, to) = (gap.from.max(*window.start()), gap.to.min(*window.end()));
                // An error's text may name a file.
                let detail = gap.detail.clone().filter(|_| !self.share);
                if from <= to {
                    copy.gap(&Gap { from, to, detail, ..gap.clone() })?;
                }
            }
            packed.peers.push(header.peer);
            fingerprints.push(copy.fingerprint());
        }
        if let Some(summary) = self.summary(replay, &fingerprints, copier.size()) {
            copier.summary(summary)?;
        }
        copier.finish()?;
        let others = replay.timelines().iter().map(Timeline::peer).filter(|_| self.share);
        let peers_left_out = others.filter(|peer| !packed.peers.contains(peer)).collect();
        Ok(Packed { left_out: originals.without(&packed.holds), peers_left_out, ..packed })
    }

    /// That of a long match, if the copy has all that the originals have and so reads as they do.
    fn summary(&self, replay: &Replay, fingerprints: &[u64], size: u64) -> Option<Vec<u8>> {
        let is_intact =
            |it: &Timeline| it.format_version() == FORMAT_VERSION && it.warning().is_none();
        let is_whole =
            !self.share && self.ticks.is_none() && replay.timelines().iter().all(is_intact);
        let stored =
            (is_whole && Summary::is_worthwhile(replay)).then(|| StoredFindings::of(replay))?;
        let findings = Some(stored.findings.map(Arc::new)).filter(|_| stored.notes.is_empty())?;
        let report = match Summary::of(replay, findings.as_deref()) {
            Some(summary) => summary.into_report(findings),
            None => summarise(replay, findings, None, &mut ()).ok()?,
        };
        Summary::bytes(&report, replay, fingerprints, size)
    }

    /// Gives them as they were written, if there were any.
    fn add_findings(
        &self,
        replay: &Replay,
        header: &Header,
        window: &RangeInclusive<Tick>,
        copy: &mut TimelineCopier<'_, impl Write>,
    ) -> Result<Option<Findings>, ReplayError> {
        let stored = StoredFindings::of(replay);
        let Some(mut findings) = stored.findings else {
            return stored.is_damaged.then(|| copy.findings(None)).transpose().map(|_| None);
        };
        findings.sign(replay)?;
        findings.clip(window);
        if self.share {
            findings.redact(header);
        }
        copy.findings(Some(findings.to_json())).map(|()| Some(findings))
    }

    fn header(
        &self,
        timeline: &Timeline,
        sharing: Option<&Sharing<'_>>,
        window: &RangeInclusive<Tick>,
    ) -> Result<Header, ReplayError> {
        let mut header = timeline.header().clone();
        (header.clip, header.copy_of) = (header.clip || self.ticks.is_some(), None);
        let Some(sharing) = sharing else { return Ok(header) };
        header.shared = true;
        header.settings.clear();
        if sharing.blanks_fields() {
            (header.blanked, header.state) = (true, header.state.without_private_names());
        }
        // Only the engine's server gives its steps messages, and blanked steps cannot run anyway.
        if header.peer == Peer::Server && header.is_of_simulation() && !header.blanked {
            for position in timeline.chunks_within(window.clone()) {
                let versions = timeline.chunk(position)?.versions;
                let steps = versions.iter().filter(|version| window.contains(&version.tick));
                let mut messages = steps.flat_map(|version| &version.commands.messages);
                header.lacks_messages |= messages.any(|message| !sharing.keeps(message));
            }
        }
        Ok(header)
    }
}
