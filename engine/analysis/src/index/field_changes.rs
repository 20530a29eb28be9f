//! Streams the changes to one field on one machine, in the order of the ticks.
//!
//! Only the last version of a tick counts: on a peer if it is confirmed, and on a client if it
//! simulated the field. Every tick whose value is not known is reported as such.

use std::ops::RangeInclusive;

use super::finals::TickRecords;
use super::route::Route;
use super::tick_order::TickReader;
use crate::replay::{
    Change, ChangeKind, Outcome, Peer, ReplayError, Timeline, Version, VersionId, Written,
};
use crate::report::{ChangedBy, WhyUnknown};
use crate::schema::{Flat, Path, Schema, ValueRef};
use crate::sim::{Scope, Tick};

/// A tick has its changes between steps, then its step, and then its snapshot.
const STEP_ORDER: usize = Change::MAX;
const SNAPSHOT_ORDER: usize = STEP_ORDER + 1;

pub(crate) enum FieldEvent<'a> {
    Value(&'a NewValue<'a>),
    Unknown(RangeInclusive<Tick>, WhyUnknown),
}

/// The first value within the ticks that were asked for, or one that differs from the last.
pub(crate) struct NewValue<'a> {
    pub(crate) tick: Tick,
    /// Its place within the tick, which is the same on every machine.
    pub(crate) order: usize,
    pub(crate) how: ChangedBy,
    /// The last tick that had the old value, if there was another value.
    pub(crate) last_seen: Option<Tick>,
    /// Where the field is now, or where it last was.
    pub(crate) path: &'a Path,
    pub(crate) before: Option<ValueRef<'a>>,
    /// `None` if the state has no such field.
    pub(crate) value: Option<ValueRef<'a>>,
    /// Those that gave this state, to any field.
    pub(crate) writes: &'a [Written],
}

type Listener<'a> = dyn FnMut(FieldEvent<'_>) + 'a;

/// A state that the machine had.
struct Moment<'a> {
    tick: Tick,
    order: usize,
    how: ChangedBy,
    /// The version that it belongs to, unless it is a snapshot.
    version: Option<VersionId>,
    state: &'a Flat,
    writes: &'a [Written],
}

/// The latest state, and the field in it.
struct Latest {
    tick: Tick,
    version: Option<VersionId>,
    state: Flat,
    path: Path,
    digest: Option<u64>,
}

pub(crate) struct FieldChanges {
    reader: TickReader,
    schema: Schema,
    route: Route,
    ticks: RangeInclusive<Tick>,
    /// Why a tick has no records.
    why_absent: WhyUnknown,
    /// The first tick that is not accounted for.
    next: Tick,
    latest: Option<Latest>,
    has_told_value: bool,
    /// It waits for the next step, which shows whether the machine went on from it.
    snapshot: Option<(Tick, Flat)>,
}

impl FieldChanges {
    pub(crate) fn new(timeline: &Timeline, route: Route, ticks: RangeInclusive<Tick>) -> Self {
        let header = timeline.header();
        // The value before the first tick may lie a few snapshots back, or beyond a gap.
        let recent = *ticks.start() - header.tick_rate;
        let starts = timeline.chunk_ticks().map(|all| *all.start());
        let from = starts.filter(|start| *start <= recent).max().unwrap_or(recent);
        let has_only_snapshots = header.shared && matches!(header.peer, Peer::Client(_));
        Self {
            reader: TickReader::new(timeline, from..=*ticks.end() + 1),
            schema: header.state.clone(),
            route,
            why_absent: match has_only_snapshots {
                true => WhyUnknown::NotSimulated,
                false => WhyUnknown::Missing,
            },
            next: *ticks.start(),
            ticks,
            latest: None,
            has_told_value: false,
            snapshot: None,
        }
    }

    /// Reads one chunk, and says whether to call again.
    pub(crate) fn read(&mut self, tell: &mut Listener<'_>) -> Result<bool, ReplayError> {
        let Some(ticks) = self.reader.read()? else {
            self.apply_snapshot(tell);
            self.unknown(self.next, *self.ticks.end(), WhyUnknown::Missing, tell);
            return Ok(false);
        };
        for (tick, records) in ticks {
            self.take(tick, records, tell);
        }
        Ok(true)
    }

    /// Whether all has been told of the ticks up to `tick`.
    pub(crate) fn has_passed(&self, tick: Tick) -> bool {
        self.next > tick + 1
    }

    fn take(&mut self, tick: Tick, records: TickRecords, tell: &mut Listener<'_>) {
        let finished = records.version.as_ref().and_then(|it| Some((it, it.outcome.as_ref()?)));
        let step = match finished {
            None => Err(self.why_absent),
            Some(_) if !records.is_final => Err(WhyUnknown::Unconfirmed),
            Some((version, _)) if !self.is_within(&version.scope) => Err(WhyUnknown::NotSimulated),
            Some(step) => Ok(step),
        };
        if step.is_ok_and(|(version, _)| version.parent.is_some() && self.leads_to(version)) {
            self.snapshot = None;
        }
        self.apply_snapshot(tell);
        if self.next < tick {
            self.unknown(self.next, tick - 1, self.why_absent, tell);
        }
        self.next = self.next.max(tick + 1);
        match step {
            Ok((version, outcome)) => self.apply_step(version, outcome, tell),
            Err(why) if records.snapshot.is_none() => self.unknown(tick, tick, why, tell),
            Err(_) => {}
        }
        self.snapshot = records.snapshot.map(|state| (tick, state));
    }

    fn is_within(&self, scope: &Scope) -> bool {
        scope.contains(self.route.entity) && !matches!(scope, Scope::Aim(_))
    }

    /// Whether `version` starts from the latest state.
    fn leads_to(&self, version: &Version) -> bool {
        let latest = self.latest.as_ref();
        latest.is_some_and(|it| it.tick + 1 == version.tick && it.version == version.parent)
    }

    fn apply_snapshot(&mut self, tell: &mut Listener<'_>) {
        let Some((tick, state)) = self.snapshot.take() else { return };
        let (order, how) = (SNAPSHOT_ORDER, ChangedBy::Snapshot);
        self.see(Moment { tick, order, how, version: None, state: &state, writes: &[] }, tell);
    }

    fn apply_step(&mut self, version: &Version, outcome: &Outcome, tell: &mut Listener<'_>) {
        let changes = version.changes.iter().enumerate().map(|(order, change)| {
            let how = match change.kind {
                ChangeKind::Outside => ChangedBy::BetweenSteps,
                ChangeKind::Restore => ChangedBy::Load,
            };
            (order, how, &change.state, &change.writes[..])
        });
        let step = (STEP_ORDER, ChangedBy::Step, &outcome.state, &outcome.writes[..]);
        let (tick, mut is_start_known) = (version.tick, self.leads_to(version));
        for (order, how, state, writes) in changes.chain([step]) {
            let moment = Moment { tick, order, how, version: Some(version.id), state, writes };
            match std::mem::replace(&mut is_start_known, true) {
                true => self.see(moment, tell),
                false => self.see(Moment { how: ChangedBy::Unknown, writes: &[], ..moment }, tell),
            }
        }
    }

    fn see(&mut self, moment: Moment<'_>, tell: &mut Listener<'_>) {
        let Moment { tick, order, how, version, state, writes } = moment;
        if tick > *self.ticks.end() {
            return;
        }
        let (state, latest) = (state.clone(), self.latest.take());
        let (path, value) = self.route.follow(self.schema.value_ref(&state)).unzip();
        let path = path.or_else(|| latest.as_ref().map(|it| it.path.clone()));
        let path = path.unwrap_or_else(|| self.route.path.clone());
        let digest = value.as_ref().map(ValueRef::digest);
        let replaced = latest.as_ref().filter(|it| it.digest != digest);
        if tick >= *self.ticks.start() && (replaced.is_some() || !self.has_told_value) {
            self.has_told_value = true;
            let has_joined = how == ChangedBy::Snapshot && latest.is_none() && tick > Tick(0);
            let before =
                replaced.and_then(|it| self.route.follow(self.schema.value_ref(&it.state)));
            let new = NewValue {
                tick,
                order,
                how: if replaced.is_some() || has_joined { how } else { ChangedBy::First },
                last_seen: replaced.map(|it| it.tick),
                path: &path,
                before: before.map(|(_, before)| before),
                value,
                writes: if replaced.is_some() { writes } else { &[] },
            };
            tell(FieldEvent::Value(&new));
        }
        self.latest = Some(Latest { tick, version, state: state.clone(), path, digest });
    }

    fn unknown(&self, from: Tick, to: Tick, why: WhyUnknown, tell: &mut Listener<'_>) {
        let ticks = from.max(*self.ticks.start())..=to.min(*self.ticks.end());
        if !ticks.is_empty() {
            tell(FieldEvent::Unknown(ticks, why));
        }
    }
}
