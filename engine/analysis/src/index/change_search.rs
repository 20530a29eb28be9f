//! Looks for the nearest change to a field, a chunk at a time, so that a caller can pause or give up.

use std::ops::RangeInclusive;

use super::field_changes::{FieldChanges, FieldEvent};
use super::route::Route;
use crate::replay::{ReplayError, Timeline};
use crate::report::ChangedBy;
use crate::sim::Tick;

/// Chunks decode only forwards. So a search backwards reads a window of so many seconds, and then
/// earlier ones that are each twice as long.
const FIRST_WINDOW_SECONDS: u32 = 4;

/// How far a [`ChangeSearch`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Searched {
    /// There is more to read.
    NotYet,
    /// The field has a new value on this tick.
    Found(Tick, ChangedBy),
    /// No change is recorded.
    Nothing,
}

/// A search for the first or the last change to a field on one machine.
pub struct ChangeSearch {
    timeline: Timeline,
    route: Route,
    is_forward: bool,
    first: Tick,
    window: RangeInclusive<Tick>,
    changes: FieldChanges,
    found: Option<Searched>,
}

impl ChangeSearch {
    /// It finds the first change within `ticks` if it `is_forward`, and else the last.
    pub fn new(
        timeline: &Timeline,
        route: Route,
        ticks: RangeInclusive<Tick>,
        is_forward: bool,
    ) -> Self {
        let (first, last) = ticks.into_inner();
        let recent = last - FIRST_WINDOW_SECONDS * timeline.header().tick_rate;
        let from = if is_forward { first } else { first.max(recent) };
        let changes = FieldChanges::new(timeline, route.clone(), from..=last);
        let (timeline, window) = (timeline.clone(), from..=last);
        Self { timeline, route, is_forward, first, window, changes, found: None }
    }

    /// Reads one chunk. Call it for as long as it gives [`Searched::NotYet`].
    ///
    /// # Errors
    /// If the chunk is corrupt or cannot be read.
    pub fn advance(&mut self) -> Result<Searched, ReplayError> {
        let (found, is_forward) = (&mut self.found, self.is_forward);
        let has_more = self.changes.read(&mut |event: FieldEvent<'_>| {
            if let FieldEvent::Value(new) = event
                && new.last_seen.is_some()
                && (found.is_none() || !is_forward)
            {
                *found = Some(Searched::Found(new.tick, new.how));
            }
        })?;
        let (from, to) = self.window.clone().into_inner();
        Ok(match self.found {
            Some(found) if is_forward || !has_more => found,
            _ if has_more => Searched::NotYet,
            _ if from <= self.first => Searched::Nothing,
            _ => {
                let length = to.since(from).saturating_mul(2);
                self.window = self.first.max(from - 1 - length)..=from - 1;
                self.changes =
                    FieldChanges::new(&self.timeline, self.route.clone(), self.window.clone());
                Searched::NotYet
            }
        })
    }
}
