//! One of the game's events in a line.

use std::fmt::{self, Display, Formatter};

use crate::replay::Header;
use crate::schema::{Flat, Path, Value, printable};
use crate::sim::PlayerId;

/// An event's kind and its plain fields, without positions and other compounds. It prints safely.
pub struct EventLine {
    /// The variant of the game's event, safe to print.
    pub kind: String,
    fields: Vec<(Path, Value)>,
}

impl EventLine {
    /// An `event` in the file that has this `header`.
    pub fn of(header: &Header, event: &Flat) -> Self {
        let (kind, content) = match header.event.value(event) {
            Value::Variant(name, content) => (printable(&name).into_owned(), *content),
            content => ("event".to_owned(), content),
        };
        let mut fields = content.children(&Path::default());
        fields.retain(|(path, value)| value.children(path).is_empty());
        if fields.is_empty() && content != Value::Unit {
            fields.push((Path::default(), &content));
        }
        let fields = fields.into_iter().map(|(path, value)| (path, value.present().clone()));
        // The zeros in a blanked copy are not what happened.
        let is_real =
            |it: &Value| !header.blanked || matches!(it, Value::Player(_) | Value::Shot(_));
        Self { kind, fields: fields.filter(|(_, value)| is_real(value)).collect() }
    }

    /// For players to read. One that is about players gives their names, and leaves its figures out.
    /// Any other begins with its `owner`.
    pub fn for_players(
        &self,
        owner: Option<String>,
        name: impl Fn(PlayerId) -> Option<String>,
    ) -> String {
        let has_players = self.fields.iter().any(|(_, value)| matches!(value, Value::Player(_)));
        let details = self.details(owner.filter(|_| !has_players), 80, |value| match value {
            Value::Player(player) => name(*player).or(Some(player.to_string())),
            _ if !value.children(&Path::default()).is_empty() => None,
            Value::Variant(..) | Value::Text(_) => Some(value.to_string()),
            _ => (!has_players).then(|| value.to_string()),
        });
        self.kind.replace('_', " ") + &details
    }

    fn details(
        &self,
        first: Option<String>,
        max_chars: usize,
        text: impl Fn(&Value) -> Option<String>,
    ) -> String {
        let detail = |(path, value): &(Path, Value)| {
            Some(format!("{path} {}", text(value)?).trim_start().to_owned())
        };
        let details = first.into_iter().chain(self.fields.iter().filter_map(detail));
        match Vec::from_iter(details).join(", ").as_str() {
            "" => String::new(),
            details if details.chars().count() > max_chars => format!(": {details:.max_chars$}…"),
            details => format!(": {details}"),
        }
    }
}

impl Display for EventLine {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.kind, self.details(None, 160, |value| Some(value.to_string())))
    }
}
