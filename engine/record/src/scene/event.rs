//! How players are told of one kind of event.

use serde::{Deserialize, Serialize};

use super::{Color, Look};
use crate::schema::{Path, Schema, SchemaError, printable};

/// The rest of a longer wording is not shown.
const MAX_WORDING_BYTES: usize = 256;
/// The same for each value in it.
const MAX_VALUE_CHARS: usize = 64;

/// What [`Scene::event`](super::Scene::event) has said of a kind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventStyle {
    /// A line with fields in braces.
    pub wording: String,
    /// The outline of its mark.
    #[serde(default)]
    pub look: Look,
    /// The colour of its mark.
    pub color: Color,
    /// See [`FEED`](Self::FEED) and [`HIGHLIGHT`](Self::HIGHLIGHT).
    pub importance: u8,
}

impl EventStyle {
    /// From this importance on, a kind is told as it happens.
    pub const FEED: u8 = 1;
    /// From this one on, it is also marked and listed.
    pub const HIGHLIGHT: u8 = 2;
    /// The kind of an event that is no enum.
    pub const ONLY_KIND: &str = "event";

    /// Whether `field` stands for the event's subject, unless the event has such a field.
    pub fn is_subject(field: &Path) -> bool {
        *field == Path::default().field("subject")
    }

    /// The wording with each field's `text`, safe to print.
    ///
    /// # Errors
    /// With what stands in the first braces that are not closed, or that `text` has nothing for.
    pub fn fill(&self, mut text: impl FnMut(&Path) -> Option<String>) -> Result<String, &str> {
        let mut rest = &self.wording[..self.wording.floor_char_boundary(MAX_WORDING_BYTES)];
        let mut line = String::new();
        while let Some((before, after)) = rest.split_once('{') {
            let (field, after) = after.split_once('}').ok_or(after)?;
            let path = match field.parse::<usize>() {
                Ok(position) => Some(Path::default().item(position)),
                Err(_) => field.parse::<Path>().ok(),
            };
            let value = path.and_then(|path| text(&path)).ok_or(field)?;
            line.push_str(before);
            line.extend(value.chars().take(MAX_VALUE_CHARS));
            rest = after;
        }
        line.push_str(rest);
        Ok(printable(&line).into_owned())
    }

    pub(super) fn check(&self, kind: &str, events: &Schema) -> Result<(), SchemaError> {
        let is_whole = kind == Self::ONLY_KIND && events.variants().next().is_none();
        let content = if is_whole { Path::default() } else { Path::default().field(kind) };
        let is_known = |it: &Path| Self::is_subject(it) || events.has_field(&content.join(it));
        let problem = match self.fill(|field| is_known(field).then(String::new)) {
            _ if !events.has_field(&content) => "the game's event has no such variant".to_owned(),
            _ if self.wording.len() > MAX_WORDING_BYTES => {
                format!("a wording may have {MAX_WORDING_BYTES} bytes")
            }
            Err(field) => {
                format!("`{:.80}` is none of its fields, or lacks a `}}`", printable(field))
            }
            Ok(_) => return Ok(()),
        };
        Err(SchemaError::new(format_args!(
            "the scene cannot word the event `{:.80}`: {problem}",
            printable(kind)
        )))
    }
}
