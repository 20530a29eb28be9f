//! Why a prediction went wrong, as far as the records or an experiment show.

use super::cause::{Cause, Party};
use crate::schema::{Difference, Path, Schema};
use crate::sim::{Entity, InputSeq, PlayerId, Tick, ViewTime};

/// It prints as a clause. The texts in it are names of entities, and are safe to print.
#[derive(Clone, Debug)]
pub(crate) enum Reason {
    /// The server repeated an input in place of this one, for good.
    NeverArrived(InputSeq),
    /// It applied none, or passed over the next, which is this if that is known.
    NoneApplied(Option<InputSeq>),
    QueueFull(Option<InputSeq>),
    Batched([InputSeq; 2]),
    Repeated(InputSeq),
    Merged(InputSeq),
    OtherOwnInput,
    WrongGuess(PlayerId),
    UnknownInput(PlayerId),
    /// A peer's guess at a player's input: the field, and its guessed and true values.
    WrongField(PlayerId, Difference),
    GuessedPresent(PlayerId),
    NoInputYet(PlayerId),
    OtherView {
        drawn: ViewTime,
        granted: Option<ViewTime>,
    },
    /// A predicted entity met another, perhaps in an event of this kind.
    Met {
        names: [String; 2],
        event: Option<String>,
    },
    /// These entities took part, and so many more.
    TookPart(Vec<String>, usize),
    Message {
        sender: Option<PlayerId>,
        kind: String,
    },
    Joined(PlayerId),
    Left(PlayerId),
    JoinOrLeave,
    OnlyOnServer,
    /// This entity came from the snapshot of that tick.
    Stale(String, Tick),
    Withheld(String, Withheld),
    PartialPast,
    OtherStart,
    Resync,
    /// A desync in this field, which is proven or not.
    Desync(Path, bool),
    KnownFailure,
    RecordsMissing,
    /// The logs show the server's start and inputs, and may not show all.
    NotLogged,
}

impl Reason {
    pub(crate) fn cause(&self) -> Cause {
        match self {
            Self::NeverArrived(_) | Self::QueueFull(_) => Cause::InputLost,
            Self::NoneApplied(_) | Self::Repeated(_) | Self::OtherOwnInput => Cause::InputLate,
            Self::Batched(_) => Cause::InputBatched,
            Self::Merged(_) => Cause::InputMerged,
            Self::WrongGuess(_)
            | Self::UnknownInput(_)
            | Self::WrongField(..)
            | Self::GuessedPresent(_)
            | Self::NoInputYet(_) => Cause::RemoteInput,
            Self::OtherView { .. } => Cause::ViewChanged,
            Self::Met { .. }
            | Self::TookPart(..)
            | Self::Message { .. }
            | Self::Joined(_)
            | Self::Left(_)
            | Self::JoinOrLeave
            | Self::OnlyOnServer => Cause::OutsideEvent,
            Self::Stale(..) | Self::Withheld(..) | Self::PartialPast | Self::OtherStart => {
                Cause::StaleState
            }
            Self::Resync => Cause::Resync,
            Self::Desync(_, true) | Self::KnownFailure => Cause::Desync,
            Self::Desync(_, false) => Cause::Unexplained,
            Self::RecordsMissing | Self::NotLogged => Cause::Unknown,
        }
    }
}

/// Why a client did not have an entity as the server had it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Withheld {
    /// It was missing: hidden from the player, or new and not yet sent.
    Missing,
    /// Its private fields were empty.
    Private,
    /// Its latest changes had not fitted the client's budget.
    Deferred,
}

/// A reason, the tick on which it struck, and what took part that the client did not predict.
#[derive(Clone, Debug)]
pub(crate) struct Misprediction {
    pub(crate) reason: Reason,
    pub(crate) tick: Tick,
    pub(crate) with: Option<Party>,
    pub(crate) involved: Vec<Entity>,
}

impl Misprediction {
    pub(crate) fn new(tick: Tick, reason: Reason) -> Self {
        let with = match reason {
            Reason::Message { .. } => Some(Party::Message),
            Reason::Joined(_) | Reason::Left(_) | Reason::JoinOrLeave => Some(Party::JoinOrLeave),
            _ => None,
        };
        Self { reason, tick, with, involved: Vec::new() }
    }

    pub(crate) fn involving(self, schema: &Schema, entity: Entity) -> Self {
        Self { with: Some(Party::of(schema, entity)), involved: vec![entity], ..self }
    }
}
