//! Finds a member that a table lacks, by the bits that no entry covers.

use std::ops::Range;

use crate::Result;

/// Before 14.2, GCC misplaces the padding that follows an array of more bytes than this.
const MAX_MASKED_BYTES: usize = usize::BITS as usize;

#[derive(Default)]
pub(super) struct Coverage {
    /// The type's, if the table is to list all of it. Any gap that this explains may be padding.
    pub(super) alignment: Option<usize>,
    /// The bits that are no padding, if the compiler has said so.
    pub(super) mask: Option<Vec<u8>>,
    /// In bits, each with its member.
    covered: Vec<(Range<usize>, String)>,
}

impl Coverage {
    pub(super) fn add(&mut self, bits: Range<usize>, member: &str) {
        self.covered.push((bits, member.to_owned()));
    }

    /// The type has a member of `size` bytes.
    pub(super) fn note_size(&mut self, size: usize) {
        self.mask.take_if(|_| size > MAX_MASKED_BYTES);
    }

    pub(super) fn check(mut self, size: usize) -> Result {
        // A class without members still has a byte.
        if self.covered.is_empty() && size == 1 {
            return Ok(());
        }
        self.covered.sort_by_key(|(bits, _)| bits.start);
        self.add(8 * size..8 * size, "");
        let (mut end, mut last) = (0, "");
        for (bits, member) in &self.covered {
            if let Some(offset) = self.member_among(end..bits.start) {
                let after =
                    if last.is_empty() { String::new() } else { format!(", after `{last}`") };
                return Err(format!(
                    "it lacks the member at offset {offset}{after}; list that, or RETICK_SKIP it"
                ));
            }
            if bits.end > end {
                (end, last) = (bits.end, member);
            }
        }
        Ok(())
    }

    /// The offset of the first byte in this gap of `bits` that cannot be padding.
    fn member_among(&self, mut bits: Range<usize>) -> Option<usize> {
        match (self.alignment?, &self.mask) {
            (_, Some(mask)) => {
                bits.find(|bit| mask[bit / 8] >> (bit % 8) & 1 == 1).map(|bit| bit / 8)
            }
            (alignment, None) => {
                let bytes = bits.start.div_ceil(8)..bits.end / 8;
                let next = 1 << (bytes.end | alignment | 1 << 16).trailing_zeros();
                (bytes.len() >= next).then_some(bytes.start)
            }
        }
    }
}
