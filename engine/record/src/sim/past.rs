//! Keeps past states for lag compensation, and interpolates between two of them.

use std::collections::VecDeque;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Tick;
use crate::math::{Angle, Fx, Fx64, Quat, Vec2, Vec3, WideVec3};

/// The moment that a screen showed: two snapshots, and how far between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ViewTime {
    /// The earlier snapshot.
    pub from: Tick,
    /// The later one, or the same.
    pub to: Tick,
    /// The way from one to the other, in 256ths.
    pub fraction: u8,
}

impl ViewTime {
    /// Subticks to a tick.
    #[doc(hidden)]
    pub const SUBTICKS: i64 = 256;

    /// Exactly the state of `tick`.
    pub const fn at(tick: Tick) -> Self {
        Self { from: tick, to: tick, fraction: 0 }
    }

    /// `fraction` 256ths of the way between two states.
    pub const fn between(from: Tick, to: Tick, fraction: u8) -> Self {
        Self { from, to, fraction }
    }

    /// The fraction as a number from 0 up to 1.
    pub const fn weight(self) -> Fx {
        Fx::from_bits((self.fraction as i32) << 8)
    }

    /// The moment in ticks, for display.
    #[expect(clippy::float_arithmetic, reason = "presentation only")]
    pub fn to_f64(self) -> f64 {
        self.subticks() as f64 / Self::SUBTICKS as f64
    }

    #[doc(hidden)]
    pub fn subticks(self) -> i64 {
        i64::from(self.from.0) * Self::SUBTICKS
            + i64::from(self.to.since(self.from)) * i64::from(self.fraction)
    }
}

impl fmt::Display for ViewTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2}", self.to_f64())
    }
}

/// A value that can be interpolated.
pub trait Blend {
    /// The value `fraction` of the way from `self` to `to`.
    #[must_use]
    fn blend(&self, to: &Self, fraction: Fx) -> Self;
}

macro_rules! blend_by_lerp {
    ($($type:ty),+) => {$(
        impl Blend for $type {
            #[inline]
            fn blend(&self, to: &Self, fraction: Fx) -> Self {
                self.lerp(*to, fraction)
            }
        }
    )+};
}

blend_by_lerp!(Fx, Fx64, Vec2, Vec3, WideVec3, Angle, Quat);

/// The world as a player saw it, read-only.
///
/// It follows the rule by which clients draw: numbers and angles are
/// interpolated, and all else is as in the earlier state.
#[derive(Debug)]
pub struct Seen<'a, S> {
    /// The earlier state, which decides what exists.
    pub from: &'a S,
    /// The later state.
    pub to: &'a S,
    /// The way from one to the other.
    pub fraction: Fx,
}

impl<S> Clone for Seen<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Seen<'_, S> {}

impl<'a, S> Seen<'a, S> {
    /// One entity as it was drawn, given a way to `find` it in a state and to
    /// read its [life](super::Hints::life). If it is gone or in another life
    /// by the later state, it stays where it was.
    pub fn entity<T: Blend + Clone + 'a, L: PartialEq>(
        &self,
        find: impl Fn(&'a S) -> Option<&'a T>,
        life: impl Fn(&T) -> L,
    ) -> Option<T> {
        let from = find(self.from)?;
        Some(match find(self.to) {
            Some(to) if life(from) == life(to) => from.blend(to, self.fraction),
            _ => from.clone(),
        })
    }
}

/// Recent states by tick, such as every one on a server, or the snapshots on a client.
#[derive(Debug)]
#[doc(hidden)]
pub struct Past<S>(VecDeque<(Tick, S)>);

impl<S> Default for Past<S> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<S> Past<S> {
    pub fn insert(&mut self, tick: Tick, state: S) {
        if self.0.back().is_none_or(|(newest, _)| *newest < tick) {
            return self.0.push_back((tick, state));
        }
        match self.0.binary_search_by_key(&tick, |(tick, _)| *tick) {
            Ok(position) => self.0[position].1 = state,
            Err(position) => self.0.insert(position, (tick, state)),
        }
    }

    pub fn forget_before(&mut self, oldest: Tick) {
        while self.0.pop_front_if(|(tick, _)| *tick < oldest).is_some() {}
    }

    pub fn retain(&mut self, keep: impl Fn(Tick) -> bool) {
        self.0.retain(|(tick, _)| keep(*tick));
    }

    pub fn get(&self, tick: Tick) -> Option<&S> {
        // A server has every tick, so there the distance from the oldest is the position.
        let distance = tick.since(self.0.front()?.0) as usize;
        let position = match self.0.get(distance) {
            Some((found, _)) if *found == tick => distance,
            _ => self.0.binary_search_by_key(&tick, |(tick, _)| *tick).ok()?,
        };
        Some(&self.0[position].1)
    }

    /// Oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Tick, &S)> {
        self.0.iter().map(|(tick, state)| (*tick, state))
    }

    pub fn newest(&self) -> Option<(Tick, &S)> {
        self.iter().next_back()
    }

    pub fn seen(&self, view: ViewTime) -> Option<Seen<'_, S>> {
        Some(Seen { from: self.get(view.from)?, to: self.get(view.to)?, fraction: view.weight() })
    }
}
