//! The scale of ticks, the loop and the playhead.

use egui::{Align2, Rect, Stroke, pos2, vec2};

use super::sheet::Sheet;
use crate::model::session::{Alignment, Session};
use crate::ui::theme;
use crate::words;

/// The ticks between two labels that are at least `least` apart: round in ticks
/// while that is under a second, and else round in time.
fn spacing(least: f64, tick_rate: f64) -> f64 {
    let seconds = [1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1800.0];
    let ticks = [1.0, 2.0, 5.0, 10.0, 20.0, 50.0].into_iter().filter(|&ticks| ticks < tick_rate);
    let mut steps = ticks.chain(seconds.map(|seconds| seconds * tick_rate));
    steps
        .find(|&step| step >= least)
        .unwrap_or((least / 3600.0 / tick_rate).ceil() * 3600.0 * tick_rate)
}

pub(super) fn show(sheet: &mut Sheet, session: &Session, row: Rect) {
    let (palette, tick_rate) = (sheet.palette, session.playhead.tick_rate);
    let step = spacing(sheet.ticks_in(72.0), tick_rate);
    let name = match session.alignment {
        _ if step >= tick_rate => "time",
        Alignment::Tick => "tick",
        Alignment::Moment => "moment, in ticks",
    };
    sheet.name(row, name, palette.weak);
    let first = (sheet.ticks.start / step).ceil().max(0.0) as u64;
    for tick in (first..).map(|i| i as f64 * step).take_while(|&tick| tick < sheet.ticks.end) {
        let text = if step < tick_rate { tick.to_string() } else { words::clock(tick / tick_rate) };
        let x = sheet.x(tick);
        sheet.painter.vline(x, row.bottom() - 4.0..=row.bottom(), Stroke::new(1.0, palette.faint));
        let is_clear = (x - sheet.x(session.playhead.moment())).abs() > 44.0;
        if is_clear && sheet.area.x_range().shrink(16.0).contains(x) {
            let at = pos2(x, row.bottom() - 4.0);
            sheet.painter.text(at, Align2::CENTER_BOTTOM, text, theme::digits(), palette.weak);
        }
    }
}

pub(super) fn looped(sheet: &Sheet, session: &Session) {
    if let Some(ticks) = session.playhead.looped() {
        let range = sheet.span(ticks.start().0.into(), ticks.end().0.into(), sheet.area);
        sheet.painter.rect_filled(range, 0.0, sheet.palette.sky.gamma_multiply(0.1));
        for x in [range.left(), range.right()] {
            sheet.painter.vline(x, range.y_range(), Stroke::new(1.0, sheet.palette.sky));
        }
    }
}

pub(super) fn playhead(sheet: &Sheet, session: &Session) {
    looped(sheet, session);
    let (x, palette) = (sheet.x(session.playhead.moment()), sheet.palette);
    let heights = sheet.area.top() + 4.0..=sheet.area.bottom();
    sheet.painter.vline(x, heights, Stroke::new(1.0, palette.text));
    let text = session.playhead.tick().to_string();
    let galley = sheet.painter.layout_no_wrap(text, theme::digits(), palette.panel);
    let reach = (galley.size().x / 2.0 + 4.0).min(sheet.area.width().max(0.0) / 2.0);
    if sheet.area.x_range().contains(x) {
        let x = x.max(sheet.area.left() + reach).min(sheet.area.right() - reach);
        let plate = Align2::CENTER_TOP.anchor_size(pos2(x, sheet.area.top() + 3.0), galley.size());
        sheet.painter.rect_filled(plate.expand2(vec2(4.0, 1.0)), 3.0, palette.text);
        sheet.painter.galley(plate.min, galley, palette.panel);
    }
}
