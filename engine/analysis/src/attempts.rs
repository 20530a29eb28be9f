//! What became of each version of a tick.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::Serialize;

use super::Track;
use crate::replay::{Check, Peer, ReplayError, Verdict, Version, VersionId};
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

impl Track {
    /// Every version of `ticks`, in the order that they ran.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn attempts(&mut self, ticks: RangeInclusive<Tick>) -> Result<Vec<Attempt>, ReplayError> {
        let header = self.timeline().header();
        let is_truth = header.peer == Peer::Server || header.shared;
        let is_client = matches!(header.peer, Peer::Client(_));
        let reach = *ticks.end() + if is_truth { 0 } else { header.tick_rate / 2 };
        let mut versions = BTreeMap::<_, (Tick, Vec<Flat>)>::new();
        let mut checks = BTreeMap::new();
        for chunk in self.steps(*ticks.start()..=reach)?.iter().rev() {
            let within = chunk.versions.iter().filter(|version| ticks.contains(&version.tick));
            let inputs = |v: &Version| v.commands.inputs.iter().map(|c| c.input.clone()).collect();
            versions.extend(within.map(|v| (v.id, (v.tick, inputs(v)))));
            checks.extend(chunk.checks.iter().map(|check| (check.tick, *check)));
        }

        let last: BTreeMap<_, _> =
            versions.iter().map(|(id, (tick, inputs))| (*tick, (*id, inputs))).collect();
        let mut rounds = BTreeMap::<Tick, u32>::new();
        let attempt = |(&id, &(tick, ref inputs))| {
            let round = *rounds.entry(tick).and_modify(|round| *round += 1).or_default();
            let (last_id, last_inputs) = last[&tick];
            let fate = match checks.range(tick..).next() {
                Some((_, check))
                    if !is_client
                        && check.tick == tick
                        && check.verdict.is_correction()
                        && inputs != last_inputs =>
                {
                    Fate::Mispredicted
                }
                _ if id != last_id => Fate::Discarded,
                _ if is_truth => Fate::Confirmed,
                Some((_, check)) if is_client => fate_on_client(id, check),
                Some(_) => Fate::Confirmed,
                None => Fate::Pending,
            };
            Attempt { id, tick, round, fate }
        };
        Ok(versions.iter().map(attempt).collect())
    }
}

/// The fate of a tick's last version, given the first check at or after that tick.
fn fate_on_client(id: VersionId, check: &Check) -> Fate {
    match (check.verdict, check.version == Some(id)) {
        (Verdict::Confirmed, true) => Fate::Confirmed,
        (Verdict::Confirmed, false) => Fate::Skipped,
        (Verdict::Corrected, true) => Fate::Mispredicted,
        _ => Fate::Discarded,
    }
}
