//! The shown events and the bookmarks as one list, and the jumps from one to the next.

use std::sync::Arc;

use retick::Tick;

use crate::model::session::Session;

/// A jump lands so many seconds before its event.
const LEAD_SECONDS: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Highlight {
    pub(crate) tick: Tick,
    /// A bookmark has none.
    pub(crate) kind: Option<usize>,
    /// How many of its kind come before it on its tick.
    nth: usize,
}

#[derive(Default)]
pub(super) struct Highlights {
    all: Arc<[Highlight]>,
    /// What they were gathered from: each kind, its count and its last tick.
    sources: Vec<(Option<usize>, usize, Option<Tick>)>,
    /// The tick of the event that the last jump was for.
    chosen: Option<Tick>,
}

impl Session {
    fn events_of(&self, kind: Option<usize>) -> &[(Tick, Box<str>)] {
        kind.map_or(&self.survey.bookmarks, |kind| &self.survey.events[kind].1).items()
    }

    /// In the order of their ticks.
    pub(crate) fn highlights(&mut self) -> Arc<[Highlight]> {
        let source = |kind: Option<usize>| {
            let events = self.events_of(kind);
            (kind, events.len(), events.last().map(|(tick, _)| *tick))
        };
        let sources: Vec<_> = self.shown_kinds().map(Some).chain([None]).map(source).collect();
        if sources != self.kinds.highlights.sources {
            let mut all = Vec::new();
            for &(kind, ..) in &sources {
                for events in self.events_of(kind).chunk_by(|a, b| a.0 == b.0) {
                    let tick = events[0].0;
                    all.extend((0..events.len()).map(|nth| Highlight { tick, kind, nth }));
                }
            }
            all.sort();
            self.kinds.highlights.all = all.into();
            self.kinds.highlights.sources = sources;
        }
        self.kinds.highlights.all.clone()
    }

    /// A line for each of `rows`. Until a worker has read an event, that is the name of its kind.
    pub(crate) fn tell_highlights(&mut self, rows: &[Highlight]) -> Vec<String> {
        let ticks = rows.iter().filter(|row| row.kind.is_some()).map(|row| row.tick);
        self.kinds.script.ask(&self.reader.replay.timelines()[0], ticks);
        rows.iter().map(|&row| self.tell_highlight(row)).collect()
    }

    fn tell_highlight(&self, Highlight { tick, kind, nth }: Highlight) -> String {
        let Some(kind) = kind else {
            let moment = f64::from(tick.0);
            let bookmark = self.survey.bookmarks.within(moment..moment + 1.0).get(nth);
            // A shared copy has no text after the colon.
            return bookmark.map_or("", |(_, text)| text.trim_end_matches(": ")).to_owned();
        };
        let name = &self.survey.events[kind].0;
        match self.kinds.script.on(tick).filter(|event| event.is_of(name)).nth(nth) {
            Some(event) => event.words(self.header(), &self.survey.names),
            None => self.event_name(kind),
        }
    }

    fn lead_in(&self, event: Tick) -> Tick {
        event - LEAD_SECONDS * self.header().tick_rate
    }

    /// The event that was jumped to, while the playhead is on its way there.
    fn awaited(&self) -> Option<Tick> {
        let is_ahead =
            |&event: &Tick| (self.lead_in(event)..=event).contains(&self.playhead.tick());
        self.kinds.highlights.chosen.filter(is_ahead)
    }

    /// The position of the highlight that was jumped to, or has happened in the last second, or
    /// else comes next.
    pub(crate) fn current_highlight(&mut self) -> usize {
        let from = self.awaited().unwrap_or(self.playhead.tick() - self.header().tick_rate);
        self.highlights().partition_point(|it| it.tick < from)
    }

    /// The tick of the next highlight, or of the previous one. They count from the event that was
    /// jumped to, since a jump lands before it and perhaps before others.
    pub(crate) fn neighbouring_event(&mut self, is_forward: bool) -> Option<Tick> {
        let (all, awaited) = (self.highlights(), self.awaited());
        let from = awaited.unwrap_or(self.playhead.tick());
        let after = all.partition_point(|it| it.tick <= from);
        let position = match awaited {
            _ if is_forward => after,
            Some(_) => all.partition_point(|it| it.tick < from).checked_sub(1)?,
            None => after.checked_sub(1)?,
        };
        all.get(position).map(|it| it.tick)
    }

    pub(crate) fn jump_to_neighbouring_event(&mut self, is_forward: bool) {
        if let Some(tick) = self.neighbouring_event(is_forward) {
            self.jump_to_event(tick);
        }
    }

    /// Lands just before `tick`. A loop that lacks the event would pull the playhead back, so it ends.
    pub(crate) fn jump_to_event(&mut self, tick: Tick) {
        let mut landing = self.lead_in(tick);
        match self.playhead.looped() {
            Some(ticks) if ticks.contains(&tick) => landing = landing.max(*ticks.start()),
            _ => self.playhead.loop_ends = None,
        }
        self.seek(landing.0.into());
        self.kinds.highlights.chosen = Some(tick);
    }
}
