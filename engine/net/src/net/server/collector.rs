//! Asks clients for their last seconds, and takes what they send within each one's limits.
//!
//! On the evidence lane an empty message is a call: from a client it raises the alarm, and from the
//! server it asks. Any other is a delivery, and counts only if it was asked for.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::seat::ClientSeat;
use crate::net::wire::Rejected;
use crate::record::EVIDENCE_INTERVAL;
use crate::reliable::Lane;
use crate::replay::{Evidence, Header, Peer, Record, RecordSink};
use crate::sim::Simulation;

/// So many alarms of one client have everyone asked, and so many of all. Later ones cost only
/// their own client's deliveries.
const MAX_GENERAL_ALARMS: (u32, u32) = (4, 16);
/// If nobody fetches them, further deliveries are dropped.
const MAX_WAITING_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct EvidenceCollector {
    pub(super) wants_all: bool,
    general_alarms: u32,
    pub(super) arrived: VecDeque<Evidence>,
}

impl EvidenceCollector {
    pub(super) fn tick<G: Simulation>(
        &mut self,
        now: Duration,
        header: &Arc<Header>,
        seats: &mut [ClientSeat<G>],
        recorder: &mut dyn RecordSink,
    ) {
        let mut has_arrival = false;
        for ClientSeat { player, channel, evidence_quota: quota, traffic, .. } in seats.iter_mut() {
            // One a tick is more than an honest client sends.
            match channel.take(Lane::Evidence) {
                None => {}
                Some(call) if call.is_empty() => {
                    (quota.alarms, quota.is_wanted) = (quota.alarms.saturating_add(1), true);
                    if quota.alarms <= MAX_GENERAL_ALARMS.0
                        && self.general_alarms < MAX_GENERAL_ALARMS.1
                    {
                        (self.wants_all, self.general_alarms) = (true, self.general_alarms + 1);
                    }
                }
                Some(bytes) if quota.delivered < quota.asked && self.has_room(bytes.len()) => {
                    (quota.delivered, has_arrival) = (quota.delivered + 1, true);
                    self.arrived.push_back(Evidence::new(
                        Peer::Client(*player),
                        header.clone(),
                        bytes,
                    ));
                }
                Some(_) => Rejected::Malformed.count(traffic),
            }
        }
        let (wants_all, mut has_asked) = (std::mem::take(&mut self.wants_all), false);
        for ClientSeat { channel, evidence_quota: quota, .. } in seats {
            quota.is_wanted |= wants_all;
            if quota.is_wanted && quota.not_before <= now && quota.asked < Evidence::MAX_DELIVERIES
            {
                (quota.is_wanted, quota.not_before) = (false, now + EVIDENCE_INTERVAL);
                (quota.asked, has_asked) = (quota.asked + 1, true);
                channel.send(Lane::Evidence, []);
            }
        }
        // A flight recorder must write its side of the same seconds, and of the aftermath.
        if has_asked || has_arrival {
            recorder.record(Record::FlushSoon);
        }
    }

    fn has_room(&self, bytes: usize) -> bool {
        bytes + self.arrived.iter().map(Evidence::byte_count).sum::<usize>() <= MAX_WAITING_BYTES
    }
}
