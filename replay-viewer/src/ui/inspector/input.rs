//! Shows how the focused player's input reached the tick at the playhead.

use egui::{Grid, Label, RichText, ScrollArea, Ui};
use retick::internal::analysis::{InputFate, InputStory};
use retick::schema::Path;

use crate::model::session::Session;
use crate::model::survey::Sign;
use crate::ui::glyph::Glyph;
use crate::ui::theme::Palette;

/// How many of an input's fields are listed.
const MAX_FIELDS: usize = 64;

pub(super) fn show(ui: &mut Ui, session: &mut Session) {
    let (peer, tick) = (session.focus, session.playhead.tick());
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| match session.input_story() {
        Some(Ok(stories)) if stories.is_empty() => {
            drop(ui.weak(format!("Tick {tick} applied no input of {peer}.")))
        }
        Some(Ok(stories)) => {
            for (position, told) in stories.iter().take(16).enumerate() {
                ui.push_id(position, |ui| story(ui, told));
            }
        }
        Some(Err(error)) => drop(ui.colored_label(Palette::of(ui).red, error)),
        None => drop(ui.weak("Click a player's lane, or one of the arrows between the lanes.")),
    });
}

fn story(ui: &mut Ui, story: &InputStory) {
    ui.horizontal(|ui| {
        if !matches!(story.fate, InputFate::Applied | InputFate::Predicted) {
            Glyph::sign(&Sign::Input(story.fate), Palette::of(ui)).show(ui);
        }
        ui.strong(format!("Input {} of {}", story.seq, story.peer));
    });
    // The fields follow as a table.
    for line in story.to_string().lines() {
        ui.label(
            line.split_once(": ").map_or(line.trim().to_owned(), |(way, _)| format!("{way}.")),
        );
    }
    ui.add_space(4.0);
    let fields = story.input.children(&Path::default()).into_iter().take(MAX_FIELDS);
    let fields =
        fields.map(|(path, value)| (format!("{:.24}", path.to_string()), value.to_string()));
    Grid::new("fields").striped(true).num_columns(2).spacing([16.0, 4.0]).show(ui, |ui| {
        for (name, value) in fields {
            ui.weak(name);
            ui.add(Label::new(RichText::new(value).monospace()).truncate());
            ui.end_row();
        }
    });
    ui.separator();
}
