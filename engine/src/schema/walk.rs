//! Visits a value word by word, saying what each one is before it is known.
//!
//! That order lets a packet's encoder and its decoder share one walk.

use super::node::{Node, Scalar, Shape};
use super::words::content;
use super::{MAX_BYTES, MAX_WORDS, Schema};

/// What the next word of a value is.
#[derive(Clone, Copy)]
pub(crate) struct Word {
    /// The same for the same field of every item, and less than [`Schema::field_count`].
    pub(crate) field: usize,
    /// `None` for lengths, tags and packed bytes.
    pub(super) scalar: Option<Scalar>,
}

impl Word {
    pub(crate) fn is_bool(self) -> bool {
        self.scalar == Some(Scalar::Bool)
    }

    pub(crate) fn is_angle(self) -> bool {
        self.scalar == Some(Scalar::Angle)
    }
}

impl Schema {
    /// Asks `next` for the words of one value. `None` if it, or a word, says to stop.
    pub(crate) fn walk(&self, mut next: impl FnMut(Word) -> Option<i64>) -> Option<()> {
        walk(&self.0.root, &mut next)
    }

    pub(crate) fn field_count(&self) -> usize {
        self.0.root.size
    }
}

#[inline]
pub(super) fn walk(node: &Node, next: &mut impl FnMut(Word) -> Option<i64>) -> Option<()> {
    match node.shape {
        Shape::Scalar(scalar) => next(Word { field: node.number, scalar: Some(scalar) }).map(drop),
        _ if node.width == Some(0) => Some(()),
        _ => walk_compound(node, next),
    }
}

fn walk_compound(node: &Node, next: &mut impl FnMut(Word) -> Option<i64>) -> Option<()> {
    let plain = Word { field: node.number, scalar: None };
    let at_most = |most: usize, word: i64| usize::try_from(word).ok().filter(|&n| n <= most);
    let length = |word: i64| at_most(MAX_WORDS, word);
    let packed = match &node.shape {
        Shape::Unit | Shape::Scalar(_) | Shape::Skipped | Shape::Unknown | Shape::Absent => 0,
        Shape::I128 | Shape::U128 => 2,
        Shape::Text | Shape::Bytes => at_most(MAX_BYTES, next(plain)?)?.div_ceil(8),
        Shape::Dynamic { .. } => length(next(plain)?)?,
        Shape::Option(_) | Shape::Enum(_) | Shape::Either(_) => {
            return content(node, next(plain)?).map_or(Some(()), |content| walk(content, next));
        }
        Shape::List { item, .. } => {
            let length = length(next(plain)?)?;
            let length = if item.width == Some(0) { 0 } else { length };
            return (0..length).try_for_each(|_| walk(item, next));
        }
        Shape::Map { key, value } => {
            let length = length(next(plain)?)?;
            let length = if (key.width, value.width) == (Some(0), Some(0)) { 0 } else { length };
            return (0..length).try_for_each(|_| walk(key, next).and_then(|()| walk(value, next)));
        }
        Shape::Tuple(items) => return items.iter().try_for_each(|item| walk(item, next)),
        Shape::Struct(fields) => return fields.iter().try_for_each(|(_, field)| walk(field, next)),
    };
    (0..packed).try_for_each(|_| next(plain).map(drop))
}
