//! The records of what the network did. None is needed to run a step again.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Peer;
use crate::math::{Circle, Vec2};
use crate::schema::Flat;
use crate::sim::{Envelope, InputSeq, PlayerId, ShotId, ShotTest, Tick, ViewTime};

/// A time on the recording machine's own clock, or a span of it, in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Millis(pub u64);

impl From<Duration> for Millis {
    fn from(time: Duration) -> Self {
        Self(u64::try_from(time.as_millis()).unwrap_or(u64::MAX))
    }
}

/// A prediction met the truth: a snapshot on a client, the confirmed inputs on a peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// The tick whose truth arrived.
    pub tick: Tick,
    /// When.
    pub at: Millis,
    /// On a client, the prediction that was compared. On a peer, the tick's final version.
    pub version: Option<VersionId>,
    /// How the prediction fared.
    pub verdict: CheckResult,
    /// How many ticks were simulated again because of it.
    pub resimulated: u32,
    /// The local player's last input that the truth includes.
    pub applied: InputSeq,
    /// The round trip as last measured.
    pub round_trip: Option<Millis>,
}

/// How a prediction fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckResult {
    /// Nothing was being predicted.
    Unpredicted,
    /// It was right.
    Confirmed,
    /// It differed, or had put the inputs on other ticks than the server did.
    Corrected,
    /// It was given up, and the client started afresh.
    Resync,
}

impl CheckResult {
    /// Whether this counts as a correction.
    pub const fn is_correction(self) -> bool {
        matches!(self, Self::Corrected | Self::Resync)
    }
}

/// An input, and what the screen showed when it was sampled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    /// The tick on which the client expected the input to be applied.
    pub tick: Tick,
    /// When it was sampled and first sent.
    pub at: Millis,
    /// Its number.
    pub seq: InputSeq,
    /// The input.
    pub input: Flat,
    /// The blend of snapshots in which everything unpredicted was drawn.
    pub view: ViewTime,
    /// The prediction that was drawn over it.
    pub version: Option<VersionId>,
    /// The player's body as drawn, with any smoothing.
    pub body: Option<Circle>,
    /// Other players' projectiles as drawn.
    pub projectiles: Vec<Drawn>,
}

/// Another player's projectile on a screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Drawn {
    /// Which shot.
    pub shot: ShotId,
    /// Where it was drawn.
    pub body: Circle,
    /// Whether it can hurt the screen's player.
    pub hostile: bool,
    /// Whether it was drawn where the server will test it against that player.
    pub caught_up: bool,
}

/// The server's input queues after one tick.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Queues {
    /// The tick.
    pub tick: Tick,
    /// When it ran.
    pub at: Millis,
    /// A queue for each player.
    pub players: Vec<Queue>,
}

/// One player's input queue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Queue {
    /// Whose.
    pub player: PlayerId,
    /// The inputs that waited when the tick began.
    pub depth: u32,
    /// The highest number received. Those since the last tick's arrived in between.
    pub newest: InputSeq,
    /// How long before the tick that input arrived.
    pub newest_age: Millis,
    /// Inputs that arrived since the last tick, but after one with a higher number.
    pub stragglers: Vec<InputSeq>,
    /// The throttle instructions so far: extra ticks minus skipped ones.
    pub throttle: i32,
}

/// The test that decided a shot: the one that struck, or else its nearest miss.
///
/// The server records what counted; the shooter's client, what its screen showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rewind {
    /// The tick of the shot's first test.
    pub fired: Tick,
    /// The tick of this test.
    pub tick: Tick,
    /// The tick of its last test.
    pub ended: Tick,
    /// The view time that the shooter asked for. The one granted is the test's.
    pub asked: Option<ViewTime>,
    /// Whether, on any tick of the flight, the server granted another view time than was asked for.
    pub clamped: bool,
    /// The shapes then and now, and the result.
    pub test: ShotTest,
    /// Where the shot started.
    pub muzzle: Vec2,
}

/// What a machine has exchanged with one other so far. It is recorded once a second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    /// When.
    pub tick: Tick,
    /// The player at the client's end of the link.
    pub player: PlayerId,
    /// Payload bytes sent.
    pub sent: u64,
    /// Payload bytes received.
    pub received: u64,
    /// Packets dropped as malformed or oversized.
    pub malformed: u64,
    /// Packets dropped as repeated or too old.
    pub stale: u64,
}

/// A machine gave up on another, which had fallen silent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timeout {
    /// When.
    pub tick: Tick,
    /// The silent one.
    pub peer: Peer,
}

/// A message that a server sent to all, or that a client received.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Broadcast {
    /// The tick on which the server sent it.
    pub tick: Tick,
    /// The message.
    pub message: Envelope,
}

/// The players whom a server played itself on a tick. No other machine records them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hosted {
    /// The tick.
    pub tick: Tick,
    /// Its bots.
    pub players: Vec<PlayerId>,
}

/// Counts a machine's steps in the order that it ran them.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct VersionId(pub u64);

impl fmt::Display for VersionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
