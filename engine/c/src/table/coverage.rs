//! Finds a member that a table lacks, by the bits that no entry covers.

use std::ops::Range;

use crate::Result;

/// What tells padding from a member.
#[derive(Default)]
pub(super) enum Padding {
    /// The table is of a part of the type.
    #[default]
    Anything,
    /// The compiler has said which bits are none.
    Mask(Vec<u8>),
    /// Any gap that the type's alignment can explain.
    Alignment(usize),
}

#[derive(Default)]
pub(super) struct Coverage {
    pub(super) padding: Padding,
    /// In bits, each with its member.
    covered: Vec<(Range<usize>, String)>,
}

impl Coverage {
    pub(super) fn add(&mut self, bits: Range<usize>, member: &str) {
        self.covered.push((bits, member.to_owned()));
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
        match &self.padding {
            Padding::Anything => None,
            Padding::Mask(mask) => {
                bits.find(|bit| mask[bit / 8] >> (bit % 8) & 1 == 1).map(|bit| bit / 8)
            }
            Padding::Alignment(alignment) => {
                let bytes = bits.start.div_ceil(8)..bits.end / 8;
                let next = 1 << (bytes.end | alignment | 1 << 16).trailing_zeros();
                (bytes.len() >= next).then_some(bytes.start)
            }
        }
    }
}
