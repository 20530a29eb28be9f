//! A long list that shares most of its memory with the same list on nearby ticks.
//!
//! It is a row of *blocks*: items, or runs of plain numbers or bytes. Most are those of a *base*, a
//! copy of the whole list from an earlier tick, and only the rest are its own. Two bases remember
//! where they have been found equal, so comparing two machines' lists costs what changed in them.

use std::ops::{ControlFlow, Range};
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};

use rangemap::RangeMap;

/// How many bytes make a block.
pub(crate) const BLOCK_BYTES: usize = 64;
/// With how many others a base remembers its comparison.
const MAX_PARTNERS: usize = 4;

/// Blocks of words, end to end.
#[derive(Default)]
pub(crate) struct Blocks {
    pub(crate) words: Vec<i64>,
    /// Where each ends.
    pub(crate) ends: Vec<u32>,
}

impl Blocks {
    #[inline]
    fn get(&self, blocks: Range<usize>) -> &[i64] {
        let end = |count: usize| count.checked_sub(1).map_or(0, |last| self.ends[last] as usize);
        &self.words[end(blocks.start)..end(blocks.end)]
    }
}

pub(crate) struct Base {
    blocks: Blocks,
    equal: Mutex<Vec<Partner>>,
}

/// Another base, the blocks of this one that it has too, and how much further on it has them.
type Partner = (Weak<Base>, RangeMap<usize, isize>);

impl Base {
    pub(crate) fn new(blocks: Blocks) -> Arc<Self> {
        Arc::new(Self { blocks, equal: Mutex::default() })
    }
}

/// So many blocks, from position `at` on, are those of an earlier list from `from` on.
#[derive(Clone, Copy)]
pub(crate) struct Reuse {
    pub(crate) at: usize,
    pub(crate) from: usize,
    pub(crate) len: usize,
}

/// What a block holds. The last may have less.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Packing {
    Items(usize),
    /// Eight to a word.
    Bytes,
}

pub(crate) struct SharedList {
    /// How many items it has.
    pub(crate) count: usize,
    pub(crate) packing: Packing,
    pub(crate) base: Arc<Base>,
    /// In the order of their positions. The last block is never among them.
    pub(crate) reused: Vec<Reuse>,
    /// The other blocks, in order.
    pub(crate) own: Blocks,
}

/// Blocks that lie side by side in a list, and in its memory too.
#[derive(Clone, Copy)]
struct Segment<'a> {
    blocks: &'a Blocks,
    is_base: bool,
    start: usize,
    len: usize,
}

impl<'a> Segment<'a> {
    #[inline]
    fn block(&self, offset: usize) -> &'a [i64] {
        self.blocks.get(self.start + offset..self.start + offset + 1)
    }

    fn after(self, count: usize) -> Option<Self> {
        let len = self.len.checked_sub(count).filter(|&len| len > 0)?;
        Some(Self { start: self.start + count, len, ..self })
    }
}

impl SharedList {
    pub(super) fn items_per_block(&self) -> usize {
        if let Packing::Items(count) = self.packing { count } else { BLOCK_BYTES }
    }

    fn block_count(&self) -> usize {
        self.count.div_ceil(self.items_per_block())
    }

    fn segments(&self) -> impl Iterator<Item = Segment<'_>> {
        let (mut reused, mut position, mut own) = (&self.reused[..], 0, 0);
        let end = self.block_count();
        std::iter::from_fn(move || {
            let segment = match reused.first().map_or(end, |next| next.at) - position {
                0 => {
                    let &Reuse { from, len, .. } = reused.split_off_first()?;
                    Segment { blocks: &self.base.blocks, is_base: true, start: from, len }
                }
                len => {
                    own += len;
                    Segment { blocks: &self.own, is_base: false, start: own - len, len }
                }
            };
            position += segment.len;
            Some(segment)
        })
    }

    /// The words of all its blocks, a stretch at a time.
    pub(super) fn stretches(&self) -> impl Iterator<Item = &[i64]> {
        self.segments().map(|Segment { blocks, start, len, .. }| blocks.get(start..start + len))
    }

    /// Stretches of whole items, in which a byte too is a word.
    pub(super) fn item_words(&self) -> Box<dyn Iterator<Item = &[i64]> + '_> {
        static WORDS: LazyLock<[i64; 256]> = LazyLock::new(|| std::array::from_fn(|it| it as i64));
        let bytes = self.stretches().flatten().flat_map(|word| word.to_le_bytes()).take(self.count);
        match self.packing {
            Packing::Items(_) => Box::new(self.stretches()),
            Packing::Bytes => Box::new(bytes.map(|it| &WORDS[usize::from(it)..][..1])),
        }
    }

    /// Appends the items of the blocks at these ascending `positions`, and gives their number.
    pub(super) fn append_blocks(&self, positions: &[usize], out: &mut Vec<i64>) -> usize {
        let (mut positions, mut first, mut count) = (positions.iter().peekable(), 0, 0);
        for segment in self.segments() {
            while let Some(&position) = positions.next_if(|&&at| at < first + segment.len) {
                let (block, size) = (segment.block(position - first), self.items_per_block());
                let items = size.min(self.count - position * size);
                let bytes = block.iter().flat_map(|word| word.to_le_bytes());
                match self.packing {
                    Packing::Items(_) => out.extend_from_slice(block),
                    Packing::Bytes => out.extend(bytes.take(items).map(i64::from)),
                }
                count += items;
            }
            first += segment.len;
        }
        count
    }

    /// Shows `visit` the position of each block that `other`, which is packed alike, may not have there.
    pub(super) fn visit_unequal(
        &self,
        other: &Self,
        visit: &mut dyn FnMut(usize) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut partners = other.base.equal.lock().unwrap_or_else(PoisonError::into_inner);
        let is_ours = |(base, _): &Partner| base.as_ptr() == Arc::as_ptr(&self.base);
        let known = partners.iter().position(is_ours).unwrap_or_else(|| {
            partners.truncate(MAX_PARTNERS - 1);
            partners.insert(0, (Arc::downgrade(&self.base), RangeMap::new()));
            0
        });
        let (mut lefts, mut rights) = (self.segments(), other.segments());
        let (mut left, mut right, mut position) = (lefts.next(), rights.next(), 0);
        let mut latest = (0..0, 0);
        let counts = [self, other].map(Self::block_count);
        // Of lists with other lengths, the shorter one's last block may only look whole.
        let common = counts[0].min(counts[1]) - usize::from(self.count != other.count);
        while let Some((one, two)) = left.zip(right).filter(|_| position < common) {
            let equal = match one.is_base && two.is_base {
                true => equal_in_bases(one, two, &mut partners[known].1, &mut latest),
                false => usize::from(one.block(0) == two.block(0)),
            };
            if equal == 0 {
                visit(position)?;
            }
            let step = equal.max(1);
            position += step;
            left = one.after(step).or_else(|| lefts.next());
            right = two.after(step).or_else(|| rights.next());
        }
        (common..counts[0].max(counts[1])).try_for_each(visit)
    }
}

/// How many blocks are equal at the start of two segments of bases. `latest` is the entry of
/// `known` that was last looked up, which mostly covers the next segments too.
fn equal_in_bases(
    one: Segment<'_>,
    two: Segment<'_>,
    known: &mut RangeMap<usize, isize>,
    latest: &mut (Range<usize>, isize),
) -> usize {
    let (len, shift) = (one.len.min(two.len), one.start as isize - two.start as isize);
    if shift == 0 && std::ptr::eq(one.blocks, two.blocks) {
        return len;
    }
    if !latest.0.contains(&two.start)
        && let Some((range, &shift)) = known.get_key_value(&two.start)
    {
        *latest = (range.clone(), shift);
    }
    if latest.0.contains(&two.start) && latest.1 == shift {
        return len.min(latest.0.end - two.start);
    }
    // Looking further than is asked joins the ranges on both sides of a list's own blocks.
    let rest = |segment: Segment<'_>| segment.blocks.ends.len() - segment.start;
    let reach = (2 * len + 16).min(rest(one)).min(rest(two));
    let equal = (0..reach).take_while(|&offset| one.block(offset) == two.block(offset)).count();
    if equal > 0 {
        known.insert(two.start..two.start + equal, shift);
    }
    equal.min(len)
}
