//! Undoes what `quinn-udp` sets on a socket for QUIC's sake.
//!
//! It forbids fragments, which loses every datagram that is longer than the path carries. On Linux
//! it also has the system join datagrams that arrive together.

use std::net::UdpSocket;

pub(super) const CAN_ALLOW_FRAGMENTS: bool =
    cfg!(any(target_os = "linux", target_os = "android", target_vendor = "apple"));

/// Errors are passed over: an option that the system refuses was not set before either.
#[cfg(any(target_os = "linux", target_os = "android"))]
pub(super) fn restore(socket: &UdpSocket, is_ipv6: bool) {
    use nix::sys::socket::{setsockopt, sockopt};
    use rustix::net::sockopt::{self as mtu, Ipv4PathMtuDiscovery, Ipv6PathMtuDiscovery};

    _ = setsockopt(socket, sockopt::UdpGroSegment, &false);
    _ = mtu::set_ip_mtu_discover(socket, Ipv4PathMtuDiscovery::WANT);
    if is_ipv6 {
        _ = mtu::set_ipv6_mtu_discover(socket, Ipv6PathMtuDiscovery::WANT);
        _ = setsockopt(socket, sockopt::Ipv6DontFrag, &false);
    }
}

#[cfg(target_vendor = "apple")]
pub(super) fn restore(socket: &UdpSocket, is_ipv6: bool) {
    use nix::sys::socket::{setsockopt, sockopt};

    _ = match is_ipv6 {
        true => setsockopt(socket, sockopt::Ipv6DontFrag, &false),
        false => setsockopt(socket, sockopt::IpDontFrag, &false),
    };
}

#[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple")))]
pub(super) fn restore(_: &UdpSocket, _: bool) {}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use nix::sys::socket::{getsockopt, sockopt};
    use rustix::net::sockopt::{self as mtu, Ipv4PathMtuDiscovery, Ipv6PathMtuDiscovery};

    use crate::udp::socket::Socket;

    #[test]
    fn a_wildcard_socket_may_fragment_and_joins_no_datagrams() {
        let bound = ["0.0.0.0:0", "[::]:0"].map(|any| Socket::bind(any.parse().unwrap(), 4096));
        assert!(bound[0].is_ok());
        // Not every machine has IPv6.
        for Socket { socket, local_addresses, address } in bound.into_iter().flatten() {
            assert!(local_addresses.is_some());
            assert_ne!(getsockopt(&socket, sockopt::UdpGroSegment), Ok(true));
            assert_eq!(mtu::ip_mtu_discover(&socket), Ok(Ipv4PathMtuDiscovery::WANT));
            if address.is_ipv6() {
                assert_eq!(mtu::ipv6_mtu_discover(&socket), Ok(Ipv6PathMtuDiscovery::WANT));
                assert_eq!(getsockopt(&socket, sockopt::Ipv6DontFrag), Ok(false));
            }
        }
    }
}
