//! Where in the game's code a desync began: its checkpoints, and the writes of two runs side by side.

use egui::{Label, RichText, Ui};
use retick::internal::analysis::{FieldWrite, Trace, WatchedRun};
use retick::schema::printable;

use super::theme::Palette;
use crate::words;

/// How many writes of one run there is room for.
const MAX_WRITES: usize = 4;

pub(super) fn show(ui: &mut Ui, trace: &Trace) {
    if let Some(author) = &trace.author {
        ui.label(RichText::new(author.to_string()).strong());
    }
    if let Some(parting) = &trace.checkpoints {
        ui.label(format!("Checkpoints: {parting}"));
    }
    if let Some(place) = &trace.panic {
        ui.label(format!("It panics at {place}."));
    }
    let field = trace.watched.as_ref().map_or("the field".to_owned(), ToString::to_string);
    let runs = &trace.runs[..trace.runs.len().min(2)];
    if !runs.is_empty() {
        ui.columns(runs.len(), |columns| {
            columns.iter_mut().zip(runs).for_each(|(ui, run)| writes(ui, &field, run));
        });
    }
    if let Some(note) = &trace.note {
        ui.weak(format!("{:.300}", printable(note)));
    }
}

/// Those up to the first that differs.
fn writes(ui: &mut Ui, field: &str, run: &WatchedRun) {
    ui.spacing_mut().item_spacing.y = 1.0;
    let heading = format!("Writes to {} {}", printable(field), printable(&run.name));
    line(ui, RichText::new(heading).weak());
    let marked = run.writes.iter().position(|write| write.is_first_to_differ);
    let skipped = marked.unwrap_or(0).saturating_sub(MAX_WRITES - 1);
    run.writes[skipped..].iter().take(MAX_WRITES).for_each(|one| write(ui, one));
    match run.writes.len().saturating_sub(MAX_WRITES) {
        _ if run.writes.is_empty() => line(ui, RichText::new("none that changes it").monospace()),
        0 => {}
        more => line(ui, RichText::new(words::counted(more, "other write")).small().weak()),
    }
}

fn write(ui: &mut Ui, write: &FieldWrite) {
    let (palette, Some(place)) = (Palette::of(ui), write.stack.first()) else { return };
    let value = write.value.as_deref().map(|value| format!(" sets {:.80}", printable(value)));
    let (mark, color) =
        if write.is_first_to_differ { ("->", palette.red) } else { ("  ", palette.text) };
    line(
        ui,
        RichText::new(format!("{mark} {place}{}", value.unwrap_or_default()))
            .monospace()
            .color(color),
    );
    if let Some(code) = write.code.as_deref().filter(|_| write.is_first_to_differ) {
        line(ui, RichText::new(format!("   {:.160}", printable(code))).monospace());
    }
}

/// What is cut off shows under the pointer.
fn line(ui: &mut Ui, text: RichText) {
    ui.add(Label::new(text).truncate());
}
