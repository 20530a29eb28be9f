//! The figures of a match. A figure that the files cannot give is `None`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::cause::Cause;
use crate::replay::Peer;

/// How many corrections had each cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Causes(BTreeMap<Cause, u64>);

impl Default for Causes {
    fn default() -> Self {
        Self(Cause::ALL.iter().map(|&cause| (cause, 0)).collect())
    }
}

impl Causes {
    pub(crate) fn count(&mut self, cause: Cause) {
        *self.0.entry(cause).or_default() += 1;
    }

    /// The corrections with this cause.
    pub fn of(&self, cause: Cause) -> u64 {
        self.0.get(&cause).copied().unwrap_or(0)
    }

    /// All corrections.
    pub fn total(&self) -> u64 {
        self.0.values().sum()
    }
}

/// The figures of one client or peer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PeerReport {
    /// The machine.
    pub name: Peer,
    /// The snapshots, or confirmed inputs, that differed from the prediction.
    pub corrections: Option<u64>,
    /// The corrections and undos after which ticks were simulated again.
    pub rollbacks: Option<u64>,
    /// The most ticks that one of them simulated again.
    pub deepest_rollback: Option<u32>,
    /// Every step that the machine ran: what prediction cost.
    pub steps: Option<u64>,
    /// What became of its inputs.
    pub inputs: Inputs,
    /// From the last tick before an input arrived to the one that applied it.
    pub queue_wait_ticks: Wait,
    /// The mean ticks from the tick on the screen to the one that its input is applied
    /// on, for the player's own movement. It is 1 when that is predicted.
    pub input_lag_ticks: Option<f64>,
    /// What was sent each way, without the transport's headers.
    pub payload_bytes_per_s: Bandwidth,
    /// The packets that either end dropped as malformed, oversized or stale.
    pub packets_dropped: Option<u64>,
}

/// What became of a player's inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Inputs {
    /// How many the player made.
    pub sent: Option<u64>,
    /// How many the server passed over for good. Those on their way at the end do not count.
    pub lost: Option<u64>,
    /// How often it repeated one, in place of one that was late or lost.
    pub repeated: Option<u64>,
    /// How often it merged two.
    pub merged: Option<u64>,
}

/// A distribution of waits, in ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Wait {
    /// The mean.
    pub mean: Option<f64>,
    /// What 99 in 100 do not exceed.
    pub p99: Option<u32>,
    /// The longest.
    pub max: Option<u32>,
}

/// Bytes a second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bandwidth {
    /// From the client.
    pub up: Option<u64>,
    /// To the client.
    pub down: Option<u64>,
}

/// How far screens and the server agreed about shots.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shots {
    /// The shots that the server tested, or that their owner saw leave.
    pub fired: Option<u64>,
    /// Those that were tested against the past.
    pub rewound: Option<u64>,
    /// Those whose view time the server changed.
    pub clamped: Option<u64>,
    /// Those whose shooter was dead before firing, or whose target before they
    /// arrived. They count in none of the figures below.
    pub moot: Option<u64>,
    /// Those that struck a living enemy on the shooter's screen.
    pub seen_hits: Option<u64>,
    /// The seen hits that counted.
    pub seen_hits_confirmed: Option<u64>,
    /// How often one passed within three body radii on a victim's screen, without touching.
    pub seen_dodges: Option<u64>,
    /// The seen dodges that did not hit.
    pub seen_dodges_confirmed: Option<u64>,
    /// The hits by a shot that was never drawn approaching.
    pub unseen_hits: Option<u64>,
    /// The seen dodges of a shot that was drawn where the server tests it.
    pub caught_up_dodges: Option<u64>,
    /// Those of them that did not hit.
    pub caught_up_dodges_confirmed: Option<u64>,
    /// The same by the distance from the muzzle, nearest first.
    pub by_range: Vec<RangeBand>,
}

/// The figures of [`Shots`] within one band of distances.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RangeBand {
    /// Where it starts, in the target's body radii. It ends where the next starts.
    pub from_radii: u32,
    /// See [`Shots::seen_hits`].
    pub seen_hits: u64,
    /// See [`Shots::seen_hits_confirmed`].
    pub seen_hits_confirmed: u64,
    /// See [`Shots::seen_dodges`].
    pub seen_dodges: u64,
    /// See [`Shots::seen_dodges_confirmed`].
    pub seen_dodges_confirmed: u64,
    /// The hits on players whose screens were recorded.
    pub hits: u64,
    /// Those that were drawn as hits: the shot touched the victim, or ended on course to.
    pub hits_drawn: u64,
    /// See [`Shots::unseen_hits`].
    pub unseen_hits: u64,
}

/// To two decimals, which is all that a mean of this kind can tell.
pub(crate) fn mean(sum: u64, count: u64) -> Option<f64> {
    (count > 0).then(|| (sum as f64 / count as f64 * 100.0).round() / 100.0)
}
