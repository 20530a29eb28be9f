//! The buttons and the menu that go to a field's previous and next change.

use egui::{Label, Ui};
use retick::schema::Path;

use crate::model::session::Session;

/// Each direction's label and key, and whether it is forward.
const DIRECTIONS: [(&str, &str, bool); 2] =
    [("Previous change", "Shift+J", false), ("Next change", "J", true)];

/// The room that the bar needs, if it has anything to show.
pub(super) fn bar_height(ui: &Ui, session: &Session) -> Option<f32> {
    let is_shown = session.jump.field.is_some() || session.jump_status().is_some();
    is_shown.then_some(2.0 * ui.spacing().interact_size.y + 8.0)
}

pub(super) fn bar(ui: &mut Ui, session: &mut Session) {
    ui.add_space(4.0);
    if let Some(field) = session.jump.field.as_ref().map(ToString::to_string) {
        ui.horizontal(|ui| {
            for (label, key, is_forward) in DIRECTIONS {
                if ui.small_button(label).on_hover_text(key).clicked() {
                    session.jump_to_change(is_forward);
                }
            }
            ui.add(Label::new(format!("{field} on {}", session.jump_machine())).truncate());
        });
    }
    if let Some(status) = session.jump_status() {
        ui.add(Label::new(status).truncate());
    }
}

/// A row's menu, which offers both of the machines that are compared.
pub(super) fn menu(ui: &mut Ui, session: &mut Session, path: &Path) {
    let (focus, reference) = (session.focus, session.reference());
    for peer in [focus].into_iter().chain(reference) {
        for (label, _, is_forward) in DIRECTIONS {
            if ui.button(format!("{label} on {peer}")).clicked() {
                session.select_field(path, (peer != focus).then_some(peer));
                session.jump_to_change(is_forward);
                ui.close();
            }
        }
    }
}
