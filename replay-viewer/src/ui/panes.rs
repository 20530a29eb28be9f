//! Divides the room into columns and rows, and makes menus.

use egui::{Align, ComboBox, Layout, Rect, Response, Sense, Ui, UiBuilder, vec2};

pub(super) const HEADING_HEIGHT: f32 = 24.0;

pub(super) fn columns(room: Rect, count: usize) -> impl Iterator<Item = Rect> {
    const GAP: f32 = 6.0;
    let step = (room.width() + GAP) / count as f32;
    let size = vec2(step - GAP, room.height().max(HEADING_HEIGHT));
    (0..count)
        .map(move |i| Rect::from_min_size(room.min + vec2((step * i as f32).round(), 0.0), size))
}

/// A row of widgets that is cut off at the edge of `rect`.
pub(super) fn strip(ui: &mut Ui, rect: Rect, contents: impl FnOnce(&mut Ui)) {
    let builder = UiBuilder::new().id_salt(rect.min.x as i32).max_rect(rect);
    let mut row = ui.new_child(builder.layout(Layout::left_to_right(Align::Center)));
    row.shrink_clip_rect(rect);
    contents(&mut row);
}

/// Takes a row of the full width.
pub(super) fn full_row(ui: &mut Ui, height: f32, sense: Sense) -> (Rect, Response) {
    ui.allocate_exact_size(vec2(ui.available_width(), height), sense)
}

/// A drop-down list, which screen readers call `name`. It gives what is chosen in this frame.
pub(super) fn menu<T: PartialEq>(
    ui: &mut Ui,
    name: &str,
    width: f32,
    current: T,
    choices: impl IntoIterator<Item = T>,
    text: impl Fn(&T) -> String,
) -> Option<T> {
    let menu = ComboBox::from_id_salt(name).width(width).height(420.0);
    let menu = menu.selected_text(text(&current)).show_ui(ui, |ui| {
        let is_clicked = |it: &T| ui.selectable_label(*it == current, text(it)).clicked();
        choices.into_iter().filter(is_clicked).last()
    });
    menu.response.accessible_name(name);
    menu.inner?
}
