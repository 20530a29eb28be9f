//! Drives ggrs's session of a player or of a spectator, around the places where it would panic.

use std::cmp::Reverse;
use std::time::Duration;

use ggrs::{
    DesyncDetection, Frame, GgrsError, GgrsEvent, GgrsRequest, NULL_FRAME, P2PSession, PlayerType,
    SessionBuilder, SessionState, SpectatorSession,
};

use super::input::{GgrsConfig, PackedInput};
use super::link::LinkState;
use super::machine::CHECKSUM_INTERVAL;
use super::mesh::Mesh;
use super::{Address, Settings};
use crate::record::ggrs::MAX_ROLLBACK;
use crate::record::tick_of;
use crate::replay::Peer;
use crate::sim::{Simulation, Tick};

/// The mesh keeps the time-outs, so ggrs's must not fire.
const NEVER: Duration = Duration::from_secs(365 * 24 * 60 * 60);
/// A spectator evens out jitter with so many frames, and hurries through any more.
const SPECTATOR_BUFFER: usize = 4;
/// ggrs overwrites the frames that a spectator is further behind.
const SPECTATOR_QUEUE: usize = 60;

pub(super) enum Role<G: Simulation> {
    Player(Box<GgrsPlayer<G>>),
    Spectator(Box<SpectatorSession<GgrsConfig<G>>>),
}

pub(super) struct GgrsPlayer<G: Simulation> {
    ggrs: P2PSession<GgrsConfig<G>>,
    handle: usize,
    /// The last frame that the spectators were sent.
    broadcast: Frame,
}

/// What ggrs asks for on one tick.
pub(super) struct TickRequests<G: Simulation> {
    pub(super) requests: Vec<GgrsRequest<GgrsConfig<G>>>,
    /// What is final once they are served.
    pub(super) confirmed: Tick,
    /// Whether there was anything new for spectators.
    pub(super) has_confirmed_more: bool,
}

fn handle_of(peer: Peer, players: usize) -> usize {
    match peer {
        Peer::Spectator(number) => players + usize::from(number),
        _ => peer.player().unwrap_or_default().slot().into(),
    }
}

impl<G: Simulation> Role<G> {
    pub(super) fn new<A: Address>(
        me: Peer,
        players: usize,
        settings: &Settings,
        mesh: &Mesh<A>,
    ) -> Result<Self, GgrsError> {
        // `can_advance` stops the prediction, so that ggrs never takes an input without using it.
        let mut builder = SessionBuilder::new()
            .with_num_players(players)?
            .with_fps(settings.tick_rate as usize)?
            .with_max_prediction_window(MAX_ROLLBACK as usize / 2)
            .with_desync_detection_mode(DesyncDetection::On { interval: CHECKSUM_INTERVAL })
            .with_disconnect_timeout(NEVER)
            .with_disconnect_notify_delay(NEVER);
        if me.player().is_none() {
            let ggrs = builder.start_spectator_session(Peer::P2p(0), mesh.mailbox.clone());
            return Ok(Self::Spectator(Box::new(ggrs)));
        }
        let handle = handle_of(me, players);
        builder = builder.add_player(PlayerType::Local, handle)?;
        for peer in mesh.links.iter().map(|link| link.peer) {
            let kind =
                peer.player().map_or(PlayerType::Spectator(peer), |_| PlayerType::Remote(peer));
            builder = builder.add_player(kind, handle_of(peer, players))?;
        }
        let ggrs = builder.start_p2p_session(mesh.mailbox.clone())?;
        Ok(Self::Player(Box::new(GgrsPlayer { ggrs, handle, broadcast: NULL_FRAME })))
    }

    /// Lets ggrs read its mailbox, and tells whether its handshakes are done.
    pub(super) fn poll(&mut self) -> bool {
        let state = match self {
            Self::Player(player) => {
                player.ggrs.poll_remote_clients();
                player.ggrs.current_state()
            }
            Self::Spectator(ggrs) => {
                ggrs.poll_remote_clients();
                ggrs.current_state()
            }
        };
        state == SessionState::Running
    }

    /// Whether this is a spectator that can never catch up.
    pub(super) fn is_overrun(&self) -> bool {
        matches!(self, Self::Spectator(ggrs) if ggrs.frames_behind_host() > SPECTATOR_QUEUE)
    }

    pub(super) fn can_advance<A: Address>(&self, settings: &Settings, mesh: &Mesh<A>) -> bool {
        match self {
            Self::Player(player) => {
                let awaited = mesh.links.iter().filter(|link| link.state < LinkState::Settled);
                let known = awaited.filter_map(|l| l.peer.player().map(|_| l.received + 1)).min();
                let predicted = |known| tick_of(player.ggrs.current_frame()).since(tick_of(known));
                known.is_none_or(|known| predicted(known) < settings.max_prediction)
            }
            Self::Spectator(ggrs) => (1..=SPECTATOR_QUEUE).contains(&ggrs.frames_behind_host()),
        }
    }

    pub(super) fn advance<A: Address>(
        &mut self,
        input: PackedInput,
        settings: &Settings,
        mesh: &mut Mesh<A>,
    ) -> Result<TickRequests<G>, GgrsError> {
        match self {
            Self::Player(player) => player.advance(input, settings, mesh),
            Self::Spectator(ggrs) => {
                let mut requests = ggrs.advance_frame()?;
                while ggrs.frames_behind_host() > SPECTATOR_BUFFER {
                    requests.extend(ggrs.advance_frame()?);
                }
                let confirmed = tick_of(ggrs.current_frame() + 1);
                Ok(TickRequests { requests, confirmed, has_confirmed_more: false })
            }
        }
    }

    /// A player's leave is confirmed, so nothing else that they sent matters.
    pub(super) fn release<A: Address>(&self, peer: Peer, mesh: &mut Mesh<A>) {
        if let (Self::Player(_), Some(position)) = (self, mesh.position(peer)) {
            let state = &mut mesh.links[position].state;
            *state = LinkState::Settled.max(*state);
        }
    }

    /// The peers whose checksums have begun to differ, each with the tick that was compared.
    pub(super) fn mismatches<A: Address>(&mut self, mesh: &mut Mesh<A>) -> Vec<(Tick, Peer)> {
        let Self::Player(player) = self else { return Vec::new() };
        let mut mismatches = Vec::new();
        for event in player.ggrs.events() {
            match event {
                GgrsEvent::DesyncDetected { frame, addr, .. } => {
                    mismatches.push((tick_of(frame), addr));
                }
                // ggrs gives up on a spectator who is 128 frames behind.
                GgrsEvent::Disconnected { addr } => {
                    mesh.position(addr).into_iter().for_each(|position| mesh.cut(position));
                }
                _ => {}
            }
        }
        mismatches.sort();
        mismatches.retain(|&(_, peer)| {
            let link = mesh.links.iter_mut().find(|link| link.peer == peer);
            link.is_some_and(|link| !std::mem::replace(&mut link.has_desynced, true))
        });
        mismatches
    }
}

impl<G: Simulation> GgrsPlayer<G> {
    fn advance<A: Address>(
        &mut self,
        input: PackedInput,
        settings: &Settings,
        mesh: &mut Mesh<A>,
    ) -> Result<TickRequests<G>, GgrsError> {
        self.disconnect_the_settled(mesh)?;
        let mut requests = Vec::new();
        if mesh.sent.is_none() {
            // A stream of inputs that starts after frame 0 is unreadable until its first
            // acknowledgement. So frame 0 goes without delay, and the delay repeats it.
            self.ggrs.add_local_input(self.handle, PackedInput::default())?;
            requests = self.ggrs.advance_frame()?;
            self.ggrs.set_input_delay(self.handle, settings.input_delay as usize)?;
        }
        mesh.sent = Some(self.ggrs.current_frame() + settings.input_delay as Frame);
        let broadcast = self.ggrs.confirmed_frame();
        self.ggrs.add_local_input(self.handle, input)?;
        requests.extend(self.ggrs.advance_frame()?);

        let has_confirmed_more = broadcast > self.broadcast;
        self.broadcast = self.broadcast.max(broadcast);
        let confirmed = tick_of(self.ggrs.confirmed_frame() + 1);
        Ok(TickRequests { requests, confirmed, has_confirmed_more })
    }

    /// ggrs rolls back for the disconnect that it was told of last, so the earliest goes last.
    fn disconnect_the_settled<A: Address>(&mut self, mesh: &mut Mesh<A>) -> Result<(), GgrsError> {
        let (frame, players) = (self.ggrs.current_frame(), self.ggrs.num_players());
        let settled = mesh.links.iter_mut().filter(|link| link.state == LinkState::Settled);
        // With nothing predicted it would load the present, and panic. One frame later it can.
        let mut settled: Vec<_> = settled.filter(|link| link.received + 1 != frame).collect();
        settled.sort_by_key(|link| Reverse(link.received));
        for link in settled {
            self.ggrs.disconnect_player(handle_of(link.peer, players))?;
            link.state = LinkState::Disconnected;
        }
        Ok(())
    }
}
