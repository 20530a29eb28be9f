//! Notices when a sync test has run a tick twice with two results, and says why.

use std::collections::BTreeMap;

use retick_record::internal::replay::{Replay, ReplayError};
use retick_record::{MAX_ROLLBACK, Tick};

#[derive(Default)]
pub(super) struct SyncTestMonitor {
    /// What the last run of each recent tick gave.
    hashes: BTreeMap<Tick, u64>,
    /// No replay is read before this tick.
    quiet_until: Tick,
}

impl SyncTestMonitor {
    /// Whether the replay should be read, now that `tick` has given a state with this `hash`.
    pub(super) fn is_suspect(&mut self, tick: Tick, hash: u64) -> bool {
        if self.hashes.len() > MAX_ROLLBACK as usize {
            self.hashes.pop_first();
        }
        let differs = self.hashes.insert(tick, hash).is_some_and(|earlier| earlier != hash);
        let is_suspect = differs && tick >= self.quiet_until;
        if is_suspect {
            // The hash covers fields that a hint calls cosmetic, which may differ on every tick.
            // So each look comes twice as late, and all of them cost two readings of the file.
            self.quiet_until = Tick(tick.0.saturating_mul(2));
        }
        is_suspect
    }
}

/// The first desync in the replay, in words.
pub(super) fn finding(replay: &Replay) -> Result<Option<String>, ReplayError> {
    let desync = retick_analysis::explain(replay)?.desync;
    Ok(desync.map(|desync| format!("{desync}{}\nNext: {}", desync.trace, desync.advice())))
}
