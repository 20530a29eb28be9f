//! Splits a snapshot that exceeds a datagram, and joins it again.
//!
//! No part is sent twice. If one is lost so is its snapshot, and the next stands in.

use std::collections::BTreeMap;

use super::Rejected;
use super::bits::{BitReader, Read, WriteCodes};
use crate::bits::BitPacker;
use crate::net::MAX_DATAGRAM_BYTES;
use crate::sim::Tick;

const MAX_PARTS: usize = 256;
/// What the tick, the number of parts and this part's can take.
const PREFIX_BYTES: usize = 10;
/// How many snapshots may be incomplete at once.
const MAX_OPEN: usize = 4;

/// `None` if it takes too many parts.
pub(crate) fn split(tick: Tick, body: &[u8]) -> Option<Vec<Vec<u8>>> {
    let parts = body.chunks(MAX_DATAGRAM_BYTES - PREFIX_BYTES);
    let count = parts.len();
    let datagram = |(index, part): (usize, &[u8])| {
        let mut prefix = BitPacker::default();
        prefix.large(tick.0.into());
        prefix.small(count as u64 - 1);
        prefix.small(index as u64);
        [&prefix.finish(), part].concat()
    };
    (count <= MAX_PARTS).then(|| parts.enumerate().map(datagram).collect())
}

#[derive(Debug, Default)]
pub(crate) struct Assembler {
    open: BTreeMap<Tick, Vec<Option<Vec<u8>>>>,
}

impl Assembler {
    /// The whole snapshot, if this datagram completes one that is later than `newest`.
    pub(crate) fn add(
        &mut self,
        datagram: &[u8],
        newest: Option<Tick>,
    ) -> Read<Option<(Tick, Vec<u8>)>> {
        let mut bits = BitReader::new(datagram);
        let (tick, last, index) =
            (Tick(bits.large()?), bits.small::<usize>()?, bits.small::<usize>()?);
        if datagram.len() > MAX_DATAGRAM_BYTES || last >= MAX_PARTS || index > last {
            return Err(Rejected::Malformed);
        }
        if Some(tick) <= newest {
            return Err(Rejected::Stale);
        }
        if last == 0 {
            return Ok(Some((tick, bits.rest().to_vec())));
        }
        self.open.retain(|open, _| Some(*open) > newest);
        if self.open.len() == MAX_OPEN && !self.open.contains_key(&tick) {
            self.open.pop_first();
        }
        let parts = self.open.entry(tick).or_insert_with(|| vec![None; last + 1]);
        if parts.len() != last + 1 {
            return Err(Rejected::Malformed);
        }
        if parts[index].is_some() {
            return Err(Rejected::Stale);
        }
        parts[index] = Some(bits.rest().to_vec());
        if parts.contains(&None) {
            return Ok(None);
        }
        let parts = self.open.remove(&tick).unwrap_or_default();
        Ok(Some((tick, parts.into_iter().flatten().flatten().collect())))
    }
}
