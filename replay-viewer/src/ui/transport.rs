//! The buttons that move the playhead.

use egui::{Align, Button, DragValue, Layout, Rect, Ui, Vec2, vec2};

use super::files::Files;
use super::glyph::{Form, Glyph};
use super::kinds;
use super::panes::menu;
use super::theme::Palette;
use crate::model::playhead::SPEEDS;
use crate::model::session::{Alignment, Session};
use crate::words;

pub(super) fn show(ui: &mut Ui, session: &mut Session, files: &mut Files) {
    let is_narrow = ui.available_width() < super::NARROW;
    ui.horizontal(|ui| {
        buttons(ui, session);
        if !is_narrow {
            ui.monospace(clock(session.playhead.moment() / session.playhead.tick_rate, 3));
        }
        let mut tick = session.playhead.tick().0;
        let label = ui.weak("tick");
        if ui.add(DragValue::new(&mut tick).speed(0.2)).labelled_by(label.id).changed() {
            session.seek(tick.into());
        }
        if is_narrow {
            return;
        }
        ui.separator();
        ui.weak("Line up by");
        let mut choice = |alignment, name, meaning: &str| {
            ui.selectable_value(&mut session.alignment, alignment, name).on_hover_text(meaning);
        };
        choice(Alignment::Tick, "Tick", "Every machine's simulation of the same tick (A)");
        choice(Alignment::Moment, "Moment", "What each screen held at the same instant (A)");
        ui.separator();
        looping(ui, session, files);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.available_width() > 220.0 {
                let copy = ui.button(if super::IS_PAGE { "Copy link" } else { "Copy command" });
                if copy.on_hover_text("What reopens this moment (C)").clicked() {
                    files.copy_moment(ui.ctx(), session);
                }
            }
            if ui.button("Fit").on_hover_text("The whole match (F)").clicked() {
                session.axis.fit();
            }
            events_menu(ui, session);
        });
    });
}

/// Step, play and speed.
fn buttons(ui: &mut Ui, session: &mut Session) {
    step(ui, session, false);
    play(ui, session);
    step(ui, session, true);
    let speed = &mut session.playhead.speed;
    *speed = menu(ui, "Speed", 58.0, *speed, SPEEDS, |speed| format!("{speed}×")).unwrap_or(*speed);
}

pub(super) fn step(ui: &mut Ui, session: &mut Session, is_forward: bool) {
    let (name, form, way) = match is_forward {
        true => ("Step on (.)", Form::Right, 1.0_f32),
        false => ("Step back (,)", Form::Left, -1.0),
    };
    if icon(ui, name, &[(Some(form), -1.5 * way), (None, 4.0 * way)]) {
        session.step(way.into());
    }
}

pub(super) fn play(ui: &mut Ui, session: &mut Session) {
    let toggled = match session.playhead.is_playing() {
        true => icon(ui, "Pause (Space)", &[(None, -2.5), (None, 2.5)]),
        false => icon(ui, "Play (Space)", &[(Some(Form::Right), 0.0)]),
    };
    if toggled {
        session.playhead.toggle();
        session.stay();
    }
}

/// `4:07.5`, with so many `places` after the point.
pub(super) fn clock(seconds: f64, places: usize) -> String {
    let scale = 10_f64.powi(places as i32);
    let parts = (seconds * scale).round();
    format!("{}.{:0places$}", words::clock(parts / scale), (parts % scale) as u32)
}

/// A button of shapes and upright bars, each so far right of its middle.
pub(super) fn icon(ui: &mut Ui, name: &str, parts: &[(Option<Form>, f32)]) -> bool {
    let size = vec2(28.0, 20.0).max(Vec2::splat(ui.spacing().interact_size.y));
    let button = ui.add(Button::new("").min_size(size)).accessible_name(name);
    let color = Palette::of(ui).text;
    for &(form, shift) in parts {
        let center = button.rect.center() + vec2(shift, 0.0);
        match form {
            Some(form) => Glyph::filled(form, color).paint(ui.painter(), center, 5.0),
            None => {
                let bar = Rect::from_center_size(center, vec2(2.0, 10.0));
                ui.painter().rect_filled(bar, 0.0, color);
            }
        }
    }
    button.on_hover_text(name).clicked()
}

fn looping(ui: &mut Ui, session: &mut Session, files: &mut Files) {
    let looped = session.playhead.looped();
    let name =
        looped.as_ref().map_or("Loop".to_owned(), |t| format!("Loop {}–{}", t.start(), t.end()));
    let hint = "Loop round the playhead. Shift+drag, or I and O, choose the range";
    if ui.selectable_label(looped.is_some(), name).on_hover_text(hint).clicked() {
        session.playhead.toggle_loop(session.axis.span() / 2.0);
    }
    if looped.is_some() && ui.button("Save clip…").clicked() {
        files.ask_to_clip(session);
    }
}

fn events_menu(ui: &mut Ui, session: &mut Session) {
    if session.survey.events.is_empty() {
        return;
    }
    let config =
        egui::menu::MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    egui::menu::MenuButton::new("Events").config(config).ui(ui, |ui| kinds::choices(ui, session));
}
