//! A timeline's chunks in their order. The next one is decoded on another core while one is judged.

use std::sync::{Arc, Mutex, PoisonError};

use crate::replay::{Chunk, ReplayError, Timeline};

/// It holds at most one chunk, and never waits for a thread that has not begun its work.
pub(super) struct ReadAhead(Arc<Mutex<Next>>);

struct Next {
    timeline: Timeline,
    position: usize,
    chunk: Option<Result<Chunk, ReplayError>>,
}

impl ReadAhead {
    pub(super) fn new(timeline: &Timeline) -> Self {
        Self(Arc::new(Mutex::new(Next { timeline: timeline.clone(), position: 0, chunk: None })))
    }

    /// The next chunk. Past the last, that is an empty one.
    pub(super) fn take(&mut self) -> Result<Chunk, ReplayError> {
        let mut next = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let chunk = next.chunk.take().unwrap_or_else(|| next.timeline.chunk(next.position));
        next.position += 1;
        drop(next);
        // A browser has no other thread, and a job on a worker is one of many that fill the cores.
        if rayon::current_num_threads() > 1 && rayon::current_thread_index().is_none() {
            let next = Arc::downgrade(&self.0);
            rayon::spawn(move || {
                if let Some(Ok(mut next)) = next.upgrade().as_deref().map(Mutex::lock)
                    && next.chunk.is_none()
                {
                    next.chunk = Some(next.timeline.chunk(next.position));
                }
            });
        }
        chunk
    }
}
