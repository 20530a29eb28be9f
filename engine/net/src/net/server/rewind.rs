//! Decides how far back a player's shots may be tested.
//!
//! This happens outside the step, and the result goes into the command, so a
//! replay re-simulates without knowing the rules.

use crate::net::Settings;
use crate::sim::{Tick, ViewTime};

/// Subticks to the unit in which clients are told the depth of a rewind.
const QUARTER: i64 = ViewTime::SUBTICKS / 4;

#[derive(Debug)]
pub(super) struct Rewinder {
    is_on: bool,
    max_ticks: u32,
    /// How far apart the two snapshots of a view may be.
    max_span: u32,
    /// A screen never runs backwards, so no view may lie before the last.
    granted: ViewTime,
    /// The depth of the rewind, which moves only by half a tick or more to keep snapshots small.
    pub(super) quarters: u32,
}

impl Rewinder {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            is_on: settings.lag_comp,
            max_ticks: settings.ticks(settings.max_rewind),
            max_span: settings.tick_rate,
            granted: ViewTime::at(Tick(0)),
            quarters: 0,
        }
    }

    /// How many past states a server must keep for every view that can be granted.
    pub(super) fn past_ticks(settings: &Settings) -> u32 {
        settings.ticks(settings.max_rewind) + settings.tick_rate + 1
    }

    /// The view for a command of `tick`: the one asked for, or the nearest that is allowed.
    pub(super) fn grant(&mut self, asked: Option<ViewTime>, tick: Tick) -> Option<ViewTime> {
        let newest = tick - 1;
        let Some(asked) = asked.filter(|_| self.is_on) else {
            (self.granted, self.quarters) = (ViewTime::at(newest), 0);
            return None;
        };
        let oldest = ViewTime::at((tick - self.max_ticks).min(newest));
        let view = if asked.to <= newest && asked.to.since(asked.from) <= self.max_span {
            asked
        } else {
            ViewTime::at(Tick((asked.subticks() / ViewTime::SUBTICKS) as u32).min(newest))
        };
        // Of equal moments the last wins, so an honest view is kept exactly as it was drawn.
        let candidates = [oldest, self.granted, view];
        self.granted = candidates.into_iter().max_by_key(|view| view.subticks()).unwrap_or(view);

        let depth = ViewTime::at(tick).subticks() - self.granted.subticks();
        if (depth - i64::from(self.quarters) * QUARTER).abs() >= 2 * QUARTER {
            self.quarters = ((depth + QUARTER / 2) / QUARTER) as u32;
        }
        Some(self.granted)
    }
}
