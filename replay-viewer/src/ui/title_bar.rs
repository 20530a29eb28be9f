//! The top of the window: what is open, how far it is read, and the verdict.

use egui::{Align, Frame, Label, Layout, Margin, Panel, ProgressBar, RichText, Theme, Ui};
use retick::analysis::Verdict;
use retick::replay::Loss;
use retick::schema::printable;

use super::App;
use super::glyph::Glyph;
use super::theme::Palette;
use crate::model::problems::Kind;
use crate::model::session::Session;
use crate::words;

/// How many gaps the verdict's tooltip lists.
const MAX_GAPS: usize = 12;

pub(super) fn show(ui: &mut Ui, app: &mut App) {
    ui.horizontal(|ui| {
        ui.label(RichText::new("retick").monospace().size(15.0).color(Palette::of(ui).sky));
        ui.add_space(4.0);
        if ui.button("Open…").on_hover_text("Ctrl+O, or drop files on the window").clicked() {
            app.files.ask_to_open();
        }
        if app.session.is_some() && ui.button("Library").clicked() {
            app.show_library();
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            app.is_help_open |= ui.button("Keys and legend").on_hover_text("?").clicked();
            let (name, other) = match ui.ctx().theme() {
                Theme::Dark => ("Light", Theme::Light),
                Theme::Light => ("Dark", Theme::Dark),
            };
            if ui.button(name).clicked() {
                ui.ctx().set_theme(other);
            }
            if app.files.is_busy() {
                ui.spinner();
            }
            if let Some(session) = &mut app.session {
                ui.separator();
                let mut is_watching = session.is_watching;
                ui.selectable_value(&mut is_watching, true, "Watch");
                ui.selectable_value(&mut is_watching, false, "Debug");
                session.set_watching(is_watching);
                ui.separator();
                verdict(ui, session);
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| summary(ui, session));
            }
        });
    });
}

fn summary(ui: &mut Ui, session: &Session) {
    let header = session.header();
    let length =
        words::clock(f64::from(session.reader.replay.tick_count()) / session.playhead.tick_rate);
    let peers = session.peers();
    let machines = match peers[..] {
        [only] => format!("{only} only"),
        _ => words::counted(peers.len(), "machine"),
    };
    let text =
        format!("{} · {machines} · {length} · {} Hz", printable(&header.game), header.tick_rate);
    ui.add_space(6.0);
    ui.add(Label::new(RichText::new(text).weak()).truncate()).on_hover_ui(|ui| {
        ui.label(format!(
            "Match {}, simulation version {}",
            header.match_id, header.simulation_version
        ));
        for (name, value) in header.settings.iter().take(40) {
            ui.monospace(printable(&format!("{name} = {value}")));
        }
    });
}

fn verdict(ui: &mut Ui, session: &mut Session) {
    let palette = Palette::of(ui);
    let worst = session.survey.problems.all.summary(0.0..f64::MAX).map(|all| &all.greatest.1);
    let desync = worst.filter(|worst| worst.kind == Kind::Desync).cloned();
    if let Some(done) = session.survey.progress() {
        ui.add(
            ProgressBar::new(done)
                .desired_width(130.0)
                .text(format!("Reading {:.0}%", done * 100.0)),
        );
    }
    if session.is_watching {
        return;
    }
    if let Some(desync) = desync {
        let text = RichText::new(format!("Desync on tick {}", desync.tick)).color(palette.red);
        if ui.button(text).clicked() {
            session.select(desync);
        }
        Glyph::problem(Kind::Desync, palette).show(ui);
    } else if let Some(report) = &session.survey.report {
        let label = match (report.verdict, report.coverage.compared) {
            (Verdict::Clean, _) if session.damage().is_none() => {
                ui.colored_label(palette.green, "No desync")
            }
            (_, 0) if session.peers().len() == 1 => ui.weak("One side cannot show a desync"),
            _ => ui.colored_label(palette.orange, "Incomplete"),
        };
        label.on_hover_ui(|ui| {
            ui.label(report.coverage.to_string());
            report
                .coverage
                .gaps
                .iter()
                .take(MAX_GAPS)
                .for_each(|gap| _ = ui.label(gap.to_string()));
        });
    }
}

/// A strip for each thing that the user must know about a file.
pub(super) fn messages(ui: &mut Ui, app: &mut App) {
    let palette = Palette::of(ui);
    let mut lines = Vec::new();
    if let Some(session) = &app.session {
        lines.extend(session.damage().map(|damage| (damage.clone(), palette.red)));
        let mut warnings = session.reader.replay.warnings();
        // A machine without a file is plain to see, and whoever only watches has no use for the rest.
        let gaps = session.survey.report.iter().flat_map(|report| &report.coverage.gaps);
        let gaps = gaps.filter(|gap| gap.why != Loss::NoFile && !session.is_watching);
        if warnings.is_empty() {
            warnings.extend(gaps.map(|gap| format!("Incomplete: {gap}")));
        }
        let more = Some(warnings.len().saturating_sub(1)).filter(|&more| more > 0);
        let more = more.map_or(String::new(), |more| format!(" (and {more} more)"));
        lines.extend(warnings.first().map(|first| (format!("{first}{more}"), palette.orange)));
    }
    if lines.is_empty() && app.files.message.is_none() {
        return;
    }
    let frame = Frame::new().fill(palette.lane).inner_margin(Margin::symmetric(10, 4));
    Panel::top("messages").frame(frame).show(ui, |ui| {
        for (text, color) in lines {
            ui.colored_label(color, text);
        }
        let Some(message) = app.files.message.clone() else { return };
        ui.horizontal_wrapped(|ui| {
            match message {
                Ok(text) => ui.monospace(text),
                Err(text) => ui.colored_label(palette.red, text),
            };
            if ui.small_button("Dismiss").clicked() {
                app.files.message = None;
            }
        });
    });
}
