//! Random access to a timeline.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::cache::{ChunkCache, Form, Key};
use super::finals::is_final;
use crate::replay::{Chunk, Replay, ReplayError, Timeline, Version};
use crate::report::StepId;
use crate::schema::Flat;
use crate::sim::{InputSeq, Tick};

/// A timeline that keeps its last few chunks, so that nearby ticks cost nothing
/// and any other costs a chunk or two. Clones share those.
#[derive(Clone)]
pub struct Track {
    pub(super) timeline: Timeline,
    pub(super) cache: Arc<ChunkCache>,
}

/// Some seconds of a small state, and some dozen ticks of the largest.
pub(super) const KEPT_CHUNKS: usize = 12;
/// How many chunks a search from the latest back reads in their order first.
const READ_AHEAD: usize = 4;

impl Track {
    /// Nothing is read yet.
    pub fn new(timeline: &Timeline) -> Self {
        Self { timeline: timeline.clone(), cache: ChunkCache::new(KEPT_CHUNKS).into() }
    }

    fn key(&self, position: usize, form: Form) -> Key {
        (self.timeline.peer(), position, form)
    }

    /// What it reads.
    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// The chunk at `position`.
    ///
    /// # Errors
    /// If it is corrupt or cannot be read.
    pub fn chunk(&self, position: usize) -> Result<Arc<Chunk>, ReplayError> {
        self.cache.get_or_read(self.key(position, Form::Whole), || self.timeline.chunk(position))
    }

    /// The checks and the versions, without their outcomes, of the chunks with records of `ticks`.
    /// That costs the same with a state of any size.
    pub(crate) fn steps(
        &self,
        ticks: RangeInclusive<Tick>,
    ) -> Result<Vec<Arc<Chunk>>, ReplayError> {
        let read = |position| {
            let Chunk { mut versions, checks, .. } = self.timeline.outline(position)?;
            for version in &mut versions {
                (version.outcome, version.changes) = Default::default();
            }
            Ok(Chunk { versions, checks, ..Chunk::default() })
        };
        let positions = self.timeline.chunks_within(ticks);
        positions.map(|at| self.cache.get_or_read(self.key(at, Form::Steps), || read(at))).collect()
    }

    /// The tick that each of a client's inputs was sampled for, in the chunks with records of `ticks`.
    pub(crate) fn samples(
        &self,
        ticks: RangeInclusive<Tick>,
    ) -> Result<Vec<(InputSeq, Tick)>, ReplayError> {
        let mut all = Vec::new();
        for position in self.timeline.chunks_within(ticks) {
            let read = || {
                let mut screens = self.chunk(position)?.screens.clone();
                screens.iter_mut().for_each(|screen| screen.projectiles = Vec::new());
                Ok(Chunk { screens, ..Chunk::default() })
            };
            let chunk = self.cache.get_or_read(self.key(position, Form::Screens), read)?;
            all.extend(chunk.screens.iter().map(|screen| (screen.seq, screen.tick)));
        }
        Ok(all)
    }

    /// The first thing that `find` finds in the chunks with records from `first` to `last`, latest first.
    ///
    /// # Errors
    /// If one of them is corrupt or cannot be read.
    pub fn find<T>(
        &self,
        (first, last): (Tick, Tick),
        mut find: impl FnMut(&Chunk) -> Option<T>,
    ) -> Result<Option<T>, ReplayError> {
        let positions: Vec<_> = self.timeline.chunks_within(first..=last).collect();
        // Backwards, each would be decoded from its key chunk on. Damage counts once it is reached.
        if let Some((&latest, earlier)) = positions.split_last()
            && !self.cache.has(self.key(latest, Form::Whole))
        {
            let ahead = &earlier[earlier.len().saturating_sub(READ_AHEAD)..];
            ahead.iter().for_each(|&position| drop(self.chunk(position)));
        }
        for position in positions.into_iter().rev() {
            if let Some(found) = find(&*self.chunk(position)?) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The records of one `kind` that are `wanted`, in those chunks, in the order of recording.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn records<T: Clone>(
        &self,
        (first, last): (Tick, Tick),
        kind: fn(&Chunk) -> &Vec<T>,
        wanted: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>, ReplayError> {
        let mut all = Vec::new();
        for position in self.timeline.chunks_within(first..=last) {
            all.extend(kind(&*self.chunk(position)?).iter().filter(|it| wanted(it)).cloned());
        }
        Ok(all)
    }

    /// Every version of `tick`, in the order that they ran.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn versions(&self, tick: Tick) -> Result<Vec<Version>, ReplayError> {
        let all = self.records((tick, tick), |chunk| &chunk.versions, |it| it.tick == tick)?;
        // A step that was stuck for a while is there twice, and its later record counts.
        Ok(BTreeMap::from_iter(all.into_iter().map(|it| (it.id, it))).into_values().collect())
    }

    /// The version of `tick` that ran last.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn last_version(&self, tick: Tick) -> Result<Option<Version>, ReplayError> {
        self.find((tick, tick), |chunk| chunk.versions.iter().rfind(|v| v.tick == tick).cloned())
    }

    /// A peer's final version of `tick`, if it has confirmed that tick.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn confirmed_version(&self, tick: Tick) -> Result<Option<Version>, ReplayError> {
        let check = |chunk: &Chunk| chunk.checks.iter().rfind(|check| check.tick == tick).copied();
        let check = self.find((tick, tick), check)?;
        Ok(self.last_version(tick)?.filter(|last| is_final(self.timeline.header(), last, check)))
    }

    /// The snapshot of `tick`, if the machine was given one.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn snapshot(&self, tick: Tick) -> Result<Option<Flat>, ReplayError> {
        self.find((tick, tick), |chunk| chunk.snapshot(tick).cloned())
    }

    /// The state of `tick`: its last version's, or else its snapshot.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn state(&self, tick: Tick) -> Result<Option<Flat>, ReplayError> {
        let stepped =
            |chunk: &Chunk| chunk.versions.iter().rfind(|v| v.tick == tick)?.state().cloned();
        match self.find((tick, tick), stepped)? {
            Some(state) => Ok(Some(state)),
            None => self.snapshot(tick),
        }
    }
}

impl StepId {
    /// Its record, unless a clip, a shared copy or damage has left that out.
    pub(crate) fn version_in(self, replay: &Replay) -> Result<Option<Version>, ReplayError> {
        let Some(timeline) = replay.timeline(self.peer) else { return Ok(None) };
        Track::new(timeline).find((self.tick, self.tick), |it| it.version(self.version).cloned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Recording;

    #[test]
    fn the_attempts_of_many_ticks_take_no_state_to_be_read() {
        let mut recorder = Recording::new("count", 1, 0).in_memory(&0).unwrap();
        for tick in 1..=3000 {
            recorder.begin([()]);
            recorder.end(&tick);
        }
        let replay = Replay::from_bytes([("count", recorder.into_bytes().unwrap())]).unwrap();
        let (track, ticks) = (Track::new(&replay.timelines()[0]), Tick(1)..=Tick(3000));
        assert_eq!(track.attempts(ticks.clone()).unwrap().len(), 3000);
        assert!(
            track
                .timeline
                .chunks_within(ticks)
                .all(|at| !track.cache.has(track.key(at, Form::Whole)))
        );
    }
}
