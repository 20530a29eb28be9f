//! Owns a server's socket, and turns datagrams from anyone into payloads of known clients, and back.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::ErrorKind;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use renetcode2::{NetcodeServer, ServerResult};

use super::access::{TokenId, protocol_id};
use super::message::{self, Down, Farewell, MAX_PACKET_BYTES};
use super::probe::Card;
use super::voucher::{self, Issuer, SOCKET};
use super::{FAREWELL_COPIES, Key, UdpError, unix_time};
use crate::budget::Budget;
use crate::sim::Simulation;

/// After so many datagrams a tick that is due goes first.
const MAX_READS: usize = 512;
/// Addresses that are not connected share so many budgets, by their hash. One that floods
/// starves only those that share its own, and no number of them takes more memory.
const STRANGER_BUDGETS: usize = 256;
const STRANGER_PACKETS_PER_SECOND: u32 = 32;

/// Names a connection for as long as it lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GuestId(u64);

pub(super) enum Arrival {
    Connected(SocketAddr, TokenId),
    Payload(Vec<u8>),
    Disconnected,
}

pub(super) struct Gate {
    socket: UdpSocket,
    pub(super) address: SocketAddr,
    netcode: NetcodeServer,
    card: Card,
    pub(super) issuer: Issuer,
    /// The time since 1970 at which the host's clock showed zero.
    epoch: Duration,
    connected: HashSet<SocketAddr>,
    strangers: Vec<Budget>,
    hasher: RandomState,
    /// Whether the last look at the socket left datagrams waiting.
    pub(super) is_behind: bool,
}

impl Gate {
    pub(super) fn bind<G: Simulation>(
        address: SocketAddr,
        key: Option<&Key>,
        max_clients: usize,
    ) -> Result<Self, UdpError> {
        let failed = UdpError::socket(address);
        let socket = super::listen(address).map_err(&failed)?;
        let (epoch, issuer) = (unix_time(), Issuer::new(key, protocol_id::<G>()));
        let budget = Budget::new(STRANGER_PACKETS_PER_SECOND, STRANGER_PACKETS_PER_SECOND);
        Ok(Self {
            address: socket.local_addr().map_err(&failed)?,
            socket,
            netcode: issuer.server(epoch, max_clients),
            issuer,
            card: Card::of::<G>(key.is_some()),
            epoch,
            connected: HashSet::new(),
            strangers: vec![budget; STRANGER_BUDGETS],
            hasher: RandomState::new(),
            is_behind: false,
        })
    }

    /// Reads the socket, and answers probes and handshakes on the way.
    pub(super) fn receive(&mut self, now: Duration) -> Vec<(GuestId, Arrival)> {
        // One byte more, so that a datagram that is too long is not cut to a length that passes.
        let (mut buffer, mut arrivals) = ([0; MAX_PACKET_BYTES + 1], Vec::new());
        self.is_behind = (0..MAX_READS).all(|_| match self.socket.recv_from(&mut buffer) {
            Ok((length, from)) => {
                arrivals.extend(self.handle(now, from, &mut buffer[..length]));
                true
            }
            // Windows reports here that an earlier datagram found nobody, or that one is too long.
            Err(error) => error.kind() != ErrorKind::WouldBlock,
        });
        arrivals
    }

    fn handle(
        &mut self,
        now: Duration,
        from: SocketAddr,
        datagram: &mut [u8],
    ) -> Option<(GuestId, Arrival)> {
        if !self.connected.contains(&from) {
            let budget = self.hasher.hash_one(from) as usize % STRANGER_BUDGETS;
            self.strangers[budget].allows(now).then_some(())?;
            let answer = self.card.answer(datagram, self.epoch + now);
            if let Some(answer) = answer.or_else(|| self.issuer.answer(datagram, self.epoch + now))
            {
                transmit(&self.socket, &answer, from);
            }
        }
        message::is_well_formed(datagram).then_some(())?;
        let result = self.netcode.process_packet(SOCKET.into(), from, datagram);
        settle(&self.socket, &mut self.connected, result)
    }

    /// Moves `renetcode2`'s clock on, and sends its keep-alives.
    pub(super) fn maintain(&mut self, now: Duration) {
        self.netcode.update((self.epoch + now).saturating_sub(self.netcode.current_time()));
        for (slot, id) in self.netcode.clients_id_with_slots() {
            settle(&self.socket, &mut self.connected, self.netcode.generate_client_ping(slot, id));
        }
    }

    pub(super) fn send(&mut self, guest: GuestId, message: &Down<'_>) {
        let found = self.netcode.clients_id_iter_with_slots().find(|&(_, id)| id == guest.0);
        if let Some((slot, id)) = found
            && let Ok((_, to, packet)) =
                self.netcode.generate_payload_packet(slot, id, &message::encode(message))
        {
            transmit(&self.socket, packet, to);
        }
    }

    pub(super) fn dismiss(&mut self, guest: GuestId, why: Farewell) {
        (0..FAREWELL_COPIES).for_each(|_| self.send(guest, &Down::Farewell(why)));
        settle(&self.socket, &mut self.connected, self.netcode.disconnect(guest.0));
    }
}

/// Sends what `renetcode2` wants sent, and passes on what concerns the host.
fn settle(
    socket: &UdpSocket,
    connected: &mut HashSet<SocketAddr>,
    result: ServerResult<'_, '_>,
) -> Option<(GuestId, Arrival)> {
    match result {
        ServerResult::None
        | ServerResult::Error { .. }
        | ServerResult::ConnectionDenied { payload: None, .. } => None,
        ServerResult::PacketToSend { addr, payload, .. }
        | ServerResult::ConnectionAccepted { addr, payload, .. }
        | ServerResult::ConnectionDenied { addr, payload: Some(payload), .. } => {
            transmit(socket, payload, addr);
            None
        }
        ServerResult::Payload { client_id, payload } => {
            Some((GuestId(client_id), Arrival::Payload(payload.to_vec())))
        }
        ServerResult::ClientConnected { client_id, addr, payload, user_data, .. } => {
            connected.insert(addr);
            transmit(socket, payload, addr);
            Some((GuestId(client_id), Arrival::Connected(addr, voucher::token_of(&user_data))))
        }
        ServerResult::ClientDisconnected { client_id, addr, payload, .. } => {
            connected.remove(&addr);
            payload.into_iter().for_each(|payload| transmit(socket, payload, addr));
            Some((GuestId(client_id), Arrival::Disconnected))
        }
    }
}

/// A datagram that the system will not take is one more that is lost.
fn transmit(socket: &UdpSocket, datagram: &[u8], to: SocketAddr) {
    _ = socket.send_to(datagram, to);
}
