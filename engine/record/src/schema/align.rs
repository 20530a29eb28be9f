//! Lines up the words of two values, so that a delta sets like against like.

use super::Schema;
use super::node::{Node, Order, Shape};
use super::words::{Cursor, Pairing, content};

/// The next words of a new value, and where an old one has their counterparts.
///
/// A delta is a list of runs plus differences, and needs no schema to apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct WordRun {
    /// `None` for words that are new, and count from zero.
    pub from: Option<usize>,
    pub len: usize,
}

impl Schema {
    /// Replaces `runs` with ones that cover `new`. An empty `old` is no value at all.
    #[doc(hidden)]
    pub fn align(&self, new: &[i64], old: &[i64], runs: &mut Vec<WordRun>) {
        runs.clear();
        let mut aligner = Aligner { new: Cursor::new(new), runs };
        if old.is_empty() {
            aligner.run(None, new.len());
        } else {
            aligner.root(&self.0.root, &mut Cursor::new(old));
        }
    }
}

struct Aligner<'a> {
    new: Cursor<'a>,
    runs: &'a mut Vec<WordRun>,
}

impl Aligner<'_> {
    #[inline]
    fn run(&mut self, from: Option<usize>, len: usize) {
        match self.runs.last_mut() {
            _ if len == 0 => {}
            Some(last) if last.from.map(|start| start + last.len) == from => last.len += len,
            _ => self.runs.push(WordRun { from, len }),
        }
    }

    /// Often the last fields are as they were, and need not be walked.
    fn root(&mut self, node: &Node, old: &mut Cursor<'_>) {
        if node.width.is_some() || node.fields().is_empty() {
            return self.value(node, old);
        }
        for (_, field) in node.fields() {
            if field.width.is_none() && self.new.rest() == old.rest() {
                return self.run(Some(old.at), old.rest().len());
            }
            self.value(field, old);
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
            Shape::Option(_) | Shape::Enum(_) | Shape::Either(_) => {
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

    /// The quick way, for items of one width with a key of one word at most, of which few have
    /// come or moved. If it gives up, it has changed nothing.
    fn uniform(&mut self, node: &Node, old: &mut Cursor<'_>) -> Option<()> {
        const MAX_SEARCHES: usize = 16;
        let (width, key) = uniform_items(node)?;
        let (mut new_end, mut old_end) = (self.new, *old);
        let (items, old_items) = (&new_end.value(node).get(1..)?, &old_end.value(node).get(1..)?);
        let (start, kept, last) = (old.at + 1, self.runs.len(), *self.runs.last()?);
        let (mut done, mut next, mut searches) = (0, 0, 0);
        while done < items.len() {
            let (rest, old_rest) = (&items[done..], &old_items[next..]);
            let pairs = rest.chunks_exact(width).zip(old_rest.chunks_exact(width));
            let alike = width * pairs.take_while(|(a, b)| key.is_none_or(|k| a[k] == b[k])).count();
            self.run(Some(start + next), alike);
            (done, next) = (done + alike, next + alike);
            let (Some(key), Some(item)) = (key, items.get(done..done + width)) else { break };
            searches += 1;
            if searches > MAX_SEARCHES {
                self.runs.truncate(kept - 1);
                self.runs.push(last);
                return None;
            }
            match old_items.chunks_exact(width).position(|old| old[key] == item[key]) {
                Some(found) => next = found * width,
                None => {
                    self.run(None, width);
                    done += width;
                }
            }
        }
        self.run(None, items.len() - done);
        (self.new, *old) = (new_end, old_end);
        Some(())
    }

    fn collection(&mut self, node: &Node, old: &mut Cursor<'_>) {
        self.run(Some(old.at), 1);
        if self.uniform(node, old).is_some() {
            return;
        }
        let (mut old_item, mut new_items) = (*old, self.new);
        let mut pairing = Pairing::new(old.items(node));
        for item in new_items.items(node) {
            let Some((_, counterpart)) = pairing.find(&item) else {
                self.run(None, item.words.len());
                continue;
            };
            if item.words == counterpart.words {
                self.run(Some(counterpart.start), item.words.len());
                continue;
            }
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

/// The width of a collection's items and where in each its key is, if they have one.
fn uniform_items(node: &Node) -> Option<(usize, Option<usize>)> {
    let (width, key) = match &node.shape {
        Shape::List { item, order: Order::Position } => (item.width?, None),
        Shape::List { item, order } => {
            let (before, [(_, id), ..]) = item.fields().split_at_checked(order.id()?)? else {
                return None;
            };
            let offset = before.iter().map(|(_, field)| field.width).sum::<Option<usize>>()?;
            (item.width.filter(|_| id.width == Some(1))?, Some(offset))
        }
        Shape::Map { key, value, .. } if key.width == Some(1) => (1 + value.width?, Some(0)),
        _ => return None,
    };
    (width > 0).then_some((width, key))
}
