//! Asks a server, before the handshake, which game it runs and whether it needs a token.
//!
//! The handshake meets another game, another version and a missing token with the same silence as
//! a server that is not there. The answer is not authenticated, so it only ever decides which
//! error a client reports. It is never longer than the question, so it amplifies nothing.
//!
//! These two datagrams keep their layout in every version of the protocol.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{MatchError, PROTOCOL_VERSION};
use crate::schema::printable;
use crate::sim::Simulation;

/// No packet of `renetcode2` starts with this byte.
const QUESTION: &[u8] = b"\xffretick?";
const ANSWER: &[u8] = b"\xffretick!";
const QUESTION_BYTES: usize = 128;
const MAX_NAME_BYTES: usize = 64;

/// What a server tells anyone who asks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ServerInfo {
    protocol: u32,
    game: String,
    version: u32,
    pub(super) is_private: bool,
    /// Tokens expire by the server's clock, whatever the client's shows.
    unix_seconds: u32,
}

impl ServerInfo {
    pub(super) fn of<G: Simulation>(is_private: bool) -> Self {
        let game = name::<G>().to_owned();
        Self { protocol: PROTOCOL_VERSION, game, version: G::VERSION, is_private, unix_seconds: 0 }
    }

    pub(super) fn clock(&self) -> Duration {
        Duration::from_secs(self.unix_seconds.into())
    }

    /// The answer to `datagram`, if that is a question.
    pub(super) fn answer(&self, datagram: &[u8], unix_time: Duration) -> Option<Vec<u8>> {
        let nonce = datagram.strip_prefix(QUESTION)?.first_chunk::<8>()?;
        let info = Self { unix_seconds: unix_time.as_secs() as u32, ..self.clone() };
        let answer = postcard::to_extend(&info, [ANSWER, nonce].concat()).ok()?;
        (answer.len() <= datagram.len()).then_some(answer)
    }

    /// The answer in `datagram`, if that answers the question with `nonce`.
    pub(super) fn read(datagram: &[u8], nonce: u64) -> Option<Self> {
        let info = datagram.strip_prefix(ANSWER)?.strip_prefix(&nonce.to_le_bytes())?;
        postcard::from_bytes(info).ok().filter(|info: &Self| info.game.len() <= MAX_NAME_BYTES)
    }

    /// Whether a client of `G` can play on this server.
    pub(super) fn check<G: Simulation>(&self) -> Result<(), MatchError> {
        if self.game != name::<G>() {
            let (theirs, ours) = (printable(&self.game), G::ID);
            Err(MatchError::Incompatible(format!("the server plays `{theirs}`, not `{ours}`")))
        } else if self.version != G::VERSION {
            let (theirs, ours) = (self.version, G::VERSION);
            Err(MatchError::Incompatible(format!(
                "the server has version {theirs} of the game, and this is version {ours}"
            )))
        } else if self.protocol != PROTOCOL_VERSION {
            Err(MatchError::other_build())
        } else {
            Ok(())
        }
    }
}

pub(super) fn question(nonce: u64) -> Vec<u8> {
    let mut question = [QUESTION, &nonce.to_le_bytes()].concat();
    question.resize(QUESTION_BYTES, 0);
    question
}

fn name<G: Simulation>() -> &'static str {
    &G::ID[..G::ID.floor_char_boundary(MAX_NAME_BYTES)]
}
