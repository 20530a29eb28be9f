//! Takes the line that the player types, and shows the last few that the server has passed on.

use std::collections::VecDeque;

use egui::{Align2, Event, Key, vec2};
use retick::PlayerId;
use retick::schema::printable;
use retick::sim::{Chat, Envelope};
use shrine::Team;

use super::canvas::{MUTED, PALE, color_of};
use super::hud::{Hud, INSET};

const MAX_LINES: usize = 6;
/// A line is shown for so many seconds, and again while the player types.
const LINE_SECONDS: f64 = 12.0;

#[derive(Default)]
pub(super) struct ChatBox {
    /// Newest first, each with when it came and from whom.
    lines: VecDeque<(f64, Option<PlayerId>, Chat)>,
    draft: Option<String>,
}

impl ChatBox {
    pub(super) fn is_typing(&self) -> bool {
        self.draft.is_some()
    }

    pub(super) fn hear(&mut self, now: f64, message: &Envelope) {
        if let Some(line) = message.open() {
            self.lines.push_front((now, message.sender(), line));
            self.lines.truncate(MAX_LINES);
        }
    }

    /// Enter opens the box, and then gives the line to send. Escape drops it.
    pub(super) fn handle(&mut self, event: &Event) -> Option<Chat> {
        match (event, &mut self.draft) {
            (Event::Key { key: Key::Enter, pressed: true, repeat: false, .. }, draft) => {
                let Some(line) = draft.take() else {
                    return draft.replace(String::new()).and(None);
                };
                return Some(Chat::new(line.trim())).filter(|line| !line.text().is_empty());
            }
            (Event::Key { key: Key::Escape, pressed: true, .. }, draft) => *draft = None,
            (Event::Key { key: Key::Backspace, pressed: true, .. }, Some(draft)) => _ = draft.pop(),
            (Event::Text(text) | Event::Paste(text), Some(draft)) => {
                *draft = Chat::new(&format!("{draft}{text}")).text().to_owned();
            }
            _ => {}
        }
        None
    }

    pub(super) fn paint(&self, hud: &Hud<'_>, now: f64) {
        let corner = |row: usize| {
            (hud.area.left_bottom() + vec2(INSET, -190.0 - 27.0 * row as f32), Align2::LEFT_BOTTOM)
        };
        if let Some(draft) = &self.draft {
            let draft = printable(draft);
            hud.label(corner(0), &[("Say: ", MUTED), (&*draft, PALE), ("_", MUTED)], 14.0, 1.0);
        }
        for (row, (at, sender, line)) in self.lines.iter().enumerate() {
            let opacity =
                if self.is_typing() { 1.0 } else { (at + LINE_SECONDS - now).clamp(0.0, 1.0) };
            let who = sender
                .map_or(("Server".to_owned(), MUTED), |id| (hud.name(id), color_of(Team::of(id))));
            let words = [(&*who.0, who.1), ("  ", PALE), (&printable(line.text()), PALE)];
            hud.label(corner(row + 1), &words, 14.0, opacity as f32);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(key: Key) -> Event {
        Event::Key {
            key,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers: Default::default(),
        }
    }

    #[test]
    fn only_what_is_typed_between_two_enters_is_sent() {
        let text = |text: &str| Event::Text(text.to_owned());
        let events = [
            text("w"),
            key(Key::Enter),
            text("no"),
            key(Key::Escape),
            key(Key::Enter),
            text("hi!"),
            key(Key::Backspace),
            key(Key::Enter),
            key(Key::Enter),
            key(Key::Enter),
        ];
        let mut chat = ChatBox::default();
        assert!(events.iter().filter_map(|event| chat.handle(event)).eq([Chat::new("hi")]));
    }
}
