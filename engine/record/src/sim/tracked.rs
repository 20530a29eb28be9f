//! A wrapper that has the lines recorded on which a field is changed.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::math::access::{Trail, UNKNOWN};
use crate::schema::digest;

/// A field of the state whose every mutable access is recorded with its line. The replays alone
/// then name the first line at which two machines treated it differently.
///
/// It dereferences to the value, and serialises, hashes, compares and prints just as that does. It
/// needs no debugger and no debug information.
///
/// ```
/// use retick_record::Tracked;
///
/// #[derive(Default, serde::Serialize)]
/// struct World {
///     gold: Tracked<u32>,
///     orders: Tracked<Vec<u8>>,
/// }
///
/// let mut world = World::default();
/// *world.gold += 5;
/// world.orders.push(1);
/// ```
///
/// The line is the one that dereferences it. So let a helper take `&mut T`, and its caller is named.
#[derive(Clone, Copy, Default)]
pub struct Tracked<T> {
    value: T,
    trail: Trail,
}

impl<T> Tracked<T> {
    /// Wraps `value`, which counts as an access.
    #[inline]
    #[track_caller]
    pub fn new(value: T) -> Self {
        let mut trail = Trail::NONE;
        trail.note(|| UNKNOWN);
        Self { value, trail }
    }

    /// The value. This is no method, so that it hides none of the value's own.
    pub fn into_inner(this: Self) -> T {
        this.value
    }
}

impl<T> From<T> for Tracked<T> {
    #[inline]
    #[track_caller]
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T> Deref for Tracked<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Serialize> DerefMut for Tracked<T> {
    #[inline]
    #[track_caller]
    fn deref_mut(&mut self) -> &mut T {
        self.trail.note(|| digest(&self.value));
        &mut self.value
    }
}

impl<T: Serialize> Serialize for Tracked<T> {
    #[inline]
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.trail.serialize(&self.value, || digest(&self.value), out)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Tracked<T> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        T::deserialize(from).map(|value| Self { value, trail: Trail::NONE })
    }
}

impl<T: PartialEq> PartialEq for Tracked<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq> Eq for Tracked<T> {}

impl<T: PartialOrd> PartialOrd for Tracked<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.value.partial_cmp(&other.value)
    }
}

impl<T: Ord> Ord for Tracked<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.value.cmp(&other.value)
    }
}

impl<T: Hash> Hash for Tracked<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.value.hash(hasher);
    }
}

impl<T: fmt::Debug> fmt::Debug for Tracked<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<T: fmt::Display> fmt::Display for Tracked<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}
