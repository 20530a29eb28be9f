//! Makes one file of a match: whole, as a clip, or as a copy to share.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use super::chain::{Chain, Keys};
use super::frame::{Frames, MAX_TIMELINES};
use super::{
    Chunk, Gap, Header, Mode, Peer, Problem, Replay, ReplayError, Snapshot, Timeline, Version,
    VersionId,
};
use crate::sim::Tick;

/// Packing is done once and read often.
pub(super) const LEVEL: i32 = 12;
/// A copy can be made again, so it has fewer key chunks than a recording.
const KEY_SECONDS: u32 = 60;

pub(super) fn chain_for(header: &Header) -> Chain {
    Chain::new(header, Keys::After(KEY_SECONDS * header.tick_rate))
}

/// How to join the timelines of a match into one file.
///
/// ```no_run
/// use retick::Tick;
/// use retick::replay::{Pack, Replay};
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
    is_quick: bool,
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

    /// Only one timeline, without network diagnostics or settings: the server's,
    /// else a peer's confirmed ticks, else the snapshots and events that a client received.
    pub fn share(self) -> Self {
        Self { share: true, ..self }
    }

    /// For a file that is read once and thrown away.
    pub(crate) fn quickly(self) -> Self {
        Self { is_quick: true, ..self }
    }

    /// Writes the file.
    ///
    /// # Errors
    /// If a chunk is corrupt, the replay has none of the ticks, or `out` fails.
    pub fn write(&self, replay: &Replay, out: impl Write) -> Result<(), ReplayError> {
        let has_ticks = |timeline: &&Timeline| {
            // That a machine recorded nothing is a part of the whole match.
            self.ticks.is_none() && !self.share && replay.ticks().is_some()
                || self.window().is_some_and(|ticks| timeline.chunks_within(ticks).next().is_some())
        };
        let chosen = replay.timelines().iter().filter(has_ticks);
        let chosen: Vec<_> = chosen.take(if self.share { 1 } else { MAX_TIMELINES }).collect();
        if chosen.is_empty() {
            return Err(replay.timelines()[0].unusable(match replay.ticks() {
                Some(all) => format!("the replay has only ticks {} to {}", all.start(), all.end()),
                None => "the replay has no ticks".to_owned(),
            }));
        }
        let mut frames = Frames::new(out, if self.is_quick { 1 } else { LEVEL });
        for (number, timeline) in (0..).zip(chosen) {
            let mut header = timeline.header().clone();
            header.clip |= self.ticks.is_some();
            if self.share {
                header.shared = true;
                header.settings.clear();
            }
            frames.header(number, &header).map_err(unwritable)?;
            let mut chain = chain_for(&header);
            self.copy(timeline, |chunk| {
                chain.copy(&mut frames, number, chunk).map_err(unwritable)
            })?;
            let mut gaps = timeline.stated_gaps().iter().filter_map(|gap| self.within(gap));
            gaps.try_for_each(|gap| frames.gap(number, &gap)).map_err(unwritable)?;
        }
        frames.finish().map_err(unwritable)
    }

    /// The part of `gap` that lies among the chosen ticks.
    fn within(&self, gap: &Gap) -> Option<Gap> {
        let (first, last) = self.window()?.into_inner();
        let (from, to) = (gap.from.max(first), gap.to.min(last));
        (from <= to).then(|| Gap { from, to, ..gap.clone() })
    }

    fn window(&self) -> Option<RangeInclusive<Tick>> {
        match &self.ticks {
            Some(ticks) => (!ticks.is_empty()).then(|| ticks.start..=ticks.end - 1),
            None => Some(Tick(0)..=Tick(u32::MAX)),
        }
    }

    fn copy(
        &self,
        timeline: &Timeline,
        mut write: impl FnMut(&Chunk) -> Result<(), ReplayError>,
    ) -> Result<(), ReplayError> {
        let Some(window) = self.window() else { return Ok(()) };
        let needs =
            if self.ticks.is_some() { Needs::of(timeline, &window)? } else { Needs::default() };
        let earliest = needs.states.first().map_or(*window.start(), |&t| t.min(*window.start()));
        let mut finals = Finals::default();
        for position in timeline.chunks_within(earliest - 1..=*window.end()) {
            let mut chunk = timeline.chunk(position)?;
            let lead_in = needs.lead_in(timeline.peer(), &chunk, *window.start());
            chunk.retain(|tick| window.contains(&tick));
            graft(&mut chunk, lead_in);
            if self.share {
                chunk = finals.strip(timeline.header(), chunk);
            }
            write(&chunk)?;
        }
        Ok(())
    }
}

/// What the steps of a clip refer to before its first tick.
#[derive(Default)]
struct Needs {
    /// The states that they rewind to or start from.
    states: BTreeSet<Tick>,
    parents: BTreeSet<VersionId>,
}

impl Needs {
    fn of(timeline: &Timeline, window: &RangeInclusive<Tick>) -> Result<Self, ReplayError> {
        let mut needs = Self::default();
        for position in timeline.chunks_within(window.clone()) {
            let chunk = timeline.chunk(position)?;
            for version in chunk.versions.iter().filter(|v| window.contains(&v.tick)) {
                needs.states.extend(version.commands.views().flat_map(|v| [v.from, v.to]));
                if version.tick == *window.start() {
                    needs.parents.extend(version.parent);
                }
            }
            let screens = chunk.screens.iter().filter(|screen| window.contains(&screen.tick));
            needs.states.extend(screens.flat_map(|screen| [screen.view.from, screen.view.to]));
            needs.states.retain(|tick| tick < window.start());
        }
        Ok(needs)
    }

    /// The part of `chunk` that is needed. States come without the steps that gave them.
    fn lead_in(&self, peer: Peer, chunk: &Chunk, start: Tick) -> Chunk {
        let mut lead_in = Chunk::default();
        let is_parent = |v: &&Version| v.tick < start && self.parents.contains(&v.id);
        lead_in.versions.extend(chunk.versions.iter().filter(is_parent).cloned());
        let is_needed = |tick| {
            self.states.contains(&tick) || lead_in.versions.iter().any(|v| v.snapshot == Some(tick))
        };
        lead_in.snapshots.extend(chunk.snapshots.iter().filter(|s| is_needed(s.tick)).cloned());
        if peer == Peer::Server {
            let past = chunk.versions.iter().filter(|v| self.states.contains(&v.tick));
            let as_snapshot =
                |v: &Version| Some(Snapshot { tick: v.tick, state: v.state()?.clone() });
            lead_in.snapshots.extend(past.filter_map(as_snapshot));
        }
        lead_in
    }
}

fn graft(chunk: &mut Chunk, lead_in: Chunk) {
    chunk.snapshots.extend(lead_in.snapshots);
    chunk.snapshots.sort_by_key(|snapshot| snapshot.tick);
    chunk.snapshots.dedup_by_key(|snapshot| snapshot.tick);
    chunk.versions.extend(lead_in.versions);
    chunk.versions.sort_by_key(|version| version.id);
}

/// Reduces a timeline to what finally happened.
#[derive(Default)]
struct Finals {
    /// A peer's latest version of each tick that is not yet confirmed.
    open: BTreeMap<Tick, Version>,
}

impl Finals {
    fn strip(&mut self, header: &Header, chunk: Chunk) -> Chunk {
        let Chunk {
            snapshots,
            mut versions,
            checks,
            marks,
            heard,
            names,
            timeouts,
            mut messages,
            ..
        } = chunk;
        if header.mode() == Mode::P2p && !header.shared {
            self.open.extend(versions.drain(..).map(|version| (version.tick, version)));
            if let Some(confirmed) = checks.last() {
                let open = self.open.split_off(&(confirmed.tick + 1));
                versions.extend(std::mem::replace(&mut self.open, open).into_values());
            }
        } else if header.mode() == Mode::Server && header.peer != Peer::Server {
            versions.clear();
            // A client's may have been meant for it alone.
            messages.clear();
        }
        for outcome in versions.iter_mut().filter_map(|version| version.outcome.as_mut()) {
            outcome.touches.clear();
            (outcome.checkpoints, outcome.reloaded) = (None, None);
        }
        Chunk { snapshots, versions, marks, heard, names, timeouts, messages, ..Chunk::default() }
    }
}

pub(super) fn unwritable(error: io::Error) -> ReplayError {
    ReplayError::new(Path::new("the output"), Problem::Io(error))
}
