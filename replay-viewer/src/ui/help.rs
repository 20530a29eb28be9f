//! The list of keys, and the whole legend.

use egui::style::ScrollStyle;
use egui::{Context, Label, RichText, ScrollArea, Ui};
use retick::internal::analysis::{Fate, InputFate};

use super::glyph::{Form, Glyph};
use super::keys::KEYS;
use super::theme::{self, Palette};
use crate::model::problems::Kind;
use crate::model::survey::Sign;

/// The least and the most that a column is wide. As many stand side by side as fit.
const COLUMN_WIDTHS: (f32, f32) = (380.0, 430.0);
const TERM_WIDTH: f32 = 130.0;
/// What is left of the window round the text.
const MARGIN: f32 = 56.0;

/// A heading, and what draws its rows.
type Section = (&'static str, fn(&mut Ui));
const SECTIONS: [Section; 3] = [("Keys", keys), ("Problems", problems), ("Lanes", lanes)];

pub(super) fn show(context: &Context, is_open: &mut bool) {
    if !*is_open {
        return;
    }
    let modal = theme::modal(context, "help").show(context, |ui| {
        let room = context.content_rect().size() - egui::Vec2::splat(MARGIN);
        let (width, height) = (room.x.max(COLUMN_WIDTHS.0 / 2.0), room.y.max(MARGIN));
        let count = ((width / COLUMN_WIDTHS.0) as usize).clamp(1, SECTIONS.len());
        ui.set_width(width.min(count as f32 * COLUMN_WIDTHS.1));
        // A bar that floats would not show that there is more.
        ui.spacing_mut().scroll = ScrollStyle::solid();
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
            ui.columns(count, |columns| {
                for (position, (title, rows)) in SECTIONS.into_iter().enumerate() {
                    let ui = &mut columns[position.min(count - 1)];
                    ui.heading(title);
                    rows(ui);
                    ui.add_space(8.0);
                }
            });
        });
    });
    *is_open = !modal.should_close();
}

/// A term and its meaning, which wraps.
fn row(ui: &mut Ui, term: impl FnOnce(&mut Ui), meaning: RichText) {
    ui.horizontal_top(|ui| {
        ui.scope(|ui| {
            ui.set_min_width(TERM_WIDTH);
            term(ui);
        });
        ui.add(Label::new(meaning.weak()).wrap());
    });
}

fn keys(ui: &mut Ui) {
    for (keys, effect) in KEYS {
        row(ui, |ui| _ = ui.monospace(*keys), RichText::new(*effect));
    }
}

fn entry(ui: &mut Ui, glyph: Glyph, name: &str, meaning: &str) {
    let term = |ui: &mut Ui| {
        glyph.show(ui);
        ui.label(name);
    };
    row(ui, term, RichText::new(meaning).small());
}

fn problems(ui: &mut Ui) {
    for kind in Kind::all() {
        entry(ui, Glyph::problem(kind, Palette::of(ui)), kind.title(), kind.meaning());
    }
}

fn lanes(ui: &mut Ui) {
    let palette = Palette::of(ui);
    let fate = |fate: Fate, meaning| (Glyph::fate(fate, palette), fate.name(), meaning);
    let sign = |sign: Sign, name, meaning| (Glyph::sign(&sign, palette), name, meaning);
    for (glyph, name, meaning) in [
        (Glyph::filled(Form::Arrow, palette.violet), "rollback", "back to the restored tick"),
        (Glyph::hollow(Form::Arch, palette.green), "rewind", "back to what the shooter saw"),
        (Glyph::hollow(Form::Arch, palette.vermilion), "clamped", "less far than was asked"),
        fate(Fate::Confirmed, "a version that was right"),
        fate(Fate::Skipped, "no snapshot of its tick came"),
        fate(Fate::Mispredicted, "a snapshot showed it wrong"),
        fate(Fate::Discarded, "a rollback threw it away"),
        fate(Fate::Pending, "the truth is not in the file"),
        sign(Sign::Input(InputFate::Repeated), "late", "the server repeated an input"),
        sign(Sign::Input(InputFate::Lost), "lost", "it passed over one"),
        sign(Sign::Input(InputFate::Merged), "merged", "it made one of two"),
        sign(Sign::Throttle(1), "speed up", "run an extra tick"),
        sign(Sign::Throttle(-1), "slow down", "skip a tick"),
        sign(Sign::Join, "join", "the player came in"),
        sign(Sign::Leave, "leave", "the player went, or timed out"),
        (Glyph::bookmark(palette), "bookmark", "someone marked the moment"),
        sign(Sign::Gap, "gap", "records are missing"),
    ] {
        entry(ui, glyph, name, meaning);
    }
}
