//! The buttons below the scrub bar.

use egui::{TextWrapMode, Ui};
use retick::internal::scene::Sprite;

use super::players;
use crate::camera::View;
use crate::model::playhead::SPEEDS;
use crate::model::session::Session;
use crate::ui::files::Files;
use crate::ui::glyph::Form;
use crate::ui::panes::strip;
use crate::ui::thumb::{button, item, menu};
use crate::ui::{IS_PAGE, NARROW, kinds, transport};

/// From this width on, there is room to step by ticks, and for the legend.
const WIDE: f32 = 960.0;

/// One row, or on an upright phone two.
pub(super) fn show(
    ui: &mut Ui,
    session: &mut Session,
    files: &mut Files,
    sprites: &[Sprite],
    is_listing: &mut bool,
) {
    let width = ui.available_width();
    // A button that does not fit goes to the next row whole.
    ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
    if width < NARROW {
        ui.horizontal_wrapped(|ui| playing(ui, session, is_listing, false));
    }
    ui.horizontal_wrapped(|ui| {
        if width >= NARROW {
            playing(ui, session, is_listing, width >= WIDE);
        }
        players::follow_menu(ui, session, sprites);
        views(ui, session);
        sharing(ui, session, files);
        if width >= WIDE {
            ui.add_space(10.0);
            let rest = ui.available_rect_before_wrap();
            strip(ui, rest, |ui| {
                ui.spacing_mut().item_spacing.x = 10.0;
                kinds::legend(ui, session);
            });
        }
    });
}

fn playing(ui: &mut Ui, session: &mut Session, is_listing: &mut bool, is_wide: bool) {
    skip(ui, session, false);
    if is_wide {
        transport::step(ui, session, false);
    }
    transport::play(ui, session);
    if is_wide {
        transport::step(ui, session, true);
    }
    skip(ui, session, true);
    let seconds = session.playhead.moment() / session.playhead.tick_rate;
    ui.monospace(transport::clock(seconds, if is_wide { 3 } else { 1 }));

    let speed = &mut session.playhead.speed;
    menu(ui, button(&format!("{speed}×")), "Speed", |ui| {
        for choice in SPEEDS {
            if item(ui, choice == *speed, &format!("{choice}×")) {
                *speed = choice;
            }
        }
    });
    *is_listing ^= ui.add(button("Events").selected(*is_listing)).clicked();
}

/// The button that goes to the next event, or to the previous one.
fn skip(ui: &mut Ui, session: &mut Session, is_forward: bool) {
    let (name, form, side) = match is_forward {
        true => ("Next event (N)", Form::Right, 5.5),
        false => ("Previous event (Shift+N)", Form::Left, -5.5),
    };
    let parts = [(Some(form), -side), (Some(Form::Diamond), side)];
    let has_one = session.neighbouring_event(is_forward).is_some();
    if ui.add_enabled_ui(has_one, |ui| transport::icon(ui, name, &parts)).inner {
        session.jump_to_neighbouring_event(is_forward);
    }
}

/// From where a 3D world is seen.
fn views(ui: &mut Ui, session: &mut Session) {
    if session.reader.scene().is_some_and(|scene| scene.height_bounds().is_some()) {
        menu(ui, button("View"), "View", |ui| {
            for view in View::ALL {
                if item(ui, view.name() == session.view.name(), view.name()) {
                    session.set_view(view);
                }
            }
        });
    }
}

fn sharing(ui: &mut Ui, session: &mut Session, files: &mut Files) {
    let is_looping = session.playhead.looped().is_some();
    let looping = ui.add(button("Loop").selected(is_looping));
    if looping.on_hover_text("Make a clip of the seconds round this moment").clicked() {
        session.stay();
        session.playhead.toggle_loop(f64::INFINITY);
    }
    let copy = ui.add(button(if IS_PAGE { "Copy link" } else { "Copy command" }));
    if copy.on_hover_text("What reopens this moment (C)").clicked() {
        files.copy_moment(ui.ctx(), session);
    }
    if is_looping && ui.add(button("Save clip…")).clicked() {
        files.ask_to_clip(session);
    }
}
