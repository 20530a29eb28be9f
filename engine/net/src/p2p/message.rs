//! Mirrors ggrs's private wire format, and defines the messages that sessions add to it.
//!
//! A [`ggrs::Message`] is opaque, but it serialises. The types here mirror the
//! protocol of ggrs 0.13, and serde converts between the two.

use ggrs::Frame;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::MatchError;
use crate::replay::{MatchId, Peer};
use crate::schema::{Hints, Schema, SchemaError, printable};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct WireMessage {
    /// Tells one of the sender's sessions from another.
    pub(super) magic: u16,
    pub(super) body: Body,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Body {
    SyncRequest(u32),
    SyncReply(u32),
    Inputs(Inputs),
    Ack(Frame),
    QualityReport(i16, u128),
    QualityReply(u128),
    Checksum(u128, Frame),
    KeepAlive,
}

/// Every input that the receiver has yet to acknowledge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Inputs {
    /// What the sender has of each player, itself included.
    pub(super) progress: Vec<ConnectionStatus>,
    pub(super) disconnects: bool,
    pub(super) first: Frame,
    pub(super) ack: Frame,
    /// Encoded against the input before `first`.
    pub(super) bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct ConnectionStatus {
    pub(super) is_disconnected: bool,
    pub(super) last: Frame,
}

/// What sessions tell each other beside ggrs. It travels as inputs for a frame that cannot be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum ControlMessage {
    Hello(Hello),
    /// The sender takes nothing more from `peer`, whose inputs it has up to `last`.
    Cut {
        peer: Peer,
        last: Frame,
        is_settled: bool,
    },
    /// Inputs that the sender had from `peer`, and the receiver lacks.
    Relay {
        peer: Peer,
        inputs: Inputs,
    },
    /// A datagram of the link's reliable channel.
    Reliable(Vec<u8>),
}

/// Who a machine is and what it plays.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Hello {
    pub(super) game: String,
    pub(super) version: u32,
    pub(super) tick_rate: u32,
    pub(super) players: u8,
    pub(super) peer: Peer,
    pub(super) match_id: MatchId,
    /// Empty for none.
    pub(super) name: String,
    /// A hash of the game's types.
    pub(super) types: u64,
}

impl Hello {
    /// Why this machine cannot play with the sender of `theirs`, which should be `expected`.
    pub(super) fn incompatibility(&self, theirs: &Self, expected: Peer) -> Option<String> {
        let differs = |what, here: u32, there: u32| {
            (here != there).then(|| format!("its {what} is {there}, and here it is {here}"))
        };
        if theirs.game != self.game {
            return Some(format!("it plays `{:.40}`", printable(&theirs.game)));
        }
        let other_build = "it has the same version, but other types or hints: it is another build";
        let other_peer = || format!("the machine at its address says that it is {}", theirs.peer);
        differs("simulation version", self.version, theirs.version)
            .or_else(|| (theirs.types != self.types).then(|| other_build.to_owned()))
            .or_else(|| differs("tick rate", self.tick_rate, theirs.tick_rate))
            .or_else(|| differs("number of players", self.players.into(), theirs.players.into()))
            .or_else(|| (theirs.peer != expected).then(other_peer))
    }
}

/// The hash of the description of `ggrs::Message` in ggrs 0.13.0, which has every name and type.
const MIRRORED: u64 = 0xe807_3674_a024_1250;

/// Refuses a ggrs whose wire format is not the one that is mirrored here. Any release may change it.
pub(super) fn check_mirror() -> Result<(), MatchError> {
    if describe::<ggrs::Message>()? == MIRRORED {
        return Ok(());
    }
    let problem = "this ggrs has another wire format than retick knows; run `cargo update ggrs --precise 0.13.0`";
    Err(MatchError::Setting(problem.to_owned()))
}

fn describe<T: DeserializeOwned>() -> Result<u64, SchemaError> {
    let description =
        serde_json::to_vec(&Schema::of::<T>(&Hints::new())?).map_err(SchemaError::new)?;
    Ok(xxhash_rust::xxh3::xxh3_64(&description))
}

fn convert<T: DeserializeOwned>(value: &impl Serialize) -> Option<T> {
    postcard::from_bytes(&postcard::to_stdvec(value).ok()?).ok()
}

impl WireMessage {
    pub(super) fn open(message: &ggrs::Message) -> Self {
        convert(message).expect("these types mirror ggrs's")
    }

    pub(super) fn seal(&self) -> ggrs::Message {
        convert(self).expect("these types mirror ggrs's")
    }

    pub(super) fn from_control(control: &ControlMessage) -> Self {
        let bytes = postcard::to_stdvec(control).expect("a control message serialises");
        let (first, ack) = (ggrs::NULL_FRAME, ggrs::NULL_FRAME);
        let inputs = Inputs { progress: Vec::new(), disconnects: false, first, ack, bytes };
        Self { magic: 0, body: Body::Inputs(inputs) }
    }

    pub(super) fn control(&self) -> Option<ControlMessage> {
        match &self.body {
            Body::Inputs(inputs) if inputs.first < 0 => postcard::from_bytes(&inputs.bytes).ok(),
            _ => None,
        }
    }

    /// Its size as ggrs's own UDP socket encodes it: fixed widths, and 8 bytes for a length.
    pub(super) fn bytes(&self) -> u64 {
        6 + match &self.body {
            Body::SyncRequest(_) | Body::SyncReply(_) | Body::Ack(_) => 4,
            Body::Inputs(inputs) => (25 + 5 * inputs.progress.len() + inputs.bytes.len()) as u64,
            Body::QualityReport(..) => 18,
            Body::QualityReply(_) => 16,
            Body::Checksum(..) => 20,
            Body::KeepAlive => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ggrs_has_the_wire_format_that_is_mirrored() {
        assert_eq!(describe::<ggrs::Message>(), Ok(MIRRORED));
        let progress = vec![ConnectionStatus { is_disconnected: true, last: 3 }];
        let inputs = Inputs { progress, disconnects: false, first: 4, ack: 5, bytes: vec![6] };
        let bodies = [
            (Body::SyncRequest(1), "SyncRequest"),
            (Body::SyncReply(1), "SyncReply"),
            (Body::Inputs(inputs), "start_frame: 4, ack_frame: 5"),
            (Body::Ack(1), "InputAck"),
            (Body::QualityReport(-1, 2), "frame_advantage: -1, ping: 2"),
            (Body::QualityReply(2), "pong: 2"),
            (Body::Checksum(7, 8), "checksum: 7, frame: 8"),
            (Body::KeepAlive, "KeepAlive"),
        ];
        for (body, meaning) in bodies {
            let message = WireMessage { magic: 9, body };
            assert!(format!("{:?}", message.seal()).contains(meaning), "{:?}", message.seal());
            assert_eq!(WireMessage::open(&message.seal()), message);
        }
    }
}
