//! Records each of the server's events once, though snapshots repeat those that a client has missed.

use std::collections::BTreeSet;

use crate::replay::{Heard, Record, RecordSink};
use crate::schema::{Schema, SchemaError};
use crate::sim::{Event, EventId, Tick};

#[derive(Default)]
pub(super) struct EventLog {
    /// What happened up to here is recorded, or lies before the first snapshot.
    settled: Option<Tick>,
    /// What is recorded of the time since.
    recent: BTreeSet<(Tick, EventId)>,
}

impl EventLog {
    /// Takes the events that came with the snapshot of `tick`. None is repeated after `reach` ticks.
    pub(super) fn record<E: serde::Serialize>(
        &mut self,
        schema: &Schema,
        tick: Tick,
        reach: u32,
        events: &[(Tick, Event<E>)],
        recorder: &mut dyn RecordSink,
    ) -> Result<(), SchemaError> {
        let settled = self.settled.map_or(tick, |settled| settled.max(tick - reach));
        self.settled = Some(settled);
        while self.recent.first().is_some_and(|(at, _)| *at <= settled) {
            self.recent.pop_first();
        }
        for &(tick, ref event) in events {
            if tick > settled && self.recent.insert((tick, event.id)) {
                let event = event.with(schema.flatten(&event.what)?);
                recorder.record(Record::Heard(Heard { tick, event }));
            }
        }
        Ok(())
    }
}
