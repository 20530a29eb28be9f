//! Hands a large state out without unfolding it: only the changed blocks of its long lists are copied.

use super::item::{Child, Content, Item};
use super::tracker::{Tracker, add};
use crate::replay::bytes::Budget;
use crate::schema::shared_list::{BLOCK_BYTES, Base, Blocks, Packing, Reuse, SharedList};
use crate::schema::{Buffer, Flat, MAX_WORDS, packed};

/// A list with fewer blocks is quicker to copy than to share.
const MIN_BLOCKS: usize = 256;

impl Item {
    pub(super) fn has_long_list(&self) -> bool {
        self.more.iter().flat_map(|more| &more.children).any(|child| child.content.is_long())
    }

    /// The value, unless it has a long list of bytes inside another list, or something is wrong with it.
    pub(super) fn share(&mut self, clock: i64, nodes: &mut Budget) -> Option<Flat> {
        self.advance(clock);
        nodes.spend(self.nodes as usize).ok()?;
        let (mut outline, mut lists, mut done) = (Buffer::default(), Vec::new(), 0);
        for Child { at, content } in &mut self.more.as_mut()?.children {
            outline.words.extend(&self.words[std::mem::replace(&mut done, *at)..*at]);
            match content {
                _ if content.is_long() => {
                    lists.push((outline.words.len(), content.share(clock, nodes)?));
                    outline.words.push(0);
                }
                Content::Bytes(bytes, _) => {
                    outline.words.push(bytes.len() as i64);
                    outline.words.extend(bytes.iter().map(|&byte| i64::from(byte)));
                }
                _ => content.unfold(clock, &mut outline, nodes).ok()?,
            }
        }
        outline.words.extend(&self.words[done..]);
        outline.byte_lists.is_empty().then(|| Flat::with_lists(outline.words, lists))
    }

    fn is_moving(&self) -> bool {
        let has_moving = |child: &Child| match &child.content {
            Content::Items(list) => list.items.iter().any(Self::is_moving),
            _ => false,
        };
        self.more.as_ref().is_some_and(|more| {
            more.cells.iter().any(|cell| cell.rate != 0) || more.children.iter().any(has_moving)
        })
    }
}

impl Content {
    fn is_long(&self) -> bool {
        match self {
            Self::Text(_) => false,
            Self::Bytes(bytes, _) => bytes.len() >= MIN_BLOCKS * BLOCK_BYTES,
            Self::Items(list) => list.items.len() >= MIN_BLOCKS && !list.is_dynamic,
        }
    }

    fn share(&mut self, clock: i64, nodes: &mut Budget) -> Option<SharedList> {
        let (count, packing, len, tracker) = match self {
            Self::Text(_) => return None,
            Self::Bytes(bytes, tracker) => {
                (bytes.len(), Packing::Bytes, bytes.len().div_ceil(BLOCK_BYTES), tracker)
            }
            Self::Items(list) => {
                nodes.spend(list.count).ok()?;
                (list.count, Packing::Items(list.per_block()), list.items.len(), &mut list.tracker)
            }
        };
        // A new base costs about what copying its blocks twice does.
        let mut tracker = match tracker.take().filter(|tracker| tracker.copied < 2 * len) {
            Some(tracker) => tracker,
            None => self.copy_whole(len, clock, Budget(nodes.0))?.into(),
        };
        let ends = [0].into_iter().chain(tracker.reused.iter().map(|run| run.at + run.len));
        let starts = tracker.reused.iter().map(|run| run.at).chain([len]);
        let mut rest = Budget(nodes.0);
        let own =
            self.copy(ends.zip(starts).flat_map(|(end, start)| end..start), clock, &mut rest)?;
        nodes.spend(tracker.nodes.max(nodes.0 - rest.0)).ok()?;
        tracker.copied += own.ends.len().saturating_sub(tracker.moving);
        let (base, reused) = (tracker.base.clone(), tracker.reused.clone());
        match self {
            Self::Items(list) => list.tracker = Some(tracker),
            Self::Bytes(_, place) => *place = Some(tracker),
            Self::Text(_) => {}
        }
        Some(SharedList { count, packing, base, reused, own })
    }

    fn copy_whole(&mut self, len: usize, clock: i64, mut nodes: Budget) -> Option<Tracker> {
        let (before, mut reused, mut moving) = (nodes.0, Vec::new(), 0);
        let base = Base::new(self.copy(0..len, clock, &mut nodes)?);
        for at in 0..len - 1 {
            match self {
                Self::Items(list) if list.items[at].is_moving() => moving += 1,
                _ => add(&mut reused, Reuse { at, from: at, len: 1 }),
            }
        }
        Some(Tracker { base, reused, nodes: before - nodes.0, moving, copied: 0 })
    }

    fn copy(
        &mut self,
        positions: impl Iterator<Item = usize> + Clone,
        clock: i64,
        nodes: &mut Budget,
    ) -> Option<Blocks> {
        let (mut out, mut ends) = (Buffer::default(), Vec::new());
        let count = positions.clone().count();
        ends.reserve_exact(count);
        for position in positions {
            // Blocks are much alike, so the first says how much room all need.
            if ends.len() == 1 {
                out.words.reserve(count.saturating_mul(out.words.len()).min(MAX_WORDS));
            }
            match self {
                Self::Items(list) => {
                    let (start, size) = (out.words.len(), list.per_block());
                    list.items[position].unfold(clock, &mut out, nodes).ok()?;
                    let items = size.min(list.count - position * size);
                    let fits =
                        list.width.is_none_or(|width| out.words.len() - start == items * width);
                    (fits && out.byte_lists.is_empty()).then_some(())?;
                }
                Self::Text(bytes) | Self::Bytes(bytes, _) => {
                    out.words.extend(packed(bytes.chunks(BLOCK_BYTES).nth(position)?));
                }
            }
            ends.push(out.words.len().try_into().ok()?);
        }
        out.words.shrink_to_fit();
        Some(Blocks { words: out.words, ends })
    }
}
