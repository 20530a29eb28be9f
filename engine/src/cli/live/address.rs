//! Resolves addresses as people type them.

use std::net::{SocketAddr, ToSocketAddrs};

/// An address with a port, or a host's name with one. Of a name's addresses IPv4 goes first, so
/// that `localhost` finds a server on the default address.
pub(super) fn resolve(text: &str) -> Result<SocketAddr, String> {
    let expected = "expected HOST:PORT, such as 127.0.0.1:7420 or [::1]:7420";
    let addresses = text.to_socket_addrs().map_err(|error| format!("{expected} ({error})"))?;
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| expected.to_owned())
}
