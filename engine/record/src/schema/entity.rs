//! Names for the things in a state that the engine can tell apart.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A player: a slot, and how often that slot was given out before.
///
/// The generation keeps what a leaver left behind from passing to whoever
/// takes the slot next. It prints as `3`, or as `3.1` for the slot's second user.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename = "retick::PlayerId")]
pub struct PlayerId(u32);

impl PlayerId {
    /// The first user of `slot`.
    pub const fn new(slot: u8) -> Self {
        Self(slot as u32)
    }

    /// The next user of the same slot.
    #[must_use]
    pub const fn successor(self) -> Self {
        Self(self.0.wrapping_add(1 << 8) & 0xff_ffff)
    }

    /// The seat, which no two players hold at once.
    pub const fn slot(self) -> u8 {
        self.0 as u8
    }

    /// How many players held the slot before this one.
    pub const fn generation(self) -> u16 {
        (self.0 >> 8) as u16
    }

    /// Slot and generation as one number, as `export` prints it.
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    #[doc(hidden)]
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }
}

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.generation() {
            0 => write!(f, "{}", self.slot()),
            generation => write!(f, "{}.{generation}", self.slot()),
        }
    }
}

impl fmt::Debug for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "player {self}")
    }
}

/// The number of one of a player's inputs. The first is 1.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct InputSeq(pub u32);

impl InputSeq {
    /// The number after this one.
    #[must_use]
    pub const fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    /// How many inputs this one is past `earlier`, or 0 if it is not.
    pub const fn since(self, earlier: Self) -> u32 {
        self.0.saturating_sub(earlier.0)
    }
}

impl fmt::Display for InputSeq {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A shot, or anything else that an input creates: its owner and that input.
///
/// Client and server arrive at the same id without talking, even when they
/// disagree about the tick. A counter or a spawn tick would not.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename = "retick::ShotId")]
pub struct ShotId(u64);

impl ShotId {
    /// What `owner` fired with `input`.
    // The parts that are usually zero go on top, which keeps ids short on the wire.
    pub const fn new(owner: PlayerId, input: InputSeq) -> Self {
        Self((owner.generation() as u64) << 48 | (input.0 as u64) << 8 | owner.slot() as u64)
    }

    /// One of several pellets that a single input fires.
    #[must_use]
    pub const fn pellet(self, index: u8) -> Self {
        Self(self.0 & !(0xff << 40) | (index as u64) << 40)
    }

    /// Who fired it.
    pub const fn owner(self) -> PlayerId {
        PlayerId(((self.0 >> 48) as u32) << 8 | self.0 as u8 as u32)
    }

    /// The input that fired it.
    pub const fn input(self) -> InputSeq {
        InputSeq((self.0 >> 8) as u32)
    }

    /// The whole id as one number, as `export` prints it.
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    #[doc(hidden)]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

impl fmt::Display for ShotId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.owner(), self.input())?;
        match (self.0 >> 40) as u8 {
            0 => Ok(()),
            pellet => write!(f, "/{pellet}"),
        }
    }
}

impl fmt::Debug for ShotId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shot {self}")
    }
}

/// A part of a state that is predicted, compared and interpolated as a whole.
///
/// [`Hints::entities`](super::Hints::entities) says where a state keeps them.
/// Items whose id is a [`PlayerId`] or a [`ShotId`] go by that id, whichever
/// list they are in; any other goes by [`Entity::of`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Entity {
    /// Everything outside the entities, such as the score and the round.
    World,
    /// A player's body.
    Player(PlayerId),
    /// A projectile.
    Shot(ShotId),
    /// An item of another list.
    Other {
        /// A hash of the list's path.
        list: u32,
        /// The item's id.
        id: i64,
    },
}

impl Entity {
    /// The item with `id` in the list or map at `path`, spelt as in the hints.
    /// An entity that is a single field has id 0.
    pub const fn of(path: &str, id: i64) -> Self {
        Self::Other { list: list_hash(path), id }
    }

    /// The player that this is, or that fired it.
    pub const fn owner(self) -> Option<PlayerId> {
        match self {
            Self::Player(player) => Some(player),
            Self::Shot(shot) => Some(shot.owner()),
            Self::World | Self::Other { .. } => None,
        }
    }
}

impl From<PlayerId> for Entity {
    fn from(player: PlayerId) -> Self {
        Self::Player(player)
    }
}

impl From<ShotId> for Entity {
    fn from(shot: ShotId) -> Self {
        Self::Shot(shot)
    }
}

/// 32-bit FNV-1a, which a `const fn` can compute. Replays store it.
pub(super) const fn list_hash(path: &str) -> u32 {
    let bytes = path.as_bytes();
    let mut hash = 0x811c_9dc5_u32;
    let mut i = 0;
    while i < bytes.len() {
        hash = (hash ^ bytes[i] as u32).wrapping_mul(0x0100_0193);
        i += 1;
    }
    hash
}
