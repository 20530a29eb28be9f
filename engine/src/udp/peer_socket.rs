//! Gives ggrs a UDP socket for peer-to-peer play.

use std::io::ErrorKind;
use std::net::{SocketAddr, UdpSocket};

use ggrs::{Message, NonBlockingSocket};

use super::{UdpError, message};

/// After so many datagrams the game goes first.
const MAX_READS: usize = 512;
/// As much as ggrs's own socket reads.
const MAX_DATAGRAM_BYTES: usize = 4096;

/// Carries ggrs's messages over UDP, unencrypted and unauthenticated.
///
/// ggrs's own socket always listens on every IPv4 interface, and reads until nothing is left.
/// This one listens where it is told, on IPv4 or IPv6, and a flood cannot hold it. The two encode
/// differently, so all the peers of a match need the same kind.
#[derive(Debug)]
pub struct PeerSocket {
    socket: UdpSocket,
    address: SocketAddr,
}

impl PeerSocket {
    /// Listens on `address`, whose port may be 0 for any.
    ///
    /// # Errors
    /// If the address cannot be had.
    pub fn bind(address: SocketAddr) -> Result<Self, UdpError> {
        let failed = UdpError::socket(address);
        let socket = super::listen(address).map_err(&failed)?;
        Ok(Self { address: socket.local_addr().map_err(&failed)?, socket })
    }

    /// Where it listens, with the port that it was given.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl NonBlockingSocket<SocketAddr> for PeerSocket {
    fn send_to(&mut self, message: &Message, to: &SocketAddr) {
        // A datagram that the system will not take is one more that is lost.
        _ = self.socket.send_to(&message::encode(message), to);
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        let (mut buffer, mut messages) = ([0; MAX_DATAGRAM_BYTES], Vec::new());
        for _ in 0..MAX_READS {
            match self.socket.recv_from(&mut buffer) {
                Ok((length, from)) => {
                    messages.extend(message::decode(&buffer[..length]).map(|m| (from, m)));
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(_) => {}
            }
        }
        messages
    }
}
