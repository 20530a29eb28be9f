//! Defines the reliable messages between a server and its clients.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::PlayerId;
use crate::schema::{SchemaError, from_json};

/// A type that can be sent between a client and a server, reliably and in order.
///
/// ```
/// # use retick_record::internal as retick;
/// use retick::sim::{Envelope, Message};
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Loadout { grenades: u8 }
///
/// impl Message for Loadout {
///     const KIND: &'static str = "loadout";
/// }
///
/// let envelope = Envelope::new(&Loadout { grenades: 3 })?;
/// assert_eq!(envelope.open::<Loadout>().unwrap().grenades, 3);
/// # Ok::<(), retick::schema::SchemaError>(())
/// ```
pub trait Message: Serialize + DeserializeOwned {
    /// Tells it from the game's other messages, in at most 64 bytes.
    const KIND: &'static str;
}

/// A message of any kind, and who sent it. It holds JSON, so a replay shows it without the game's code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Envelope {
    #[doc(hidden)]
    pub sender: Option<PlayerId>,
    kind: String,
    json: String,
}

#[derive(Deserialize)]
struct Unchecked {
    sender: Option<PlayerId>,
    kind: String,
    json: String,
}

impl TryFrom<Unchecked> for Envelope {
    type Error = SchemaError;

    fn try_from(Unchecked { sender, kind, json }: Unchecked) -> Result<Self, SchemaError> {
        if kind.len() > Self::MAX_KIND_BYTES || json.len() > Self::MAX_BYTES {
            let (most, kinds) = (Self::MAX_BYTES, Self::MAX_KIND_BYTES);
            let problem = format!("a message may have {most} bytes as JSON, and its kind {kinds}");
            return Err(SchemaError::new(problem));
        }
        Ok(Self { sender, kind, json })
    }
}

impl Envelope {
    /// The most bytes in a message, as JSON.
    pub const MAX_BYTES: usize = 16 << 10;
    const MAX_KIND_BYTES: usize = 64;
    /// The most that one takes on the wire, with a tick.
    #[doc(hidden)]
    pub const MAX_WIRE_BYTES: usize = Self::MAX_BYTES + Self::MAX_KIND_BYTES + 16;

    /// Wraps a message.
    ///
    /// # Errors
    /// If it is too large, or JSON cannot hold it.
    pub fn new<M: Message>(message: &M) -> Result<Self, SchemaError> {
        let unfit =
            |error| SchemaError::new(format!("the message `{}` is no JSON: {error}", M::KIND));
        let json = serde_json::to_string(message).map_err(unfit)?;
        Unchecked { sender: None, kind: M::KIND.to_owned(), json }.try_into()
    }

    /// The message, if it is a well-formed one of this type.
    pub fn open<M: Message>(&self) -> Option<M> {
        (self.kind == M::KIND).then(|| from_json(self.json.as_bytes()).ok()).flatten()
    }

    /// The player whom the server had it from, or `None` if it is the server's own.
    pub fn sender(&self) -> Option<PlayerId> {
        self.sender
    }

    /// Its [kind](Message::KIND). It may come from a stranger.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// Its content. It may come from a stranger, and be no JSON at all.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// What it counts for among a replay's numbers.
    #[doc(hidden)]
    pub fn words(&self) -> usize {
        64 + (self.kind.len() + self.json.len()) / 8
    }
}

/// A line of chat. The viewer shows those that a server has sent to all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Chat(String);

impl Chat {
    /// The most bytes in a line.
    pub const MAX_BYTES: usize = 256;

    /// A longer text is cut.
    pub fn new(text: &str) -> Self {
        Self(text[..text.floor_char_boundary(Self::MAX_BYTES)].to_owned())
    }

    /// The line. It may come from a stranger, so show it through [`printable`](crate::schema::printable).
    pub fn text(&self) -> &str {
        &self.0
    }
}

impl From<String> for Chat {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl Message for Chat {
    const KIND: &'static str = "chat";
}

impl From<Chat> for Envelope {
    fn from(line: Chat) -> Self {
        Self::new(&line).expect("a short text is JSON")
    }
}

/// Where a server's messages go. They leave on its next tick, and keep their sender.
#[derive(Debug, Default)]
pub struct Outbox {
    /// Each for one player, or for all.
    #[doc(hidden)]
    pub to_clients: Vec<(Option<PlayerId>, Envelope)>,
    #[doc(hidden)]
    pub to_step: Vec<Envelope>,
}

impl Outbox {
    /// Sends it to everyone who is seated, and records it in the server's replay.
    pub fn send_to_all(&mut self, message: impl Into<Envelope>) {
        self.to_clients.push((None, message.into()));
    }

    /// Sends it to one player, whose replay alone has it.
    pub fn send_to(&mut self, player: PlayerId, message: impl Into<Envelope>) {
        self.to_clients.push((Some(player), message.into()));
    }

    /// Makes it one of the next step's [commands](super::Commands::received), which is how a
    /// message changes the state. It is recorded as inputs are, and no client predicts it.
    pub fn command(&mut self, message: impl Into<Envelope>) {
        self.to_step.push(message.into());
    }
}
