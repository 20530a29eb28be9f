//! A socket on a wildcard address answers from the address that was asked.
//!
//! Only Linux gives a machine all of 127.0.0.0/8 without being told to.
#![cfg(target_os = "linux")]

use std::net::SocketAddr;

use retick::udp::{Connector, Host};

use crate::PATIENCE;
use crate::served::{Served, roomy, stride};
use crate::walk::Walk;

fn at(ip: &str, port: u16) -> SocketAddr {
    SocketAddr::new(ip.parse().unwrap(), port)
}

fn play_at(host: Host<Walk>, addresses: [&str; 2]) {
    let served = Served::of(host);
    let mut clients = addresses.map(|ip| {
        Connector::new(at(ip, served.address.port())).timeout(PATIENCE).connect::<Walk>().unwrap()
    });
    clients.iter_mut().for_each(|client| stride(client, 10, || {}));
}

#[test]
fn each_client_is_answered_from_the_address_that_it_asked() {
    let host = |any| Host::bind(at(any, 0), Walk::default(), roomy(), None);
    play_at(host("0.0.0.0").unwrap(), ["127.0.0.2", "127.0.0.3"]);
    // Not every machine has IPv6.
    if std::net::UdpSocket::bind(at("::1", 0)).is_ok() {
        play_at(host("::").unwrap(), ["127.0.0.2", "::1"]);
    }
}

#[cfg(feature = "ggrs")]
#[test]
fn a_peer_is_answered_from_the_address_that_it_asked() {
    use retick::p2p::ggrs::{self, PlayerType, SessionBuilder, SessionState};
    use retick::udp::PeerSocket;

    struct Config;
    impl ggrs::Config for Config {
        type Input = u8;
        type InputPredictor = ggrs::PredictRepeatLast;
        type State = u8;
        type Address = SocketAddr;
    }

    let [wide, plain] = ["0.0.0.0", "127.0.0.1"].map(|ip| PeerSocket::bind(at(ip, 0)).unwrap());
    let (to_wide, to_plain) = (at("127.0.0.2", wide.address().port()), plain.address());
    let mut sessions = [(0, wide, to_plain), (1, plain, to_wide)].map(|(own, socket, other)| {
        let builder = SessionBuilder::<Config>::new().add_player(PlayerType::Local, own).unwrap();
        let builder = builder.add_player(PlayerType::Remote(other), 1 - own).unwrap();
        builder.start_p2p_session(socket).unwrap()
    });
    crate::wait_for(|| {
        sessions.iter_mut().for_each(|session| session.poll_remote_clients());
        sessions
            .iter()
            .all(|session| session.current_state() == SessionState::Running)
            .then_some(())
    });
}
