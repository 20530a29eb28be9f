//! Carries a client's messages to and from one server, over its socket.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Instant;

use renetcode2::{ClientAuthentication, ConnectToken, DisconnectReason, NetcodeClient};

use super::access::{DAMAGED, REFUSED};
use super::joining::{self, HostMessage};
use super::message::{self, CloseReason, MAX_PACKET_BYTES, Payload};
use super::socket::read_waiting;
use super::{CLOSE_COPIES, MatchError};
use crate::reliable::{Channel, Lane};

/// A socket that hears only the server. Errors are losses, which the timeouts deal with.
pub(super) struct ClientSocket(UdpSocket);

impl ClientSocket {
    pub(super) fn towards(mut server: SocketAddr) -> Result<Self, MatchError> {
        let (loopback, any): (IpAddr, IpAddr) = match server {
            SocketAddr::V4(_) => (Ipv4Addr::LOCALHOST.into(), Ipv4Addr::UNSPECIFIED.into()),
            SocketAddr::V6(_) => (Ipv6Addr::LOCALHOST.into(), Ipv6Addr::UNSPECIFIED.into()),
        };
        let failed = MatchError::socket(server);
        // A server on a wildcard address names that as where it listens.
        if server.ip() == any {
            server.set_ip(loopback);
        }
        let own = if server.ip().is_loopback() { loopback } else { any };
        let socket = UdpSocket::bind((own, 0)).map_err(&failed)?;
        socket.connect(server).and_then(|()| socket.set_nonblocking(true)).map_err(&failed)?;
        Ok(Self(socket))
    }

    pub(super) fn send(&self, datagram: &[u8]) {
        _ = self.0.send(datagram);
    }

    pub(super) fn receive(&self, mut handle: impl FnMut(&mut [u8])) {
        let mut buffer = [0; MAX_PACKET_BYTES + 1];
        read_waiting(|| self.0.recv(&mut buffer).map(|length| handle(&mut buffer[..length])));
    }
}

/// An encrypted connection, from the start of its handshake. Dropping it says goodbye.
pub(super) struct EncryptedChannel {
    socket: ClientSocket,
    netcode: Box<NetcodeClient>,
    start: Instant,
    close_reason: Option<CloseReason>,
    pub(super) reliable: Channel,
    /// What has come over that.
    pub(super) inbox: VecDeque<HostMessage>,
}

impl EncryptedChannel {
    pub(super) fn open(
        socket: ClientSocket,
        connect_token: ConnectToken,
    ) -> Result<Self, MatchError> {
        let authentication = ClientAuthentication::Secure { connect_token };
        let netcode =
            NetcodeClient::new(Default::default(), authentication).map_err(|_| DAMAGED)?;
        Ok(Self {
            socket,
            netcode: Box::new(netcode),
            start: Instant::now(),
            close_reason: None,
            reliable: joining::client_channel(),
            inbox: VecDeque::new(),
        })
    }

    pub(super) fn is_connected(&self) -> bool {
        self.netcode.is_connected()
    }

    pub(super) fn send(&mut self, payload: &Payload<'_>) {
        if let Ok((_, packet)) = self.netcode.generate_payload_packet(&message::encode(payload)) {
            self.socket.send(packet);
        }
    }

    /// Hands over the match's datagrams that have arrived. It keeps the handshake, the keep-alives
    /// and the reliable channel going.
    ///
    /// Fails once the connection is over.
    pub(super) fn receive(&mut self, mut handle: impl FnMut(&[u8])) -> Result<(), MatchError> {
        let now = self.start.elapsed();
        self.socket.receive(|datagram| {
            let is_safe = message::is_well_formed(datagram);
            let payload = is_safe.then(|| self.netcode.process_packet(datagram)).flatten();
            match payload.and_then(message::decode) {
                Some(Payload::Play(datagram)) => handle(datagram),
                Some(Payload::Reliable(datagram)) => {
                    _ = self.reliable.handle_datagram(now, datagram)
                }
                Some(Payload::Close(why)) => self.close_reason = Some(why),
                None => {}
            }
        });
        while let Some(bytes) = self.reliable.take(Lane::Messages) {
            self.inbox.extend(message::decode::<HostMessage>(&bytes));
        }
        while let Some(datagram) = self.reliable.poll_datagram(now) {
            self.send(&Payload::Reliable(&datagram));
        }
        let elapsed = now.saturating_sub(self.netcode.current_time());
        self.netcode.update(elapsed);
        if let Some((packet, _)) = self.netcode.generate_ping() {
            self.socket.send(packet);
        }
        Err(match (self.close_reason, self.netcode.disconnect_reason()) {
            (None, None) => return Ok(()),
            (Some(CloseReason::Ended), _) => MatchError::Ended,
            (Some(CloseReason::Full), _) | (_, Some(DisconnectReason::ConnectionDenied)) => {
                MatchError::Full
            }
            (Some(CloseReason::Spent), _) => REFUSED,
            _ => MatchError::Dropped,
        })
    }
}

impl Drop for EncryptedChannel {
    fn drop(&mut self) {
        if self.netcode.is_connected()
            && let Ok((_, packet)) = self.netcode.disconnect()
        {
            (0..CLOSE_COPIES).for_each(|_| self.socket.send(packet));
        }
    }
}
