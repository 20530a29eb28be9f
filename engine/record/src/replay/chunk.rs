//! A few seconds of one machine's records.

use std::ops::RangeInclusive;

use super::{
    Broadcast, Check, Heard, Hosted, Mark, Name, Outcome, Queues, Record, Rewind, Screen, Snapshot,
    Timeout, Traffic, Version, VersionId,
};
use crate::schema::Flat;
use crate::sim::Tick;

/// At most five seconds of records, by kind, each in the order of recording.
///
/// It holds every snapshot that its versions name, so one may appear in two chunks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chunk {
    /// The states that the machine was given.
    pub snapshots: Vec<Snapshot>,
    /// The steps that it ran.
    pub versions: Vec<Version>,
    /// How its predictions fared.
    pub checks: Vec<Check>,
    /// A client's inputs and screens.
    pub screens: Vec<Screen>,
    /// A server's queues.
    pub queues: Vec<Queues>,
    /// The shots that ended.
    pub rewinds: Vec<Rewind>,
    /// Byte and packet counts.
    pub traffic: Vec<Traffic>,
    /// Bookmarks and gaps.
    pub marks: Vec<Mark>,
    /// The server's events, on a client.
    pub heard: Vec<Heard>,
    /// The players' names, repeated in each chunk for as long as their slots are not given out again.
    pub names: Vec<Name>,
    /// The machines that it gave up on.
    pub timeouts: Vec<Timeout>,
    /// The messages that a server sent to all, or that a client received.
    pub messages: Vec<Broadcast>,
    /// A server's own bots.
    pub hosted: Vec<Hosted>,
}

impl Chunk {
    /// The snapshot of `tick`.
    pub fn snapshot(&self, tick: Tick) -> Option<&Flat> {
        Snapshot::find(&self.snapshots, tick)
    }

    /// The version with `id`.
    pub fn version(&self, id: VersionId) -> Option<&Version> {
        Some(&self.versions[self.versions.binary_search_by_key(&id, |v| v.id).ok()?])
    }

    /// From the earliest to the latest tick that a record is about.
    pub fn ticks(&self) -> Option<RangeInclusive<Tick>> {
        let ticks = (self.snapshots.iter().map(|r| r.tick))
            .chain(self.versions.iter().map(|r| r.tick))
            .chain(self.checks.iter().map(|r| r.tick))
            .chain(self.screens.iter().map(|r| r.tick))
            .chain(self.queues.iter().map(|r| r.tick))
            .chain(self.rewinds.iter().map(|r| r.ended))
            .chain(self.traffic.iter().map(|r| r.tick))
            .chain(self.marks.iter().map(|r| r.tick))
            .chain(self.timeouts.iter().map(|r| r.tick))
            .chain(self.messages.iter().map(|r| r.tick))
            .chain(self.hosted.iter().map(|r| r.tick))
            .chain(self.heard.iter().map(|r| r.tick));
        Some(ticks.clone().min()?..=ticks.max()?)
    }

    /// A generous count of its words, by which work on a stranger's chunks is bounded.
    pub(super) fn words(&self) -> usize {
        let snapshots = self.snapshots.iter().cloned().map(Record::Snapshot);
        let versions = self.versions.iter().cloned().map(Record::Begin);
        let outcomes = self.versions.iter().flat_map(|version| &version.outcome);
        let records = snapshots.chain(versions).chain(self.other_records());
        records.map(|record| record.words()).chain(outcomes.map(Outcome::words)).sum()
    }

    /// Its records besides snapshots and versions, in the order in which a copy has them.
    pub(super) fn other_records(&self) -> impl Iterator<Item = Record> {
        (self.heard.iter().cloned().map(Record::Heard))
            .chain(self.queues.iter().cloned().map(Record::Queues))
            .chain(self.checks.iter().copied().map(Record::Check))
            .chain(self.screens.iter().cloned().map(Record::Screen))
            .chain(self.rewinds.iter().copied().map(Record::Rewind))
            .chain(self.messages.iter().cloned().map(Record::Message))
            .chain(self.hosted.iter().cloned().map(Record::Hosted))
            .chain(self.traffic.iter().copied().map(Record::Traffic))
            .chain(self.marks.iter().cloned().map(Record::Mark))
            .chain(self.timeouts.iter().copied().map(Record::Timeout))
            .chain(self.names.iter().cloned().map(Record::Name))
    }

    /// Keeps the records about the ticks that `keep` accepts, and the snapshots they name.
    pub fn retain(&mut self, keep: impl Fn(Tick) -> bool) {
        self.versions.retain(|r| keep(r.tick));
        let named = |tick| self.versions.iter().any(|version| version.snapshot == Some(tick));
        self.snapshots.retain(|r| keep(r.tick) || named(r.tick));
        self.checks.retain(|r| keep(r.tick));
        self.screens.retain(|r| keep(r.tick));
        self.queues.retain(|r| keep(r.tick));
        self.rewinds.retain(|r| keep(r.ended));
        self.traffic.retain(|r| keep(r.tick));
        self.marks.retain(|r| keep(r.tick));
        self.timeouts.retain(|r| keep(r.tick));
        self.messages.retain(|r| keep(r.tick));
        self.hosted.retain(|r| keep(r.tick));
        self.heard.retain(|r| keep(r.tick));
    }
}
