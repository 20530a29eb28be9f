//! Defines the settings that a server and its clients share.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ranges::{BANDWIDTH, MAX_REWIND, SNAPSHOT_RATE, TICK_RATE, TIMEOUT};
use crate::record::check_evidence_seconds;
use crate::replay::MatchId;
use crate::setting::BadSetting;
use crate::sim::PlayerId;

/// The most that any [`Redundancy`] puts in a packet.
pub(super) const MAX_INPUTS_PER_PACKET: usize = 64;

/// How a match is networked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// Ticks a second, from 10 to 240. The default is 60.
    pub tick_rate: u32,
    /// Snapshots a second, from 1 to 240, rounded to one every so many ticks. The default is 30.
    pub snapshot_rate: u32,
    /// From 1 to 255. The default is 64.
    pub max_players: u8,
    /// What the server does about an input queue that is too long or too short.
    pub queue: QueuePolicy,
    /// Which earlier inputs a packet repeats.
    pub redundancy: Redundancy,
    /// What a client predicts.
    pub predict: Prediction,
    /// Whether shots are tested against the world as their owner saw it. On by default.
    pub lag_comp: bool,
    /// How far back that may be, up to 2 seconds. The default is 500 ms.
    pub max_rewind: Duration,
    /// Where a client draws other players' projectiles.
    pub enemy_bullets: BulletDrawing,
    /// The silence that ends a connection, from 1 to 60 seconds. The default is 10.
    pub timeout: Duration,
    /// The bytes of snapshots that a client is sent in a second, from 1,000 to 100,000,000. Changes
    /// that exceed it wait, by their [priority](crate::sim::Networked::send_priority). The default is 500,000.
    pub bandwidth: u32,
    /// How many of their last seconds clients keep, and send to the server when something has gone
    /// wrong: up to 60. The default is 0, which is off.
    pub evidence_seconds: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            tick_rate: 60,
            snapshot_rate: 30,
            max_players: 64,
            queue: QueuePolicy::default(),
            redundancy: Redundancy::default(),
            predict: Prediction::default(),
            lag_comp: true,
            max_rewind: Duration::from_millis(500),
            enemy_bullets: BulletDrawing::default(),
            timeout: Duration::from_secs(10),
            bandwidth: 500_000,
            evidence_seconds: 0,
        }
    }
}

impl Settings {
    pub(crate) fn validate(&self) -> Result<(), BadSetting> {
        BadSetting::unless_within("tick-rate", self.tick_rate, TICK_RATE)?;
        BadSetting::unless_within("snapshot-rate", self.snapshot_rate, SNAPSHOT_RATE)?;
        BadSetting::unless_within("max-players", self.max_players, 1..=255)?;
        BadSetting::unless_within("max-rewind", self.max_rewind, Duration::ZERO..=MAX_REWIND)?;
        BadSetting::unless_within("timeout", self.timeout, TIMEOUT)?;
        BadSetting::unless_within("bandwidth", self.bandwidth, BANDWIDTH)?;
        check_evidence_seconds(self.evidence_seconds)?;
        match self.redundancy {
            Redundancy::Fixed(count) => {
                BadSetting::unless_within("redundancy", count.into(), 0..=MAX_INPUTS_PER_PACKET - 1)
            }
            Redundancy::Unacked => Ok(()),
        }
    }

    /// The settings as a replay's header shows them.
    pub(crate) fn describe(&self) -> impl Iterator<Item = (String, String)> + use<> {
        let settings = [
            ("snapshot-rate", self.snapshot_rate.to_string()),
            ("queue", self.queue.to_string()),
            ("redundancy", self.redundancy.to_string()),
            ("predict", self.predict.to_string()),
            ("lag-comp", if self.lag_comp { "on" } else { "off" }.to_owned()),
            ("max-rewind", self.max_rewind.as_millis().to_string()),
            ("enemy-bullets", self.enemy_bullets.to_string()),
        ];
        let bandwidth = (self.bandwidth != Self::default().bandwidth)
            .then(|| ("bandwidth", self.bandwidth.to_string()));
        settings.into_iter().chain(bandwidth).map(|(name, value)| (name.to_owned(), value))
    }

    /// The whole ticks in a span of time.
    pub(crate) fn ticks(&self, span: Duration) -> u32 {
        (span.as_micros() * u128::from(self.tick_rate) / 1_000_000) as u32
    }

    /// The bytes that one snapshot of a client should keep to.
    pub(crate) fn snapshot_allowance(&self) -> usize {
        (u64::from(self.bandwidth) * u64::from(self.snapshot_interval())
            / u64::from(self.tick_rate)) as usize
    }

    /// The ticks from one snapshot to the next.
    pub(crate) fn snapshot_interval(&self) -> u32 {
        ((self.tick_rate + self.snapshot_rate / 2) / self.snapshot_rate).max(1)
    }
}

/// What a server tells a client that it has admitted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ticket {
    /// Who the client plays.
    pub player: PlayerId,
    /// The match.
    pub match_id: MatchId,
    /// The server's settings. A client may choose its own `redundancy` and `enemy_bullets`.
    pub settings: Settings,
}

/// An enum whose variants are named in flags and files.
macro_rules! choice {
    ($(#[$doc:meta])* $type:ident { $($(#[$attr:meta])* $variant:ident = $name:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum $type {
            $($(#[$attr])* #[serde(rename = $name)] $variant,)+
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $name,)+ })
            }
        }

        impl $type {
            pub(crate) const NAMED: &[(&str, Self)] = &[$(($name, Self::$variant)),+];
        }
    };
}

choice! {
    /// What the server does about an input queue that is too long or too short.
    QueuePolicy {
        /// It tells the client to skip a tick or run an extra one.
        #[default]
        Upstream = "upstream",
        /// It merges two inputs when the queue is long, and repeats one when it is empty.
        Downstream = "downstream",
        /// It applies all that has arrived, within a budget of one input a tick over time.
        Drain = "drain",
        /// One input a tick, and no control but a cap of four seconds.
        Fifo = "fifo",
    }
}

choice! {
    /// What a client predicts.
    Prediction {
        /// The player, their shots, and the bodies that they are about to touch.
        #[default]
        Own = "own",
        /// Everything, with the other players' inputs guessed. Shots need no rewind.
        All = "all",
        /// Only the view direction.
        Aim = "aim",
    }
}

choice! {
    /// Where a client draws other players' projectiles.
    BulletDrawing {
        /// They leave the gun, and fly faster until they are where the server will test them.
        #[default]
        CatchUp = "catch-up",
        /// They leave the gun and stay on the interpolated timeline.
        Delay = "delay",
        /// They appear at once where the server will test them.
        Ahead = "ahead",
    }
}

/// Which earlier inputs a packet repeats. It never holds more than 64, or outgrows a datagram.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Redundancy {
    /// All that the server has not acknowledged.
    #[default]
    Unacked,
    /// At most so many of those.
    Fixed(u8),
}

impl fmt::Display for Redundancy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unacked => f.pad("unacked"),
            Self::Fixed(count) => count.fmt(f),
        }
    }
}
