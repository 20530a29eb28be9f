//! Turns a machine's steps and rollbacks into versions, each of which names what it started from.
//!
//! This is the one place where a step is recorded. The journal also remembers what the last ticks
//! gave, so that it can tell when a state that it is shown is not the one that it should be.

use std::collections::BTreeMap;

use super::MAX_ROLLBACK;
use super::probes::{Probes, Rerun};
use crate::replay::{
    Change, ChangeKind, Outcome, Peer, Record, RecordSink, Snapshot, Version, VersionId, Written,
};
use crate::schema::{Flat, Schema, SchemaError, Widening};
use crate::sim::{Commands, Scope, Tick};

/// Beyond the deepest rollback so far, the states of so many more ticks are kept.
const SPARE_STATES: u32 = 8;
/// But no more than so many words of them, except on a client, which checks its predictions by them.
const MAX_KEPT_WORDS: usize = 1 << 21;

/// Where the state of a tick came from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum StateOrigin {
    #[default]
    Unknown,
    Snapshot,
    Step(VersionId),
}

/// The latest that is known of one tick.
#[derive(Clone, Default)]
struct TickRecord {
    origin: StateOrigin,
    /// Let go once no rollback is likely to reach it. That costs space in the file, never truth:
    /// a restored state that cannot be checked here is recorded, and the reader checks it.
    state: Option<Flat>,
    changes: Vec<Change>,
    /// The game's own.
    checksum: Option<u32>,
}

#[derive(Default)]
#[doc(hidden)]
pub struct Journal {
    /// The tick of the game's present state, or of the one that the running step will give.
    tick: Tick,
    furthest: Tick,
    next_id: VersionId,
    /// The present state. It parts from its tick's entry when a load gives something else.
    present: TickRecord,
    is_present_seen: bool,
    is_in_step: bool,
    history: BTreeMap<Tick, TickRecord>,
    /// For how many ticks back the states are kept.
    depth: u32,
    is_client: bool,
    /// `None` if the steps run on another thread, which then sees to them.
    probes: Option<Probes>,
}

impl Journal {
    pub fn new(peer: Peer) -> Self {
        Self { probes: Some(Probes::default()), ..Self::without_probes(peer) }
    }

    pub(super) fn without_probes(peer: Peer) -> Self {
        // A server's versions then have the numbers of their ticks.
        let next_id = VersionId(matches!(peer, Peer::Server | Peer::Client(_)).into());
        Self { next_id, is_client: matches!(peer, Peer::Client(_)), ..Self::default() }
    }

    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The id that the next step will get.
    pub fn next_id(&self) -> VersionId {
        self.next_id
    }

    /// The latest tick that was ever reached.
    pub(super) fn furthest(&self) -> Tick {
        self.furthest
    }

    pub(super) fn is_in_step(&self) -> bool {
        self.is_in_step
    }

    /// The latest version of `tick`, and its state if that is still kept.
    pub(super) fn version_of(&self, tick: Tick) -> Option<(VersionId, Option<&Flat>)> {
        let TickRecord { origin: StateOrigin::Step(id), state, .. } = self.history.get(&tick)?
        else {
            return None;
        };
        Some((*id, state.as_ref()))
    }

    /// The states of the last `ticks` ticks may be wanted again.
    pub(super) fn keep(&mut self, ticks: u32) {
        self.depth = self.depth.max(ticks.saturating_add(SPARE_STATES));
    }

    /// Records a state that the machine did not compute. It goes on from its own.
    pub fn receive(tick: Tick, state: Flat, out: &mut dyn RecordSink) {
        out.record(Record::Snapshot(Snapshot { tick, state }));
    }

    /// The game goes on from the snapshot of `tick`, which has been received.
    pub fn rebase(&mut self, tick: Tick, state: &Flat) {
        self.present = TickRecord {
            origin: StateOrigin::Snapshot,
            state: Some(state.clone()),
            ..TickRecord::default()
        };
        (self.tick, self.is_present_seen) = (tick, false);
        self.remember();
    }

    /// Records a state that the machine did not compute, and goes on from it.
    pub fn start(&mut self, tick: Tick, state: Flat, out: &mut dyn RecordSink) {
        self.rebase(tick, &state);
        Self::receive(tick, state, out);
    }

    /// The game goes on from its state of `tick`.
    pub fn jump(&mut self, tick: Tick) {
        if tick < self.tick {
            self.keep(self.tick.since(tick));
        }
        self.present = self.history.get(&tick).cloned().unwrap_or_default();
        (self.tick, self.furthest, self.is_present_seen) = (tick, self.furthest.max(tick), false);
    }

    /// This is the present state, as a load has just given it.
    pub fn loaded(
        &mut self,
        schema: &Schema,
        state: Flat,
        writes: Vec<Written>,
        out: &mut dyn RecordSink,
    ) {
        let TickRecord { origin, state: result, changes, .. } = &mut self.present;
        // The save may have been made before or after any change that was seen on this tick.
        match changes.iter().rposition(|change| schema.agree(&change.state, &state)) {
            _ if *origin == StateOrigin::Unknown => self.start(self.tick, state, out),
            Some(saved) => changes.truncate(saved + 1),
            None if result.as_ref().is_some_and(|saved| schema.agree(saved, &state)) => {
                changes.clear()
            }
            None => note(changes, Change { kind: ChangeKind::Restore, state, writes }),
        }
        self.is_present_seen = true;
    }

    /// This is the present state, as seen between two steps.
    pub(super) fn seen(
        &mut self,
        schema: &Schema,
        state: Flat,
        writes: Vec<Written>,
        out: &mut dyn RecordSink,
    ) {
        let TickRecord { origin, state: result, changes, .. } = &mut self.present;
        let expected = changes.last().map(|change| &change.state).or(result.as_ref());
        if *origin == StateOrigin::Unknown {
            self.start(self.tick, state, out);
        } else if !expected.is_some_and(|expected| schema.agree(expected, &state)) {
            note(changes, Change { kind: ChangeKind::Outside, state, writes });
            self.remember();
        }
        self.is_present_seen = true;
    }

    /// The present state has been seen between two steps, and is as it was.
    pub(super) fn seen_unchanged(&mut self) {
        self.is_present_seen |= self.present.origin != StateOrigin::Unknown;
    }

    /// This is the game's own checksum of the present state.
    pub(super) fn checksum(&mut self, checksum: u32) {
        self.present.checksum = Some(checksum);
        self.history.entry(self.tick).and_modify(|entry| entry.checksum = Some(checksum));
    }

    /// Records that the next tick is about to run, over the whole state.
    pub fn begin(&mut self, commands: Commands<Flat>, out: &mut dyn RecordSink) {
        let snapshot = (self.present.origin == StateOrigin::Snapshot).then_some(self.tick);
        self.begin_within(Scope::All, snapshot, commands, out);
    }

    /// The same for a step that simulates only `scope`, and takes the rest from a snapshot.
    pub fn begin_within(
        &mut self,
        scope: Scope,
        snapshot: Option<Tick>,
        commands: Commands<Flat>,
        out: &mut dyn RecordSink,
    ) {
        let (id, tick) = (self.next_id, self.tick + 1);
        let next = TickRecord { origin: StateOrigin::Step(id), ..TickRecord::default() };
        let TickRecord { origin, state, changes, checksum } =
            std::mem::replace(&mut self.present, next);
        let start = changes.last().map(|change| change.state.clone()).or(state);
        let parent = if let StateOrigin::Step(id) = origin { Some(id) } else { None };
        let is_start_seen = std::mem::take(&mut self.is_present_seen);
        (self.next_id, self.tick, self.is_in_step) = (VersionId(id.0 + 1), tick, true);
        let step = Version::new(tick, commands);
        let step =
            Version { id, parent, snapshot, scope, is_start_seen, changes, checksum, ..step };
        out.record(Record::Begin(step));
        self.probes
            .iter_mut()
            .for_each(|probes| probes.begin(out.diagnostics(), tick, || start.clone()));
    }

    /// Records what that step gave.
    pub fn end(
        &mut self,
        schema: &Schema,
        mut outcome: Outcome,
        rerun: Rerun<'_>,
        out: &mut dyn RecordSink,
    ) {
        let warning = self
            .probes
            .as_mut()
            .and_then(|probes| probes.end(schema, self.tick, &mut outcome, rerun));
        self.close(outcome, out);
        warning
            .into_iter()
            .flat_map(|warning| [Record::Mark(warning), Record::Flush])
            .for_each(|record| out.record(record));
    }

    /// The same for an outcome that the probes have seen.
    pub(super) fn close(&mut self, outcome: Outcome, out: &mut dyn RecordSink) {
        (self.present.state, self.is_in_step) = (Some(outcome.state.clone()), false);
        self.remember();
        out.record(Record::Outcome(outcome));
    }

    fn remember(&mut self) {
        self.history.insert(self.tick, self.present.clone());
        self.furthest = self.furthest.max(self.tick);
        let words = self
            .present
            .state
            .as_ref()
            .filter(|_| !self.is_client)
            .map_or(0, |state| state.stored().weight());
        let depth = self.depth.min((MAX_KEPT_WORDS / (words + 1)).saturating_sub(1) as u32);
        // A tick that is run again is remembered far below the others.
        if self.tick < self.furthest - depth {
            self.history.entry(self.tick).and_modify(|entry| entry.state = None);
        }
        let older = self.history.range_mut(..self.furthest - depth).rev();
        older.map_while(|(_, entry)| entry.state.take()).for_each(drop);
        let oldest = self.furthest - MAX_ROLLBACK;
        while self.history.first_key_value().is_some_and(|(tick, _)| *tick < oldest) {
            self.history.pop_first();
        }
    }

    /// The schema of states has grown.
    pub(super) fn widen(&mut self, widening: &Widening) -> Result<(), SchemaError> {
        for TickRecord { state, changes, .. } in
            self.history.values_mut().chain([&mut self.present])
        {
            let mut states =
                state.iter_mut().chain(changes.iter_mut().map(|change| &mut change.state));
            states.try_for_each(|state| widening.apply(state))?;
        }
        Ok(())
    }
}

fn note(changes: &mut Vec<Change>, change: Change) {
    if changes.len() == Change::MAX {
        changes.remove(1);
    }
    changes.push(change);
}
