//! The chunks that were read last, within a bound on their memory.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lru::LruCache;

use crate::replay::{Chunk, Peer, ReplayError, Version};
use crate::schema::Flat;

/// The most words that whole chunks may count for, and those that are kept in part.
const MAX_WHOLE_WORDS: usize = 1 << 27;
const MAX_PART_WORDS: usize = 1 << 22;
/// What a record counts for besides its states. An input counts for half.
const RECORD_WORDS: usize = 32;

/// What is kept of a chunk. A timeline draws hundreds of ticks at once, which whole ones would not fit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Whole,
    Steps,
    Screens,
}

pub(super) type Key = (Peer, usize, Form);

pub(super) struct ChunkCache {
    /// Whole chunks, and parts.
    pools: [Mutex<Pool>; 2],
}

struct Pool {
    chunks: LruCache<Key, (Arc<Chunk>, usize)>,
    words: usize,
    max_words: usize,
    max_chunks: usize,
}

impl ChunkCache {
    pub(super) fn new(whole_chunks: usize) -> Self {
        let pool = |(max_words, max_chunks)| {
            Mutex::new(Pool { chunks: LruCache::unbounded(), words: 0, max_words, max_chunks })
        };
        Self { pools: [(MAX_WHOLE_WORDS, whole_chunks), (MAX_PART_WORDS, usize::MAX)].map(pool) }
    }

    fn pool(&self, (.., form): Key) -> MutexGuard<'_, Pool> {
        self.pools[usize::from(form != Form::Whole)].lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn has(&self, key: Key) -> bool {
        self.pool(key).chunks.contains(&key)
    }

    /// Other threads go on while it reads.
    pub(super) fn get_or_read(
        &self,
        key: Key,
        read: impl FnOnce() -> Result<Chunk, ReplayError>,
    ) -> Result<Arc<Chunk>, ReplayError> {
        if let Some((chunk, _)) = self.pool(key).chunks.get(&key) {
            return Ok(chunk.clone());
        }
        let chunk = Arc::new(read()?);
        let states = chunk.versions.iter().filter_map(Version::state);
        let states = states.chain(chunk.snapshots.iter().map(|given| &given.state));
        let records = 1 + chunk.versions.len() + chunk.screens.len() + chunk.checks.len();
        let records =
            records + chunk.versions.iter().map(|it| it.commands.inputs.len()).sum::<usize>() / 2;
        let words = RECORD_WORDS * records + states.map(Flat::weight).sum::<usize>();
        let mut pool = self.pool(key);
        let replaced = pool.chunks.put(key, (chunk.clone(), words)).map_or(0, |(_, words)| words);
        pool.words = pool.words + words - replaced;
        while (pool.words > pool.max_words || pool.chunks.len() > pool.max_chunks)
            && let Some((_, (_, words))) = pool.chunks.pop_lru()
        {
            pool.words -= words;
        }
        Ok(chunk)
    }
}
