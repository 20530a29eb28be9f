//! Sets a client's predictions against the server's states, and records how each fared.

use super::Journal;
use super::finality::CheckTime;
use crate::replay::{Check, CheckResult, Record, RecordSink};
use crate::schema::{Flat, Schema, SchemaError, Widening};
use crate::sim::Tick;

#[derive(Default)]
pub(super) struct Reconciler {
    /// The server's latest state.
    newest: Option<(Tick, Flat)>,
    /// Its check, which waits to learn whether the client rolls back.
    open: Option<Check>,
}

impl Reconciler {
    /// The server's state of `tick` has arrived. One that is older than the last is no news.
    pub(super) fn receive(
        &mut self,
        journal: &mut Journal,
        schema: &Schema,
        tick: Tick,
        truth: Flat,
        now: CheckTime,
        out: &mut dyn RecordSink,
    ) {
        if self.newest.as_ref().is_some_and(|(newest, _)| tick <= *newest) {
            return;
        }
        self.close(out);
        journal.keep(now.tick.since(tick));
        let predicted = journal.version_of(tick);
        let verdict = match predicted {
            Some((_, Some(own))) if schema.agree(own, &truth) => CheckResult::Confirmed,
            Some((_, Some(_))) => CheckResult::Corrected,
            _ => CheckResult::Unpredicted,
        };
        self.open = Some(now.check(tick, predicted.map(|(id, _)| id), verdict));
        self.newest = Some((tick, truth.clone()));
        Journal::receive(tick, truth, out);
    }

    /// The server's state, if the client is going back to just that, by `depth` ticks.
    pub(super) fn roll_back(&mut self, tick: Tick, depth: u32) -> Option<&Flat> {
        let (_, truth) = self.newest.as_ref().filter(|(newest, _)| *newest == tick)?;
        self.open.iter_mut().for_each(|check| check.resimulated = check.resimulated.max(depth));
        Some(truth)
    }

    pub(super) fn close(&mut self, out: &mut dyn RecordSink) {
        self.open.take().into_iter().for_each(|check| out.record(Record::Check(check)));
    }

    /// The schema of states has grown.
    pub(super) fn widen(&mut self, widening: &Widening) -> Result<(), SchemaError> {
        self.newest.iter_mut().try_for_each(|(_, state)| widening.apply(state))
    }
}
