//! What players call themselves, and the game's events told with those names.

use std::collections::BTreeMap;

use retick::replay::{Chunk, Name, Peer};
use retick::schema::{Flat, Path, Value, printable};
use retick::{PlayerId, Tick};

use super::session::Session;

/// Beside a body, in a menu or in a line of the feed, a name has room for so many characters.
const SHORT_CHARS: usize = 20;

/// Every text in it is safe to print.
#[derive(Default)]
pub(crate) struct Names(BTreeMap<PlayerId, String>);

impl Names {
    /// A blank name is none.
    pub(crate) fn learn(&mut self, name: &Name) {
        if !name.text.trim().is_empty() {
            self.0.insert(name.player, printable(name.text.trim()).into_owned());
        }
    }

    pub(crate) fn learn_from(&mut self, chunk: &Chunk) {
        chunk.names.iter().for_each(|name| self.learn(name));
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (PlayerId, &str)> {
        self.0.iter().map(|(&player, name)| (player, name.as_str()))
    }

    pub(crate) fn short(&self, player: PlayerId) -> Option<String> {
        let name = self.0.get(&player)?;
        let is_long = name.chars().count() > SHORT_CHARS;
        Some(if is_long { format!("{name:.0$}…", SHORT_CHARS - 1) } else { name.clone() })
    }

    /// An event of `kind` in a line. One that is about players leaves its figures out.
    fn tell(&self, kind: &str, event: Value) -> Option<String> {
        let content = match event {
            Value::Variant(name, content) => (printable(&name) == kind).then_some(*content)?,
            content => content,
        };
        let mut fields = content.children(&Path::default());
        if fields.is_empty() && content != Value::Unit {
            fields.push((Path::default(), &content));
        }
        for (_, value) in &mut fields {
            if let Value::Option(Some(present)) = value {
                *value = present;
            }
        }
        let has_players = fields.iter().any(|(_, value)| matches!(value, Value::Player(_)));
        let detail = |(path, value): &(Path, &Value)| {
            let text = match value {
                Value::Player(player) => self.short(*player).unwrap_or(player.to_string()),
                _ if !value.children(path).is_empty() => return None,
                Value::Variant(..) | Value::Text(_) => value.to_string(),
                _ if has_players => return None,
                _ => value.to_string(),
            };
            Some(format!("{path} {text}").trim_start().to_owned())
        };
        let details: Vec<_> = fields.iter().filter_map(detail).collect();
        let colon = if details.is_empty() { "" } else { ": " };
        Some(format!("{}{colon}{:.80}", kind.replace('_', " "), details.join(", ")))
    }
}

impl Session {
    /// The events of one kind on `tick`, for players to read.
    pub(crate) fn tell(&mut self, kind: usize, tick: Tick) -> Vec<String> {
        let narrator = self.reader.replay.timelines()[0].peer();
        let events: Vec<Flat> = self.reader.read(narrator, |track| {
            if !matches!(narrator, Peer::Client(_)) {
                let outcome = track.last_version(tick)?.and_then(|version| version.outcome);
                return Ok(outcome.into_iter().flat_map(|o| o.events).map(|e| e.what).collect());
            }
            let mut events = Vec::new();
            track.find((tick, tick), |chunk| {
                let heard = chunk.heard.iter().filter(|heard| heard.tick == tick);
                events.extend(heard.map(|heard| heard.event.what.clone()));
                None::<()>
            })?;
            Ok(events)
        });
        let (kind, schema) = (&self.survey.events[kind].0, &self.header().event);
        events
            .iter()
            .filter_map(|event| self.survey.names.tell(kind, schema.value(event)))
            .collect()
    }
}
