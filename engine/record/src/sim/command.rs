//! Defines a tick's commands: the inputs, joins and leaves that its step applies.

use serde::{Deserialize, Serialize};

use super::{Envelope, InputSeq, Message, PlayerId, ShotId, ViewTime};

/// All that a step is told: after repeats, merges and rewind clamps, so that
/// recording it is enough to run the step again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commands<I> {
    /// Who leaves. Apply these first: a newcomer may take a freed slot.
    pub leaves: Vec<PlayerId>,
    /// Who joins.
    pub joins: Vec<PlayerId>,
    /// Zero or more inputs per player, by slot and then in the order they were made.
    pub inputs: Vec<Command<I>>,
    /// What the players without an input last saw. Their shots fly on.
    #[doc(hidden)]
    pub idle: Vec<(PlayerId, ViewTime)>,
    /// The messages that the server has made [commands](super::Outbox::command), in order.
    #[serde(skip)]
    pub messages: Vec<Envelope>,
}

impl<I> Default for Commands<I> {
    fn default() -> Self {
        Self {
            leaves: Vec::new(),
            joins: Vec::new(),
            inputs: Vec::new(),
            idle: Vec::new(),
            messages: Vec::new(),
        }
    }
}

impl<I> Commands<I> {
    /// The inputs of one player.
    pub fn of(&self, player: PlayerId) -> impl DoubleEndedIterator<Item = &Command<I>> {
        self.inputs.iter().filter(move |command| command.player == player)
    }

    /// The [messages](Self::messages) of one type, each with its [sender](Envelope::sender).
    /// Apply them after the joins, since a player's greeting comes with theirs.
    pub fn received<M: Message>(&self) -> impl Iterator<Item = (Option<PlayerId>, M)> {
        self.messages.iter().filter_map(|message| Some((message.sender(), message.open()?)))
    }

    /// What `player` last saw, and so what their shots in flight are tested
    /// against. `None` means the present.
    pub fn view_of(&self, player: PlayerId) -> Option<ViewTime> {
        match self.of(player).next_back() {
            Some(command) => command.view,
            None => self.idle.iter().find(|(idle, _)| *idle == player).map(|&(_, view)| view),
        }
    }

    /// The moments to which they have a step rewind.
    #[doc(hidden)]
    pub fn views(&self) -> impl Iterator<Item = ViewTime> {
        let own = self.inputs.iter().filter_map(|command| command.view);
        own.chain(self.idle.iter().map(|&(_, view)| view))
    }

    /// The same commands with their inputs in another form.
    pub(crate) fn try_map<J, E>(
        &self,
        mut convert: impl FnMut(&I) -> Result<J, E>,
    ) -> Result<Commands<J>, E> {
        let inputs = self.inputs.iter().map(|command| Ok(command.with(convert(&command.input)?)));
        Ok(Commands {
            leaves: self.leaves.clone(),
            joins: self.joins.clone(),
            inputs: inputs.collect::<Result<_, E>>()?,
            idle: self.idle.clone(),
            messages: self.messages.clone(),
        })
    }
}

/// One input of one player.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Command<I> {
    /// Whose it is.
    pub player: PlayerId,
    /// The number of the player's latest input that is used up with this one.
    pub seq: InputSeq,
    /// Whether the player really sent it.
    #[doc(hidden)]
    pub origin: Origin,
    /// What the player did.
    pub input: I,
    /// The moment of the world that the player acted on, as far as the server
    /// grants it. `None` means the present.
    pub view: Option<ViewTime>,
}

impl<I> Command<I> {
    /// An input as the player made it, acting on the present.
    pub fn new(player: PlayerId, seq: InputSeq, input: I) -> Self {
        Self { player, seq, origin: Origin::Player, input, view: None }
    }

    /// The id for a shot that this input fires. A stand-in has none, so a lost
    /// packet never fires a shot that the player did not.
    pub fn shot(&self) -> Option<ShotId> {
        match self.origin {
            Origin::Player => Some(ShotId::new(self.player, self.seq)),
            Origin::Merged { shot } => Some(ShotId::new(self.player, shot)),
            Origin::Late | Origin::Lost | Origin::Guessed => None,
        }
    }

    #[doc(hidden)]
    pub fn with<J>(&self, input: J) -> Command<J> {
        Command { player: self.player, seq: self.seq, origin: self.origin, input, view: self.view }
    }
}

/// Where a command's input came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The player made it.
    Player,
    /// A repeat, because the queue was empty. It uses up no number.
    Late,
    /// A repeat in place of an input that never came, whose number it takes.
    Lost,
    /// This input and the one before it, merged to shorten the queue.
    Merged {
        /// The one of the two whose view time and shot id were kept.
        shot: InputSeq,
    },
    /// A prediction of what a remote player does.
    Guessed,
}
