//! Has the players send each other their last seconds.
//!
//! Each link has a reliable channel. On it an empty message asks for evidence, and any other is a
//! delivery. Whoever asks sends their own as well.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::Address;
use super::mesh::Mesh;
use crate::record::LastSeconds;
use crate::reliable::{Channel, Lane};
use crate::replay::{Evidence, Header, Peer};

#[derive(Default)]
pub(super) struct EvidenceExchange {
    pub(super) own: LastSeconds,
    /// This machine's header, if it takes evidence.
    header: Option<Arc<Header>>,
    pub(super) must_report: bool,
    delivered: BTreeMap<Peer, u32>,
    pub(super) arrived: VecDeque<Evidence>,
}

impl EvidenceExchange {
    /// With 0 seconds, nothing is kept, sent or taken.
    pub(super) fn new(header: &Header, seconds: u32) -> Self {
        let seconds = header.peer.player().map_or(0, |_| seconds);
        let (own, header) =
            (LastSeconds::new(header, seconds), (seconds > 0).then(|| Arc::new(header.clone())));
        Self { own, header, ..Self::default() }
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
            let delivered = self.delivered.entry(link.peer).or_default();
            match (link.channel.take(Lane::Evidence), &self.header) {
                (Some(call), _) if call.is_empty() => self.own.ask(now),
                (Some(bytes), Some(header)) if *delivered < Evidence::MAX_DELIVERIES => {
                    *delivered += 1;
                    self.arrived.push_back(Evidence::new(link.peer, header.clone(), bytes));
                }
                _ => {}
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
