//! Figures over time: the focus's link, its corrections, and the fields that are pinned.

use egui::{Align2, Color32, Rect, Stroke, pos2, vec2};

use super::sheet::{Hit, Sheet};
use crate::model::pin::Pin;
use crate::model::series::Series;
use crate::model::session::Session;
use crate::ui::theme::Palette;

type Curve<'a> = (&'a Series<f32>, Color32);
/// Gives the height on the screen of a value.
type ToY<'a> = &'a dyn Fn(f32) -> f32;

struct Plot<'a> {
    name: &'static str,
    unit: &'static str,
    /// A level holds until the next sample, where a spike belongs to its tick alone.
    is_level: bool,
    /// The last is the one whose value is written beside the name.
    lines: Vec<Curve<'a>>,
    /// Of a pinned field, each machine's.
    pins: &'a [Pin],
}

fn all<'a>(session: &'a Session, palette: &Palette) -> Vec<Plot<'a>> {
    let mut all = Vec::new();
    if let Some(lane) = session.survey.lanes.get(&session.focus) {
        for (name, unit, is_level, series, color) in [
            ("queue depth", "", true, &lane.queue, palette.sky),
            ("round trip", " ms", true, &lane.round_trip, palette.green),
            ("rollback depth", "", false, &lane.rollbacks, palette.violet),
            ("correction size", "", false, &lane.corrections, palette.orange),
        ] {
            if !series.items().is_empty() {
                all.push(Plot { name, unit, is_level, lines: vec![(series, color)], pins: &[] });
            }
        }
    }
    for pins in session.pins.chunk_by(|a, b| a.path == b.path) {
        let color =
            |peer| if peer == pins[pins.len() - 1].peer { palette.yellow } else { palette.weak };
        let lines = pins.iter().map(|pin| (&pin.values, color(pin.peer))).collect();
        all.push(Plot { name: "pinned", unit: "", is_level: true, lines, pins });
    }
    all
}

pub(super) fn count(session: &Session) -> usize {
    all(session, &crate::ui::theme::DARK).len()
}

pub(super) fn show(sheet: &mut Sheet, session: &Session, rect: Rect) {
    let plots = all(session, sheet.palette);
    let height = rect.height() / plots.len().max(1) as f32;
    for (position, plot) in plots.iter().enumerate() {
        let top = rect.top() + position as f32 * height;
        draw(sheet, session, plot, rect.with_min_y(top).with_max_y(top + height));
    }
}

fn number(value: f32) -> String {
    match value.abs() {
        1e6.. => format!("{value:.1e}"),
        100.0.. => format!("{value:.0}"),
        _ if value.fract() == 0.0 => format!("{value:.0}"),
        0.005.. => format!("{value:.2}"),
        _ => format!("{value:.0e}"),
    }
}

fn draw(sheet: &mut Sheet, session: &Session, plot: &Plot<'_>, rect: Rect) {
    let cell = sheet.name(rect, plot.name, sheet.palette.weak);
    sheet.painter.hline(rect.x_range(), rect.bottom() - 0.5, Stroke::new(1.0, sheet.palette.line));
    let now =
        if plot.is_level { session.playhead.moment() } else { session.moment_of(session.focus) };
    if let Some(&(series, color)) = plot.lines.last() {
        let spike = || series.summary(now - 0.5..now + 0.5).map(|column| &column.greatest.1);
        let value = if plot.is_level { series.at(now) } else { spike() };
        sheet.figure(rect, &value.map_or(String::new(), |&v| number(v) + plot.unit), color);
    }

    let extremes = plot.lines.iter().flat_map(|(series, _)| {
        let before = series.at(sheet.ticks.start).filter(|_| plot.is_level).copied();
        let visible = series.summary(sheet.ticks.clone());
        visible.into_iter().flat_map(|all| [all.least.1, all.greatest.1]).chain(before)
    });
    let extremes = extremes.chain(plot.pins.is_empty().then_some(0.0));
    let (low, high) =
        extremes.fold((f32::MAX, f32::MIN), |(low, high), v| (low.min(v), high.max(v)));
    let inner = rect.shrink2(vec2(0.0, 1.0)).with_min_y(rect.top() + 4.0);
    let y = |value: f32| {
        let share = (f64::from(value) - f64::from(low)) / (f64::from(high) - f64::from(low));
        inner.bottom() - inner.height() * if high > low { share as f32 } else { 0.0 }
    };
    for &line in &plot.lines {
        let draw = if plot.is_level { level } else { spikes };
        draw(sheet, session, line, &y);
    }
    if high > low {
        let text = format!("max {}{}", number(high), plot.unit);
        let at = rect.right_center() - vec2(4.0, 0.0);
        sheet.label(at, Align2::RIGHT_CENTER, text, sheet.palette.weak);
    }
    if let Some(Pin { path, .. }) = plot.pins.first() {
        let peers: Vec<_> = plot.pins.iter().map(|pin| pin.peer.to_string()).collect();
        let text = format!("{path} on {}", peers.join(" (grey) and "));
        let at = pos2(sheet.area.left() + 4.0, rect.center().y);
        sheet.label(at, Align2::LEFT_CENTER, text, sheet.palette.text);
        sheet.offer(cell, || (Hit::Pin(path.clone()), "Click to unpin.".to_owned()));
    }
}

/// A line in steps. Where a column holds many samples, it covers their range.
fn level(sheet: &Sheet, session: &Session, (series, color): Curve<'_>, y: ToY<'_>) {
    let mut bars = sheet.bars();
    let mut bar = |left: f32, right: f32, top: f32, bottom: f32| {
        let rect = Rect::from_min_max(pos2(left - 0.6, top - 0.6), pos2(right + 0.6, bottom + 0.6));
        bars.add(rect, color);
    };
    let mut last = series.at(sheet.ticks.start).map(|&value| (sheet.area.left(), y(value)));
    for column in series.columns(sheet.ticks.clone(), sheet.ticks_in(2.0)) {
        let (x, [mut top, mut bottom]) =
            (sheet.x(column.items[0].0.0.into()), [column.greatest, column.least].map(|s| y(s.1)));
        if let Some((left, held)) = last {
            bar(left, x, held, held);
            (top, bottom) = (top.min(held), bottom.max(held));
        }
        bar(x, x, top, bottom);
        last = column.items.last().map(|&(_, value)| (x, y(value)));
    }
    if let Some((left, held)) = last.filter(|_| session.survey.progress().is_none()) {
        bar(left, sheet.x(session.playhead.ticks.end().0.into()).max(left), held, held);
    }
    bars.paint(sheet);
}

fn spikes(sheet: &Sheet, session: &Session, (series, color): Curve<'_>, y: ToY<'_>) {
    let width = (0.6 / sheet.ticks_in(1.0) as f32).clamp(1.5, 8.0);
    let ticks = sheet.around(0.0, session.lead(session.focus, sheet.ticks.end));
    let mut bars = sheet.bars();
    for column in series.columns(ticks, sheet.ticks_in(2.0)) {
        let (tick, value) = (f64::from(column.greatest.0.0), column.greatest.1);
        let x = sheet.x(session.aligned(session.focus, tick));
        let (across, up) = (x - width / 2.0..=x + width / 2.0, y(value).min(y(0.0) - 1.0)..=y(0.0));
        bars.add(Rect::from_x_y_ranges(across, up), color);
    }
    bars.paint(sheet);
}
