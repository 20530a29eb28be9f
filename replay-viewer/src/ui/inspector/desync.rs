//! One desync: what the records prove, the values, the clues and what to do next.

use egui::{Label, RichText, ScrollArea, Ui};
use retick::analysis::{Desync, Field};

use crate::model::session::Session;
use crate::ui::callout;
use crate::ui::theme::{self, Palette};
use crate::words;

/// The State inspector has the rest.
const MAX_FIELDS: usize = 3;

pub(super) fn show(ui: &mut Ui, session: &mut Session, is_alone: bool) {
    let problem = session.problem.clone();
    let selected = problem.as_ref().and_then(|problem| problem.desync.as_deref());
    let first = session.survey.report.as_ref().and_then(|report| report.desync.as_ref());
    let Some(desync) = selected.or(first) else {
        return drop(ui.weak("These files show no desync."));
    };
    // Otherwise the sentence above the worlds has it, with more room.
    let shows_trace = is_alone || selected.is_none();
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| details(ui, desync, shows_trace));
}

fn details(ui: &mut Ui, desync: &Desync, shows_trace: bool) {
    let palette = Palette::of(ui);
    // Nothing here is for a finger, so a phone's tall rows would only waste room.
    ui.spacing_mut().interact_size.y = 0.0;
    let color = if desync.is_proven() { palette.red } else { palette.orange };
    let (initial, rest) = desync.kind.meaning().split_at(1);
    ui.label(RichText::new(initial.to_uppercase() + rest).size(15.0).color(color));
    ui.weak(desync.when_and_where());
    let fields = &desync.differing()[..desync.differing().len().min(MAX_FIELDS)];
    fields.iter().for_each(|one| field(ui, one));
    if desync.field_count > fields.len() {
        ui.weak(format!("and {}", words::counted(desync.field_count - fields.len(), "more field")));
    }
    if shows_trace {
        callout::trace(ui, &desync.trace);
    }
    section(ui, "Evidence", [&*desync.evidence]);
    section(ui, "Clues, which prove nothing", desync.clue_texts().iter().map(|text| &**text));
    section(ui, "Next", [desync.advice()]);
}

fn field(ui: &mut Ui, field: &Field) {
    let palette = Palette::of(ui);
    ui.add(Label::new(RichText::new(field.path.to_string()).font(theme::digits())).truncate());
    let is_rerun = matches!(field.values[..], [(one, _), (same, _)] if one == same);
    for (position, (value, peers)) in field.sides().into_iter().enumerate() {
        let who = if is_rerun { ["at first", "later"][position] } else { &peers };
        ui.add_space(-4.0);
        ui.horizontal_wrapped(|ui| {
            ui.add_space(12.0);
            ui.label(RichText::new(value).font(theme::digits()).color(palette.red));
            ui.label(RichText::new(format!("{who:.60}")).small().weak());
        });
    }
}

fn section<'a>(ui: &mut Ui, title: &str, texts: impl IntoIterator<Item = &'a str>) {
    for (position, text) in texts.into_iter().filter(|text| !text.is_empty()).enumerate() {
        if position == 0 {
            ui.add_space(2.0);
            ui.label(RichText::new(title).small().weak());
            ui.add_space(-3.0);
        }
        ui.label(text);
    }
}
