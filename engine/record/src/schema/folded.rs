//! Reads a part of a large state while its long lists stay shared with those of nearby ticks.

use std::ops::ControlFlow;

use super::buffer::Buffer;
use super::shared_list::{Packing, SharedList};

/// A value, or a field of one, in whose words the shared lists are empty.
#[derive(Clone, Copy)]
pub(super) struct Folded<'a> {
    pub(super) words: &'a [i64],
    /// Where those start in the whole value's outline.
    pub(super) start: usize,
    /// Each with the place of its length in that outline, in their order.
    pub(super) lists: &'a [(usize, SharedList)],
}

impl<'a> Folded<'a> {
    /// The part that `words` are, if they lie among these and have a shared list.
    pub(super) fn part(self, words: &'a [i64]) -> Option<Self> {
        let start = self.start + self.words.element_offset(words.first()?)?;
        let [first, end] =
            [start, start + words.len()].map(|at| self.lists.partition_point(|list| list.0 < at));
        (first < end).then(|| Self { words, start, lists: &self.lists[first..end] })
    }

    /// The shared list whose length is the first of `words`.
    pub(super) fn list(self, words: &'a [i64]) -> Option<&'a SharedList> {
        Some(&self.part(words.get(..1)?)?.lists[0].1)
    }

    pub(super) fn unfold(self, out: &mut Buffer) {
        let mut done = 0;
        for (at, list) in self.lists {
            let at = at - self.start;
            out.words.extend(&self.words[std::mem::replace(&mut done, at + 1)..at]);
            if list.packing == Packing::Bytes {
                let end = out.bytes.len() + list.count;
                out.set_apart(list.count);
                for words in list.stretches() {
                    out.bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
                }
                out.bytes.truncate(end);
            } else {
                out.words.push(list.count as i64);
                list.stretches().for_each(|words| out.words.extend_from_slice(words));
            }
        }
        out.words.extend(&self.words[done..]);
    }

    /// Whether the two are equal, if they share the same lists.
    pub(super) fn equals(self, other: Self) -> Option<bool> {
        let layout =
            |it: Self| it.lists.iter().map(move |(at, list)| (at - it.start, list.packing));
        layout(self).eq(layout(other)).then(|| {
            let stop = &mut |_| ControlFlow::Break(());
            let mut lists = self.lists.iter().zip(other.lists);
            self.words == other.words
                && lists.all(|((_, one), (_, two))| one.visit_unequal(two, stop).is_continue())
        })
    }
}
