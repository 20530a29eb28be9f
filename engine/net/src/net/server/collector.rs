//! Decides which clients are asked for their last seconds, and when. Only those may deliver.

use std::time::Duration;

use super::seat::ClientSeat;
use crate::evidence::{Arrival, EvidenceInbox};
use crate::net::wire::Rejected;
use crate::record::EVIDENCE_INTERVAL;
use crate::reliable::Lane;
use crate::replay::{Evidence, Header, Peer, Record, RecordSink};
use crate::sim::Simulation;

/// So many alarms of one client have everyone asked, and so many of all. Later ones cost only
/// their own client's deliveries.
const MAX_GENERAL_ALARMS: (u32, u32) = (4, 16);

pub(super) struct EvidenceCollector {
    pub(super) inbox: EvidenceInbox,
    pub(super) wants_all: bool,
    general_alarms: u32,
}

impl EvidenceCollector {
    pub(super) fn new(header: &Header) -> Self {
        Self { inbox: EvidenceInbox::new(header), wants_all: false, general_alarms: 0 }
    }

    pub(super) fn tick<G: Simulation>(
        &mut self,
        now: Duration,
        seats: &mut [ClientSeat<G>],
        recorder: &mut dyn RecordSink,
    ) {
        let mut has_arrival = false;
        for ClientSeat { player, channel, evidence_quota: quota, traffic, .. } in seats.iter_mut() {
            match self.inbox.receive(Peer::Client(*player), channel, &mut quota.unanswered) {
                None => {}
                Some(Arrival::Call) => {
                    (quota.alarms, quota.is_wanted) = (quota.alarms.saturating_add(1), true);
                    if quota.alarms <= MAX_GENERAL_ALARMS.0
                        && self.general_alarms < MAX_GENERAL_ALARMS.1
                    {
                        (self.wants_all, self.general_alarms) = (true, self.general_alarms + 1);
                    }
                }
                Some(Arrival::Delivery) => has_arrival = true,
                Some(Arrival::Refused) => Rejected::Malformed.count(traffic),
            }
        }
        let (wants_all, mut has_asked) = (std::mem::take(&mut self.wants_all), false);
        for ClientSeat { channel, evidence_quota: quota, .. } in seats {
            quota.is_wanted |= wants_all;
            if quota.is_wanted && quota.not_before <= now && quota.asked < Evidence::MAX_DELIVERIES
            {
                (quota.is_wanted, quota.not_before) = (false, now + EVIDENCE_INTERVAL);
                (quota.asked, quota.unanswered) = (quota.asked + 1, quota.unanswered + 1);
                has_asked = true;
                channel.send(Lane::Evidence, []);
            }
        }
        // A flight recorder must write its side of the same seconds, and of the aftermath.
        if has_asked || has_arrival {
            recorder.record(Record::FlushSoon);
        }
    }
}
