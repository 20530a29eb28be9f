//! The selected problem in words, above the worlds.

use egui::{Frame, Label, Margin, RichText, Ui};
use retick::internal::analysis::Trace;
use retick::schema::printable;

use super::glyph::Glyph;
use super::theme::Palette;
use crate::model::session::{Inspector, Session};

/// How many writes of one run there is room for.
const MAX_WRITES: usize = 4;
/// In less than this width, two runs stand one above the other.
const SIDE_BY_SIDE: f32 = 600.0;

pub(super) fn show(ui: &mut Ui, session: &mut Session) {
    let Some(problem) = session.problem.clone() else { return };
    let palette = Palette::of(ui);
    let glyph = Glyph::problem(problem.kind, palette);
    let frame =
        Frame::new().fill(palette.lane).corner_radius(4).inner_margin(Margin::symmetric(8, 4));
    frame.show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.horizontal_wrapped(|ui| {
            glyph.show(ui);
            let (title, sentence) = (problem.kind.title(), problem.sentence());
            ui.colored_label(glyph.color, title);
            let sentence = sentence.strip_prefix(title).unwrap_or(&sentence).trim_start();
            // The inspector beside it has the rest.
            let is_told = session.inspector == Inspector::Desync && problem.desync.is_some();
            let first =
                sentence.split_once(". ").filter(|_| is_told).map(|(first, _)| format!("{first}."));
            ui.label(format!("{:.420}", first.as_deref().unwrap_or(sentence)));
        });
        if let Some(desync) = &problem.desync {
            trace(ui, &desync.trace);
        }
    });
}

/// Where in the game's code a desync began, with the writes of two runs.
pub(super) fn trace(ui: &mut Ui, trace: &Trace) {
    trace.sentences().for_each(|sentence| _ = ui.label(sentence));
    let (runs, palette) = (trace.writes(MAX_WRITES), Palette::of(ui));
    let is_roomy = ui.available_width() >= SIDE_BY_SIDE;
    let write = |ui: &mut Ui, run: &str| {
        ui.spacing_mut().item_spacing.y = 1.0;
        for line in run.lines() {
            let ink = if line.starts_with("  ->") { palette.red } else { palette.text };
            let label = Label::new(RichText::new(line).monospace().color(ink));
            ui.add(if is_roomy { label.truncate() } else { label.wrap() });
        }
    };
    if is_roomy && !runs.is_empty() {
        ui.columns(runs.len(), |columns| {
            columns.iter_mut().zip(&runs).for_each(|(ui, run)| write(ui, run));
        });
    } else {
        runs.iter().for_each(|run| _ = ui.scope(|ui| write(ui, run)));
    }
    if let Some(note) = &trace.note {
        ui.weak(format!("{:.300}", printable(note)));
    }
}
