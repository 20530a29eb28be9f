//! What became of each version of a tick.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::track::Track;
use crate::replay::{Check, CheckResult, Peer, ReplayError, VersionId};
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub fn attempts(&self, ticks: RangeInclusive<Tick>) -> Result<Vec<Attempt>, ReplayError> {
        let header = self.timeline().header();
        let is_truth = header.peer == Peer::Server || header.shared;
        let is_client = matches!(header.peer, Peer::Client(_));
        // The check that decides a version comes within half a second of its tick.
        let reach = if is_truth { 0 } else { header.tick_rate / 2 };
        let chunks = self.steps(*ticks.start()..=*ticks.end() + reach)?;
        let checks = chunks.iter().flat_map(|chunk| &chunk.checks);
        let checks: BTreeMap<_, _> = checks.map(|check| (check.tick, check)).collect();
        let versions = chunks.iter().flat_map(|chunk| &chunk.versions);
        let mut by_tick = BTreeMap::<_, BTreeMap<_, _>>::new();
        for version in versions.filter(|version| ticks.contains(&version.tick)) {
            let inputs: Vec<_> = version.commands.inputs.iter().map(|it| &it.input).collect();
            by_tick.entry(version.tick).or_default().insert(version.id, inputs);
        }
        let mut all = Vec::new();
        for (tick, versions) in by_tick {
            let check = checks.range(tick..).next().map(|(_, check)| *check);
            let is_refuted = check.is_some_and(|it| it.tick == tick && it.verdict.is_correction());
            let Some((&last_id, last_inputs)) = versions.last_key_value() else { continue };
            for ((&id, inputs), round) in versions.iter().zip(0..) {
                let fate = match check {
                    _ if !is_client && is_refuted && inputs != last_inputs => Fate::Mispredicted,
                    _ if id != last_id => Fate::Discarded,
                    _ if is_truth => Fate::Confirmed,
                    Some(check) if is_client => fate_on_client(id, check),
                    Some(_) => Fate::Confirmed,
                    None => Fate::Pending,
                };
                all.push(Attempt { id, tick, round, fate });
            }
        }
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
