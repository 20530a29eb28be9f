//! The list of events. Only the rows in sight are drawn and worded, so it may have any length.

use egui::{Align, Align2, FontId, Id, Layout, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2};

use crate::model::session::Session;
use crate::ui::glyph::Glyph;
use crate::ui::kinds;
use crate::ui::panes::full_row;
use crate::ui::theme::{self, Palette};
use crate::ui::thumb::{self, THUMB};
use crate::words;

/// Where a row's time ends, and its words begin.
const TIME_END: f32 = 74.0;
const WORDS_START: f32 = 84.0;

/// The list as it was in the last frame.
#[derive(Clone, Copy)]
struct Seen {
    current: usize,
    offset: f32,
}

fn id() -> Id {
    Id::unique("the list of events")
}

/// Has the list open at the playhead the next time.
pub(super) fn forget(ui: &Ui) {
    ui.data_mut(|data| data.remove::<Seen>(id()));
}

pub(super) fn show(ui: &mut Ui, session: &mut Session) {
    thumb::enlarge(ui);
    heading(ui, session);
    let (all, current) = (session.highlights(), session.current_highlight());
    let (height, seen) = (ui.available_height(), ui.data(|data| data.get_temp::<Seen>(id())));
    let mut area = ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0);
    if let Some(offset) = offset_to_show(current, seen, height, session.playhead.is_playing()) {
        area = area.vertical_scroll_offset(offset.min(all.len() as f32 * THUMB - height).max(0.0));
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    let output = area.show_rows(ui, THUMB, all.len(), |ui, positions| {
        let (rows, palette) = (&all[positions], Palette::of(ui));
        for (it, text) in rows.iter().zip(session.tell_highlights(rows)) {
            let glyph = match it.kind {
                Some(kind) => kinds::glyph(session, kind, palette),
                None => Glyph::bookmark(palette),
            };
            let time = words::clock(f64::from(it.tick.0) / session.playhead.tick_rate);
            let is_current = all.get(current).is_some_and(|current| current.tick == it.tick);
            if row(ui, glyph, &time, text, is_current) {
                session.jump_to_event(it.tick);
            }
        }
    });
    let seen = Seen { current, offset: output.state.clamped_offset().y };
    ui.data_mut(|data| _ = data.insert_temp(id(), seen));
}

fn heading(ui: &mut Ui, session: &mut Session) {
    let count = words::counted(session.highlights().len(), "event");
    let so_far = if session.survey.progress().is_some() { " so far" } else { "" };
    ui.horizontal(|ui| {
        ui.weak(format!("{count}{so_far}"));
        if !session.survey.events.is_empty() {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                thumb::menu(ui, thumb::button("Kinds"), "Kinds", |ui| kinds::choices(ui, session));
            });
        }
    });
}

/// Where to scroll so that the `current` row is in sight, if that has changed. Playing does not pull
/// back a list that the user has scrolled elsewhere.
fn offset_to_show(
    current: usize,
    seen: Option<Seen>,
    height: f32,
    is_playing: bool,
) -> Option<f32> {
    let top = current as f32 * THUMB;
    let Some(seen) = seen else { return Some(top - THUMB) };
    let was_in_sight = (-THUMB..height).contains(&(seen.current as f32 * THUMB - seen.offset));
    let follows = seen.current != current && (was_in_sight || !is_playing);
    follows.then_some(seen.offset.max(top + THUMB - height).min(top))
}

/// Says whether it is clicked.
fn row(ui: &mut Ui, glyph: Glyph, time: &str, text: String, is_current: bool) -> bool {
    let ((rect, response), palette) = (full_row(ui, THUMB, Sense::click()), Palette::of(ui));
    let name = format!("{time} {text}");
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_current, &name));
    let (painter, left) = (ui.painter(), rect.left_center());
    if is_current || response.hovered() || response.has_focus() {
        painter.rect_filled(rect, 3.0, if is_current { palette.selection } else { palette.lane });
    }
    glyph.paint(painter, left + vec2(12.0, 0.0), 5.0);
    let at = left + vec2(TIME_END, 0.0);
    painter.text(at, Align2::RIGHT_CENTER, time, theme::digits(), palette.weak);
    let width = (rect.width() - WORDS_START - 8.0).max(1.0);
    let mut job = theme::line(text, FontId::proportional(14.0), palette.text, width);
    (job.wrap.max_rows, job.wrap.break_anywhere) = (2, false);
    let line = painter.layout_job(job);
    painter.galley(left + vec2(WORDS_START, -line.size().y / 2.0), line, palette.text);
    response.clicked()
}
