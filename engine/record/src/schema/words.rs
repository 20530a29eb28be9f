//! Finding one's way through a flat list of words.

use super::node::{Node, Order, Shape};
use super::{MAX_BYTES, MAX_WORDS, SchemaError};

/// A position in a list of words.
///
/// It reads zeros past the end and caps every length, so no walk panics or
/// runs away on words that belong to another schema. Words from files and
/// packets go through [`check`](super::check::check) first, which makes that an error instead.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    words: &'a [i64],
    pub(super) at: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(words: &'a [i64]) -> Self {
        Self { words, at: 0 }
    }

    #[inline]
    pub(super) fn word(&mut self) -> i64 {
        self.at += 1;
        self.words.get(self.at - 1).copied().unwrap_or(0)
    }

    pub(super) fn wide(&mut self) -> u128 {
        u128::from(self.word() as u64) | u128::from(self.word() as u64) << 64
    }

    #[inline]
    pub(super) fn length(&mut self) -> usize {
        self.word().clamp(0, self.words.len().max(MAX_WORDS) as i64) as usize
    }

    #[inline]
    fn byte_length(&mut self) -> usize {
        self.word().clamp(0, MAX_BYTES as i64) as usize
    }

    #[inline]
    pub(super) fn take(&mut self, count: usize) -> &'a [i64] {
        self.at += count;
        self.since(self.at - count)
    }

    #[inline]
    pub(super) fn since(&self, start: usize) -> &'a [i64] {
        self.words.get(start..self.at.min(self.words.len())).unwrap_or(&[])
    }

    #[inline]
    pub(super) fn rest(&self) -> &'a [i64] {
        self.words.get(self.at..).unwrap_or(&[])
    }

    pub(super) fn is_past_end(&self) -> bool {
        self.at > self.words.len()
    }

    pub(super) fn bytes(&mut self) -> Vec<u8> {
        let length = self.byte_length();
        let words = self.take(length.div_ceil(8));
        words.iter().flat_map(|word| word.to_le_bytes()).take(length).collect()
    }

    /// Moves past one value of `node` and returns its words.
    #[inline]
    pub(super) fn value(&mut self, node: &Node) -> &'a [i64] {
        if let Some(width) = node.width {
            return self.take(width);
        }
        let start = self.at;
        self.skip_varying(node);
        self.since(start)
    }

    fn skip_varying(&mut self, node: &Node) {
        match &node.shape {
            Shape::Text | Shape::Bytes => self.at += self.byte_length().div_ceil(8),
            Shape::Dynamic { .. } => self.at += self.length(),
            Shape::Option(_) | Shape::Enum(_) | Shape::Either(_) => {
                if let Some(content) = content(node, self.word()) {
                    self.value(content);
                }
            }
            Shape::List { item, .. } if let Some(width) = item.width => {
                let length = self.length().saturating_mul(width);
                // Any place past the end will do, and a near one cannot overflow.
                self.at += length.min(self.words.len());
            }
            Shape::List { .. } | Shape::Map { .. } => self.items(node).for_each(drop),
            Shape::Tuple(items) => items.iter().for_each(|item| _ = self.value(item)),
            Shape::Struct(fields) => fields.iter().for_each(|(_, field)| _ = self.value(field)),
            Shape::Scalar(_) | Shape::I128 | Shape::U128 => {}
            Shape::Unit | Shape::Skipped | Shape::Unknown | Shape::Absent => {}
        }
    }

    /// Moves through a list or a map, an item at a time.
    pub(super) fn items<'s>(
        &'s mut self,
        node: &'s Node,
    ) -> impl Iterator<Item = ItemRef<'a>> + 's {
        (0..self.length()).map_while(move |_| self.item(node))
    }

    /// Moves past the next item of the list or the map.
    #[inline(always)]
    pub(super) fn item(&mut self, node: &Node) -> Option<ItemRef<'a>> {
        let start = self.at;
        let key = match &node.shape {
            Shape::Map { key, value, .. } => {
                let key = self.value(key);
                self.value(value);
                Some(key)
            }
            Shape::List { item, order } => {
                let words = self.value(item);
                match *order {
                    Order::Position => None,
                    Order::Id(field) | Order::SetById(field) => {
                        Some(field_words(item, words, field))
                    }
                    Order::Set => Some(words),
                }
            }
            _ => return None,
        };
        (!self.is_past_end()).then(|| ItemRef { start, words: self.since(start), key })
    }
}

/// An item of a list, or an entry of a map with its key in front.
#[derive(Clone, Copy)]
pub(super) struct ItemRef<'a> {
    pub(super) start: usize,
    pub(super) words: &'a [i64],
    /// What pairs it with its other versions, unless its position does.
    pub(super) key: Option<&'a [i64]>,
}

/// Finds for each item of one list its counterpart in another.
pub(super) struct Pairing<'a> {
    items: Vec<ItemRef<'a>>,
    next: usize,
    /// Positions sorted by key, made when a key first fails to be the next one.
    by_key: Vec<usize>,
}

impl<'a> Pairing<'a> {
    pub(super) fn new(items: impl Iterator<Item = ItemRef<'a>>) -> Self {
        Self { items: items.collect(), next: 0, by_key: Vec::new() }
    }

    pub(super) fn find(&mut self, item: &ItemRef<'_>) -> Option<(usize, ItemRef<'a>)> {
        let mut position = self.next;
        if item.key.is_some() && self.items.get(position).map(|next| next.key) != Some(item.key) {
            if self.by_key.is_empty() {
                self.by_key.extend(0..self.items.len());
                self.by_key.sort_by_key(|&i| self.items[i].key);
            }
            let found = self.by_key.binary_search_by_key(&item.key, |&i| self.items[i].key);
            position = self.by_key[found.ok()?];
        }
        self.next = position + 1;
        Some((position, *self.items.get(position)?))
    }
}

/// What follows the tag of an option, an enum or an either.
pub(super) fn content(node: &Node, tag: i64) -> Option<&Node> {
    match &node.shape {
        Shape::Option(content) if tag != 0 => Some(content),
        Shape::Enum(_) => node.variant(tag).map(|(_, content)| content),
        Shape::Either(alternatives) => alternatives.get(usize::try_from(tag).ok()?),
        _ => None,
    }
}

/// Whether the field of a struct whose words start with `first` is not there.
pub(super) fn is_absent(field: &Node, first: Option<&i64>) -> bool {
    match &field.shape {
        Shape::Skipped | Shape::Absent => true,
        Shape::Either(_) => {
            first.and_then(|&tag| content(field, tag)).is_some_and(|node| is_absent(node, None))
        }
        _ => false,
    }
}

/// The words of one field, out of those of its struct.
#[inline(always)]
pub(super) fn field_words<'a>(node: &Node, words: &'a [i64], position: usize) -> &'a [i64] {
    let mut cursor = Cursor::new(words);
    let mut last = &[][..];
    for (_, field) in node.fields().iter().take(position + 1) {
        last = cursor.value(field);
    }
    last
}

/// The words of a text, after its length.
#[inline]
pub fn packed(bytes: &[u8]) -> impl Iterator<Item = i64> {
    let (whole, rest) = bytes.as_chunks();
    let last = rest.iter().rfold(0, |word, &byte| word << 8 | i64::from(byte));
    whole.iter().map(|&word| i64::from_le_bytes(word)).chain((!rest.is_empty()).then_some(last))
}

pub(super) fn push_bytes(out: &mut Vec<i64>, bytes: &[u8]) {
    out.push(bytes.len() as i64);
    out.extend(packed(bytes));
}

/// Puts the items of a map or a set, which `words` start with, in their one order.
pub(super) fn sort_items(node: &Node, words: &mut [i64]) {
    if Cursor::new(words).items(node).is_sorted_by_key(|item| (item.key, item.words)) {
        return;
    }
    let unsorted = words.to_vec();
    let mut items: Vec<_> = Cursor::new(&unsorted).items(node).collect();
    items.sort_unstable_by_key(|item| (item.key, item.words));
    let mut at = 1;
    for item in items {
        words[at..at + item.words.len()].copy_from_slice(item.words);
        at += item.words.len();
    }
}

/// The error for a value that is over the limit. It names the field that holds most of it.
#[cold]
pub(super) fn too_large(node: &Node, words: &[i64]) -> SchemaError {
    let mut cursor = Cursor::new(words);
    if let Shape::Option(_) | Shape::Either(_) = node.shape
        && let Some(inner) = content(node, cursor.word())
    {
        return too_large(inner, cursor.rest());
    }
    let mut fields = node.fields().iter().map(|(name, field)| (name, field, cursor.value(field)));
    match fields.find(|(.., own)| own.len() > words.len() / 2) {
        Some((name, field, own)) => too_large(field, own).in_field(name),
        None => over_limit(),
    }
}

#[cold]
pub(super) fn over_limit() -> SchemaError {
    SchemaError::new(format_args!(
        "a value may have {MAX_WORDS} numbers, and {} MiB in lists of bytes",
        MAX_BYTES >> 20
    ))
}
