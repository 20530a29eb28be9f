//! A value as a list of numbers, and the hash of those.
//!
//! Long lists of bytes lie apart from the words, and a large state from a replay shares its long lists
//! with those of nearby ticks. Both are a matter of memory alone: equality and the hash go by the words.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::buffer::{Buffer, FlatRef};
use super::folded::Folded;
use super::shared_list::{Packing, SharedList};

/// A value as a list of numbers, which its [`Schema`](super::Schema) can read. Clones are cheap.
#[derive(Clone)]
pub struct Flat(Held);

#[derive(Clone)]
enum Held {
    Words(Arc<[i64]>),
    Buffer(Arc<Buffer>),
    Sparse(Arc<Sparse>),
}

/// A value with shared lists.
pub(super) struct Sparse {
    /// The value with those lists empty.
    pub(super) outline: Vec<i64>,
    /// Each with the place of its length in the outline, in their order.
    pub(super) lists: Vec<(usize, SharedList)>,
    /// As [`Flat::size`].
    size: [usize; 2],
    whole: OnceLock<Buffer>,
}

impl Sparse {
    pub(super) fn folded(&self) -> Folded<'_> {
        Folded { words: &self.outline, start: 0, lists: &self.lists }
    }

    fn whole(&self) -> &Buffer {
        self.whole.get_or_init(|| {
            let mut whole = Buffer::with_capacity(self.size[0], self.size[1] + size_of::<i64>());
            self.folded().unfold(&mut whole);
            whole
        })
    }
}

impl Buffer {
    /// A copy of the value in it.
    pub(crate) fn to_flat(&self) -> Flat {
        match self.byte_lists.is_empty() {
            true => Flat::from(&self.words[..]),
            false => Flat::sharing(Arc::new(self.clone())),
        }
    }
}

impl Flat {
    /// A hash of the value that is the same on every platform and in every release.
    pub fn hash(&self) -> StateHash {
        StateHash(self.stored().hash())
    }

    #[inline]
    #[doc(hidden)]
    pub fn words(&self) -> &[i64] {
        match &self.0 {
            Held::Words(words) => words,
            Held::Buffer(buffer) => buffer.all_words(),
            Held::Sparse(sparse) => sparse.whole().all_words(),
        }
    }

    #[inline]
    #[doc(hidden)]
    pub fn stored(&self) -> FlatRef<'_> {
        match &self.0 {
            Held::Words(words) => FlatRef::of(words),
            Held::Buffer(buffer) => buffer.stored(),
            Held::Sparse(sparse) => sparse.whole().stored(),
        }
    }

    #[inline]
    pub(super) fn sparse(&self) -> Option<&Sparse> {
        if let Held::Sparse(sparse) = &self.0 { Some(sparse) } else { None }
    }

    /// How many words it has besides its long lists of bytes, and how many bytes those have.
    #[inline]
    pub(crate) fn size(&self) -> [usize; 2] {
        let of = |FlatRef { words, bytes, .. }: FlatRef<'_>| [words.len(), bytes.len()];
        self.sparse().map_or_else(|| of(self.stored()), |sparse| sparse.size)
    }

    /// How many of its words are in no base.
    #[cfg(test)]
    pub(crate) fn copied_words(&self) -> usize {
        let own =
            |it: &Sparse| it.lists.iter().map(|(_, list)| list.own.words.len()).sum::<usize>();
        self.sparse().map_or(self.len(), |sparse| sparse.outline.len() + own(sparse))
    }

    /// How many words' worth of memory it takes at most.
    #[doc(hidden)]
    pub fn weight(&self) -> usize {
        let [words, bytes] = self.size();
        words + bytes / size_of::<i64>()
    }

    /// The value that has `lists` in place of some empty ones of `outline`.
    pub(crate) fn with_lists(outline: Vec<i64>, lists: Vec<(usize, SharedList)>) -> Self {
        let mut size = [outline.len(), 0];
        for (_, list) in &lists {
            match list.packing {
                Packing::Items(_) => size[0] += list.stretches().map(<[_]>::len).sum::<usize>(),
                Packing::Bytes => size[1] += list.count,
            }
        }
        Self(Held::Sparse(Arc::new(Sparse { outline, lists, size, whole: OnceLock::new() })))
    }

    /// How many words it has.
    #[doc(hidden)]
    #[expect(clippy::len_without_is_empty, reason = "a value is no collection")]
    pub fn len(&self) -> usize {
        self.size().iter().sum()
    }

    #[doc(hidden)]
    pub fn from(words: impl Into<Arc<[i64]>>) -> Self {
        Self(Held::Words(words.into()))
    }

    /// The value in `buffer`, which its owner can use again when this and its clones are gone.
    #[doc(hidden)]
    pub fn sharing(buffer: Arc<Buffer>) -> Self {
        Self(Held::Buffer(buffer))
    }
}

impl Default for Flat {
    fn default() -> Self {
        Self(Held::Words(Arc::default()))
    }
}

impl PartialEq for Flat {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let both = self.sparse().zip(other.sparse());
        if let Some(is_equal) = both.and_then(|(one, two)| one.folded().equals(two.folded())) {
            return is_equal;
        } else if self.len() != other.len() {
            return false;
        }
        let (one, two) = (self.stored(), other.stored());
        if one.byte_lists == two.byte_lists {
            return std::ptr::eq(one.words, two.words) && one.bytes.is_empty() || one == two;
        }
        self.words() == other.words()
    }
}

impl Eq for Flat {}

impl Serialize for Flat {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.words().serialize(out)
    }
}

impl<'de> Deserialize<'de> for Flat {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Vec::<i64>::deserialize(from).map(Self::from)
    }
}

impl fmt::Debug for Flat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Flat({} words, {})", self.len(), self.hash())
    }
}

/// The XXH3 hash of a value's words. It prints, and serialises, as 16 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StateHash(u64);

impl StateHash {
    /// The hash as a number.
    pub const fn to_bits(self) -> u64 {
        self.0
    }
}

impl fmt::Display for StateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Serialize for StateHash {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}
