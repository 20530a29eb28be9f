//! Defines `Tick`, the unit of simulation time.

use std::fmt;
use std::ops::{Add, RangeInclusive, Sub};

use serde::{Deserialize, Serialize};

/// The number of a step, and of the state it gives. Every tick is a server tick.
///
/// Arithmetic saturates. At 60 a second the numbers last for two years.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Tick(pub u32);

impl Tick {
    /// How many ticks this one is past `earlier`, or 0 if it is not.
    pub const fn since(self, earlier: Self) -> u32 {
        self.0.saturating_sub(earlier.0)
    }
}

/// `tick 3`, or `ticks 3 to 9`.
pub fn span(from: Tick, to: Tick) -> String {
    if from == to { format!("tick {from}") } else { format!("ticks {from} to {to}") }
}

/// The shortest range that holds both.
pub fn hull(one: RangeInclusive<Tick>, other: RangeInclusive<Tick>) -> RangeInclusive<Tick> {
    *one.start().min(other.start())..=*one.end().max(other.end())
}

impl Add<u32> for Tick {
    type Output = Self;

    fn add(self, ticks: u32) -> Self {
        Self(self.0.saturating_add(ticks))
    }
}

impl Sub<u32> for Tick {
    type Output = Self;

    fn sub(self, ticks: u32) -> Self {
        Self(self.0.saturating_sub(ticks))
    }
}

impl fmt::Display for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
