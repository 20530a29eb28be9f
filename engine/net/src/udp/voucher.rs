//! Exchanges a token for a voucher: the keys of one connection, which its server makes afresh.
//!
//! A connection numbers its packets from 0, and those numbers are its cipher's nonces. So no key may
//! serve two connections. With vouchers none does, however often a token is tried and whether or not
//! the server has been restarted. A token can then stay good until it has got a seat.
//!
//! Anyone can repeat a request that they have seen, but only the token's holder can open the answer,
//! which is no longer than the request.

use std::collections::HashSet;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::time::Duration;

use renetcode2::{
    ConnectToken, NETCODE_USER_DATA_BYTES, NetcodeServer, ServerAuthentication, ServerConfig,
    ServerSocketConfig,
};

use super::access::{REFUSED, TokenId};
use super::message::{self, MAX_PACKET_BYTES};
use super::{Key, MatchError, Token, random_u64};

/// No packet of `renetcode2` starts with this byte.
const REQUEST: &[u8] = b"\xffretick>";
const ANSWER: &[u8] = b"\xffretick<";
/// How long a handshake may take. `renetcode2` takes 2,048 within that time.
const LIFETIME_SECONDS: u16 = 30;
/// The server that every voucher names. One behind a router or on a wildcard address does not know
/// its own. Nothing is sent here.
const ANY_SERVER: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0));
/// Turns `renetcode2`'s timeouts off: the match's own setting decides.
const NO_TIMEOUT: i32 = -1;
/// A server has one socket.
pub(super) const SOCKET: u8 = 0;

/// A server's side.
pub(super) struct VoucherIssuer {
    key: Key,
    /// Seals the vouchers, and never leaves this process.
    own_key: Key,
    protocol: u64,
    /// The tokens that have got a seat. An open server keeps none, since anyone can make more.
    spent: Option<HashSet<TokenId>>,
}

impl VoucherIssuer {
    pub(super) fn new(key: Option<&Key>, protocol: u64) -> Self {
        let (spent, key) = (key.map(|_| HashSet::new()), key.unwrap_or(&Key::OPEN).clone());
        Self { key, own_key: Key::generate(), protocol, spent }
    }

    /// A server that takes these vouchers.
    pub(super) fn server(&self, now: Duration, max_clients: usize) -> NetcodeServer {
        NetcodeServer::new(ServerConfig {
            current_time: now,
            max_token_lifetime: LIFETIME_SECONDS,
            max_clients,
            protocol_id: self.protocol,
            sockets: vec![ServerSocketConfig::new(vec![ANY_SERVER])],
            authentication: ServerAuthentication::Secure { private_key: self.own_key.0 },
        })
    }

    /// The answer to `datagram`, if that is a request with a token of this server. That for a spent
    /// token holds nothing.
    pub(super) fn answer(&self, datagram: &[u8], now: Duration) -> Option<Vec<u8>> {
        let (attempt, sealed): ([u8; 8], &[u8]) = message::decode(datagram.strip_prefix(REQUEST)?)?;
        let claims = self.key.claims(sealed).filter(|_| datagram.len() == MAX_PACKET_BYTES)?;
        claims.check(self.protocol, now).ok()?;
        let mut bytes = Vec::new();
        if !self.is_spent(claims.id) {
            self.voucher(claims.id, now)?.write(&mut bytes).ok()?;
        }
        Some([ANSWER, &claims.key().seal(&bytes, &attempt)].concat())
    }

    fn voucher(&self, TokenId(id): TokenId, now: Duration) -> Option<ConnectToken> {
        let mut data = [0; NETCODE_USER_DATA_BYTES];
        data[..id.len()].copy_from_slice(&id);
        ConnectToken::generate(
            now,
            self.protocol,
            LIFETIME_SECONDS.into(),
            random_u64(),
            NO_TIMEOUT,
            SOCKET,
            vec![ANY_SERVER],
            Some(&data),
            &self.own_key.0,
        )
        .ok()
    }

    pub(super) fn is_spent(&self, token: TokenId) -> bool {
        self.spent.as_ref().is_some_and(|spent| spent.contains(&token))
    }

    pub(super) fn spend(&mut self, token: TokenId) {
        self.spent.iter_mut().for_each(|spent| _ = spent.insert(token));
    }
}

/// The token that a connection's voucher was given for.
pub(super) fn token_of(data: &[u8; NETCODE_USER_DATA_BYTES]) -> TokenId {
    TokenId(std::array::from_fn(|position| data[position]))
}

/// A client's side.
pub(super) struct VoucherRequest<'a> {
    token: &'a Token,
    /// The answer is bound to it, so that an earlier attempt's cannot be played back.
    attempt: [u8; 8],
}

impl<'a> VoucherRequest<'a> {
    pub(super) fn new(token: &'a Token) -> Self {
        Self { token, attempt: random_u64().to_le_bytes() }
    }

    pub(super) fn datagram(&self) -> Vec<u8> {
        let mut datagram =
            [REQUEST, &message::encode(&(self.attempt, &self.token.sealed))].concat();
        datagram.resize(MAX_PACKET_BYTES, 0);
        datagram
    }

    /// What the server says, if `datagram` is its answer.
    pub(super) fn read(&self, datagram: &[u8]) -> Option<Result<ConnectToken, MatchError>> {
        let bytes = self.token.claims.key().open(datagram.strip_prefix(ANSWER)?, &self.attempt)?;
        // `renetcode2` reads vouchers without these properties, and later panics on them.
        let is_sound = |voucher: &ConnectToken| {
            voucher.server_addresses[0].is_some()
                && voucher.create_timestamp <= voucher.expire_timestamp
        };
        let voucher = ConnectToken::read(&mut &bytes[..]).ok().filter(is_sound);
        Some(voucher.ok_or(REFUSED))
    }
}
