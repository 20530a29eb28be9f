//! Says that the scene is a guess, and lets the user pick other fields.

use egui::{Checkbox, Grid, Label, RichText, ScrollArea, Ui};
use retick::schema::Path;

use super::panes::menu;
use super::theme::{self, Palette};
use crate::model::guess::{Guess, Things};
use crate::model::session::Session;
use crate::model::stage::Framing;

pub(super) fn bar(ui: &mut Ui, session: &mut Session) {
    let Some(guess) = session.guess.as_mut().filter(|guess| !guess.things.is_empty()) else {
        return;
    };
    let (id, before) = (egui::Id::unique("guess"), (guess.things.clone(), guess.is_y_up));
    let mut is_editing = ui.data(|data| data.get_temp(id).unwrap_or(false));
    ui.horizontal(|ui| {
        let summary = guess.summary();
        let title = match (summary.is_empty(), guess.is_edited) {
            (true, _) => "No scene",
            (false, true) => "Your scene",
            (false, false) => "Guessed scene",
        };
        ui.colored_label(Palette::of(ui).yellow, title).on_hover_text(
            "This game declares no scene, so what is drawn is guessed from the fields' names",
        );
        is_editing |= ui.button("Pick fields…").clicked();
        if !summary.is_empty() {
            copy_buttons(ui, guess);
        }
        let text = if summary.is_empty() { "no field looks like a position" } else { &summary };
        ui.add(Label::new(RichText::new(text).weak()).truncate());
    });
    if is_editing {
        let modal = theme::modal(ui.ctx(), "fields").show(ui.ctx(), |ui| editor(ui, guess));
        is_editing = !modal.should_close();
    }
    ui.data_mut(|data| data.insert_temp(id, is_editing));
    if (&guess.things, guess.is_y_up) != (&before.0, before.1) {
        guess.measure();
        (guess.is_edited, session.framing) = (true, Framing::default());
        session.apply_guess();
    }
}

fn copy_buttons(ui: &mut Ui, guess: &Guess) {
    let mut offer = |title, purpose, text: fn(&Guess) -> Option<String>| {
        if ui.button(title).on_hover_text(purpose).clicked() {
            text(guess).into_iter().for_each(|text| ui.copy_text(text));
        }
    };
    if !guess.is_of_log {
        offer("Copy code", "Rust for `Recording::scene`, to keep this scene", Guess::code);
    }
    offer("Copy hints", "TOML for a hints file, to keep this scene", Guess::hints);
}

fn editor(ui: &mut Ui, guess: &mut Guess) {
    let room = ui.ctx().content_rect().size() * 0.8;
    ui.set_max_width(room.x);
    ui.heading("What to draw");
    ScrollArea::both().max_height(room.y * 0.45).show(ui, |ui| {
        Grid::new("things").spacing([8.0, 6.0]).show(ui, |ui| {
            for title in ["", "Across", "Along", "Height", "Heading", "Pitch"] {
                ui.weak(title);
            }
            ui.end_row();
            guess.things.iter_mut().for_each(|things| row(ui, things));
        });
    });
    ui.checkbox(&mut guess.is_y_up, "Along grows upwards on the screen");
    let code = if guess.is_of_log { guess.hints() } else { guess.code() };
    if let Some(code) = &code {
        ui.separator();
        let area = ScrollArea::both().id_salt("code").max_height(room.y * 0.4);
        area.show(ui, |ui| ui.add(Label::new(RichText::new(code).font(theme::digits())).extend()));
    }
    ui.horizontal(|ui| {
        if ui.button("Done").clicked() {
            ui.close();
        }
        if code.is_some() {
            copy_buttons(ui, guess);
        }
    });
}

fn row(ui: &mut Ui, things: &mut Things) {
    let Things { items, is_shown, numbers, position, height, heading, pitch, .. } = things;
    let name =
        Some(items.to_string()).filter(|name| !name.is_empty()).unwrap_or("the state".into());
    ui.add(Checkbox::new(is_shown, &name));
    for (title, field) in ["Across", "Along"].into_iter().zip(position) {
        let (title, choices) = (format!("{title} of {name}"), numbers.iter());
        *field =
            menu(ui, &title, 100.0, &*field, choices, |it| it.to_string()).unwrap_or(field).clone();
    }
    for (title, field) in [("Height", height), ("Heading", heading), ("Pitch", pitch)] {
        let choices = [None].into_iter().chain(numbers.iter().cloned().map(Some));
        let text = |it: &Option<Path>| it.as_ref().map_or("none".to_owned(), Path::to_string);
        if let Some(chosen) =
            menu(ui, &format!("{title} of {name}"), 100.0, field.clone(), choices, text)
        {
            *field = chosen;
        }
    }
    ui.end_row();
}
