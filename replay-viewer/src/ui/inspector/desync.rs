//! One desync: what the records prove, the values, the clues and what to do next.

use egui::{Label, RichText, ScrollArea, Ui};
use retick::analysis::{Desync, DesyncKind, Field};

use crate::model::session::Session;
use crate::ui::theme::{self, Palette};
use crate::words;

/// The State inspector has the rest.
const MAX_FIELDS: usize = 3;

fn title(kind: DesyncKind) -> &'static str {
    match kind {
        DesyncKind::Start => "The first states differ",
        DesyncKind::Inputs => "The machines applied different inputs",
        DesyncKind::OutsideStep => "The state changed between two steps",
        DesyncKind::BadRestore => "A load gave something else than was saved",
        DesyncKind::Unrepeatable => "One step gave two results on one machine",
        DesyncKind::Rules => "The builds or the rules differ",
        DesyncKind::Unrecorded => "Something that is not recorded differs",
        DesyncKind::Panic => "A step never ended",
        DesyncKind::Unsaved => "The step reads something that saving loses",
        DesyncKind::Machine => "One machine's result does not reproduce",
        DesyncKind::Unexplained => "These files cannot tell whether this is a desync",
        _ => "One step gave different results",
    }
}

pub(super) fn show(ui: &mut Ui, session: &mut Session) {
    let problem = session.problem.clone();
    let selected = problem.as_ref().and_then(|problem| problem.desync.as_deref());
    let first = session.survey.report.as_ref().and_then(|report| report.desync.as_ref());
    let Some(desync) = selected.or(first) else {
        return drop(ui.weak("These files show no desync."));
    };
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| details(ui, desync));
}

fn details(ui: &mut Ui, desync: &Desync) {
    let palette = Palette::of(ui);
    // Nothing here is for a finger, so a phone's tall rows would only waste room.
    ui.spacing_mut().interact_size.y = 0.0;
    let color = if desync.is_proven() { palette.red } else { palette.orange };
    ui.label(RichText::new(title(desync.kind)).size(15.0).color(color));
    let machines: Vec<_> = desync.machines.iter().map(ToString::to_string).collect();
    ui.weak(match machines.is_empty() {
        true if !desync.is_proven() => format!("Tick {}.", desync.tick),
        true => format!("Tick {}. The records do not show which machine is at fault.", desync.tick),
        false => format!("Tick {}, on {}.", desync.tick, machines.join(" and ")),
    });
    let fields = &desync.differing()[..desync.differing().len().min(MAX_FIELDS)];
    fields.iter().for_each(|one| field(ui, one));
    if desync.field_count > fields.len() {
        ui.weak(format!("and {}", words::counted(desync.field_count - fields.len(), "more field")));
    }
    section(ui, "Evidence", [&*desync.evidence]);
    section(ui, "Clues, which prove nothing", desync.clue_texts().iter().map(|text| &**text));
    section(ui, "Next", [desync.advice()]);
}

fn field(ui: &mut Ui, field: &Field) {
    let palette = Palette::of(ui);
    ui.add(Label::new(RichText::new(field.path.to_string()).font(theme::digits())).truncate());
    let mut sides: Vec<(String, Vec<String>)> = Vec::new();
    for (peer, value) in &field.values {
        let value = value
            .as_ref()
            .map_or("nothing".to_owned(), |value| format!("{:.60}", value.to_string()));
        match sides.iter_mut().find(|(known, _)| *known == value) {
            Some((_, peers)) => peers.push(peer.to_string()),
            None => sides.push((value, vec![peer.to_string()])),
        }
    }
    let is_rerun = matches!(field.values[..], [(one, _), (same, _)] if one == same);
    for (position, (value, peers)) in sides.into_iter().enumerate() {
        let who = if is_rerun { ["at first", "later"][position].into() } else { peers.join(", ") };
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
