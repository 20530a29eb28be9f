//! Random access to a timeline.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::replay::{Chunk, ReplayError, Timeline, Version};
use crate::schema::Flat;
use crate::sim::Tick;

/// Some 18 seconds of a small state, and at most about 100 MB of a large one.
const KEPT_CHUNKS: usize = 12;

/// A timeline that keeps its last few chunks, so that nearby ticks cost nothing
/// and any other costs a chunk or two.
#[derive(Clone, Debug)]
pub struct Track {
    timeline: Timeline,
    /// The one used last is at the back.
    kept: VecDeque<(usize, Arc<Chunk>)>,
}

impl Track {
    /// Nothing is read yet.
    pub fn new(timeline: &Timeline) -> Self {
        Self { timeline: timeline.clone(), kept: VecDeque::new() }
    }

    /// What it reads.
    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// The chunk at `position`.
    ///
    /// # Errors
    /// If it is corrupt or cannot be read.
    pub fn chunk(&mut self, position: usize) -> Result<Arc<Chunk>, ReplayError> {
        let found = self.kept.iter().position(|(kept, _)| *kept == position);
        let chunk = match found.and_then(|found| self.kept.remove(found)) {
            Some((_, chunk)) => chunk,
            None => Arc::new(self.timeline.chunk(position)?),
        };
        if self.kept.len() == KEPT_CHUNKS {
            self.kept.pop_front();
        }
        self.kept.push_back((position, chunk.clone()));
        Ok(chunk)
    }

    /// The first thing that `find` finds in the chunks with records from `first` to `last`, latest first.
    ///
    /// # Errors
    /// If one of them is corrupt or cannot be read.
    pub fn find<T>(
        &mut self,
        (first, last): (Tick, Tick),
        mut find: impl FnMut(&Chunk) -> Option<T>,
    ) -> Result<Option<T>, ReplayError> {
        for position in
            self.timeline.chunks_within(first..=last).collect::<Vec<_>>().into_iter().rev()
        {
            if let Some(found) = find(&*self.chunk(position)?) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Every version of `tick`, in the order that they ran.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn versions(&mut self, tick: Tick) -> Result<Vec<Version>, ReplayError> {
        let mut versions = Vec::new();
        self.find((tick, tick), |chunk| {
            versions.extend(chunk.versions.iter().filter(|v| v.tick == tick).cloned());
            None::<()>
        })?;
        versions.sort_by_key(|version| version.id);
        // A step that was stuck for a while is there twice, and the later chunk came first.
        versions.dedup_by_key(|version| version.id);
        Ok(versions)
    }

    /// The version of `tick` that ran last.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn last_version(&mut self, tick: Tick) -> Result<Option<Version>, ReplayError> {
        self.find((tick, tick), |chunk| chunk.versions.iter().rfind(|v| v.tick == tick).cloned())
    }

    /// A peer's final version of `tick`, if it has confirmed that tick.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn confirmed_version(&mut self, tick: Tick) -> Result<Option<Version>, ReplayError> {
        if self.timeline.header().shared {
            return self.last_version(tick);
        }
        let check = |chunk: &Chunk| chunk.checks.iter().find(|check| check.tick == tick)?.version;
        let Some(id) = self.find((tick, tick), check)? else { return Ok(None) };
        // A game may confirm a tick and yet run it again.
        Ok(self.last_version(tick)?.filter(|last| last.id >= id))
    }

    /// The snapshot of `tick`, if the machine was given one.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn snapshot(&mut self, tick: Tick) -> Result<Option<Flat>, ReplayError> {
        self.find((tick, tick), |chunk| chunk.snapshot(tick).cloned())
    }

    /// The state of `tick`: its last version's, or else its snapshot.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn state(&mut self, tick: Tick) -> Result<Option<Flat>, ReplayError> {
        let stepped =
            |chunk: &Chunk| chunk.versions.iter().rfind(|v| v.tick == tick)?.state().cloned();
        match self.find((tick, tick), stepped)? {
            Some(state) => Ok(Some(state)),
            None => self.snapshot(tick),
        }
    }
}
