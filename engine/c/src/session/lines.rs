//! Notes the lines that write a field, as the accesses to a tracked value are noted in Rust.

use std::collections::BTreeMap;

use retick_record::Source;
use retick_record::internal::replay::{Remark, Written};

use super::calls::{Call, Writes};
use crate::Result;

const MAX_SITES: usize = 1 << 16;

/// A call of `retick_wrote` in the game's code. Its texts go by their addresses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Site {
    pub(crate) line: u32,
    pub(crate) file: usize,
    pub(crate) field: usize,
}

#[derive(Default)]
pub(super) struct Lines {
    /// In order, each with the position of its source. A line in a header may have many sites.
    sites: Vec<(Site, u32)>,
    sources: BTreeMap<Source, u32>,
    /// The run that the next write may add to.
    open: Option<Writes>,
    /// How many runs the next state has.
    runs: usize,
}

impl Lines {
    #[inline]
    pub(super) fn source_of(&self, site: Site) -> Option<u32> {
        self.sites.binary_search_by_key(&site, |it| it.0).ok().map(|at| self.sites[at].1)
    }

    #[cold]
    pub(super) fn add_site(
        &mut self,
        site: Site,
        field: &str,
        file: &str,
        calls: &mut Vec<Call>,
    ) -> Result<u32> {
        if self.sites.len() >= MAX_SITES {
            return Err(format!("{MAX_SITES} places may call it, with string literals"));
        }
        let path = field.parse().map_err(|why| format!("{file}:{}: {why}", site.line))?;
        // Machines must name a line alike, whichever folder their compilers were started in.
        let name = file.rsplit(['/', '\\']).next().unwrap_or(file);
        let source = Source::new(path).at(name, site.line).remark(Remark::Access, "");
        let next = self.sources.len() as u32;
        let position = *self.sources.entry(source.clone()).or_insert(next);
        calls.extend((position == next).then_some(Call::Source(source)));
        self.sites.insert(self.sites.partition_point(|it| it.0 < site), (site, position));
        Ok(position)
    }

    #[inline]
    pub(super) fn note(&mut self, source: u32, value: &[u8], calls: &mut Vec<Call>) {
        if self.open.is_some_and(|open| open.source != source) {
            self.close_run(calls);
        }
        let run = self.open.get_or_insert(Writes { source, hash: 1, count: 0 });
        run.count = run.count.saturating_add(1);
        // A `long` must hash alike in builds in which it has 4 bytes and 8.
        let value = match value {
            [low @ .., 0, 0, 0, 0] | [low @ .., 255, 255, 255, 255] if low.len() == 4 => low,
            whole => whole,
        };
        for &byte in value {
            run.hash = (run.hash.rotate_left(13) ^ u32::from(byte)).wrapping_mul(0x9e37_79b1);
        }
    }

    fn close_run(&mut self, calls: &mut Vec<Call>) {
        calls.extend(self.open.take().filter(|_| self.runs < Written::MAX).map(Call::Wrote));
        self.runs += 1;
    }

    /// A state is about to be shown, with which the writes so far go.
    #[inline]
    pub(super) fn end_state(&mut self, calls: &mut Vec<Call>) {
        if self.open.is_some() {
            self.close_run(calls);
        }
        self.runs = 0;
    }
}
