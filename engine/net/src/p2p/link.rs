//! Tracks a session's connection to one other machine.

use std::collections::BTreeMap;
use std::time::Duration;

use ggrs::{Frame, NULL_FRAME};

use super::message::{Body, ConnectionStatus, Hello, Inputs, WireMessage};
use super::time_sync::FrameAdvantage;
use crate::record::EVIDENCE_RATE;
use crate::record::ggrs::MAX_ROLLBACK;
use crate::reliable::{Channel, LaneLimits};
use crate::replay::{Evidence, Peer};

/// How many messages answer one call for a lost player's inputs.
const MAX_RELAYED: usize = 8;

/// The way from playing with a machine to playing without it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum LinkState {
    Open,
    /// Nothing more is taken from it. The others may still have inputs of its to relay.
    Cut,
    /// Its last input is agreed.
    Settled,
    /// ggrs knows.
    Disconnected,
}

pub(super) struct PeerLink<A> {
    pub(super) peer: Peer,
    pub(super) address: A,
    pub(super) state: LinkState,
    pub(super) hello: Option<Hello>,
    pub(super) heard_at: Duration,
    pub(super) resend_at: Duration,
    /// The last inputs sent, which include all that were unacknowledged then.
    pub(super) latest: Option<WireMessage>,
    /// The last frame of its inputs that is here, and the last of ours that is there.
    pub(super) received: Frame,
    pub(super) acked: Frame,
    pub(super) advantage: FrameAdvantage,
    /// In ticks, from sending an input to hearing that it arrived.
    pub(super) round_trip: Option<f64>,
    /// Once it is cut: the last of its frames that each other peer has, and whether that is final.
    pub(super) reports: BTreeMap<Peer, (Frame, bool)>,
    pub(super) has_desynced: bool,
    /// For evidence.
    pub(super) channel: Channel,
    pub(super) allowed_deliveries: u32,
    magic: Option<u16>,
    /// Its recent messages by their first frame, should another peer need them.
    kept: BTreeMap<Frame, Inputs>,
}

impl<A> PeerLink<A> {
    pub(super) fn new(peer: Peer, address: A) -> Self {
        let evidence = LaneLimits { rate: EVIDENCE_RATE, max_bytes: Evidence::MAX_BYTES };
        Self {
            peer,
            address,
            state: LinkState::Open,
            hello: None,
            heard_at: Duration::ZERO,
            resend_at: Duration::ZERO,
            latest: None,
            received: NULL_FRAME,
            acked: NULL_FRAME,
            advantage: FrameAdvantage::default(),
            round_trip: None,
            reports: BTreeMap::new(),
            has_desynced: false,
            channel: Channel::new([LaneLimits::IDLE, LaneLimits::IDLE, evidence]),
            allowed_deliveries: 0,
            magic: None,
            kept: BTreeMap::new(),
        }
    }

    /// Smooths over about ten samples, since each is a whole number of ticks.
    pub(super) fn time_round_trip(&mut self, ticks: i64) {
        let sample = ticks.clamp(0, MAX_ROLLBACK.into()) as f64;
        self.round_trip = Some(self.round_trip.map_or(sample, |old| old + (sample - old) / 10.0));
    }

    pub(super) fn is_open_player(&self) -> bool {
        self.state == LinkState::Open && self.peer.player().is_some()
    }

    /// Whether a message is of the session that shook hands, and not of a restart at its address.
    pub(super) fn recognises(&mut self, message: &WireMessage) -> bool {
        if let Body::SyncReply(_) = message.body {
            self.magic = Some(message.magic);
        }
        self.magic.is_none_or(|magic| magic == message.magic)
    }

    /// The last frame that `peer` had of itself when it sent `inputs`.
    pub(super) fn last_of(peer: Peer, inputs: &Inputs) -> Frame {
        let progress = peer.player().and_then(|p| inputs.progress.get(usize::from(p.slot())));
        progress.map_or(NULL_FRAME, |progress| progress.last)
    }

    /// Keeps a player's inputs, and gives them as ggrs should see them.
    pub(super) fn admit(&mut self, mut inputs: Inputs) -> Option<WireMessage> {
        // Every session starts at frame 0, and ggrs would fill the gap until its queue burst.
        if inputs.first < 0 || inputs.first > 0 && self.received == NULL_FRAME {
            return None;
        }
        let last = Self::last_of(self.peer, &inputs);
        if self.kept.get(&inputs.first).is_none_or(|kept| Self::last_of(self.peer, kept) < last) {
            self.kept.insert(inputs.first, inputs.clone());
        }
        if self.kept.len() > MAX_ROLLBACK as usize {
            self.kept.pop_first();
        }
        // ggrs would follow another peer's disconnect to a frame that it can no longer load.
        inputs.progress.fill(ConnectionStatus { is_disconnected: false, last: NULL_FRAME });
        inputs.disconnects = false;
        Some(WireMessage { magic: self.magic?, body: Body::Inputs(inputs) })
    }

    /// The next few messages for a peer that has this player's inputs up to `last`.
    pub(super) fn inputs_after(&self, last: Frame) -> Vec<Inputs> {
        let missed = self.kept.values().filter(|kept| Self::last_of(self.peer, kept) > last);
        missed.take(MAX_RELAYED).map(|kept| Inputs { ack: NULL_FRAME, ..kept.clone() }).collect()
    }
}
