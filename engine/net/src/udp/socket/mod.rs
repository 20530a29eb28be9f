//! A listening socket that can answer from the address that was asked.
//!
//! On a wildcard address the system picks a reply's source by its routes. On a machine with several
//! addresses that may be another than the one asked, and the asker or their NAT drops the reply.

mod options;

use std::io::{self, ErrorKind, IoSliceMut};
use std::net::{IpAddr, SocketAddr, UdpSocket};

use quinn_udp::{RecvMeta, Transmit, UdpSocketState};
use socket2::{Domain, Type};

use super::message::MAX_PACKET_BYTES;

/// After so many datagrams a tick that is due goes first.
const MAX_READS: usize = 512;

/// Calls `read` for each datagram that waits, and says whether it has had to leave some.
///
/// Only [`ErrorKind::WouldBlock`] says that none is waiting. Windows also reports to a reader that
/// an earlier datagram found nobody, or that one is too long.
pub(super) fn read_waiting(mut read: impl FnMut() -> io::Result<()>) -> bool {
    (0..MAX_READS).all(|_| !read().is_err_and(|error| error.kind() == ErrorKind::WouldBlock))
}

/// The two ends of a datagram's way.
#[derive(Clone, Copy, Debug)]
pub(super) struct Route {
    pub(super) remote: SocketAddr,
    /// This machine's address. Without one, the system chooses.
    pub(super) local: Option<IpAddr>,
}

/// It does not block. On `[::]` it takes IPv4 too.
#[derive(Debug)]
pub(super) struct Socket {
    socket: UdpSocket,
    /// Reads and sets each datagram's local address, where there is a choice.
    local_addresses: Option<UdpSocketState>,
    address: SocketAddr,
}

impl Socket {
    /// `max_bytes` is the longest datagram that it is to send.
    pub(super) fn bind(address: SocketAddr, max_bytes: usize) -> io::Result<Self> {
        let socket = socket2::Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
        if address.is_ipv6() {
            // Windows takes IPv4 only when told to.
            socket.set_only_v6(false)?;
        }
        socket.bind(&address.into())?;
        socket.set_nonblocking(true)?;
        let socket = UdpSocket::from(socket);

        let mut local_addresses = None;
        let arrives_whole = max_bytes <= MAX_PACKET_BYTES || options::CAN_ALLOW_FRAGMENTS;
        if address.ip().is_unspecified() && arrives_whole {
            // An emulator or a sandbox may refuse, and the socket then still serves one address.
            local_addresses = UdpSocketState::new((&socket).into())
                .inspect_err(|error| tracing::warn!("replies may come from any address: {error}"))
                .ok();
            options::restore(&socket, address.is_ipv6());
        }
        Ok(Self { address: socket.local_addr()?, socket, local_addresses })
    }

    /// Where it listens, with the port that it was given.
    pub(super) fn address(&self) -> SocketAddr {
        self.address
    }

    /// Reads one datagram, and gives its length.
    pub(super) fn receive(&self, buffer: &mut [u8]) -> io::Result<(usize, Route)> {
        let Some(state) = &self.local_addresses else {
            let (length, remote) = self.socket.recv_from(buffer)?;
            return Ok((length, Route { remote, local: None }));
        };
        let (mut buffers, mut received) = ([IoSliceMut::new(buffer)], [RecvMeta::default()]);
        if state.recv((&self.socket).into(), &mut buffers, &mut received)? == 0 {
            return Err(ErrorKind::WouldBlock.into());
        }
        let [RecvMeta { len, addr, dst_ip, .. }] = received;
        Ok((len, Route { remote: addr, local: dst_ip }))
    }

    /// A datagram that the system will not take is one more that is lost.
    pub(super) fn send(&self, datagram: &[u8], route: Route) {
        if let (Some(state), Some(_)) = (&self.local_addresses, route.local) {
            let transmit = Transmit {
                destination: route.remote,
                src_ip: route.local,
                contents: datagram,
                ecn: None,
                segment_size: None,
            };
            _ = state.try_send((&self.socket).into(), &transmit);
        } else {
            _ = self.socket.send_to(datagram, route.remote);
        }
    }
}
