//! Sets of ticks that mostly come in long runs.

use std::ops::RangeInclusive;

use rangemap::RangeInclusiveSet;
use serde::{Deserialize, Serialize};

use crate::sim::Tick;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<RangeInclusive<Tick>>", into = "Vec<RangeInclusive<Tick>>")]
pub(crate) struct TickSet(RangeInclusiveSet<u32>);

fn ticks(numbers: &RangeInclusive<u32>) -> RangeInclusive<Tick> {
    Tick(*numbers.start())..=Tick(*numbers.end())
}

impl TickSet {
    pub(crate) fn insert(&mut self, ticks: RangeInclusive<Tick>) {
        if !ticks.is_empty() {
            self.0.insert(ticks.start().0..=ticks.end().0);
        }
    }

    pub(crate) fn add(&mut self, tick: Tick) {
        // A rollback comes to most ticks many times.
        if !self.contains(tick) {
            self.insert(tick..=tick);
        }
    }

    pub(crate) fn contains(&self, tick: Tick) -> bool {
        self.0.contains(&tick.0)
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = RangeInclusive<Tick>> {
        self.0.iter().map(ticks)
    }

    /// The runs that are missing between the first tick and the last.
    pub(crate) fn holes(&self) -> impl Iterator<Item = RangeInclusive<Tick>> {
        self.runs().zip(self.runs().skip(1)).map(|(run, next)| *run.end() + 1..=*next.start() - 1)
    }

    pub(crate) fn first(&self) -> Option<Tick> {
        self.0.first().map(|run| Tick(*run.start()))
    }

    pub(crate) fn last(&self) -> Option<Tick> {
        self.0.last().map(|run| Tick(*run.end()))
    }

    /// How many of `wanted` it has.
    pub(crate) fn count(&self, wanted: RangeInclusive<Tick>) -> u64 {
        let (from, to) = (wanted.start().0, wanted.end().0);
        let runs = self.0.overlapping(from..=to.max(from));
        runs.map(|run| length(&ticks(&(from.max(*run.start())..=to.min(*run.end()))))).sum()
    }
}

impl FromIterator<RangeInclusive<Tick>> for TickSet {
    fn from_iter<I: IntoIterator<Item = RangeInclusive<Tick>>>(runs: I) -> Self {
        let mut all = Self::default();
        runs.into_iter().for_each(|run| all.insert(run));
        all
    }
}

impl From<Vec<RangeInclusive<Tick>>> for TickSet {
    fn from(runs: Vec<RangeInclusive<Tick>>) -> Self {
        runs.into_iter().collect()
    }
}

impl From<TickSet> for Vec<RangeInclusive<Tick>> {
    fn from(set: TickSet) -> Self {
        set.runs().collect()
    }
}

pub(crate) fn length(ticks: &RangeInclusive<Tick>) -> u64 {
    if ticks.is_empty() { 0 } else { u64::from(ticks.end().since(*ticks.start())) + 1 }
}
