//! Stores values by tick, and finds their extremes over any range quickly.
//!
//! This is what lets a pixel that covers a minute show that minute's worst tick.

use std::ops::Range;

use retick::Tick;

/// How many entries of one level an entry of the next sums up.
const FAN: usize = 8;

/// What makes one item of a [`Series`] greater than another. By default, none is.
pub(crate) trait Measured {
    fn measure(&self) -> f32 {
        0.0
    }

    /// The same, for an item whose measure has more digits.
    fn exact(&self) -> f64 {
        self.measure().into()
    }
}

impl Measured for f32 {
    fn measure(&self) -> f32 {
        *self
    }
}

impl Measured for Box<str> {}

/// An item's position and its measure.
type Extreme = (u32, f64);

pub(crate) struct Series<T> {
    items: Vec<(Tick, T)>,
    /// The least and the greatest of each `FAN` items, of each `FAN` of those, and so on.
    levels: Vec<Vec<[Extreme; 2]>>,
    /// How many items the levels are right about.
    settled: usize,
}

impl<T> Default for Series<T> {
    fn default() -> Self {
        Self { items: Vec::new(), levels: Vec::new(), settled: 0 }
    }
}

/// The items that fall on one column of the screen.
pub(crate) struct Column<'a, T> {
    pub(crate) least: &'a (Tick, T),
    /// Of several, the earliest.
    pub(crate) greatest: &'a (Tick, T),
    pub(crate) items: &'a [(Tick, T)],
}

impl<T: Measured> Series<T> {
    /// Cheap near the end. Call [`Series::settle`] before asking for columns.
    pub(crate) fn insert(&mut self, tick: Tick, item: T) {
        let position = match self.items.last() {
            Some((last, _)) if *last > tick => self.items.partition_point(|(t, _)| *t <= tick),
            _ => self.items.len(),
        };
        self.items.insert(position, (tick, item));
        self.settled = self.settled.min(position);
    }

    /// Drops the items from `end` on, if there is one, and brings the extremes up to date.
    pub(crate) fn settle(&mut self, end: Option<Tick>) {
        if let Some(end) = end {
            self.items.truncate(self.items.partition_point(|(tick, _)| *tick < end));
            self.settled = self.settled.min(self.items.len());
        }
        let (mut level, mut valid, mut count) = (0, self.settled, self.items.len());
        while valid < count && count >= FAN {
            (valid, count) = (valid / FAN, count / FAN);
            let block = |block: usize| {
                let parts = (block * FAN..(block + 1) * FAN).map(|part| self.entry(level, part));
                parts.reduce(join)
            };
            let fresh: Vec<_> = (valid..count).filter_map(block).collect();
            if self.levels.len() == level {
                self.levels.push(Vec::new());
            }
            self.levels[level].splice(valid.., fresh);
            level += 1;
        }
        self.settled = self.items.len();
    }

    fn entry(&self, level: usize, position: usize) -> [Extreme; 2] {
        match level {
            0 => [(position as u32, self.items[position].1.exact()); 2],
            _ => self.levels[level - 1][position],
        }
    }

    fn column(&self, range: Range<usize>) -> Option<Column<'_, T>> {
        let (Range { mut start, mut end }, mut level, mut found) = (range.clone(), 0, None);
        let mut take = |level, position| {
            let entry = self.entry(level, position);
            found = Some(found.map_or(entry, |found| join(found, entry)));
        };
        while start < end {
            while start < end && !start.is_multiple_of(FAN) {
                take(level, start);
                start += 1;
            }
            while start < end && !end.is_multiple_of(FAN) {
                end -= 1;
                take(level, end);
            }
            (start, end, level) = (start / FAN, end / FAN, level + 1);
        }
        let [least, greatest] = found?.map(|(position, _)| &self.items[position as usize]);
        Some(Column { least, greatest, items: &self.items[range] })
    }

    fn positions(&self, ticks: &Range<f64>) -> Range<usize> {
        let before = |end: f64| self.items.partition_point(|(tick, _)| f64::from(tick.0) < end);
        let start = before(ticks.start);
        start..before(ticks.end).max(start)
    }

    /// All of `ticks` as one column.
    pub(crate) fn summary(&self, ticks: Range<f64>) -> Option<Column<'_, T>> {
        self.column(self.positions(&ticks))
    }

    /// The columns of `width` ticks that hold anything. They keep their borders as `ticks` moves.
    pub(crate) fn columns(
        &self,
        ticks: Range<f64>,
        width: f64,
    ) -> impl Iterator<Item = Column<'_, T>> {
        let Range { mut start, end } = self.positions(&ticks);
        std::iter::from_fn(move || {
            let rest = &self.items[start..end];
            let border = ((f64::from(rest.first()?.0.0) / width).floor() + 1.0) * width;
            let is_inside = |(tick, _): &(Tick, T)| f64::from(tick.0) < border;
            // The border is near, and a search of all the rest would miss the cache at each step.
            let mut reach = FAN;
            while rest.get(reach).is_some_and(is_inside) {
                reach *= 2;
            }
            let count = rest[..reach.min(rest.len())].partition_point(is_inside).max(1);
            start += count;
            self.column(start - count..start)
        })
    }

    pub(crate) fn within(&self, ticks: Range<f64>) -> &[(Tick, T)] {
        &self.items[self.positions(&ticks)]
    }

    pub(crate) fn items(&self) -> &[(Tick, T)] {
        &self.items
    }

    /// The last item at or before `moment`.
    pub(crate) fn at(&self, moment: f64) -> Option<&T> {
        let after = self.items.partition_point(|(tick, _)| f64::from(tick.0) <= moment);
        Some(&self.items[after.checked_sub(1)?].1)
    }
}

fn join([low, high]: [Extreme; 2], [other_low, other_high]: [Extreme; 2]) -> [Extreme; 2] {
    let is_greater = other_high.1 > high.1 || other_high.1 == high.1 && other_high.0 < high.0;
    [if other_low.1 < low.1 { other_low } else { low }, if is_greater { other_high } else { high }]
}

#[cfg(test)]
mod tests {
    use retick::math::Rng;

    use super::*;

    #[test]
    fn one_spike_in_an_hour_survives_every_zoom() {
        let mut series = Series::default();
        (0..216_000).for_each(|t| series.insert(Tick(t), if t == 123_457 { 9.0 } else { 1.0 }));
        series.settle(None);
        for width in [0.1, 1.0, 7.3, 180.0, 1e6] {
            let spikes = series.columns(0.0..216_000.0, width).filter(|c| c.greatest.1 == 9.0);
            assert_eq!(spikes.map(|column| column.greatest.0).collect::<Vec<_>>(), [Tick(123_457)]);
        }
    }

    #[test]
    fn extremes_match_a_plain_search_as_items_arrive_out_of_order() {
        let (mut series, mut rng) = (Series::default(), Rng::keyed(1, &[]));
        let mut below = |limit: u64| (rng.next_u64() % limit) as u32;
        for round in 0..200 {
            (0..9).for_each(|_| series.insert(Tick(round * 5 + below(60)), below(1000) as f32));
            series.settle(None);
            let ticks = f64::from(below(500))..f64::from(below(1100));
            let values = || series.within(ticks.clone()).iter().map(|(_, value)| *value);
            let plain = values().reduce(f32::min).zip(values().reduce(f32::max));
            assert_eq!(series.summary(ticks.clone()).map(|c| (c.least.1, c.greatest.1)), plain);
        }
    }
}
