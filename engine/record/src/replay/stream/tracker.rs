//! Follows which blocks of a long list are still as they were when a reader last copied it whole.

use std::sync::Arc;

use crate::schema::shared_list::{Base, Reuse};

pub(super) struct Tracker {
    pub(super) base: Arc<Base>,
    /// In the order of their positions.
    pub(super) reused: Vec<Reuse>,
    /// How many nodes the base unfolds to.
    pub(super) nodes: usize,
    /// How many blocks go on at a rate, and so would not be shared with a new base either.
    pub(super) moving: usize,
    /// How many others have been copied since the base was, which a new one would have spared.
    pub(super) copied: usize,
}

impl Tracker {
    /// The list has `len` blocks now, of which these are unchanged. The last never counts as that.
    pub(super) fn follow(&mut self, unchanged: &[Reuse], len: usize) {
        let (old, mut new) =
            (&self.reused, Vec::with_capacity(self.reused.len() + unchanged.len()));
        for kept in unchanged {
            let end = kept.from + kept.len.min(len.saturating_sub(kept.at + 1));
            let first = old.partition_point(|run| run.at + run.len <= kept.from);
            for run in old[first..].iter().take_while(|run| run.at < end) {
                let (start, stop) = (run.at.max(kept.from), end.min(run.at + run.len));
                let (at, from) = (kept.at + start - kept.from, run.from + start - run.at);
                add(&mut new, Reuse { at, from, len: stop.saturating_sub(start) });
            }
        }
        self.reused = new;
    }
}

/// Appends `next`, as a part of the last if it goes on from that.
#[inline]
pub(super) fn add(all: &mut Vec<Reuse>, next: Reuse) {
    match all.last_mut() {
        _ if next.len == 0 => {}
        Some(last) if (last.at + last.len, last.from + last.len) == (next.at, next.from) => {
            last.len += next.len;
        }
        _ => all.push(next),
    }
}
