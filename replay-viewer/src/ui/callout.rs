//! The selected problem in words, above the worlds.

use egui::{Frame, Margin, Ui};

use super::glyph::Glyph;
use super::theme::Palette;
use crate::model::session::{Inspector, Session};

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
            super::trace::show(ui, &desync.trace);
        }
    });
}
