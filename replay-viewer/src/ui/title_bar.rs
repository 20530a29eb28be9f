//! The top of the window: what is open, how far it is read, and the verdict.

use egui::{Align, Color32, Frame, Label, Layout, Margin, Panel, ProgressBar, RichText, Theme, Ui};
use retick::analysis::{Checked, Report, Verdict};
use retick::internal::replay::Loss;
use retick::schema::printable;

use super::glyph::Glyph;
use super::theme::Palette;
use super::{App, IS_PAGE, NARROW};
use crate::model::problems::Handle;
use crate::model::session::Session;
use crate::words;

/// How many gaps the verdict's tooltip lists.
const MAX_GAPS: usize = 12;

pub(super) fn show(ui: &mut Ui, app: &mut App) {
    ui.horizontal(|ui| {
        let is_narrow = ui.available_width() < NARROW;
        if !is_narrow {
            ui.label(RichText::new("retick").monospace().size(15.0).color(Palette::of(ui).sky));
            ui.add_space(4.0);
        }
        if ui.button("Open…").on_hover_text("Ctrl+O, or drop files on the window").clicked() {
            app.files.ask_to_open();
        }
        if app.session.is_some() && !IS_PAGE && ui.button("Library").clicked() {
            app.show_library();
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            app.is_help_open |=
                !is_narrow && ui.button("Keys and legend").on_hover_text("?").clicked();
            let (name, other) = match ui.ctx().theme() {
                Theme::Dark => ("Light", Theme::Light),
                Theme::Light => ("Dark", Theme::Dark),
            };
            if !is_narrow && ui.button(name).clicked() {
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

/// The first desync that has been found so far, or else the first suspect.
fn first_desync(session: &Session) -> Option<&Handle> {
    let worst = session.survey.problems.all.summary(0.0..f64::MAX).map(|all| &all.greatest.1);
    worst.filter(|worst| worst.kind.is_finding())
}

fn reading(done: f32) -> String {
    format!("Reading {:.0}%", done * 100.0)
}

fn headline(desync: &Handle) -> String {
    format!("{} on tick {}", desync.kind.title(), desync.tick)
}

/// What can be said of a match in which no desync has been found.
fn standing(session: &Session, report: &Report, palette: &Palette) -> (&'static str, Color32) {
    match (report.verdict, report.coverage.checked) {
        (Verdict::Desync, _) => ("Desync", palette.red),
        (Verdict::Suspect, _) => ("Suspect", palette.orange),
        (Verdict::Incomplete, _) if report.coverage.compared == 0 && session.peers().len() == 1 => {
            ("One side cannot show a desync", palette.weak)
        }
        _ if session.live.is_some() => ("No desync so far", palette.weak),
        (Verdict::Clean, _) if session.damage().is_some() => ("Incomplete", palette.orange),
        (Verdict::Clean, Checked::Code) => ("No desync", palette.green),
        (Verdict::Clean, _) => ("No desync in the files", palette.green),
        _ => ("Incomplete", palette.orange),
    }
}

#[cfg(target_family = "wasm")]
pub(super) fn status(session: &Session) -> String {
    let verdict = match (session.survey.progress(), first_desync(session), &session.survey.report) {
        (Some(done), ..) => reading(done),
        (_, Some(first), _) => match &first.desync {
            Some(it) => format!("{}. {}{}", headline(first), it.when_and_where(), it.trace),
            None => headline(first),
        },
        (.., Some(report)) => standing(session, report, &super::theme::DARK).0.to_owned(),
        (.., None) => "Incomplete".to_owned(),
    };
    let damage = session.damage().cloned().or(session.reader.replay.warnings().into_iter().next());
    damage.map_or(verdict.clone(), |damage| format!("{verdict}. {damage}"))
}

fn verdict(ui: &mut Ui, session: &mut Session) {
    let palette = Palette::of(ui);
    if let Some(is_at_edge) = session.live {
        let text =
            RichText::new("Live").color(if is_at_edge { palette.green } else { palette.text });
        let hint = "The match is still being recorded. Click to keep up with it";
        if ui.selectable_label(is_at_edge, text).on_hover_text(hint).clicked() {
            session.go_live();
        }
    }
    if let Some(done) = session.survey.progress() {
        let bar = ProgressBar::new(done).desired_width(130.0).desired_height(18.0);
        ui.add(bar.text(reading(done)));
    }
    if session.is_watching {
        return;
    }
    if let Some(desync) = first_desync(session).cloned() {
        let glyph = Glyph::problem(desync.kind, palette);
        let text = RichText::new(headline(&desync)).color(glyph.color);
        let mut button = ui.add(egui::Button::new(text).truncate());
        if let Some(report) = &session.survey.report {
            button = button.on_hover_ui(|ui| coverage(ui, report));
        }
        if button.clicked() {
            session.open(desync);
        }
        if ui.available_width() > ui.spacing().icon_width {
            glyph.show(ui);
        }
    } else if let Some(report) = &session.survey.report {
        let (text, color) = standing(session, report, palette);
        let label = ui.colored_label(color, text);
        if session.live.is_none() {
            label.on_hover_ui(|ui| coverage(ui, report));
        }
    }
}

fn coverage(ui: &mut Ui, report: &Report) {
    ui.label(report.coverage.to_string());
    report.coverage.gaps.iter().take(MAX_GAPS).for_each(|gap| _ = ui.label(gap.to_string()));
}

/// A strip for each thing that the user must know about a file.
pub(super) fn messages(ui: &mut Ui, app: &mut App) {
    let palette = Palette::of(ui);
    let troubles = app.follow.iter().flat_map(|follow| &follow.trouble);
    let troubles = troubles.chain(app.session.iter().flat_map(Session::damage));
    let mut lines: Vec<_> = troubles.map(|text| (text.clone(), palette.red)).collect();
    // A file that is being written is always cut off.
    if let Some(session) = app.session.as_ref().filter(|session| session.live.is_none()) {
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
            if ui.button("Dismiss").clicked() {
                app.files.message = None;
            }
        });
    });
}
