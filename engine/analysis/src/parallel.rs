//! Spreads work over threads of its own, and falls back to the caller's where none can be started.
//!
//! Rayon's pool will not do for a game's steps. A worker that waits takes up other jobs. That would
//! open any number of files, and would run one replay's step inside another's if a step uses rayon.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Scope, ScopedJoinHandle};

/// That of a main thread on Linux, where a game's steps usually run.
const STACK_BYTES: usize = 8 << 20;

/// How many threads to use: one for each core, unless `RAYON_NUM_THREADS` says otherwise.
pub fn cores() -> usize {
    rayon::current_num_threads()
}

/// What `work` makes of each item, in their order. At most `threads` items are in work at a time.
pub fn map<T: Sync, R: Send>(items: &[T], threads: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let drain = || {
        let mut done = Vec::new();
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(position) else { return done };
            done.push((position, work(item)));
        }
    };
    let mut done = thread::scope(|scope| {
        let others = 1..threads.min(items.len());
        let others: Vec<_> = others.filter_map(|_| spawn(scope, &drain)).collect();
        let mut done = drain();
        done.extend(others.into_iter().flat_map(join));
        done
    });
    done.sort_unstable_by_key(|(position, _)| *position);
    done.into_iter().map(|(_, result)| result).collect()
}

/// Gives `work` fresh thread-locals, so that its result cannot depend on what ran before it.
pub(crate) fn on_new_thread<R: Send>(work: impl Fn() -> R + Sync) -> R {
    thread::scope(|scope| spawn(scope, &work).map_or_else(&work, join))
}

fn spawn<'scope, R: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: &'scope (impl Fn() -> R + Sync),
) -> Option<ScopedJoinHandle<'scope, R>> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok()
}

fn join<R>(thread: ScopedJoinHandle<'_, R>) -> R {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
