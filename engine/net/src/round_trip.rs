//! Estimates a link's round trip from its samples.

use std::time::Duration;

/// The estimate after one more `sample`, which counts for an eighth, as in TCP.
pub(crate) fn smoothed(estimate: Option<Duration>, sample: Duration) -> Duration {
    estimate.map_or(sample, |mean| (mean * 7 + sample) / 8)
}
