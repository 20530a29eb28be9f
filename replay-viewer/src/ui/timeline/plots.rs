//! Figures over time: the fields that are pinned, and the focus's link and corrections.

use egui::{Align2, Color32, Rect, Stroke, pos2, vec2};

use super::sheet::{Hit, Sheet};
use crate::model::pin::Pin;
use crate::model::series::{Measured, Series};
use crate::model::session::Session;
use crate::ui::theme::{DARK, Palette};

/// How many rows a pinned field takes. Its caption has one of them.
const PIN_ROWS: usize = 2;
/// The gutter has room for a figure of so many characters. The caption has all of it.
const MAX_FIGURE: usize = 12;

/// Something that the survey has noted of the focus.
struct Plot<'a> {
    name: &'static str,
    unit: &'static str,
    /// A level holds until the next sample, where a spike belongs to its tick alone.
    is_level: bool,
    series: &'a Series<f32>,
    color: Color32,
}

/// Puts the values that are in view on the height of a row.
struct Scale {
    low: f64,
    high: f64,
    inner: Rect,
}

impl Scale {
    fn new(values: impl Iterator<Item = f64>, row: Rect) -> Self {
        let (low, high) =
            values.fold((f64::MAX, f64::MIN), |(low, high), v| (low.min(v), high.max(v)));
        Self { low, high, inner: row.shrink2(vec2(0.0, 1.0)).with_min_y(row.top() + 4.0) }
    }

    fn y(&self, value: f64) -> f32 {
        // Halves, since the range of two floats may be more than one can hold.
        let share = (value / 2.0 - self.low / 2.0) / (self.high / 2.0 - self.low / 2.0);
        self.inner.bottom() - self.inner.height() * if share > 0.0 { share as f32 } else { 0.0 }
    }

    fn label(&self, sheet: &mut Sheet, y: f32, unit: &str) {
        if self.high > self.low {
            let (at, text) =
                (pos2(self.inner.right() - 4.0, y), format!("max {}{unit}", number(self.high)));
            sheet.label(at, Align2::RIGHT_CENTER, text, sheet.palette.weak);
        }
    }
}

fn all<'a>(session: &'a Session, palette: &Palette) -> Vec<Plot<'a>> {
    let Some(lane) = session.survey.lanes.get(&session.focus) else { return Vec::new() };
    let all = [
        ("queue depth", "", true, &lane.queue, palette.sky),
        ("round trip", " ms", true, &lane.round_trip, palette.green),
        ("rollback depth", "", false, &lane.rollbacks, palette.violet),
        ("correction size", "", false, &lane.corrections, palette.orange),
    ];
    let all = all.map(|(name, unit, is_level, series, color)| Plot {
        name,
        unit,
        is_level,
        series,
        color,
    });
    all.into_iter().filter(|plot| !plot.series.items().is_empty()).collect()
}

/// How many rows they take.
pub(super) fn count(session: &Session) -> usize {
    PIN_ROWS * session.pins.len() + all(session, &DARK).len()
}

pub(super) fn show(sheet: &mut Sheet, session: &Session, rect: Rect) {
    let (height, mut top) = (rect.height() / count(session).max(1) as f32, rect.top());
    let mut take = |sheet: &Sheet, rows: usize| {
        let row = rect.with_min_y(top).with_max_y(top + rows as f32 * height);
        top = row.bottom();
        sheet.painter.hline(row.x_range(), top - 0.5, Stroke::new(1.0, sheet.palette.line));
        row
    };
    for (position, pin) in session.pins.iter().enumerate() {
        let row = take(sheet, PIN_ROWS);
        pinned(sheet, session, (position, pin), row);
    }
    for plot in all(session, sheet.palette) {
        let row = take(sheet, 1);
        noted(sheet, session, &plot, row);
    }
}

fn number(value: f64) -> String {
    match value.abs() {
        1e15.. => format!("{value:.1e}"),
        100.0.. => format!("{value:.0}"),
        _ if value.fract() == 0.0 => format!("{value:.0}"),
        0.005.. => format!("{value:.2}"),
        _ => format!("{value:.0e}"),
    }
}

/// The least and the greatest in view, with the one that is held at the left edge.
fn extremes<T: Measured>(sheet: &Sheet, series: &Series<T>, lead: f64, is_level: bool) -> Vec<f64> {
    let ticks = sheet.around(-lead, lead);
    let before = series.at(ticks.start).filter(|_| is_level);
    let visible = series.summary(ticks).into_iter().flat_map(|it| [&it.least.1, &it.greatest.1]);
    visible.chain(before).map(T::exact).collect()
}

fn noted(sheet: &mut Sheet, session: &Session, plot: &Plot<'_>, row: Rect) {
    let &Plot { name, unit, is_level, series, color } = plot;
    sheet.name(row, name, sheet.palette.weak);
    let own = session.moment_of(session.focus);
    let value = match is_level {
        true => series.at(session.playhead.moment()),
        false => series.summary(own - 0.5..own + 0.5).map(|column| &column.greatest.1),
    };
    sheet.figure(row, &value.map_or(String::new(), |value| number(value.exact()) + unit), color);
    let scale = Scale::new(extremes(sheet, series, 0.0, is_level).into_iter().chain([0.0]), row);
    match is_level {
        true => level(sheet, session, (series, color), 0.0, &scale),
        false => spikes(sheet, session, (series, color), &scale),
    }
    scale.label(sheet, row.center().y, unit);
}

/// Both machines' curves, moved so that the playhead is on the tick that the table shows.
fn pinned(sheet: &mut Sheet, session: &Session, (position, pin): (usize, &Pin), row: Rect) {
    let palette = sheet.palette;
    let lead = session.moment_of(session.focus) - session.playhead.moment();
    let (caption, rest) = row.split_top_bottom_at_y(row.top() + 14.0);
    let cell = sheet.name(caption, "pinned", palette.weak).with_max_y(row.bottom());
    sheet.offer(cell, || (Hit::Pin(position), "Click to unpin.".to_owned()));

    // A difference may be far less than a pixel high.
    let mut bands = sheet.bars();
    for column in pin.apart.columns(sheet.around(-lead, lead), sheet.ticks_in(2.0)) {
        let ends = [column.items[0].0, column.items[column.items.len() - 1].0];
        let band = sheet.cells(ends.map(|tick| f64::from(tick.0) - lead), rest);
        bands.add(band, palette.yellow.gamma_multiply(0.2));
    }
    bands.paint(sheet);
    let curves = pin.curves.iter().flatten();
    let scale = Scale::new(curves.flat_map(|it| extremes(sheet, &it.points, lead, true)), rest);
    let (mut names, mut figures) = (Vec::new(), Vec::new());
    for (side, color) in [palette.weak, palette.yellow].into_iter().enumerate() {
        let Some(curve) = &pin.curves[side] else { continue };
        level(sheet, session, (&curve.points, color), lead, &scale);
        names.push(match curve.side {
            (peer, Some(_)) => peer.to_string(),
            (_, None) => "the snapshots".to_owned(),
        });
        figures.push(pin.figures[side].as_deref().unwrap_or("–"));
    }
    if let Some(figure) = pin.figures[1].as_ref().filter(|figure| figure.len() <= MAX_FIGURE) {
        sheet.figure(caption, figure, palette.yellow);
    }
    let path = pin.path.as_ref().unwrap_or(&pin.anchor.path);
    let text = format!("{path} on {}: {}", names.join(" (grey) and "), figures.join(" | "));
    sheet.caption(caption, text, palette.text);
    scale.label(sheet, rest.center().y, "");
}

/// A line in steps, `lead` ticks to the left. Where a column holds many samples, it covers their range.
fn level<T: Measured>(
    sheet: &Sheet,
    session: &Session,
    (series, color): (&Series<T>, Color32),
    lead: f64,
    scale: &Scale,
) {
    let (mut bars, ticks) = (sheet.bars(), sheet.around(-lead, lead));
    let mut bar = |left: f32, right: f32, top: f32, bottom: f32| {
        let rect = Rect::from_min_max(pos2(left - 0.6, top - 0.6), pos2(right + 0.6, bottom + 0.6));
        bars.add(rect, color);
    };
    let y = |value: &T| scale.y(value.exact());
    let mut last = series.at(ticks.start).map(|value| (sheet.area.left(), y(value)));
    for column in series.columns(ticks, sheet.ticks_in(2.0)) {
        let x = sheet.x(f64::from(column.items[0].0.0) - lead);
        let (mut top, mut bottom) = (y(&column.greatest.1), y(&column.least.1));
        if let Some((left, held)) = last {
            bar(left, x, held, held);
            (top, bottom) = (top.min(held), bottom.max(held));
        }
        bar(x, x, top, bottom);
        last = column.items.last().map(|(_, value)| (x, y(value)));
    }
    if let Some((left, held)) = last.filter(|_| session.survey.progress().is_none()) {
        bar(left, sheet.x(session.playhead.ticks.end().0.into()).max(left), held, held);
    }
    bars.paint(sheet);
}

fn spikes(
    sheet: &Sheet,
    session: &Session,
    (series, color): (&Series<f32>, Color32),
    scale: &Scale,
) {
    let width = (0.6 / sheet.ticks_in(1.0) as f32).clamp(1.5, 8.0);
    let ticks = sheet.around(0.0, session.lead(session.focus, sheet.ticks.end));
    let (mut bars, floor) = (sheet.bars(), scale.y(0.0));
    for column in series.columns(ticks, sheet.ticks_in(2.0)) {
        let x = sheet.x(session.aligned(session.focus, column.greatest.0.0));
        let top = scale.y(column.greatest.1.into()).min(floor - 1.0);
        bars.add(Rect::from_x_y_ranges(x - width / 2.0..=x + width / 2.0, top..=floor), color);
    }
    bars.paint(sheet);
}
