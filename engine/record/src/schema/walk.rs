//! Visits a value word by word, saying what each one is before it is known.
//!
//! That order lets a packet's encoder and its decoder share one walk.

use super::node::{Node, Scalar, Shape};
use super::words::{Cursor, content};
use super::{MAX_BYTES, MAX_WORDS, Schema};

/// What the next word of a value is.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Word {
    /// The same for the same field of every item, and less than [`Schema::field_count`].
    pub field: usize,
    /// `None` for lengths, tags and packed bytes.
    pub(super) scalar: Option<Scalar>,
}

impl Word {
    pub fn is_bool(self) -> bool {
        self.scalar == Some(Scalar::Bool)
    }

    pub fn is_angle(self) -> bool {
        self.scalar == Some(Scalar::Angle)
    }
}

/// Gives the words of a value.
pub trait Walker {
    /// `None` stops the walk.
    fn next(&mut self, kind: Word) -> Option<i64>;

    /// The next words, if it need not be asked for them. Whole items among them are passed over.
    fn known(&self) -> &[i64] {
        &[]
    }

    /// Moves past so many of those.
    fn pass(&mut self, _words: usize) {}
}

impl<F: FnMut(Word) -> Option<i64>> Walker for F {
    fn next(&mut self, kind: Word) -> Option<i64> {
        self(kind)
    }
}

#[doc(hidden)]
impl Schema {
    /// Asks `next` for the words of one value. `None` if it, or a word, says to stop.
    pub fn walk(&self, mut next: impl FnMut(Word) -> Option<i64>) -> Option<()> {
        self.walk_with(&mut next)
    }

    pub fn walk_with(&self, walker: &mut impl Walker) -> Option<()> {
        walk(&self.0.root, walker)
    }

    pub fn field_count(&self) -> usize {
        self.0.root.size
    }
}

#[inline]
fn walk(node: &Node, walker: &mut impl Walker) -> Option<()> {
    match node.shape {
        Shape::Scalar(scalar) => {
            walker.next(Word { field: node.number, scalar: Some(scalar) }).map(drop)
        }
        _ if node.width == Some(0) => Some(()),
        _ => walk_compound(node, walker),
    }
}

fn walk_compound(node: &Node, walker: &mut impl Walker) -> Option<()> {
    let plain = Word { field: node.number, scalar: None };
    let at_most = |most: usize, word: i64| usize::try_from(word).ok().filter(|&n| n <= most);
    let length = |word: i64| at_most(MAX_WORDS, word);
    let packed = match &node.shape {
        Shape::Unit | Shape::Scalar(_) | Shape::Skipped | Shape::Unknown | Shape::Absent => 0,
        Shape::I128 | Shape::U128 => 2,
        Shape::Text | Shape::Bytes => at_most(MAX_BYTES, walker.next(plain)?)?.div_ceil(8),
        Shape::Dynamic { .. } => length(walker.next(plain)?)?,
        Shape::Option(_) | Shape::Enum(_) | Shape::Either(_) => {
            return content(node, walker.next(plain)?)
                .map_or(Some(()), |content| walk(content, walker));
        }
        Shape::List { item, .. } => {
            return walk_items([item], length(walker.next(plain)?)?, walker);
        }
        Shape::Map { key, value, .. } => {
            return walk_items([key, value], length(walker.next(plain)?)?, walker);
        }
        Shape::Tuple(items) => return items.iter().try_for_each(|item| walk(item, walker)),
        Shape::Struct(fields) => {
            return fields.iter().try_for_each(|(_, field)| walk(field, walker));
        }
    };
    (0..packed).try_for_each(|_| walker.next(plain).map(drop))
}

/// So many items, each of which is these `parts`.
fn walk_items<const N: usize>(
    parts: [&Node; N],
    mut left: usize,
    walker: &mut impl Walker,
) -> Option<()> {
    let width: Option<usize> = parts.iter().map(|part| part.width).sum();
    while left > 0 && width != Some(0) {
        let known = walker.known();
        let (items, words) = match width {
            _ if known.is_empty() => (0, 0),
            Some(width) => (left.min(known.len() / width), width * left.min(known.len() / width)),
            None => {
                let mut cursor = Cursor::new(known);
                let ends = (1..=left).map_while(|count| {
                    parts.iter().for_each(|part| _ = cursor.value(part));
                    (!cursor.is_past_end()).then_some((count, cursor.at))
                });
                ends.last().unwrap_or_default()
            }
        };
        if items == 0 {
            parts.iter().try_for_each(|part| walk(part, walker))?;
        }
        walker.pass(words);
        left -= items.max(1);
    }
    Some(())
}
