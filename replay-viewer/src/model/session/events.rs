//! The game's events: which kinds show, and how players are told of them.

use std::collections::BTreeSet;

use retick::replay::Peer;
use retick::schema::{Flat, Path, Value, printable};
use retick::sim::Event;
use retick::{Entity, Tick};

use super::Session;
use crate::model::names::Names;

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
        events
            .map(|(_, content)| line(&self.survey.events[kind].0, &content, &self.survey.names))
            .collect()
    }

    /// The subject and the content of each event of one kind on `tick`.
    fn events(&mut self, kind: usize, tick: Tick) -> Vec<(Entity, Value)> {
        let narrator = self.reader.replay.timelines()[0].peer();
        let events: Vec<Event<Flat>> = self.reader.read(narrator, |track| {
            if !matches!(narrator, Peer::Client(_)) {
                let outcome = track.last_version(tick)?.and_then(|version| version.outcome);
                return Ok(outcome.map_or(Vec::new(), |outcome| outcome.events));
            }
            let heard = track.records((tick, tick), |it| &it.heard, |it| it.tick == tick)?;
            Ok(heard.into_iter().map(|heard| heard.event).collect())
        });
        let (kind, schema) = (&self.survey.events[kind].0, &self.header().event);
        let content = |event: &Event<Flat>| match schema.value(&event.what) {
            Value::Variant(name, content) => (printable(&name) == *kind).then_some(*content),
            content => Some(content),
        };
        events.iter().filter_map(|event| Some((event.id.subject, content(event)?))).collect()
    }
}

/// An event's kind and its plain fields. One that is about players leaves its figures out.
fn line(kind: &str, content: &Value, names: &Names) -> String {
    let mut fields = content.children(&Path::default());
    if fields.is_empty() && *content != Value::Unit {
        fields.push((Path::default(), content));
    }
    for (_, value) in &mut fields {
        if let Value::Option(Some(present)) = value {
            *value = present;
        }
    }
    let has_players = fields.iter().any(|(_, value)| matches!(value, Value::Player(_)));
    let detail = |(path, value): &(Path, &Value)| {
        let text = match value {
            Value::Player(player) => names.short(*player).unwrap_or(player.to_string()),
            _ if !value.children(path).is_empty() => return None,
            Value::Variant(..) | Value::Text(_) => value.to_string(),
            _ if has_players => return None,
            _ => value.to_string(),
        };
        Some(format!("{path} {text}").trim_start().to_owned())
    };
    let details: Vec<_> = fields.iter().filter_map(detail).collect();
    let colon = if details.is_empty() { "" } else { ": " };
    format!("{}{colon}{:.80}", kind.replace('_', " "), details.join(", "))
}
