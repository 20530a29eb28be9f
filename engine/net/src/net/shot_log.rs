//! Sums up a shot's hit tests, one on each tick of its flight, in one record.

use std::collections::BTreeMap;

use crate::math::Fx;
use crate::replay::{Record, RecordSink, Rewind};
use crate::sim::{ShotId, ShotResult, ShotTest, Tick, ViewTime};

/// A client may simulate a shot's end again for this long.
const REMEMBERED_SECONDS: u32 = 10;

#[derive(Debug, Default)]
pub(super) struct ShotLog {
    /// The nearest miss so far, and how near it was.
    flying: BTreeMap<ShotId, (Rewind, Option<Fx>)>,
    ended: BTreeMap<ShotId, Rewind>,
}

impl ShotLog {
    pub(super) fn observe(
        &mut self,
        tick: Tick,
        test: ShotTest,
        asked: Option<ViewTime>,
        recorder: &mut dyn RecordSink,
    ) {
        let clamped = test.view.is_some() && test.view != asked;
        let this =
            Rewind { fired: tick, tick, ended: tick, asked, clamped, test, muzzle: test.path.from };
        if let Some(ended) = self.ended.get_mut(&test.shot) {
            // After a rollback, a screen can show a hit where it first showed a miss.
            if test.result.struck() && !ended.test.result.struck() {
                *ended = Rewind { fired: ended.fired, muzzle: ended.muzzle, ..this };
                recorder.record(Record::Rewind(*ended));
            }
            return;
        }
        let miss = test.miss_distance();
        let (best, nearest) = self.flying.entry(test.shot).or_insert((this, miss));
        if test.result.struck() || miss.is_some_and(|miss| nearest.is_none_or(|n| miss < n)) {
            (best.tick, best.asked, best.test, *nearest) = (tick, asked, test, miss);
        }
        best.clamped |= clamped;
        best.ended = tick;
        if test.result != ShotResult::Flying {
            best.test.result = test.result;
            recorder.record(Record::Rewind(*best));
            self.ended.insert(test.shot, *best);
            self.flying.remove(&test.shot);
        }
    }

    /// Records the shots that a second has passed without a test of, as when a round ends.
    pub(super) fn expire(&mut self, now: Tick, tick_rate: u32, recorder: &mut dyn RecordSink) {
        self.ended.retain(|_, shot| now.since(shot.ended) < REMEMBERED_SECONDS * tick_rate);
        let gone = self.flying.extract_if(.., |_, (shot, _)| now.since(shot.ended) > tick_rate);
        gone.for_each(|(_, (shot, _))| recorder.record(Record::Rewind(shot)));
    }

    /// Records the shots that are still flying.
    pub(super) fn finish(&mut self, recorder: &mut dyn RecordSink) {
        for (shot, _) in std::mem::take(&mut self.flying).into_values() {
            recorder.record(Record::Rewind(shot));
        }
    }
}
