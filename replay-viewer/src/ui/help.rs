//! The list of keys, and the whole legend.

use egui::{Context, Grid, RichText, ScrollArea, Ui};
use retick::internal::analysis::{Cause, DisputeKind, Fate, InputFate};

use super::glyph::{Form, Glyph};
use super::keys::KEYS;
use super::theme::{self, Palette};
use crate::model::problems::Kind;
use crate::model::survey::Sign;

/// What the three columns need. In a smaller window they scroll.
const SIZE: egui::Vec2 = egui::vec2(1010.0, 520.0);

pub(super) fn show(context: &Context, is_open: &mut bool) {
    if !*is_open {
        return;
    }
    let modal = theme::modal(context, "help").show(context, |ui| {
        let room = (context.content_rect().size() * 0.9).min(SIZE);
        ui.set_width(room.x);
        let area = ScrollArea::both().max_width(room.x).max_height(room.y);
        area.min_scrolled_height(room.y).show(ui, |ui| {
            ui.horizontal_top(|ui| {
                column(ui, "Keys", keys);
                column(ui, "Problems", problems);
                column(ui, "Lanes", lanes);
            });
        });
    });
    *is_open = !modal.should_close();
}

fn column(ui: &mut Ui, title: &str, rows: fn(&mut Ui)) {
    ui.vertical(|ui| {
        ui.heading(title);
        Grid::new(title).min_col_width(12.0).spacing([8.0, 4.0]).show(ui, rows);
    });
    ui.add_space(12.0);
}

fn keys(ui: &mut Ui) {
    for (keys, effect) in KEYS {
        ui.monospace(*keys);
        ui.weak(*effect);
        ui.end_row();
    }
}

fn entry(ui: &mut Ui, glyph: Glyph, name: &str, meaning: &str) {
    glyph.show(ui);
    ui.label(name);
    ui.label(RichText::new(meaning).small().weak());
    ui.end_row();
}

fn problems(ui: &mut Ui) {
    let disputes = [DisputeKind::DeniedHit, DisputeKind::FalseDodge, DisputeKind::UnseenHit];
    let corrections = Cause::ALL.iter().copied().map(Kind::Correction);
    let findings = [Kind::Desync, Kind::Suspect].into_iter();
    for kind in findings.chain(corrections).chain(disputes.map(Kind::Dispute)) {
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
