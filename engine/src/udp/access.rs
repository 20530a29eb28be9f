//! Controls who may join, through a server's key and the tokens issued with it.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::str::FromStr;
use std::time::Duration;

use renetcode::{ConnectToken, NETCODE_KEY_BYTES};

use super::{PROTOCOL_VERSION, TokenFault, UdpError, random_u64, unix_time};
use crate::sim::Simulation;

/// The server that every token names. A token is bound to a key and not to an address, which a
/// server behind a router or on a wildcard address does not know. Nothing is sent here.
pub(super) const ANY_SERVER: SocketAddr =
    SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0));
const MAX_LIFETIME: Duration = Duration::from_secs(366 * 24 * 60 * 60);
/// Turns `renetcode`'s timeouts off: the match's own setting decides, and no client can choose.
const NO_TIMEOUT: i32 = -1;
const MAX_TOKEN_DIGITS: usize = 4096;

/// The secret of a private server. It prints and parses as 64 hex digits.
#[derive(Clone)]
pub struct Key(pub(super) [u8; NETCODE_KEY_BYTES]);

impl Key {
    /// The key of every open server, so that any client can issue its own token.
    pub(super) const OPEN: Self = Self([0; NETCODE_KEY_BYTES]);

    /// A new key, from the system's random numbers.
    pub fn generate() -> Self {
        Self(renetcode::generate_random_bytes())
    }

    /// A token that lets one client join a server of `G` with this key, once, within `lifetime`
    /// (at most a year). Hand it over in private: it holds the connection's keys.
    pub fn issue<G: Simulation>(&self, lifetime: Duration) -> Token {
        self.issue_at::<G>(unix_time(), lifetime)
    }

    pub(super) fn issue_at<G: Simulation>(&self, now: Duration, lifetime: Duration) -> Token {
        let token = ConnectToken::generate(
            now,
            protocol_id::<G>(),
            lifetime.min(MAX_LIFETIME).as_secs(),
            random_u64(),
            NO_TIMEOUT,
            vec![ANY_SERVER],
            None,
            &self.0,
        );
        Token(Box::new(token.expect("one address always fits in a token")))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_hex(f, &self.0)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").finish_non_exhaustive()
    }
}

impl FromStr for Key {
    type Err = UdpError;

    fn from_str(text: &str) -> Result<Self, UdpError> {
        let bytes = read_hex(text).and_then(|bytes| bytes.try_into().ok());
        bytes.filter(|bytes| *bytes != Self::OPEN.0).map(Self).ok_or(UdpError::BadKey)
    }
}

/// One admission to a private server. It prints and parses as a line of hex digits.
#[derive(Clone)]
pub struct Token(Box<ConnectToken>);

impl Token {
    /// The token as `renetcode` takes it, unless a server of `G` whose clock shows `now` is sure
    /// to ignore it.
    pub(super) fn redeem<G: Simulation>(self, now: Duration) -> Result<ConnectToken, UdpError> {
        if self.0.protocol_id != protocol_id::<G>() {
            return Err(UdpError::BadToken(TokenFault::OtherGame));
        }
        if self.0.expire_timestamp <= now.as_secs() {
            return Err(UdpError::BadToken(TokenFault::Expired));
        }
        Ok(*self.0)
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = Vec::new();
        self.0.write(&mut bytes).map_err(|_| fmt::Error)?;
        write_hex(f, &bytes)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").field("expires", &self.0.expire_timestamp).finish_non_exhaustive()
    }
}

impl FromStr for Token {
    type Err = UdpError;

    fn from_str(text: &str) -> Result<Self, UdpError> {
        let token = read_hex(text).and_then(|bytes| ConnectToken::read(&mut &bytes[..]).ok());
        // `renetcode` reads tokens without these properties, and later panics on them.
        let is_sound = |token: &ConnectToken| {
            token.server_addresses[0].is_some() && token.create_timestamp <= token.expire_timestamp
        };
        let token = token.filter(is_sound).ok_or(UdpError::BadToken(TokenFault::Damaged))?;
        Ok(Self(Box::new(token)))
    }
}

/// Every packet is authenticated with this, so other games and versions cannot connect.
pub(super) fn protocol_id<G: Simulation>() -> u64 {
    let name = format!("retick {PROTOCOL_VERSION} {} {}", G::VERSION, G::ID);
    xxhash_rust::xxh3::xxh3_64(name.as_bytes())
}

fn write_hex(f: &mut fmt::Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
}

/// White space is skipped, since mail and chat programs wrap long lines.
fn read_hex(text: &str) -> Option<Vec<u8>> {
    let digits = text.chars().filter(|c| !c.is_whitespace()).take(MAX_TOKEN_DIGITS + 1);
    let digits = digits.map(|c| c.to_digit(16)).collect::<Option<Vec<_>>>()?;
    let (pairs, []) = digits.as_chunks() else { return None };
    Some(pairs.iter().map(|[high, low]| (high << 4 | low) as u8).collect())
}
