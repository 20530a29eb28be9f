//! Has the players send each other their last seconds.
//!
//! Each link has a reliable channel for that. Whoever asks sends their own as well.

use std::sync::Arc;
use std::time::Duration;

use super::Address;
use super::mesh::Mesh;
use crate::evidence::{Arrival, EvidenceInbox};
use crate::record::LastSeconds;
use crate::reliable::{Channel, Lane};
use crate::replay::Header;

pub(super) struct EvidenceExchange {
    pub(super) own: LastSeconds,
    pub(super) must_report: bool,
    pub(super) inbox: EvidenceInbox,
}

impl EvidenceExchange {
    /// With 0 seconds, nothing is kept or sent.
    pub(super) fn new(header: &Header, seconds: u32) -> Self {
        let own = LastSeconds::new(header, seconds);
        Self { own, must_report: false, inbox: EvidenceInbox::new(header) }
    }

    pub(super) fn tick<A: Address>(&mut self, now: Duration, mesh: &mut Mesh<A>) {
        let must_report =
            std::mem::take(&mut self.must_report) | std::mem::take(&mut self.own.has_warning);
        let is_asking = must_report && self.own.is_on() && !self.own.is_asked();
        let mut links = mesh.links.iter().filter(|link| link.is_open_player());
        let is_idle = links.all(|link| link.channel.backlog(Lane::Evidence) == 0);
        let replay = is_idle.then(|| self.own.poll(now)).flatten().map(Arc::<[u8]>::from);
        for link in mesh.links.iter_mut().filter(|link| link.is_open_player()) {
            replay.iter().for_each(|replay| link.channel.send(Lane::Evidence, replay.clone()));
            if is_asking {
                link.channel.send(Lane::Evidence, []);
                self.own.ask(now);
            }
            let allowed = &mut link.allowed_deliveries;
            if let Some(Arrival::Call) = self.inbox.receive(link.peer, &mut link.channel, allowed) {
                self.own.ask(now);
            }
        }
        mesh.flush_channels(now);
    }

    pub(super) fn is_busy<A: Address>(&self, mesh: &Mesh<A>) -> bool {
        let is_busy = |channel: &Channel| {
            channel.backlog(Lane::Evidence) > 0 || channel.is_receiving(Lane::Evidence)
        };
        let mut links = mesh.links.iter().filter(|link| link.is_open_player());
        links.any(|link| {
            self.must_report && self.own.is_on() || self.own.is_asked() || is_busy(&link.channel)
        })
    }
}
