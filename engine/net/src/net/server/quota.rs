//! Counts what one client may still send on the reliable channel.

use std::time::Duration;

use crate::token_bucket::TokenBucket;

/// What is taken from one client in a second, and at once after a quiet spell. More has to wait.
const MESSAGES: (u32, u32) = (20, 40);
const BYTES: (u32, u32) = (4000, 32_000);

pub(super) struct MessageQuota {
    pub(super) messages: TokenBucket,
    pub(super) bytes: TokenBucket,
}

impl Default for MessageQuota {
    fn default() -> Self {
        Self {
            messages: TokenBucket::new(MESSAGES.0, MESSAGES.1),
            bytes: TokenBucket::new(BYTES.0, BYTES.1),
        }
    }
}

#[derive(Default)]
pub(super) struct EvidenceQuota {
    pub(super) alarms: u32,
    pub(super) asked: u32,
    pub(super) delivered: u32,
    /// Whether it is to be asked, and from when on it may be.
    pub(super) is_wanted: bool,
    pub(super) not_before: Duration,
}
