//! A value's words as they lie in memory.
//!
//! A tile map or a blob would take eight times its size as a word for each byte. So the items of a
//! long list of bytes lie apart, as they are, until somebody asks for all the words.

use std::sync::OnceLock;

use xxhash_rust::xxh3::Xxh3Default;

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

    pub(super) fn hash(&self) -> u64 {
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

    pub(super) fn with_capacity(words: usize, bytes: usize) -> Self {
        Self {
            words: Vec::with_capacity(words),
            bytes: Vec::with_capacity(bytes),
            ..Self::default()
        }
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
    pub(super) fn all_words(&self) -> &[i64] {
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
}
