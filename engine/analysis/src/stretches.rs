//! Sets of ticks that mostly come in long runs.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::sim::Tick;

/// The first and the last tick of each run. No two runs touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Stretches(BTreeMap<Tick, Tick>);

impl Stretches {
    pub(super) fn insert(&mut self, ticks: RangeInclusive<Tick>) {
        let (mut from, mut to) = ticks.into_inner();
        while let Some((&first, &last)) =
            self.0.range(..=to + 1).next_back().filter(|(_, last)| **last + 1 >= from)
        {
            self.0.remove(&first);
            (from, to) = (from.min(first), to.max(last));
        }
        self.0.insert(from, to);
    }

    pub(super) fn add(&mut self, tick: Tick) {
        match self.0.last_entry() {
            Some(mut run) if *run.get() + 1 == tick => *run.get_mut() = tick,
            _ => self.insert(tick..=tick),
        }
    }

    pub(super) fn contains(&self, tick: Tick) -> bool {
        self.0.range(..=tick).next_back().is_some_and(|(_, last)| tick <= *last)
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = RangeInclusive<Tick>> {
        self.0.iter().map(|(&first, &last)| first..=last)
    }

    /// The runs that are missing between the first tick and the last.
    pub(super) fn holes(&self) -> impl Iterator<Item = RangeInclusive<Tick>> {
        self.0.values().zip(self.0.keys().skip(1)).map(|(&last, &next)| last + 1..=next - 1)
    }

    pub(super) fn first(&self) -> Option<Tick> {
        self.0.keys().next().copied()
    }

    pub(super) fn last(&self) -> Option<Tick> {
        self.0.values().next_back().copied()
    }

    /// How many of `ticks` it has.
    pub(super) fn count(&self, ticks: RangeInclusive<Tick>) -> u64 {
        let (from, to) = ticks.into_inner();
        let runs = self.0.range(..=to).rev().take_while(|(_, last)| **last >= from);
        runs.map(|(&first, &last)| length(&(first.max(from)..=last.min(to)))).sum()
    }
}

impl FromIterator<RangeInclusive<Tick>> for Stretches {
    fn from_iter<I: IntoIterator<Item = RangeInclusive<Tick>>>(runs: I) -> Self {
        let mut all = Self::default();
        runs.into_iter().filter(|run| !run.is_empty()).for_each(|run| all.insert(run));
        all
    }
}

pub(super) fn length(ticks: &RangeInclusive<Tick>) -> u64 {
    if ticks.is_empty() { 0 } else { u64::from(ticks.end().since(*ticks.start())) + 1 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_join_where_they_touch_and_count_where_they_overlap() {
        let ticks = |from, to| Tick(from)..=Tick(to);
        let mut set: Stretches = [ticks(10, 12), ticks(1, 3), ticks(20, 20)].into_iter().collect();
        set.add(Tick(21));
        set.insert(ticks(4, 5));
        assert_eq!(set.runs().collect::<Vec<_>>(), [ticks(1, 5), ticks(10, 12), ticks(20, 21)]);
        assert_eq!(set.holes().collect::<Vec<_>>(), [ticks(6, 9), ticks(13, 19)]);
        assert_eq!((set.count(ticks(5, 20)), set.contains(Tick(9))), (5, false));
        set.insert(ticks(5, 19));
        assert_eq!(set.runs().collect::<Vec<_>>(), [ticks(1, 21)]);
    }
}
