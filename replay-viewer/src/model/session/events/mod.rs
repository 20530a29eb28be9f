//! The game's events: which kinds show, and how players are told of them.
//!
//! Kinds go by their positions in the survey. Those differ from clip to clip, so a kind's mark and
//! importance come from the header.

mod highlights;
mod wording;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use retick::internal::scene::EventStyle;
use retick::{Entity, Tick};

use self::highlights::Highlights;
use self::wording::{Happening, Script};
use super::Session;

/// So many events of a kind are never too many to show, however short the clip.
const FEW: usize = 24;

#[derive(Default)]
pub(crate) struct EventKinds {
    /// Those that the user has switched away from their default.
    toggled: BTreeSet<usize>,
    /// For each that has been looked at, whether it is unworded and tells what became of a shot.
    are_of_shots: Vec<bool>,
    highlights: Highlights,
    script: Script,
}

impl Session {
    /// What the game has said of a kind.
    pub(crate) fn event_style(&self, kind: usize) -> Option<&EventStyle> {
        self.header().scene.as_ref()?.event_style(&self.survey.events[kind].0)
    }

    /// A number for a kind that is the same in every match of the game.
    pub(crate) fn event_number(&self, kind: usize) -> usize {
        let name = self.survey.events[kind].0.as_str();
        let position = self.header().event.variants().position(|variant| variant == name);
        position.unwrap_or_else(|| name.bytes().map(usize::from).sum())
    }

    pub(crate) fn event_name(&self, kind: usize) -> String {
        self.survey.events[kind].0.replace('_', " ")
    }

    /// Whether a kind is marked and listed.
    pub(crate) fn shows_events(&self, kind: usize) -> bool {
        let is_highlight = match self.event_style(kind) {
            Some(style) => style.importance >= EventStyle::HIGHLIGHT,
            None => self.seems_to_matter(kind),
        };
        is_highlight != self.kinds.toggled.contains(&kind)
    }

    pub(crate) fn shown_kinds(&self) -> impl Iterator<Item = usize> {
        (0..self.survey.events.len()).filter(move |&kind| self.shows_events(kind))
    }

    /// Whether the feed tells of a kind.
    pub(crate) fn tells_events(&self, kind: usize) -> bool {
        self.shows_events(kind)
            || self.event_style(kind).is_some_and(|style| style.importance == EventStyle::FEED)
    }

    /// Where the game does not say, the rare kinds matter: the rarest, any that happens at most once
    /// in two seconds, and in a crowded match any that makes up at most one event in 25. Players are
    /// spared the fates of single shots, unless the game tells of nothing else.
    fn seems_to_matter(&self, kind: usize) -> bool {
        let ticks = &self.playhead.ticks;
        let seconds = f64::from(ticks.end().since(*ticks.start())) / self.playhead.tick_rate;
        let counts = self.survey.events.iter().map(|(_, events)| events.items().len());
        let (rarest, all) = (counts.clone().min().unwrap_or(0), counts.clone().sum::<usize>());
        let most = rarest.max(FEW).max(seconds as usize / 2).max(all / 25);
        let is_rare = counts.clone().nth(kind).is_some_and(|count| count <= most);
        let of_shots = &self.kinds.are_of_shots;
        let is_spared =
            self.is_watching && of_shots.contains(&false) && of_shots.get(kind) != Some(&false);
        is_rare && !is_spared
    }

    pub(crate) fn toggle_events(&mut self, kind: usize) {
        if !self.kinds.toggled.remove(&kind) {
            self.kinds.toggled.insert(kind);
        }
    }

    /// The events to mark among `ticks`, each with its kind, and no two within `gap` ticks.
    /// The more important get their places first, and then the rarer.
    pub(crate) fn event_marks(
        &self,
        ticks: Range<f64>,
        gap: f64,
    ) -> Vec<(usize, &(Tick, Box<str>))> {
        let mut kinds: Vec<_> = self.shown_kinds().collect();
        kinds.sort_by_key(|&kind| {
            let importance = self.event_style(kind).map_or(EventStyle::FEED, |it| it.importance);
            (Reverse(importance), self.survey.events[kind].1.items().len())
        });
        let (mut marks, mut taken, reach) = (Vec::new(), BTreeSet::<Tick>::new(), gap as u32);
        for kind in kinds {
            for column in self.survey.events[kind].1.columns(ticks.clone(), gap) {
                let tick = column.greatest.0;
                if taken.range(tick - reach..=tick + reach).next().is_none() {
                    taken.insert(tick);
                    marks.push((kind, column.greatest));
                }
            }
        }
        marks
    }

    fn has_unsorted_events(&self) -> bool {
        self.is_watching && self.kinds.are_of_shots.len() < self.survey.events.len()
    }

    pub(super) fn is_reading_events(&self) -> bool {
        self.has_unsorted_events() || self.kinds.script.is_busy()
    }

    /// Takes the words that have been read, and looks at the first event of one more kind, which
    /// may cost a chunk.
    pub(super) fn read_events(&mut self) {
        self.kinds.script.poll();
        if self.has_unsorted_events() {
            let kind = self.kinds.are_of_shots.len();
            let first = self.survey.events[kind].1.items().first().map(|&(tick, _)| tick);
            let first = first.filter(|_| self.event_style(kind).is_none());
            let events = first.map_or(Vec::new(), |tick| self.events(kind, tick));
            let is_of_shots = events.iter().any(|it| matches!(it.subject, Entity::Shot(_)));
            self.kinds.are_of_shots.push(is_of_shots);
        }
    }

    /// The events of one kind on `tick`, for players to read. Far from the playhead that costs a chunk.
    pub(crate) fn tell(&mut self, kind: usize, tick: Tick) -> Vec<String> {
        let events = self.events(kind, tick);
        events.iter().map(|event| event.words(self.header(), &self.survey.names)).collect()
    }

    fn events(&mut self, kind: usize, tick: Tick) -> Vec<Happening> {
        let narrator = self.reader.replay.timelines()[0].peer();
        let mut events = self.reader.read(narrator, |track| Happening::all_on(track, tick));
        events.retain(|event| event.is_of(&self.survey.events[kind].0));
        events
    }
}
