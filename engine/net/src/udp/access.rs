//! Controls who may join, through a server's key and the tokens issued with it.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use renetcode2::generate_random_bytes;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{MatchError, PROTOCOL_VERSION, message, unix_time};
use crate::sim::Simulation;

const MAX_LIFETIME: Duration = Duration::from_secs(366 * 24 * 60 * 60);
const MAX_TOKEN_DIGITS: usize = 4096;
const NONCE_BYTES: usize = 24;

pub(super) const DAMAGED: MatchError = MatchError::BadToken("is damaged or incomplete");
/// A server does not say which.
pub(super) const REFUSED: MatchError = MatchError::BadToken(
    "was not accepted: it has been used before, or was issued with another key",
);

/// The secret of a private server. It prints and parses as 64 hex digits.
#[derive(Clone)]
pub struct Key(pub(super) [u8; 32]);

impl Key {
    /// The key of every open server, so that any client can issue its own token.
    pub(super) const OPEN: Self = Self([0; _]);

    /// A new key, from the system's random numbers.
    pub fn generate() -> Self {
        Self(generate_random_bytes())
    }

    /// A token that lets one client take a seat on a server of `G` with this key, once, within
    /// `lifetime` (at most a year). Hand it over in private: it holds a secret.
    pub fn issue<G: Simulation>(&self, lifetime: Duration) -> Token {
        self.issue_at::<G>(unix_time(), lifetime)
    }

    pub(super) fn issue_at<G: Simulation>(&self, now: Duration, lifetime: Duration) -> Token {
        let claims = TokenClaims {
            id: TokenId(generate_random_bytes()),
            protocol: protocol_id::<G>(),
            expires: now.as_secs() + lifetime.min(MAX_LIFETIME).as_secs(),
            secret: generate_random_bytes(),
        };
        Token { sealed: self.seal(&message::encode(&claims), &[]), claims }
    }

    /// What a token of this key grants, from its sealed half.
    pub(super) fn claims(&self, sealed: &[u8]) -> Option<TokenClaims> {
        message::decode(&self.open(sealed, &[])?)
    }

    /// Encrypts `msg` under a random nonce, and binds it to `aad`.
    pub(super) fn seal(&self, msg: &[u8], aad: &[u8]) -> Vec<u8> {
        let nonce: [u8; NONCE_BYTES] = generate_random_bytes();
        let cipher = XChaCha20Poly1305::new(&self.0.into());
        let sealed = cipher.encrypt(&nonce.into(), Payload { msg, aad });
        [&nonce[..], &sealed.expect("only gigabytes are too long")].concat()
    }

    pub(super) fn open(&self, sealed: &[u8], aad: &[u8]) -> Option<Vec<u8>> {
        let (nonce, msg) = sealed.split_first_chunk::<NONCE_BYTES>()?;
        XChaCha20Poly1305::new(&self.0.into()).decrypt(nonce.into(), Payload { msg, aad }).ok()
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
    type Err = MatchError;

    fn from_str(text: &str) -> Result<Self, MatchError> {
        let bytes = read_hex(text).and_then(|bytes| bytes.try_into().ok());
        let key = bytes.filter(|bytes| *bytes != Self::OPEN.0).map(Self);
        key.ok_or_else(|| MatchError::Setting("a key is 64 hex digits, not all of them 0".into()))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct TokenId(pub(super) [u8; 16]);

/// What a token's holder knows, and what its server finds in the sealed half.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct TokenClaims {
    pub(super) id: TokenId,
    protocol: u64,
    /// In seconds since 1970, by the server's clock.
    expires: u64,
    secret: [u8; 32],
}

impl TokenClaims {
    pub(super) fn check(&self, protocol: u64, now: Duration) -> Result<(), MatchError> {
        if self.protocol != protocol {
            Err(MatchError::BadToken("was issued for another game or version"))
        } else if self.expires <= now.as_secs() {
            Err(MatchError::BadToken("has expired"))
        } else {
            Ok(())
        }
    }

    /// The key that only the holder and the server have.
    pub(super) fn key(&self) -> Key {
        Key(self.secret)
    }
}

/// One admission to a private server. It prints and parses as a line of hex digits.
#[derive(Clone)]
pub struct Token {
    pub(super) claims: TokenClaims,
    /// The same under the server's key. Only this half is ever sent.
    pub(super) sealed: Vec<u8>,
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = message::encode(&(&self.claims, &self.sealed));
        write_hex(f, &xxh3_64(&bytes).to_le_bytes())?;
        write_hex(f, &bytes)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").field("expires", &self.claims.expires).finish_non_exhaustive()
    }
}

impl FromStr for Token {
    type Err = MatchError;

    fn from_str(text: &str) -> Result<Self, MatchError> {
        let parts = read_hex(text).and_then(|bytes| {
            let (checksum, bytes) = bytes.split_first_chunk()?;
            message::decode(bytes).filter(|_| xxh3_64(bytes).to_le_bytes() == *checksum)
        });
        let (claims, sealed) = parts.ok_or(DAMAGED)?;
        Ok(Self { claims, sealed })
    }
}

/// Every packet is authenticated with this, so other games and versions cannot connect.
pub(super) fn protocol_id<G: Simulation>() -> u64 {
    xxh3_64(format!("retick {PROTOCOL_VERSION} {} {}", G::VERSION, G::ID).as_bytes())
}

fn write_hex(f: &mut fmt::Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
}

/// White space is skipped, since mail and chat programs wrap long lines. So is an editor's BOM.
fn read_hex(text: &str) -> Option<Vec<u8>> {
    let chars = text.trim_start_matches('\u{feff}').chars().filter(|c| !c.is_whitespace());
    let digits = chars.take(MAX_TOKEN_DIGITS + 1).map(|c| c.to_digit(16));
    let digits = digits.collect::<Option<Vec<_>>>()?;
    let (pairs, []) = digits.as_chunks() else { return None };
    Some(pairs.iter().map(|[high, low]| (high << 4 | low) as u8).collect())
}
