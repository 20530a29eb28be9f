//! A bad router on loopback, between one client and its server.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crate::served::any_port;

/// It runs until it is dropped.
pub(crate) struct Relay {
    pub(crate) address: SocketAddr,
    _alive: Arc<()>,
}

impl Relay {
    /// In place of each datagram, in either direction, it passes on what `mangle` makes of it.
    pub(crate) fn to(
        server: SocketAddr,
        mut mangle: impl FnMut(&[u8]) -> Vec<Vec<u8>> + Send + 'static,
    ) -> Self {
        Self::by_direction(server, move |_, datagram| mangle(datagram))
    }

    /// The same, and `mangle` is told whether the datagram is for the server.
    pub(crate) fn by_direction(
        server: SocketAddr,
        mut mangle: impl FnMut(bool, &[u8]) -> Vec<Vec<u8>> + Send + 'static,
    ) -> Self {
        let (socket, alive) = (UdpSocket::bind(any_port()).unwrap(), Arc::new(()));
        socket.set_read_timeout(Some(Duration::from_millis(50))).unwrap();
        let (address, watch) = (socket.local_addr().unwrap(), Arc::downgrade(&alive));
        thread::spawn(move || {
            let (mut buffer, mut client) = ([0; 2048], None);
            while watch.strong_count() > 0 {
                let Ok((length, from)) = socket.recv_from(&mut buffer) else { continue };
                let to = if from == server { client.unwrap() } else { server };
                client = client.filter(|_| from == server).or(Some(from));
                for datagram in mangle(to == server, &buffer[..length]) {
                    _ = socket.send_to(&datagram, to);
                }
            }
        });
        Self { address, _alive: alive }
    }
}
