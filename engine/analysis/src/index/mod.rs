//! Random access to a match, and the views that are queries on it.
//!
//! Each query reads a few chunks, through one cache. Those that follow a field through many ticks
//! stream past it.

pub(crate) mod arrivals;
pub(crate) mod attempts;
pub(crate) mod cache;
pub(crate) mod change_search;
pub(crate) mod extent;
pub(crate) mod field_changes;
pub(crate) mod finals;
pub(crate) mod flights;
pub(crate) mod input_story;
pub(crate) mod route;
pub(crate) mod shot_story;
pub(crate) mod sight;
pub(crate) mod tick_order;
pub(crate) mod track;
pub(crate) mod turns;

use std::sync::Arc;

use crate::replay::{Peer, Replay};
use cache::ChunkCache;
use track::{KEPT_CHUNKS, Track};

/// How many machines' chunks stay in memory.
const KEPT_MACHINES: usize = 4;

/// A match, with the chunks that were read last. Clones share those.
#[derive(Clone)]
pub struct Index {
    replay: Replay,
    cache: Arc<ChunkCache>,
}

impl Index {
    /// Nothing is read yet.
    pub fn new(replay: &Replay) -> Self {
        Self { replay: replay.clone(), cache: ChunkCache::new(KEPT_MACHINES * KEPT_CHUNKS).into() }
    }

    /// One machine's records, if they are there.
    pub fn track(&self, peer: Peer) -> Option<Track> {
        Some(Track { timeline: self.replay.timeline(peer)?.clone(), cache: self.cache.clone() })
    }
}
