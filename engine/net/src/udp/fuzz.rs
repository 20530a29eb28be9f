//! A handshake without sockets, for the targets in `engine/fuzz`.

use std::net::SocketAddr;
use std::time::Duration;

use renetcode2::{ClientAuthentication, NetcodeClient, ServerResult};

use super::access::protocol_id;
use super::joining::{self, HostMessage, SeatRequest};
use super::message::{self, is_well_formed};
use super::probe::{self, ServerInfo};
use super::voucher::{SOCKET, VoucherIssuer, VoucherRequest};
use super::{Key, Token};
use crate::schema::Flat;
use crate::sim::{Chat, Simulation};

const NOW: Duration = Duration::from_secs(1 << 30);

/// Takes a client from its token to its first message, with everything passed through `tamper`.
/// Gives `None` if it does not get that far.
pub fn shake_hands<G: Simulation>(mut tamper: impl FnMut(Vec<u8>) -> Vec<Vec<u8>>) -> Option<()> {
    let key = Key([7; _]);
    let text = key.issue_at::<G>(NOW, Duration::from_secs(60)).to_string();
    let token: Token = str::from_utf8(&tamper(text.into()).pop()?).ok()?.parse().ok()?;

    let question = tamper(probe::question(1)).pop()?;
    let answer = ServerInfo::of::<G>(true).answer(&question, NOW)?;
    assert!(answer.len() <= question.len());
    ServerInfo::read(&tamper(answer).pop()?, 1)?.check::<G>().ok()?;

    let (issuer, request) =
        (VoucherIssuer::new(Some(&key), protocol_id::<G>()), VoucherRequest::new(&token));
    let question = tamper(request.datagram()).pop()?;
    let answer = issuer.answer(&question, NOW)?;
    assert!(answer.len() <= question.len());
    let connect_token = request.read(&tamper(answer).pop()?)?.ok()?;

    let authentication = ClientAuthentication::Secure { connect_token };
    let mut client = NetcodeClient::new(Duration::ZERO, authentication).ok()?;
    let (mut server, address) = (issuer.server(NOW, 1), SocketAddr::from(([127, 0, 0, 1], 1)));
    let mut passed = |datagram: &[u8]| {
        tamper(datagram.to_vec()).into_iter().filter(|datagram| is_well_formed(datagram))
    };
    for _ in 0..3 {
        client.update(Duration::from_secs(1));
        for mut datagram in passed(client.generate_ping()?.0) {
            if let ServerResult::PacketToSend { payload, .. }
            | ServerResult::ConnectionAccepted { payload, .. }
            | ServerResult::ClientConnected { payload, .. } =
                server.process_packet(SOCKET.into(), address, &mut datagram)
            {
                passed(payload).for_each(|mut answer| _ = client.process_packet(&mut answer));
            }
        }
    }
    client.is_connected().then_some(())?;

    // Whoever holds a token can say anything inside the encryption.
    for bytes in tamper(message::encode(&HostMessage::Rules(0, Some(Flat::default())))) {
        match message::decode(&bytes) {
            Some(HostMessage::Seat(ticket)) => _ = ticket.settings.validate(),
            Some(first) => _ = joining::load_rules::<G>(first),
            None => {}
        }
    }
    let request = SeatRequest { name: "a".to_owned(), greeting: Some(Chat::new("hello").into()) };
    message::decode::<SeatRequest>(&tamper(message::encode(&request)).pop()?).map(drop)
}
