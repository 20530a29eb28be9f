//! Decides whether words from a file or a packet are a value of their schema.

use super::node::{Node, Scalar, Shape};
use super::words::{Cursor, content};
use super::{MAX_BYTES, MAX_WORDS, SchemaError, dynamic};

/// Checks that `words` hold exactly one value of `node`, of a bounded number of fields.
pub(super) fn check(node: &Node, words: &[i64]) -> Result<(), SchemaError> {
    let mut checker = Checker { cursor: Cursor::new(words), budget: 4 * words.len().max(1 << 20) };
    match checker.value(node) {
        Some(()) if checker.cursor.at == words.len() => Ok(()),
        _ => Err(SchemaError::new("a value does not have the shape of its schema")),
    }
}

struct Checker<'a> {
    cursor: Cursor<'a>,
    /// How many more fields there may be. Those without words cost memory too, once unfolded.
    budget: usize,
}

impl Checker<'_> {
    #[inline]
    fn value(&mut self, node: &Node) -> Option<()> {
        let (Some(bounds), Some(width)) = (&node.bounds, node.width) else {
            self.budget = self.budget.checked_sub(1)?;
            return self.compound(node).filter(|()| !self.cursor.is_past_end());
        };
        self.budget = self.budget.checked_sub(bounds.fields)?;
        let words = self.cursor.take(width);
        (words.len() == width && bounds.most.iter().all(|&(at, most)| words[at] as u64 <= most))
            .then_some(())
    }

    fn compound(&mut self, node: &Node) -> Option<()> {
        match &node.shape {
            Shape::Unit | Shape::Skipped | Shape::Absent => {}
            Shape::Unknown => return None,
            &Shape::Scalar(scalar) => is_in_range(scalar, self.cursor.word()).then_some(())?,
            Shape::I128 | Shape::U128 => self.cursor.at += 2,
            Shape::Text | Shape::Bytes => {
                let length = self.length(MAX_BYTES)?;
                let last = self.cursor.take(length.div_ceil(8)).last().copied().unwrap_or(0);
                let has_padding = length % 8 != 0;
                (!has_padding || last >> (length % 8 * 8) == 0).then_some(())?;
            }
            Shape::Dynamic { .. } => {
                let length = self.length(MAX_WORDS)?;
                dynamic::decode(self.cursor.take(length)).ok()?;
            }
            Shape::Option(item) => (0..self.length(1)?).try_for_each(|_| self.value(item))?,
            Shape::Enum(_) | Shape::Either(_) => {
                let tag = self.cursor.word();
                self.value(content(node, tag)?)?;
            }
            // Any words are such items.
            Shape::List { item, .. }
                if let (Some(bounds), Some(width)) = (&item.bounds, item.width)
                    && bounds.most.is_empty() =>
            {
                let length = self.length(MAX_WORDS)?;
                self.budget = self.budget.checked_sub(length.checked_mul(bounds.fields)?)?;
                self.cursor.at +=
                    length.checked_mul(width).filter(|&words| words <= self.cursor.rest().len())?;
            }
            Shape::List { item, .. } => {
                (0..self.length(MAX_WORDS)?).try_for_each(|_| self.value(item))?;
            }
            Shape::Map { key, value, .. } => (0..self.length(MAX_WORDS)?)
                .try_for_each(|_| self.value(key).and_then(|()| self.value(value)))?,
            Shape::Tuple(items) => items.iter().try_for_each(|item| self.value(item))?,
            Shape::Struct(fields) => fields.iter().try_for_each(|(_, field)| self.value(field))?,
        }
        Some(())
    }

    fn length(&mut self, most: usize) -> Option<usize> {
        usize::try_from(self.cursor.word()).ok().filter(|&length| length <= most)
    }
}

fn is_in_range(scalar: Scalar, word: i64) -> bool {
    scalar.most().is_none_or(|most| word as u64 <= most)
        && (scalar != Scalar::Char || char::from_u32(word as u32).is_some())
}
