//! Owns a server's socket, and turns datagrams from anyone into payloads of known clients, and back.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use renetcode2::{NetcodeServer, ServerResult};

use super::access::{TokenId, protocol_id};
use super::message::{self, CloseReason, MAX_PACKET_BYTES, Payload};
use super::probe::ServerInfo;
use super::socket::{Route, Socket, read_waiting};
use super::voucher::{self, SOCKET, VoucherIssuer};
use super::{CLOSE_COPIES, Key, MatchError, unix_time};
use crate::sim::Simulation;
use crate::token_bucket::TokenBucket;

/// Addresses that are not connected share so many budgets, by their hash. One that floods
/// starves only those that share its own, and no number of them takes more memory.
const STRANGER_BUDGETS: usize = 256;
const STRANGER_PACKETS_PER_SECOND: u32 = 32;

/// Names a connection for as long as it lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ConnectionId(u64);

pub(super) enum ListenerEvent {
    Connected(SocketAddr, TokenId),
    Payload(Vec<u8>),
    Disconnected,
}

/// The socket, and the local address that each connected client has asked.
struct Links {
    socket: Socket,
    connected: HashMap<SocketAddr, Option<IpAddr>>,
}

pub(super) struct Listener {
    links: Links,
    netcode: NetcodeServer,
    info: ServerInfo,
    pub(super) issuer: VoucherIssuer,
    /// The time since 1970 at which the host's clock showed zero.
    epoch: Duration,
    strangers: Vec<TokenBucket>,
    hasher: RandomState,
    /// Whether the last look at the socket left datagrams waiting.
    pub(super) is_behind: bool,
}

impl Listener {
    pub(super) fn bind<G: Simulation>(
        address: SocketAddr,
        key: Option<&Key>,
        max_clients: usize,
    ) -> Result<Self, MatchError> {
        let socket =
            Socket::bind(address, MAX_PACKET_BYTES).map_err(MatchError::socket(address))?;
        let (epoch, issuer) = (unix_time(), VoucherIssuer::new(key, protocol_id::<G>()));
        let budget = TokenBucket::new(STRANGER_PACKETS_PER_SECOND, STRANGER_PACKETS_PER_SECOND);
        Ok(Self {
            links: Links { socket, connected: HashMap::new() },
            netcode: issuer.server(epoch, max_clients),
            issuer,
            info: ServerInfo::of::<G>(key.is_some()),
            epoch,
            strangers: vec![budget; STRANGER_BUDGETS],
            hasher: RandomState::new(),
            is_behind: false,
        })
    }

    pub(super) fn address(&self) -> SocketAddr {
        self.links.socket.address()
    }

    /// Reads the socket, and answers probes and handshakes on the way.
    pub(super) fn receive(&mut self, now: Duration) -> Vec<(ConnectionId, ListenerEvent)> {
        // One byte more, so that a datagram that is too long is not cut to a length that passes.
        let (mut buffer, mut events) = ([0; MAX_PACKET_BYTES + 1], Vec::new());
        self.is_behind = read_waiting(|| {
            let (length, route) = self.links.socket.receive(&mut buffer)?;
            events.extend(self.handle(now, route, &mut buffer[..length]));
            Ok(())
        });
        events
    }

    fn handle(
        &mut self,
        now: Duration,
        route: Route,
        datagram: &mut [u8],
    ) -> Option<(ConnectionId, ListenerEvent)> {
        let from = route.remote;
        if !self.links.connected.contains_key(&from) {
            let budget = self.hasher.hash_one(from) as usize % STRANGER_BUDGETS;
            self.strangers[budget].allows(now).then_some(())?;
            let answer = self.info.answer(datagram, self.epoch + now);
            if let Some(answer) = answer.or_else(|| self.issuer.answer(datagram, self.epoch + now))
            {
                self.links.socket.send(&answer, route);
            }
        }
        message::is_well_formed(datagram).then_some(())?;
        let result = self.netcode.process_packet(SOCKET.into(), from, datagram);
        self.links.settle(result, route.local)
    }

    /// Moves `renetcode2`'s clock on, and sends its keep-alives.
    pub(super) fn maintain(&mut self, now: Duration) {
        self.netcode.update((self.epoch + now).saturating_sub(self.netcode.current_time()));
        for (slot, id) in self.netcode.clients_id_with_slots() {
            self.links.settle(self.netcode.generate_client_ping(slot, id), None);
        }
    }

    pub(super) fn send(&mut self, client: ConnectionId, message: &Payload<'_>) {
        let found = self.netcode.clients_id_iter_with_slots().find(|&(_, id)| id == client.0);
        if let Some((slot, id)) = found
            && let Ok((_, to, packet)) =
                self.netcode.generate_payload_packet(slot, id, &message::encode(message))
        {
            self.links.socket.send(packet, self.links.route_to(to));
        }
    }

    pub(super) fn disconnect(&mut self, client: ConnectionId, why: CloseReason) {
        (0..CLOSE_COPIES).for_each(|_| self.send(client, &Payload::Close(why)));
        self.links.settle(self.netcode.disconnect(client.0), None);
    }
}

impl Links {
    /// A connection is answered from the address at which it was made.
    fn route_to(&self, remote: SocketAddr) -> Route {
        Route { remote, local: self.connected.get(&remote).copied().flatten() }
    }

    /// Sends what `renetcode2` wants sent, and passes on what concerns the host. `asked` is the
    /// local address of the datagram that caused it.
    fn settle(
        &mut self,
        result: ServerResult<'_, '_>,
        asked: Option<IpAddr>,
    ) -> Option<(ConnectionId, ListenerEvent)> {
        let reply = |payload: &[u8], remote| {
            let local = self.route_to(remote).local.or(asked);
            self.socket.send(payload, Route { remote, local });
        };
        match result {
            ServerResult::None
            | ServerResult::Error { .. }
            | ServerResult::ConnectionDenied { payload: None, .. } => None,
            ServerResult::PacketToSend { addr, payload, .. }
            | ServerResult::ConnectionAccepted { addr, payload, .. }
            | ServerResult::ConnectionDenied { addr, payload: Some(payload), .. } => {
                reply(payload, addr);
                None
            }
            ServerResult::Payload { client_id, payload } => {
                Some((ConnectionId(client_id), ListenerEvent::Payload(payload.to_vec())))
            }
            ServerResult::ClientConnected { client_id, addr, payload, user_data, .. } => {
                reply(payload, addr);
                self.connected.insert(addr, asked);
                let token = voucher::token_of(&user_data);
                Some((ConnectionId(client_id), ListenerEvent::Connected(addr, token)))
            }
            ServerResult::ClientDisconnected { client_id, addr, payload, .. } => {
                payload.into_iter().for_each(|payload| reply(payload, addr));
                self.connected.remove(&addr);
                Some((ConnectionId(client_id), ListenerEvent::Disconnected))
            }
        }
    }
}
