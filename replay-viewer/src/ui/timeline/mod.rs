//! A lane for each machine, and plots, over one axis of time.

mod lanes;
mod layout;
mod plots;
mod ruler;
mod sheet;
mod spread;
mod traffic;

use egui::{Rect, Response, Sense, Stroke, Ui, vec2};
use layout::Layout;
use retick::internal::analysis::Fate;
use retick::replay::Peer;
use sheet::{Hit, Sheet};

use super::glyph::{Form, Glyph};
use super::kinds;
use super::panes::strip;
use super::theme::Palette;
use crate::model::session::{Inspector, Session};

/// The width of the names on the left.
const GUTTER: f32 = 132.0;
/// Between the legend's groups.
const LEGEND_GAP: f32 = 14.0;

pub(super) fn show(ui: &mut Ui, session: &mut Session) {
    let (rect, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
    let layout = Layout::new(rect, session);
    overview(ui, session, layout.overview.with_min_x(rect.left() + GUTTER));

    let id = ui.scope_id().with("lanes");
    let response = ui.interact(layout.body, id, Sense::CLICK | Sense::DRAG);
    let area = layout.body.with_min_x(rect.left() + GUTTER);
    let scroll = layout.scroll(ui, id, navigate(ui, session, &response, area));
    let mut sheet = Sheet::new(ui, area, session.axis.visible(), &response);

    ruler::show(&mut sheet, session, layout.ruler);
    if let Some(row) = layout.events {
        sheet.name(row, "events", sheet.palette.weak);
        lanes::events(&mut sheet, session, row);
    }
    spread::show(&mut sheet, session, layout.spread);
    for &(peer, row) in &layout.open {
        lanes::open(&mut sheet, session, peer, row);
    }
    if let Some(row) = layout.inputs {
        traffic::inputs(&mut sheet, session, row);
    }
    plots::show(&mut sheet, session, layout.plots);
    sheet.clipped(layout.others, |sheet| {
        layout.other_rows(scroll).for_each(|(peer, row)| lanes::closed(sheet, session, peer, row));
    });
    layout.scroll_bar(ui, scroll);
    ruler::playhead(&sheet, session);
    let is_close = sheet.is_close();
    act(session, response, sheet);
    strip(ui, layout.legend, |ui| legend(ui, session, is_close));
}

/// Zooms and pans, and gives what is left of the wheel's turn for the lanes to scroll by.
fn navigate(ui: &Ui, session: &mut Session, response: &Response, area: Rect) -> f32 {
    let per_point = session.axis.span() / f64::from(area.width().max(1.0));
    if response.dragged() && !response.dragged_by(egui::PointerButton::Primary) {
        session.axis.pan(-f64::from(response.drag_delta().x) * per_point);
    }
    let Some(pointer) = response.hover_pos() else { return 0.0 };
    let (zoom, wheel) = ui.input(|input| (input.zoom_delta(), input.smooth_scroll_delta()));
    if zoom != 1.0 || wheel.x != 0.0 {
        let anchor = session.axis.visible().start
            + f64::from((pointer.x - area.left()).max(0.0)) * per_point;
        session.axis.zoom(anchor, f64::from(zoom).powi(2));
        session.axis.pan(-f64::from(wheel.x) * per_point);
        session.stay();
    }
    wheel.y
}

/// A click goes to what is under the pointer, a drag scrubs, and with Shift it sets the loop.
fn act(session: &mut Session, response: Response, mut sheet: Sheet) {
    let (shift, origin) =
        response.ctx.input(|input| (input.modifiers.shift, input.pointer.press_origin()));
    let pointer = response.interact_pointer_pos().map(|at| sheet.moment(at.x));
    let origin = origin.filter(|origin| origin.x >= sheet.area.left()).map(|at| sheet.moment(at.x));
    let is_dragged = response.dragged_by(egui::PointerButton::Primary);
    match (pointer, origin, sheet.take_hit()) {
        (Some(to), Some(from), _) if is_dragged && shift => {
            session.playhead.loop_ends = Some([from, to].map(|end| session.playhead.nearest(end)));
        }
        (Some(moment), Some(_), _) if is_dragged => session.scrub(moment),
        (Some(moment), _, target) if response.clicked() => match target.map(|(target, _)| target) {
            Some(Hit::Problem(problem)) => session.select(problem),
            Some(Hit::Shot(shot, tick)) => session.select_shot(shot, tick),
            Some(Hit::Version(peer, attempt)) => session.select_version(peer, attempt),
            Some(Hit::Input(peer, tick)) => {
                session.set_focus(peer);
                session.scrub(tick.0.into());
                session.inspector = Inspector::Input;
            }
            Some(Hit::Tick(tick)) => session.scrub(tick.0.into()),
            Some(Hit::Lane(peer)) => session.set_focus(peer),
            Some(Hit::Pin(path)) => session.toggle_pin(&path),
            None if sheet.ticks.contains(&moment) => session.scrub(moment),
            None => {}
        },
        (.., Some((_, text))) => {
            response.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_text_at_pointer(text);
        }
        _ => {}
    }
}

/// The whole match at all times, with the worst problem of any machine on each point.
fn overview(ui: &Ui, session: &mut Session, area: Rect) {
    let response = ui.interact(area, ui.scope_id().with("overview"), Sense::CLICK | Sense::DRAG);
    let sheet = Sheet::new(ui, area, session.axis.whole(), &response);
    sheet.name(area, "whole match", sheet.palette.weak);
    sheet.painter.rect_filled(area, 2.0, sheet.palette.lane);
    let visible = session.axis.visible();
    let window = sheet.span(visible.start, visible.end, area).expand2(vec2(2.5, 0.0));
    sheet.painter.rect_filled(window, 2.0, sheet.palette.selection);
    lanes::heat(&sheet, &session.survey.problems.all, area);
    let outline = Stroke::new(1.0, sheet.palette.text);
    sheet.painter.rect_stroke(window, 2.0, outline, egui::StrokeKind::Inside);
    if let Some(pointer) = response.interact_pointer_pos() {
        session.scrub(sheet.moment(pointer.x));
        session.axis.center(session.playhead.moment(), session.axis.span());
    }
}

/// What is on screen in this match and at this zoom. The help has the rest.
fn legend(ui: &mut Ui, session: &Session, is_close: bool) {
    let palette = Palette::of(ui);
    ui.spacing_mut().item_spacing.x = 10.0;
    for &kind in session.survey.problems.counts.keys() {
        if let Some(entry) = Glyph::problem(kind, palette).explain(ui, &kind.title().to_lowercase())
        {
            entry.on_hover_text(kind.meaning());
        }
    }
    Glyph::filled(Form::Arrow, palette.violet).explain(ui, "rollback");
    if !session.survey.shots.items().is_empty() && session.panes.contains(&Peer::Server) {
        Glyph::hollow(Form::Arch, palette.green).explain(ui, "rewound hit");
    }
    if is_close {
        ui.add_space(LEGEND_GAP);
        for fate in [Fate::Confirmed, Fate::Skipped, Fate::Mispredicted, Fate::Discarded] {
            Glyph::fate(fate, palette).explain(ui, fate.name());
        }
    }
    ui.add_space(LEGEND_GAP);
    kinds::legend(ui, session);
}
