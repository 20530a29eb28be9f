//! Draws what passes between the machines: inputs on their way, rewinds for shots, and the signs
//! of throttling, joining and leaving.

use egui::epaint::QuadraticBezierShape;
use egui::{Align2, Color32, Rect, Stroke, pos2, vec2};
use retick::Tick;
use retick::internal::analysis::{InputFate, ShotNote};
use retick::replay::Peer;

use super::sheet::{Hit, Sheet};
use crate::model::series::Measured;
use crate::model::session::Session;
use crate::model::survey::Sign;
use crate::ui::glyph::{Form, Glyph, arrow};
use crate::words;

/// No server rewinds further, so no arc from further ahead reaches into view.
const MAX_REWIND_SECONDS: f64 = 2.0;

/// The server notes most of these, so they stand on its time in either alignment.
pub(super) fn sign(sheet: &mut Sheet, peer: Peer, rect: Rect, (tick, sign): &(Tick, Sign)) {
    let at = pos2(sheet.x(tick.0.into()), rect.center().y);
    if !sign.is_routine() {
        sheet.painter.circle_filled(at, 5.5, sheet.palette.lane);
    }
    sheet.mark(Glyph::sign(sign, sheet.palette), at, 3.5, || {
        let ticks = |count: &i32| words::counted(count.unsigned_abs(), "tick");
        let text = match sign {
            Sign::Throttle(by @ 1..) => format!("the server told {peer} to run {} more", ticks(by)),
            Sign::Throttle(by) => format!("the server told {peer} to skip {}", ticks(by)),
            Sign::Input(InputFate::Lost) => format!("an input of {peer} was lost"),
            Sign::Input(InputFate::Merged) => format!("two inputs of {peer} were merged"),
            Sign::Input(_) => format!("an input of {peer} was late, and the last was repeated"),
            Sign::Join => format!("{peer} joined"),
            Sign::Leave => format!("{peer} left"),
            Sign::Gap => "records before this are missing".to_owned(),
            Sign::Bookmark(text) => format!("a bookmark: {text}"),
        };
        let target =
            if let Sign::Input(_) = sign { Hit::Input(peer, *tick) } else { Hit::Tick(*tick) };
        (target, format!("Tick {tick}: {text}."))
    });
}

/// An arrow from where the client predicted each input up to where the server used it.
pub(super) fn inputs(sheet: &mut Sheet, session: &mut Session, rect: Rect) {
    let (palette, peer) = (sheet.palette, session.focus);
    sheet.name(rect, "inputs", palette.weak);
    if !sheet.is_close() {
        let Some(lane) = session.survey.lanes.get(&peer) else { return };
        let columns = lane.signs.columns(sheet.ticks.clone(), sheet.ticks_in(8.0));
        for column in columns.filter(|column| matches!(column.greatest.1, Sign::Input(_))) {
            sign(sheet, peer, rect, column.greatest);
        }
        return;
    }
    if session.has_leapt() {
        return;
    }
    let ticks = sheet.around(2.0, session.lead(peer, sheet.ticks.end) + 8.0);
    let ticks = Tick(ticks.start as u32)..=Tick(ticks.end as u32);
    let mut flights = session.reader.query(|index| index.flights(peer, ticks));
    flights.sort_by_key(|flight| flight.fate != InputFate::Applied);
    for flight in flights {
        let from = pos2(sheet.x(session.aligned(peer, flight.meant_for.0)), rect.bottom() - 1.0);
        let to = pos2(sheet.x(flight.ended.0.into()), rect.top() + 1.0);
        let slip = flight.ended.since(flight.meant_for) as usize;
        let color = Glyph::sign(&Sign::Input(flight.fate), palette).color;
        let (stroke, fate) = match flight.fate {
            InputFate::Applied if flight.ended == flight.meant_for => {
                (Stroke::new(0.8, palette.faint), "was applied as predicted".to_owned())
            }
            InputFate::Applied => (
                Stroke::new(0.8, color.gamma_multiply(0.6)),
                format!("was applied on tick {}", flight.ended),
            ),
            InputFate::Lost => (Stroke::new(1.8, color), "was lost".to_owned()),
            InputFate::Merged => (Stroke::new(1.8, color), "was merged".to_owned()),
            _ => (Stroke::new(1.8, color), format!("came {} late", words::counted(slip, "tick"))),
        };
        if flight.fate == InputFate::Lost {
            let end = from.lerp(to, 0.6);
            sheet.painter.line_segment([from, end], stroke);
            Glyph::filled(Form::Cross, color).paint(&sheet.painter, end, 3.5);
        } else {
            arrow(&sheet.painter, from, to, stroke);
        }
        if flight.fate != InputFate::Applied {
            let at = pos2(from.x.min(to.x) - 9.0, rect.center().y);
            sheet.label(at, Align2::RIGHT_CENTER, format!("input {} {fate}", flight.seq), color);
        }
        let cell = sheet.cells([flight.ended.0.into(); 2], rect);
        sheet.offer(cell.intersect(sheet.area), || {
            let text =
                format!("Input {}, meant for tick {}, {fate}.", flight.seq, flight.meant_for);
            (Hit::Input(peer, flight.ended), text)
        });
    }
}

/// An arc from the tick of each shot's deciding test back to the moment that it was tested against.
pub(super) fn rewinds(sheet: &mut Sheet, session: &Session, rect: Rect) {
    let shown = session.shown_shot();
    let is_selected = |shot: &ShotNote| shown.is_some_and(|(id, _)| id == shot.id);
    let interest =
        |shot: &ShotNote| (is_selected(shot), shot.measure() as u8, shot.involves(session.focus));
    let ticks = sheet.around(0.0, MAX_REWIND_SECONDS * session.playhead.tick_rate);
    let width = sheet.ticks_in(if sheet.is_close() { 24.0 } else { 4.0 });
    let columns = session.survey.shots.columns(ticks, width);
    let best = columns.map(|column| {
        let few = column.items.iter().take(32).chain([column.greatest]);
        few.max_by_key(|(_, shot)| interest(shot)).unwrap_or(column.greatest)
    });
    let mut shots: Vec<_> = best.filter(|(_, shot)| interest(shot) != (false, 0, false)).collect();
    shots.sort_by_key(|(_, shot)| interest(shot));

    let mut labels = Vec::new();
    for &(tick, shot) in shots {
        let color = match shot {
            ShotNote { is_clamped: true, .. } => sheet.palette.vermilion,
            ShotNote { is_hit: true, .. } => sheet.palette.green,
            _ => sheet.palette.faint,
        };
        let is_own = shot.involves(session.focus) || is_selected(&shot);
        let color = color.gamma_multiply(if is_own { 1.0 } else { 0.6 });
        let from = pos2(sheet.x(tick.0.into()), rect.bottom() - 1.0);
        let to = pos2(sheet.x(f64::from(tick.0) - f64::from(shot.rewound.unwrap_or(0.0))), from.y);
        let top = rect.top() + rect.height() * if shot.is_hit && is_own { 0.24 } else { 0.5 };
        if from.x - to.x < 24.0 && !sheet.is_close() || from.x - to.x < 4.0 {
            sheet.painter.vline(from.x, top..=from.y, Stroke::new(1.0, color));
        } else {
            let stroke = Stroke::new(if is_selected(&shot) { 2.4 } else { 1.3 }, color);
            let crest = pos2(from.x.midpoint(to.x), 2.0 * top - from.y);
            let (points, fill) = ([from, crest, to], Color32::TRANSPARENT);
            let arc = QuadraticBezierShape::from_points_stroke(points, false, fill, stroke);
            sheet.painter.add(arc);
            arrow(&sheet.painter, to + (crest - to).normalized() * 9.0, to, stroke);
            sheet.painter.circle_filled(from, 2.5, color);
            if from.x - to.x > 120.0 && shot.measure() > 0.0 {
                labels.push((pos2(crest.x, top), describe(session, &shot), color.to_opaque()));
            }
        }
        let span =
            rect.with_min_x(to.x).with_max_x(from.x).with_min_y(top - 6.0).expand2(vec2(2.0, 0.0));
        sheet.offer(span.intersect(sheet.area), || {
            let text = format!("Tick {tick}: {}. Click to see the shot.", describe(session, &shot));
            (Hit::Shot(shot.id, tick), text)
        });
    }
    for (at, text, color) in labels.into_iter().rev() {
        sheet.label(at, Align2::CENTER_CENTER, text, color);
    }
}

fn describe(session: &Session, shot: &ShotNote) -> String {
    let rewind = shot.rewound.map_or("not rewound".into(), |by| format!("rewound {by:.1} ticks"));
    let clamp = if shot.is_clamped { ", clamped" } else { "" };
    format!("{}, {rewind}{clamp}", session.outcome(shot))
}
