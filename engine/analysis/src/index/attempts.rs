//! What became of each version of a tick.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::Serialize;

use super::track::Track;
use crate::replay::{Check, CheckResult, Chunk, Header, Peer, ReplayError, VersionId};
use crate::schema::Flat;
use crate::sim::Tick;

/// One simulation of a tick, and what came of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attempt {
    /// The version.
    pub id: VersionId,
    /// Its tick.
    pub tick: Tick,
    /// How often the machine had simulated that tick before.
    pub round: u32,
    /// What came of it.
    pub fate: Fate,
}

/// What came of a version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fate {
    /// It is the truth, or matched it.
    Confirmed,
    /// A snapshot of its tick, or a confirmed input, showed it to be wrong.
    Mispredicted,
    /// A rollback threw it away.
    Discarded,
    /// No snapshot of its tick came, and the next one confirmed what followed from it.
    Skipped,
    /// The recording ends, or pauses, before the truth arrives.
    Pending,
}

impl Fate {
    /// Its name in JSON and on screen.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Confirmed => "confirmed",
            Self::Mispredicted => "mispredicted",
            Self::Discarded => "discarded",
            Self::Skipped => "skipped",
            Self::Pending => "pending",
        }
    }
}

/// Works out what became of a machine's versions. It takes the chunks in their order.
pub struct Attempts {
    is_truth: bool,
    is_client: bool,
    /// For how many ticks after a version the check that decides it may come.
    pub reach: u32,
    /// The inputs of each version.
    versions: BTreeMap<Tick, BTreeMap<VersionId, Vec<Flat>>>,
    checks: BTreeMap<Tick, Check>,
}

impl Attempts {
    /// For the machine with this `header`.
    pub fn new(header: &Header) -> Self {
        let is_truth = header.peer == Peer::Server || header.shared;
        Self {
            is_truth,
            is_client: matches!(header.peer, Peer::Client(_)),
            reach: if is_truth { 0 } else { header.tick_rate / 2 },
            versions: BTreeMap::new(),
            checks: BTreeMap::new(),
        }
    }

    /// Takes the checks of `chunk`, and its versions of `ticks`.
    pub fn add(&mut self, chunk: &Chunk, ticks: &RangeInclusive<Tick>) {
        for version in chunk.versions.iter().filter(|version| ticks.contains(&version.tick)) {
            let inputs = version.commands.inputs.iter().map(|it| it.input.clone()).collect();
            self.versions.entry(version.tick).or_default().insert(version.id, inputs);
        }
        self.checks.extend(chunk.checks.iter().map(|check| (check.tick, *check)));
    }

    /// Gives the versions up to tick `last`, by tick and then in the order that they ran.
    pub fn take(&mut self, last: Tick) -> Vec<Attempt> {
        let mut all = Vec::new();
        for (tick, versions) in self.versions.extract_if(..=last, |_, _| true) {
            let check = self.checks.range(tick..).next().map(|(_, check)| check);
            let Some((&last_id, last_inputs)) = versions.last_key_value() else { continue };
            let is_refuted = |it: &Check| it.tick == tick && it.verdict.is_correction();
            for ((&id, inputs), round) in versions.iter().zip(0..) {
                let fate = match check {
                    Some(it) if !self.is_client && is_refuted(it) && inputs != last_inputs => {
                        Fate::Mispredicted
                    }
                    _ if id != last_id => Fate::Discarded,
                    _ if self.is_truth => Fate::Confirmed,
                    Some(check) if self.is_client => fate_on_client(id, check),
                    Some(_) => Fate::Confirmed,
                    None => Fate::Pending,
                };
                all.push(Attempt { id, tick, round, fate });
            }
        }
        self.checks = self.checks.split_off(&last);
        all
    }
}

impl Track {
    /// Every version of `ticks`, in the order that they ran.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn attempts(&self, ticks: RangeInclusive<Tick>) -> Result<Vec<Attempt>, ReplayError> {
        let mut attempts = Attempts::new(self.timeline().header());
        for chunk in self.steps(*ticks.start()..=*ticks.end() + attempts.reach)? {
            attempts.add(&chunk, &ticks);
        }
        let mut all = attempts.take(*ticks.end());
        all.sort_by_key(|attempt| attempt.id);
        Ok(all)
    }
}

/// The fate of a tick's last version, given the first check at or after that tick.
fn fate_on_client(id: VersionId, check: &Check) -> Fate {
    match (check.verdict, check.version == Some(id)) {
        (CheckResult::Confirmed, true) => Fate::Confirmed,
        (CheckResult::Confirmed, false) => Fate::Skipped,
        (CheckResult::Corrected, true) => Fate::Mispredicted,
        _ => Fate::Discarded,
    }
}
