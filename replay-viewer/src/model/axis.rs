//! The stretch of a match that the timeline shows.

use std::ops::Range;

/// At the closest zoom so many ticks fill the timeline.
const MIN_SPAN: f64 = 8.0;

#[derive(Clone, Debug)]
pub(crate) struct Axis {
    /// The match, with a margin so that its first and last ticks are not on the edge.
    whole: Range<f64>,
    start: f64,
    span: f64,
}

impl Axis {
    pub(crate) fn new(first: f64, last: f64) -> Self {
        let margin = ((last - first) * 0.004).max(MIN_SPAN / 2.0);
        let whole = first - margin..last + margin;
        Self { start: whole.start, span: whole.end - whole.start, whole }
    }

    /// The match has grown. A view of all of it goes on showing all.
    pub(crate) fn extend(&mut self, first: f64, last: f64) {
        let (shows_all, grown) = (self.visible() == self.whole, Self::new(first, last));
        *self = if shows_all { grown } else { Self { whole: grown.whole, ..self.clone() } };
    }

    pub(crate) fn whole(&self) -> Range<f64> {
        self.whole.clone()
    }

    pub(crate) fn visible(&self) -> Range<f64> {
        self.start..self.start + self.span
    }

    pub(crate) fn span(&self) -> f64 {
        self.span
    }

    fn place(&mut self, anchor: f64, share: f64, span: f64) {
        self.span = span.max(MIN_SPAN).min(self.whole.end - self.whole.start);
        self.start =
            (anchor - share * self.span).min(self.whole.end - self.span).max(self.whole.start);
    }

    pub(crate) fn center(&mut self, moment: f64, span: f64) {
        self.place(moment, 0.5, span);
    }

    pub(crate) fn show(&mut self, from: f64, span: f64) {
        self.place(from, 0.0, span);
    }

    pub(crate) fn fit(&mut self) {
        self.center(0.0, f64::MAX);
    }

    /// Zooms in by `factor`, and keeps `anchor` where it is.
    pub(crate) fn zoom(&mut self, anchor: f64, factor: f64) {
        self.place(anchor, (anchor - self.start) / self.span, self.span / factor);
    }

    pub(crate) fn pan(&mut self, ticks: f64) {
        self.place(self.start + ticks, 0.0, self.span);
    }

    /// Scrolls just enough to keep `moment` off the edges, or centres on it if it is out of sight.
    pub(crate) fn reveal(&mut self, moment: f64) {
        match (moment - self.start) / self.span {
            share @ 0.0..=1.0 => self.place(moment, share.clamp(0.1, 0.8), self.span),
            _ => self.center(moment, self.span),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zooming_keeps_the_anchor_and_stops_at_single_ticks_and_at_the_whole() {
        let mut axis = Axis::new(0.0, 216_000.0);
        let share = |axis: &Axis| (50_000.0 - axis.start) / axis.span;
        let before = share(&axis);
        (0..40).for_each(|_| axis.zoom(50_000.0, 2.0));
        assert_eq!(axis.span(), MIN_SPAN);
        assert!((share(&axis) - before).abs() < 1e-6);
        (0..40).for_each(|_| axis.zoom(50_000.0, 0.5));
        assert_eq!(axis.visible(), axis.whole());
    }
}
