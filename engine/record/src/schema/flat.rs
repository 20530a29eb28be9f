//! A value as a list of numbers, and the hash of those.
//!
//! A tile map or a blob would take eight times its size as a word for each byte. So the items of a
//! long list of bytes lie apart, as they are, until somebody asks for all the words. A large state from a
//! replay shares its long lists with those of nearby ticks in the same way. Both are a matter of
//! memory alone: equality and the hash go by the words.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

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
            let words = Vec::with_capacity(self.size[0]);
            let bytes = Vec::with_capacity(self.size[1] + size_of::<i64>());
            let mut whole = Buffer { words, bytes, ..Buffer::default() };
            self.folded().unfold(&mut whole);
            whole
        })
    }
}

/// The room in which a value is flattened or unfolded.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct Buffer {
    pub words: Vec<i64>,
    /// The items of the lists that lie apart, end to end.
    pub bytes: Vec<u8>,
    /// In the order of their places.
    pub byte_lists: Vec<ByteList>,
    whole: OnceLock<Box<[i64]>>,
    /// While it is flattened into: how often the words have been other than what serde said, and
    /// how many sets, maps and structs are open whose words may yet be put in order.
    pub(super) detours: u32,
    pub(super) reorderings: u32,
    /// The numbers of the traced fields that serde has left out, each once.
    pub(super) left_out: Vec<usize>,
}

/// A list of bytes whose items are not among the words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteList {
    /// Where its length is, among the words.
    pub at: usize,
    /// Where its items are, among the bytes.
    pub start: usize,
}

/// A value as it lies in memory.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[doc(hidden)]
pub struct FlatRef<'a> {
    pub words: &'a [i64],
    pub bytes: &'a [u8],
    pub byte_lists: &'a [ByteList],
}

impl<'a> FlatRef<'a> {
    #[inline]
    pub fn of(words: &'a [i64]) -> Self {
        Self { words, ..Self::default() }
    }

    /// The items of the list whose length is at `at`, if they lie apart.
    #[inline]
    pub(crate) fn bytes_at(&self, at: usize) -> Option<&'a [u8]> {
        let found = self.byte_lists.binary_search_by_key(&at, |list| list.at).ok()?;
        Some(&self.bytes[self.byte_lists[found].start..][..self.words[at] as usize])
    }

    /// How many words the value has.
    pub(crate) fn len(&self) -> usize {
        self.words.len() + self.bytes.len()
    }

    /// How many words' worth of memory it takes.
    pub fn weight(&self) -> usize {
        self.words.len() + self.bytes.len() / size_of::<i64>()
    }

    /// Shows `visit` all its words in order, a stretch at a time.
    fn stretches(&self, mut visit: impl FnMut(&[i64])) {
        let (mut done, mut room) = (0, [0; 256]);
        for &ByteList { at, start } in self.byte_lists {
            visit(&self.words[std::mem::replace(&mut done, at + 1)..=at]);
            for bytes in self.bytes[start..][..self.words[at] as usize].chunks(room.len()) {
                room.iter_mut().zip(bytes).for_each(|(word, &byte)| *word = byte.into());
                visit(&room[..bytes.len()]);
            }
        }
        visit(&self.words[done..]);
    }

    pub(crate) fn append_to(self, words: &mut Vec<i64>) {
        match self.byte_lists {
            [] => words.extend_from_slice(self.words),
            _ => self.stretches(|stretch| words.extend_from_slice(stretch)),
        }
    }

    pub(super) fn to_words(self) -> Vec<i64> {
        let mut words = Vec::with_capacity(self.len());
        self.append_to(&mut words);
        words
    }

    fn hash(&self) -> u64 {
        let (mut hasher, mut room) = (Xxh3Default::new(), [[0; 8]; 128]);
        self.stretches(|stretch| {
            for words in stretch.chunks(room.len()) {
                room.iter_mut().zip(words).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
                hasher.update(room[..words.len()].as_flattened());
            }
        });
        hasher.digest()
    }
}

pub(super) fn hash_words(words: &[i64]) -> u64 {
    FlatRef::of(words).hash()
}

impl Buffer {
    #[inline]
    pub fn clear(&mut self) {
        self.words.clear();
        self.bytes.clear();
        self.byte_lists.clear();
        self.left_out.clear();
        (self.whole, self.reorderings) = Default::default();
    }

    pub(super) fn detour(&mut self) {
        self.detours = self.detours.wrapping_add(1);
    }

    /// An empty one with as much room, of which the system has already provided what this one uses.
    pub fn alike(&self) -> Self {
        let (mut words, mut bytes) =
            (Vec::with_capacity(self.words.capacity()), Vec::with_capacity(self.bytes.capacity()));
        words.resize(self.words.len(), 1);
        bytes.resize(self.bytes.len(), 1);
        let mut alike =
            Self { words, bytes, byte_lists: self.byte_lists.clone(), ..Self::default() };
        alike.clear();
        alike
    }

    #[inline]
    pub fn stored(&self) -> FlatRef<'_> {
        FlatRef { words: &self.words, bytes: &self.bytes, byte_lists: &self.byte_lists }
    }

    #[inline]
    fn all_words(&self) -> &[i64] {
        match self.byte_lists.is_empty() {
            true => &self.words,
            false => self.whole.get_or_init(|| self.stored().to_words().into()),
        }
    }

    /// Starts a list of `len` bytes, which the caller then appends to `bytes`.
    pub(crate) fn set_apart(&mut self, len: usize) {
        self.byte_lists.push(ByteList { at: self.words.len(), start: self.bytes.len() });
        self.words.push(len as i64);
    }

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
