//! The game's events: which kinds show, and how players are told of them.

use std::collections::BTreeSet;

use retick::internal::analysis::EventLine;
use retick::replay::Peer;
use retick::{Entity, Tick};

use super::Session;

/// Kinds go by their positions in the survey.
#[derive(Default)]
pub(crate) struct EventKinds {
    /// Those that the user has switched away from their default.
    toggled: BTreeSet<usize>,
    /// For each that has been looked at, whether it tells what became of a shot.
    are_of_shots: Vec<bool>,
}

impl Session {
    /// By default the rare kinds show: the rarest, any that happens at most once in two seconds,
    /// and in a crowded match any that makes up at most one event in 25. Players are spared the
    /// fates of single shots, unless the game tells of nothing else.
    pub(crate) fn shows_events(&self, kind: usize) -> bool {
        let ticks = &self.playhead.ticks;
        let seconds = f64::from(ticks.end().since(*ticks.start())) / self.playhead.tick_rate;
        let counts = self.survey.events.iter().map(|(_, events)| events.items().len());
        let (rarest, all) = (counts.clone().min().unwrap_or(0), counts.clone().sum::<usize>());
        let most = rarest.max(seconds as usize / 2).max(all / 25);
        let is_rare = counts.clone().nth(kind).is_some_and(|count| count <= most);
        let of_shots = &self.kinds.are_of_shots;
        let is_spared =
            self.is_watching && of_shots.contains(&false) && of_shots.get(kind) != Some(&false);
        (is_rare && !is_spared) != self.kinds.toggled.contains(&kind)
    }

    pub(crate) fn toggle_events(&mut self, kind: usize) {
        if !self.kinds.toggled.remove(&kind) {
            self.kinds.toggled.insert(kind);
        }
    }

    pub(super) fn has_unsorted_events(&self) -> bool {
        self.is_watching && self.kinds.are_of_shots.len() < self.survey.events.len()
    }

    /// Looks at the first event of one more kind, which may cost a chunk.
    pub(super) fn sort_events(&mut self) {
        let kind = self.kinds.are_of_shots.len();
        let first = self.survey.events[kind].1.items().first().map(|&(tick, _)| tick);
        let events = first.map_or(Vec::new(), |tick| self.events(kind, tick));
        let is_of_shots = events.iter().any(|(subject, _)| matches!(subject, Entity::Shot(_)));
        self.kinds.are_of_shots.push(is_of_shots);
    }

    /// The events of one kind on `tick`, for players to read.
    pub(crate) fn tell(&mut self, kind: usize, tick: Tick) -> Vec<String> {
        let events = self.events(kind, tick).into_iter();
        events.map(|(_, line)| line.for_players(|it| self.survey.names.short(it))).collect()
    }

    /// The subject and the words of each event of one kind on `tick`.
    fn events(&mut self, kind: usize, tick: Tick) -> Vec<(Entity, EventLine)> {
        let narrator = self.reader.replay.timelines()[0].peer();
        let events = self.reader.read(narrator, |track| {
            if !matches!(narrator, Peer::Client(_)) {
                let outcome = track.last_version(tick)?.and_then(|version| version.outcome);
                return Ok(outcome.map_or(Vec::new(), |outcome| outcome.events));
            }
            let heard = track.records((tick, tick), |it| &it.heard, |it| it.tick == tick)?;
            Ok(heard.into_iter().map(|heard| heard.event).collect())
        });
        let events =
            events.iter().map(|it| (it.id.subject, EventLine::of(self.header(), &it.what)));
        events.filter(|(_, line)| line.kind == self.survey.events[kind].0).collect()
    }
}
