//! What is written over the world: the score, the feed and the chat.

use std::collections::BTreeSet;
use std::ops::Range;

use egui::text::LayoutJob;
use egui::{Align, Align2, Color32, FontId, Label, Layout, Rect, TextFormat, Ui, UiBuilder, vec2};

use crate::model::session::Session;
use crate::model::survey::Line;
use crate::ui::kinds;
use crate::ui::theme::{self, DARK};

/// An event stays in the feed for so many seconds, and a line in the chat.
const FEED_SECONDS: f64 = 4.0;
const CHAT_SECONDS: f64 = 10.0;
const LINE_HEIGHT: f32 = 23.0;
/// Text can be read on it over anything.
const PLATE: Color32 = Color32::from_black_alpha(190);

pub(super) fn score(ui: &Ui, rect: Rect, readouts: &[String]) {
    let (text, most) = (format!("{:.200}", readouts.join("     ")), rect.height() * 0.55);
    let width =
        ui.painter().layout_no_wrap(text.clone(), FontId::proportional(most), DARK.text).size().x;
    let size = (most * (rect.width() - 16.0) / width.max(1.0)).min(most).round().max(10.0);
    ui.painter().rect_filled(rect, 0.0, DARK.bar);
    let font = FontId::proportional(size);
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, text, font, DARK.text);
}

/// The last so many `seconds` in ticks, and how many lines about them leave half of `rect` free.
fn recent(session: &Session, seconds: f64, rect: Rect) -> (Range<f64>, usize) {
    let (now, lines) = (session.playhead.moment() + 0.5, rect.height() / 2.0 / LINE_HEIGHT);
    (now - seconds * session.playhead.tick_rate..now, (lines as usize).clamp(2, 5))
}

/// The latest events with their marks, newest first.
pub(super) fn feed(ui: &Ui, rect: Rect, session: &mut Session) {
    if session.has_leapt() {
        return;
    }
    let (ticks, lines) = recent(session, FEED_SECONDS, rect);
    let mut latest = BTreeSet::new();
    for (kind, (_, events)) in session.survey.events.iter().enumerate() {
        if session.tells_events(kind) {
            let own = events.within(ticks.clone()).iter().rev().take(lines);
            latest.extend(own.map(|&(tick, _)| (tick, kind)));
        }
    }
    let mut told = Vec::new();
    for (tick, kind) in latest.into_iter().rev().take(lines) {
        told.extend(session.tell(kind, tick).into_iter().map(|text| (kind, text)));
    }
    let (painter, width) = (ui.painter_at(rect), (rect.width() - 48.0).max(1.0));
    for (row, (kind, text)) in told.into_iter().take(lines).enumerate() {
        let line = painter.layout_job(theme::line(text, font(), DARK.text, width));
        let corner = rect.right_top() + vec2(-14.0, 10.0 + LINE_HEIGHT * row as f32);
        let words = Align2::RIGHT_TOP.anchor_size(corner, line.size());
        let plate = words.with_min_x(words.left() - 16.0).expand2(vec2(4.0, 2.0));
        painter.rect_filled(plate, 3.0, PLATE);
        let mark = words.left_center() - vec2(10.0, 0.0);
        kinds::glyph(session, kind, &DARK).paint(&painter, mark, 4.5);
        painter.galley(words.min, line, DARK.text);
    }
}

/// The latest lines of chat, newest at the bottom. A player can take any name, so the server's own
/// lines have a colour and a slant that no player's has.
pub(super) fn chat(ui: &mut Ui, rect: Rect, session: &Session) {
    let (ticks, lines) = recent(session, CHAT_SECONDS, rect);
    let corner =
        rect.shrink2(vec2(12.0, 34.0)).with_max_x(rect.left() + rect.width().min(520.0) - 12.0);
    let mut ui =
        ui.new_child(UiBuilder::new().max_rect(corner).layout(Layout::bottom_up(Align::Min)));
    let ink = |color| TextFormat { background: PLATE, ..TextFormat::simple(font(), color) };
    for (_, Line(sender, text)) in session.survey.chat.within(ticks).iter().rev().take(lines) {
        let mut line = LayoutJob::default();
        if let Some(player) = *sender {
            line.append(&format!("{}: ", session.survey.names.called(player)), 0.0, ink(DARK.sky));
            line.append(text, 0.0, ink(DARK.text));
        } else {
            let slanted = TextFormat { italics: true, ..ink(DARK.yellow) };
            line.append(&format!("Server · {text}"), 0.0, slanted);
        }
        ui.add(Label::new(line).wrap().selectable(false));
    }
}

fn font() -> FontId {
    FontId::proportional(14.0)
}
