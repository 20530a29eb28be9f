//! Defines what a host and a client tell each other reliably, beside the match's own datagrams.
//!
//! Each connection has a reliable channel from its handshake on. The host sends the rules, the
//! client asks for a seat once it has loaded them, and the host answers with a ticket. After that
//! the channel carries only the players' names.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{MatchError, message};
use crate::net::Ticket;
use crate::reliable::{Channel, LaneLimits};
use crate::replay::{Header, MatchId, Name, Peer};
use crate::schema::{Flat, Hints, Schema};
use crate::sim::{Envelope, Simulation};

const MAX_RULES_BYTES: usize = 1 << 20;
/// Room for the longest greeting and name, and their lengths.
const MAX_REQUEST_BYTES: usize = Envelope::MAX_WIRE_BYTES + Name::MAX_BYTES + 8;
/// A host sends nothing to a client without a seat but answers, each of at most so many datagrams.
pub(super) const ANSWER_DATAGRAMS: usize = 32;

/// From a host to one client, in this order.
#[derive(Serialize, Deserialize)]
pub(super) enum HostMessage {
    /// The fingerprint of the game's types, and its rules and map.
    Rules(u64, Option<Flat>),
    Seat(Ticket),
    Names(Vec<Name>),
}

/// A client's only message.
#[derive(Serialize, Deserialize)]
pub(super) struct SeatRequest {
    /// Empty for none.
    pub(super) name: String,
    pub(super) greeting: Option<Envelope>,
}

pub(super) fn host_channel() -> Channel {
    let messages = LaneLimits { rate: 640_000, max_bytes: MAX_REQUEST_BYTES };
    Channel::new([messages, LaneLimits::IDLE, LaneLimits::IDLE])
}

pub(super) fn client_channel() -> Channel {
    let messages = LaneLimits { rate: 200_000, max_bytes: MAX_RULES_BYTES };
    Channel::new([messages, LaneLimits::IDLE, LaneLimits::IDLE])
}

/// A host's first message to every client.
pub(super) fn encode_rules(header: &Header) -> Result<Arc<[u8]>, MatchError> {
    let rules = header.rules.as_ref().map(|(_, rules)| rules.clone());
    let bytes = message::encode(&HostMessage::Rules(header.fingerprint(), rules));
    if bytes.len() > MAX_RULES_BYTES {
        let problem = format!("the game's rules are larger than {MAX_RULES_BYTES} bytes");
        return Err(MatchError::Setting(problem));
    }
    Ok(bytes.into())
}

/// The game in a host's first message, if the host has this build's types.
pub(super) fn load_rules<G: Simulation>(first: HostMessage) -> Result<Arc<G>, MatchError> {
    let schema = Schema::of::<G>(&Hints::new())?;
    let HostMessage::Rules(theirs, Some(rules)) = first else {
        return Err(MatchError::other_build());
    };
    let game = schema.check(rules.words()).and_then(|()| schema.restore(&rules));
    let game = Arc::new(game.map_err(|_| MatchError::other_build())?);
    let own = Header::new::<G>(Arc::clone(&game), MatchId(0), Peer::Server, 1)?;
    if own.fingerprint() == theirs { Ok(game) } else { Err(MatchError::other_build()) }
}
