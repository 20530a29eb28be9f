//! What was done with the parts of a log that are not plainly ticks, inputs and states.

use std::fmt;

use retick::internal::analysis::counted;
use retick::internal::schema::printable;
use serde::Serialize;

use super::keys::KeyNames;

#[derive(Default, Serialize)]
pub(super) struct Notes {
    pub(super) log: String,
    /// The lines that are not the game's JSON, such as an engine's own.
    pub(super) skipped_lines: u64,
    /// The number of the first, and how it begins.
    #[serde(skip)]
    pub(super) first_skipped: Option<(u64, String)>,
    /// The lines with text before their JSON.
    pub(super) prefixed_lines: u64,
    /// The lines of JSON that lack a tick or a state, and have keys that are `left_out`.
    pub(super) lines_without_state: u64,
    /// The keys beside `state`, which are compared as its fields.
    pub(super) beside_state: KeyNames,
    /// The keys that are recorded, and not compared.
    pub(super) not_compared: KeyNames,
    pub(super) left_out: KeyNames,
    /// The keys that one object has twice.
    pub(super) repeated: KeyNames,
    /// Whether a line has inputs, though no step gave its state.
    pub(super) has_idle_inputs: bool,
    pub(super) has_vectors_as_text: bool,
    pub(super) looks_rounded: bool,
}

impl Notes {
    pub(super) fn skip(&mut self, line: u64, text: &[u8], why: &str) {
        self.skipped_lines += 1;
        self.first_skipped.get_or_insert_with(|| {
            let start = String::from_utf8_lossy(&text[..text.len().min(60)]);
            (line, format!("`{}`{why}", printable(&start)))
        });
    }

    fn sentences(&self) -> impl Iterator<Item = String> {
        let lines = |count: u64| (count > 0).then(|| counted(count, "line"));
        let skipped = lines(self.skipped_lines).zip(self.first_skipped.as_ref());
        let without = lines(self.lines_without_state)
            .map(|lines| format!(", on {lines} without a tick or a state"));
        let when = |is_so: bool, text: &str| is_so.then(|| text.to_owned());
        let all = [
            skipped.map(|(lines, (first, text))| {
                format!("skipped {lines} of other text, from line {first} on: {text}")
            }),
            lines(self.prefixed_lines)
                .map(|lines| format!("skipped the text before the JSON on {lines}")),
            self.beside_state
                .listed()
                .map(|keys| format!("compared as fields of the state: {keys}")),
            self.not_compared.listed().map(|keys| format!("recorded, but not compared: {keys}")),
            self.left_out
                .listed()
                .map(|keys| format!("left out{}: {keys}", without.unwrap_or_default())),
            self.repeated
                .listed()
                .map(|keys| format!("twice in one object, where the later counts: {keys}")),
            when(
                self.has_idle_inputs,
                "left out the inputs of tick 0, a load or a snapshot, since no step ran on those",
            ),
            when(self.has_vectors_as_text, "read texts such as \"(1, 2)\" as vectors"),
            when(
                self.looks_rounded,
                "its floats look rounded, so a desync may show late; if they are not, log `\"exact\": true`",
            ),
        ];
        all.into_iter().flatten()
    }
}

/// A line for each note, which opens with a line break.
impl fmt::Display for Notes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.sentences().try_for_each(|sentence| write!(f, "\n{}: {sentence}", self.log))
    }
}
