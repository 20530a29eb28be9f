//! Lines up the words of two values, so that a delta sets like against like.

use super::Schema;
use super::node::{Node, Shape};
use super::words::{Cursor, Pairing, content};

/// The next words of a new value, and where an old one has their counterparts.
///
/// A delta is a list of runs plus differences, and needs no schema to apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    /// `None` for words that are new, and count from zero.
    pub(crate) from: Option<usize>,
    pub(crate) len: usize,
}

impl Run {
    /// Appends the counterparts to `out`, or fails if `old` does not have them.
    pub(crate) fn gather<T: Copy + Default>(self, old: &[T], out: &mut Vec<T>) -> Option<()> {
        match self.from {
            Some(from) => out.extend(old.get(from..from.checked_add(self.len)?)?),
            None => out.resize(out.len() + self.len, T::default()),
        }
        Some(())
    }
}

impl Schema {
    /// Replaces `runs` with ones that cover `new`. An empty `old` is no value at all.
    pub(crate) fn align(&self, new: &[i64], old: &[i64], runs: &mut Vec<Run>) {
        runs.clear();
        let mut aligner = Aligner { new: Cursor::new(new), runs };
        if old.is_empty() {
            aligner.run(None, new.len());
        } else {
            aligner.value(&self.0.root, &mut Cursor::new(old));
        }
    }
}

struct Aligner<'a> {
    new: Cursor<'a>,
    runs: &'a mut Vec<Run>,
}

impl Aligner<'_> {
    #[inline]
    fn run(&mut self, from: Option<usize>, len: usize) {
        match self.runs.last_mut() {
            _ if len == 0 => {}
            Some(last) if last.from.map(|start| start + last.len) == from => last.len += len,
            _ => self.runs.push(Run { from, len }),
        }
    }

    #[inline]
    fn value(&mut self, node: &Node, old: &mut Cursor<'_>) {
        match node.width {
            Some(width) => {
                self.run(Some(old.at), width);
                self.new.at += width;
                old.at += width;
            }
            None => self.varying(node, old),
        }
    }

    fn varying(&mut self, node: &Node, old: &mut Cursor<'_>) {
        let start = old.at;
        match &node.shape {
            Shape::Struct(fields) => fields.iter().for_each(|(_, field)| self.value(field, old)),
            Shape::Tuple(items) => items.iter().for_each(|item| self.value(item, old)),
            Shape::Option(_) | Shape::Enum(_) => {
                self.run(Some(start), 1);
                let (tag, old_tag) = (self.new.word(), old.word());
                match content(node, tag) {
                    Some(content) if tag == old_tag => self.value(content, old),
                    new_content => {
                        let len = new_content.map_or(0, |content| self.new.value(content).len());
                        self.run(None, len);
                        content(node, old_tag).map(|content| old.value(content));
                    }
                }
            }
            Shape::List { .. } | Shape::Map { .. } => self.collection(node, old),
            _ => {
                let (len, old_len) = (self.new.value(node).len(), old.value(node).len());
                self.run(Some(start), len.min(old_len));
                self.run(None, len.saturating_sub(old_len));
            }
        }
    }

    fn collection(&mut self, node: &Node, old: &mut Cursor<'_>) {
        self.run(Some(old.at), 1);
        let (mut old_item, mut new_items) = (*old, self.new);
        let mut pairing = Pairing::new(old.items(node));
        for item in new_items.items(node) {
            let Some((_, counterpart)) = pairing.find(&item) else {
                self.run(None, item.words.len());
                continue;
            };
            (self.new.at, old_item.at) = (item.start, counterpart.start);
            if let Shape::Map { key, .. } = &node.shape {
                self.value(key, &mut old_item);
            }
            if let Shape::List { item, .. } | Shape::Map { value: item, .. } = &node.shape {
                self.value(item, &mut old_item);
            }
        }
        self.new = new_items;
    }
}
