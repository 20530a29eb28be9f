//! The list of recorded matches, which is also the screen with nothing open.

use egui::{
    Align, CentralPanel, Frame, Label, Layout, Margin, RichText, ScrollArea, Sense, TextEdit, Ui,
    vec2,
};

use super::files::Files;
use super::panes::strip;
use super::theme::Palette;
use crate::model::library::{COLUMNS, Library, LibraryEntry};
use crate::model::session::Start;
use crate::words;

const ROW_HEIGHT: f32 = 28.0;
const BUTTONS_WIDTH: f32 = 200.0;
/// The shares of a row that the name and the [`COLUMNS`] take.
const SHARES: [f32; 7] = [0.19, 0.145, 0.07, 0.225, 0.095, 0.205, 0.07];

pub(super) fn show(ui: &mut Ui, library: &mut Library, files: &mut Files) {
    let frame = Frame::new().fill(Palette::of(ui).panel).inner_margin(Margin::symmetric(24, 16));
    CentralPanel::default().frame(frame).show(ui, |ui| {
        if library.is_empty() {
            return welcome(ui, library);
        }
        ui.horizontal(|ui| {
            let heading = ui.heading("Recorded matches");
            ui.add_space(12.0);
            let search = TextEdit::singleline(&mut library.search).hint_text("Search");
            ui.add(search)
                .accessible_name("Search")
                .on_hover_text("By player, match, date, game or result");
            if let Some(folder) = &library.folder {
                heading.on_hover_text(words::path(folder));
            }
        });
        ui.add_space(8.0);
        let titles = ["Match"].into_iter().chain(COLUMNS);
        cells(ui, false, titles.map(|title| RichText::new(title).weak()));
        let found = library.found();
        if found.is_empty() {
            ui.weak("No match has all of those words.");
        }
        let area = ScrollArea::vertical().auto_shrink(false);
        area.show_rows(ui, ROW_HEIGHT, found.len(), |ui, rows| {
            rows.for_each(|row| drop(ui.push_id(row, |ui| entry(ui, found[row], files))));
        });
    });
}

/// Lays out one row, and gives the room that is left for its buttons. The last cell takes what is over.
fn cells(ui: &mut Ui, is_filled: bool, texts: impl Iterator<Item = RichText>) -> egui::Rect {
    let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
    if is_filled {
        ui.painter().rect_filled(row, 4.0, Palette::of(ui).lane);
    }
    let (table, buttons) = row.split_left_right_at_x(row.right() - BUTTONS_WIDTH);
    let (mut left, mut texts) = (table.left() + 10.0, texts.zip(SHARES).peekable());
    while let Some((text, share)) = texts.next() {
        let right = texts.peek().map_or(table.right(), |_| left + table.width() * share);
        strip(ui, row.with_min_x(left).with_max_x(right - 8.0), |ui| {
            drop(ui.add(Label::new(text).truncate()))
        });
        left = right;
    }
    buttons.shrink(4.0)
}

fn entry(ui: &mut Ui, entry: &LibraryEntry, files: &mut Files) {
    let name = [RichText::new(&entry.name)].into_iter();
    let summary = match &entry.summary {
        Ok(summary) => summary,
        Err(error) => {
            cells(ui, true, name.chain([RichText::new(error).color(Palette::of(ui).red)]));
            return;
        }
    };
    let room = cells(ui, true, name.chain(summary.cells.iter().map(RichText::new)));
    strip(ui, room, |ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.button("Export…").clicked() {
                files.ask_to_export(entry.path.clone(), &entry.name);
            }
            for (name, is_watching) in [("Debug", false), ("Watch", true)] {
                if ui.button(name).clicked() {
                    files.open(vec![entry.path.clone()], Start::watching(is_watching));
                }
            }
        });
    });
}

fn welcome(ui: &mut Ui, library: &Library) {
    ui.vertical_centered(|ui| {
        ui.add_space(ui.available_height() * 0.28);
        if library.is_busy() {
            ui.spinner();
            return;
        }
        ui.label(RichText::new("Drop replays here").size(26.0));
        ui.weak("A .retick file, several of one match, or their folder. Ctrl+O opens one by name.");
        ui.add_space(24.0);
        ui.label(
            "Give the server's file together with its clients' to see why each was corrected:",
        );
        ui.monospace("retick view server.retick client0.retick");
        ui.add_space(24.0);
        if let Some(folder) = &library.folder {
            ui.weak(
                "No match has been recorded yet. Those that you play will be listed here, from",
            );
            ui.label(RichText::new(words::path(folder)).monospace().weak());
        }
    });
}

/// The screen while a match that is to be followed has not begun.
pub(super) fn waiting(ui: &mut Ui, paths: &[std::path::PathBuf]) {
    CentralPanel::default().show(ui, |ui| {
        ui.vertical_centered(|ui| {
            ui.add_space(ui.available_height() * 0.35);
            ui.label(RichText::new("Waiting for a match").size(26.0));
            ui.weak("It shows a few seconds after a machine begins to record into");
            paths.iter().take(8).for_each(|path| _ = ui.monospace(words::path(path)));
        });
    });
}
