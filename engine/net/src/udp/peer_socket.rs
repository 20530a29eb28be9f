//! Gives ggrs a UDP socket for peer-to-peer play.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};

use ggrs::{Message, NonBlockingSocket};

use super::socket::{Route, Socket, read_waiting};
use super::{MatchError, message};

/// As much as ggrs's own socket reads.
const MAX_DATAGRAM_BYTES: usize = 4096;

/// Carries ggrs's messages over UDP, unencrypted and unauthenticated.
///
/// ggrs's own socket always listens on every IPv4 interface, and reads until nothing is left.
/// This one listens where it is told, on IPv4 or IPv6, and a flood cannot hold it. The two encode
/// differently, so all the peers of a match need the same kind.
#[derive(Debug)]
pub struct PeerSocket {
    socket: Socket,
    /// For each peer that ggrs sends to, the local address at which its last message came.
    asked: HashMap<SocketAddr, Option<IpAddr>>,
}

impl PeerSocket {
    /// Listens on `address`, whose port may be 0 for any.
    ///
    /// # Errors
    /// If the address cannot be had.
    pub fn bind(address: SocketAddr) -> Result<Self, MatchError> {
        let socket =
            Socket::bind(address, MAX_DATAGRAM_BYTES).map_err(MatchError::socket(address))?;
        Ok(Self { socket, asked: HashMap::new() })
    }

    /// Where it listens, with the port that it was given.
    pub fn address(&self) -> SocketAddr {
        self.socket.address()
    }
}

impl NonBlockingSocket<SocketAddr> for PeerSocket {
    fn send_to(&mut self, message: &Message, to: &SocketAddr) {
        let local = *self.asked.entry(*to).or_default();
        self.socket.send(&message::encode(message), Route { remote: *to, local });
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        let (mut buffer, mut messages) = ([0; MAX_DATAGRAM_BYTES], Vec::new());
        read_waiting(|| {
            let (length, Route { remote, local }) = self.socket.receive(&mut buffer)?;
            if let Some(message) = message::decode(&buffer[..length]) {
                self.asked.entry(remote).and_modify(|asked| *asked = local);
                messages.push((remote, message));
            }
            Ok(())
        });
        messages
    }
}
