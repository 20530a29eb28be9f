//! Codes a text or a list of bytes as edits to the one before.
//!
//! The range code says where they are. What is added to each byte there goes to zstd, which is many
//! times quicker on a large blob, and finds its repeats.

use super::fields::{Done, Literals, misshapen};
use super::tracker::{Tracker, add};
use super::value::Row;
use crate::range::Coder;
use crate::schema::MAX_BYTES;
use crate::schema::shared_list::{BLOCK_BYTES, Reuse};

/// So many equal bytes end an edit.
const MIN_GAP: usize = 8;
/// Equal bytes are passed over so many at once.
const BLOCK: usize = 256;

/// From `from` on, the first stretch in which the two differ.
fn next_edit(old: &[u8], new: &[u8], from: usize) -> Option<(usize, usize)> {
    let blocks = old[from..].chunks(BLOCK).zip(new[from..].chunks(BLOCK));
    let block = from + BLOCK * { blocks }.position(|(old, new)| old != new)?;
    let start = (block..new.len()).find(|&at| old[at] != new[at])?;
    let mut end = start + 1;
    while let Some(at) = (end..new.len().min(end + MIN_GAP)).rfind(|&at| old[at] != new[at]) {
        end = at + 1;
    }
    Some((start, end))
}

impl<C: Coder> Row<'_, '_, C> {
    /// Turns `bytes` into the new ones, which only a writer has beforehand.
    pub(super) fn bytes(
        &mut self,
        field: u32,
        bytes: &mut Vec<u8>,
        new: &[u8],
        tracker: &mut Option<Box<Tracker>>,
    ) -> Done {
        let (edits, coder) = (&mut self.fields.lists(field).edits, &mut *self.coder);
        let len = edits.growth.code_change(coder, bytes.len(), new.len());
        let len = len.filter(|&len| len <= MAX_BYTES).ok_or_else(misshapen)?;
        if len != bytes.len() {
            *tracker = None;
            self.budgets.held.spend(len.saturating_sub(bytes.capacity()) / 8)?;
            self.budgets.work.spend(len / 64)?;
            // What both end in stays at the end, so that an insertion is one edit.
            let alike = bytes.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b);
            let tail = edits.tail.code_size(coder, alike.count()).min(len).min(bytes.len());
            let middle = len.min(bytes.len()) - tail..bytes.len() - tail;
            bytes.reserve_exact(len.saturating_sub(bytes.len()));
            bytes.splice(middle, std::iter::repeat_n(0, len.saturating_sub(bytes.len())));
        }
        let (mut done, mut unchanged) = (0, Vec::new());
        let between = |end: usize, start: usize| {
            let at = end.div_ceil(BLOCK_BYTES);
            Reuse { at, from: at, len: (start / BLOCK_BYTES).saturating_sub(at) }
        };
        loop {
            let edit = C::WRITES.then(|| next_edit(bytes, new, done)).flatten();
            if !coder.answer(&mut edits.has_more[usize::from(done > 0)], edit.is_some()) {
                if let Some(tracker) = tracker {
                    add(&mut unchanged, between(done, len));
                    tracker.follow(&unchanged, len.div_ceil(BLOCK_BYTES));
                }
                return Ok(());
            }
            let (start, end) = edit.unwrap_or((done, done + 1));
            let gap = edits.gaps.code_size(coder, start - done);
            let span = done + gap..done + gap + 1 + edits.lengths.code_size(coder, end - start - 1);
            if tracker.is_some() {
                add(&mut unchanged, between(done, span.start));
            }
            done = span.end;
            let edited = bytes.get_mut(span.clone()).ok_or_else(misshapen)?;
            match self.literals {
                Literals::Written(all) => {
                    all.extend(
                        new[span.clone()]
                            .iter()
                            .zip(&*edited)
                            .map(|(new, old)| new.wrapping_sub(*old)),
                    );
                    edited.copy_from_slice(&new[span]);
                }
                Literals::Unread(rest) => {
                    let added = rest.split_off(..edited.len()).ok_or("a stream is unfinished")?;
                    edited
                        .iter_mut()
                        .zip(added)
                        .for_each(|(byte, added)| *byte = byte.wrapping_add(*added));
                }
            }
        }
    }
}
