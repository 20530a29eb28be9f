//! One machine's row: its problems, rollbacks and versions.

use egui::{Align2, Color32, Rect, Stroke, StrokeKind, pos2, vec2};
use retick::Tick;
use retick::internal::replay::{Loss, Peer};

use super::sheet::{Hit, Sheet};
use super::traffic;
use crate::model::problems::{Handle, Kind};
use crate::model::series::{Column, Series};
use crate::model::session::Session;
use crate::model::survey::{Lane, Sign};
use crate::ui::glyph::{Glyph, arrow};
use crate::ui::kinds;
use crate::words;

/// The height of the strip of marks at the top of an open lane.
const MARKS: f32 = 17.0;

/// One machine's lane, with its ticks shifted as the alignment says.
struct LaneRow<'a> {
    session: &'a Session,
    peer: Peer,
    lane: &'a Lane,
    rect: Rect,
}

impl LaneRow<'_> {
    fn x(&self, sheet: &Sheet, tick: f64) -> f32 {
        sheet.x(self.session.aligned(self.peer, tick))
    }

    /// The ticks whose marks may reach into view.
    fn ticks(&self, sheet: &Sheet) -> std::ops::Range<f64> {
        sheet.around(self.session.playhead.tick_rate, self.session.playhead.tick_rate)
    }
}

pub(super) fn open(sheet: &mut Sheet, session: &mut Session, peer: Peer, rect: Rect) {
    let rect = ground(sheet, session, peer, rect, sheet.palette.text);
    let (top, stack) = rect.split_top_bottom_at_y(rect.top() + MARKS);
    if peer == Peer::Server {
        let (arcs, steps) = rect.split_top_bottom_at_y(rect.bottom() - 5.0);
        if sheet.is_close() {
            versions(sheet, session, peer, steps);
        }
        traffic::rewinds(sheet, session, arcs);
    } else if sheet.is_close() {
        versions(sheet, session, peer, stack.shrink2(vec2(0.0, 2.0)));
    }
    let Some(lane) = session.survey.lanes.get(&peer) else { return };
    let row = |rect| LaneRow { session, peer, lane, rect };
    rollbacks(sheet, &row(if sheet.is_close() { top } else { stack }), true);
    marks(sheet, &row(top), 5.0, true);
}

pub(super) fn closed(sheet: &mut Sheet, session: &Session, peer: Peer, rect: Rect) {
    let rect = ground(sheet, session, peer, rect, sheet.palette.weak);
    let Some(lane) = session.survey.lanes.get(&peer) else { return };
    let row = LaneRow { session, peer, lane, rect };
    rollbacks(sheet, &row, false);
    marks(sheet, &row, (rect.height() * 0.38).min(4.5), false);
}

/// The name, and a band over the ticks that the machine recorded.
fn ground(sheet: &mut Sheet, session: &Session, peer: Peer, rect: Rect, ink: Color32) -> Rect {
    let cell = sheet.name(rect, &peer.to_string(), ink);
    let count = session.survey.lanes.get(&peer).map_or(0, |lane| lane.problems.items().len());
    if count > 0 {
        sheet.figure(rect, &count.to_string(), sheet.palette.faint);
    }
    let recorded = session.reader.replay.timeline(peer).and_then(|timeline| timeline.ticks());
    sheet.offer(cell, || {
        let file = if recorded.is_some() { "" } else { " Its own file is not open." };
        let name = peer.player().and_then(|player| session.survey.names.short(player));
        let name = name.map_or(String::new(), |name| format!(" ({name})"));
        let problems = words::counted(count, "finding");
        (Hit::Lane(peer), format!("{peer}{name}: {problems}.{file} Click to open its lane."))
    });
    let rect = rect.with_max_y(rect.bottom() - 1.0);
    sheet.painter.rect_filled(rect, 0.0, sheet.palette.lane.gamma_multiply(0.35));
    if let Some(ticks) = recorded {
        let ends = [ticks.start(), ticks.end()].map(|tick| session.aligned(peer, tick.0));
        sheet.painter.rect_filled(sheet.cells(ends, rect), 0.0, sheet.palette.lane);
    }
    gaps(sheet, session, peer, rect);
    rect
}

/// A band over each stretch that is missing, which would otherwise look like a quiet one.
fn gaps(sheet: &mut Sheet, session: &Session, peer: Peer, rect: Rect) {
    let gaps = session.survey.report.iter().flat_map(|report| &report.coverage.gaps);
    let color = sheet.palette.orange;
    // A file that is being written is cut off wherever it was last read.
    let is_shown = |why| why != Loss::NoFile && (why != Loss::CutOff || session.live.is_none());
    for gap in gaps.filter(|gap| gap.peer == peer && is_shown(gap.why)) {
        let ends = [gap.from, gap.to].map(|tick| session.aligned(peer, tick.0));
        let band = sheet.cells(ends, rect).intersect(sheet.area);
        sheet.painter.rect_filled(band, 0.0, color.gamma_multiply(0.22));
        if band.width() > 60.0 && band.height() > 11.0 {
            sheet.label(band.center(), Align2::CENTER_CENTER, "missing".to_owned(), color);
        }
        sheet.offer(band, || (Hit::Tick(gap.from), gap.to_string()));
    }
}

/// A bar for the worst problem on every two points. A desync keeps its own shape.
pub(super) fn heat(sheet: &Sheet, problems: &Series<Handle>, rect: Rect) {
    let (mut bars, mut desyncs) = (sheet.bars(), Vec::new());
    for column in problems.columns(sheet.ticks.clone(), sheet.ticks_in(2.0)) {
        let (tick, problem) = column.greatest;
        let glyph = Glyph::problem(problem.kind, sheet.palette);
        let at = pos2(sheet.x(tick.0.into()), rect.center().y);
        let height =
            rect.height() * if matches!(problem.kind, Kind::Dispute(_)) { 0.25 } else { 0.55 };
        bars.add(Rect::from_center_size(at, vec2(2.0, height)), glyph.color.gamma_multiply(0.8));
        desyncs.extend(problem.kind.is_finding().then_some((glyph, at)));
    }
    bars.paint(sheet);
    for (glyph, at) in desyncs {
        sheet.painter.circle_filled(at, 7.0, sheet.palette.panel);
        glyph.paint(&sheet.painter, at, 4.5);
    }
}

/// Neighbours may overlap, so the rarer go on top: joins, leaves, gaps and bookmarks, and then desyncs.
fn marks(sheet: &mut Sheet, row: &LaneRow<'_>, radius: f32, is_open: bool) {
    let has_room = sheet.ticks_in(1.0) < if is_open { 4.0 } else { 0.5 };
    let all = row.lane.signs.columns(sheet.ticks.clone(), sheet.ticks_in(8.0));
    let (routine, rare): (Vec<_>, Vec<_>) =
        all.map(|column| column.greatest).partition(|(_, sign)| sign.is_routine());
    let all = row.lane.problems.columns(row.ticks(sheet), column_ticks(sheet, radius));
    let (desyncs, others) = all.partition(|column| column.greatest.1.kind.is_finding());
    if has_room {
        routine.into_iter().for_each(|it| traffic::sign(sheet, row.peer, row.rect, it));
    }
    problems(sheet, row, radius, others);
    rare.into_iter().for_each(|it| traffic::sign(sheet, row.peer, row.rect, it));
    problems(sheet, row, radius, desyncs);
}

fn column_ticks(sheet: &Sheet, radius: f32) -> f64 {
    sheet.ticks_in(2.0 * radius + 2.0)
}

fn problems(sheet: &mut Sheet, row: &LaneRow<'_>, radius: f32, columns: Vec<Column<'_, Handle>>) {
    for column in columns {
        let (tick, problem) = column.greatest;
        // One that stands for many takes the middle of their column, so that a full lane is tidy.
        let is_crowded = column.items.len() > 2 && !problem.kind.is_finding() && !sheet.is_close();
        let (tick, width) = (f64::from(tick.0), column_ticks(sheet, radius));
        let moment = if is_crowded { ((tick / width).floor() + 0.5) * width } else { tick };
        let at = pos2(row.x(sheet, moment), row.rect.center().y);
        if problem.kind.is_finding() {
            sheet.painter.circle_filled(at, radius + 3.0, sheet.palette.panel);
        }
        if row.session.problem.as_ref().is_some_and(|selected| Handle::is(selected, problem)) {
            let rim = Stroke::new(1.0, sheet.palette.text);
            sheet.painter.circle(at, radius + 3.0, sheet.palette.selection, rim);
        }
        sheet.mark(Glyph::problem(problem.kind, sheet.palette), at, radius, || {
            let more = Some(column.items.len() - 1).filter(|&more| more > 0);
            let more = more.map_or(String::new(), |more| format!("\nAnd {more} more here."));
            (Hit::Problem(problem.clone()), format!("{}{more}", problem.sentence()))
        });
    }
}

/// An arrow from the newest tick back to the restored one, or a bar where there is no room for that.
fn rollbacks(sheet: &mut Sheet, row: &LaneRow<'_>, is_open: bool) {
    let (color, y) = (sheet.palette.violet, row.rect.center().y);
    let width = sheet.ticks_in(if sheet.is_close() { 12.0 } else { 3.0 });
    let ticks = sheet.around(5.0 * row.session.playhead.tick_rate, row.session.playhead.tick_rate);
    let mut columns = row.lane.rollbacks.columns(ticks, width).peekable();
    let (mut bars, mut reached) = (sheet.bars(), f32::MIN);
    while let Some(column) = columns.next() {
        let (tick, depth) = *column.greatest;
        let [to, from] = [0.0, depth].map(|on| row.x(sheet, f64::from(tick.0) + f64::from(on)));
        let span = row.rect.with_min_x(to).with_max_x(from.max(to + 1.5));
        if from - to < 10.0 {
            let bar = span.shrink2(vec2(0.0, row.rect.height() * 0.2));
            bars.add(bar, color.gamma_multiply(if is_open { 0.7 } else { 0.3 }));
        } else if is_open {
            arrow(&sheet.painter, pos2(from, y), pos2(to + 6.0, y), Stroke::new(1.6, color));
            sheet.painter.vline(from, y - 4.0..=y + 4.0, Stroke::new(1.6, color));
            let next =
                columns.peek().map_or(f32::MAX, |next| row.x(sheet, next.greatest.0.0.into()));
            let ticks = f64::from(tick.0) + 1.5..f64::from(tick.0) + f64::from(depth) - 0.5;
            let is_clear = || {
                let mut signs =
                    row.lane.signs.within(sheet.moment(to + 12.0)..sheet.moment(from)).iter();
                row.lane.problems.within(ticks).is_empty()
                    && signs.all(|(_, sign)| matches!(sign, Sign::Throttle(_)))
            };
            if sheet.is_close() && from - to > 80.0 && reached <= to && next >= from && is_clear() {
                let text = if from - to > 125.0 {
                    format!("rolled back {}", words::counted(depth as usize, "tick"))
                } else {
                    "rollback".to_owned()
                };
                sheet.label(pos2(to.midpoint(from) + 5.0, y), Align2::CENTER_CENTER, text, color);
            }
        } else {
            let stroke = Stroke::new(1.0, color.gamma_multiply(0.7));
            arrow(&sheet.painter, pos2(from, y), pos2(to + 4.0, y), stroke);
        }
        reached = reached.max(from);
        let text =
            || format!("{} went back to tick {tick}, and ran {depth} ticks again.", row.peer);
        sheet.offer(span.intersect(sheet.area), || (Hit::Tick(tick), text()));
    }
    bars.paint(sheet);
}

/// A cell for each simulation of each tick. Those that a rollback ran again stack downwards.
fn versions(sheet: &mut Sheet, session: &mut Session, peer: Peer, rect: Rect) {
    if session.has_leapt() {
        return;
    }
    let lead = session.lead(peer, sheet.ticks.start);
    let ticks =
        Tick((sheet.ticks.start + lead - 2.0) as u32)..=Tick((sheet.ticks.end + lead + 3.0) as u32);
    let attempts = session.reader.read(peer, |track| track.attempts(ticks));
    let (tick, as_of) = (session.tick_of(peer), session.version_of(peer));
    let mut here = attempts.iter().filter(|attempt| attempt.tick == tick);
    let shown = here.clone().rfind(|attempt| attempt.id <= as_of).or(here.next());

    // A client's row keeps its height when the first rollback scrolls into view.
    let least = if peer == Peer::Server { 1 } else { 2 };
    let rounds = attempts.iter().map(|attempt| attempt.round + 1).fold(least, u32::max);
    let height = (rect.height() / rounds as f32).clamp(1.0, 18.0);
    let gap = if height > 4.0 { 1.0 } else { 0.0 };
    for attempt in
        attempts.iter().filter(|attempt| (attempt.round + 1) as f32 * height <= rect.height() + 0.5)
    {
        let top = rect.top() + attempt.round as f32 * height;
        let row = rect.with_min_y(top).with_max_y(top + height);
        let cell = sheet.cells([session.aligned(peer, attempt.tick.0); 2], row);
        let (glyph, inner) =
            (Glyph::fate(attempt.fate, sheet.palette), cell.shrink2(vec2(1.0, gap)));
        let outline = |rect, rounding: f32, stroke, kind| {
            sheet.painter.rect_stroke(rect, rounding, stroke, kind)
        };
        match glyph.is_filled() {
            true => sheet.painter.rect_filled(inner, 1.5, glyph.color),
            false => outline(inner, 1.5, Stroke::new(1.0, glyph.color), StrokeKind::Inside),
        };
        if Some(attempt) == shown && peer != Peer::Server {
            outline(cell, 2.0, Stroke::new(1.5, sheet.palette.text), StrokeKind::Middle);
        }
        sheet.offer(cell.intersect(sheet.area), || {
            let (version, fate) = (attempt.round + 1, attempt.fate.name());
            let text = format!("Tick {}, version {version}: {fate}.", attempt.tick);
            (Hit::Version(peer, *attempt), text)
        });
    }
}

/// The game's events of the chosen kinds, and every machine's bookmarks.
pub(super) fn events(sheet: &mut Sheet, session: &Session, rect: Rect) {
    for (kind, (tick, event)) in session.event_marks(sheet.ticks.clone(), sheet.ticks_in(7.0)) {
        let at = pos2(sheet.x(tick.0.into()), rect.center().y);
        sheet.mark(kinds::glyph(session, kind, sheet.palette), at, rect.height() * 0.26, || {
            let text = if event.is_empty() { &*session.survey.events[kind].0 } else { &**event };
            (Hit::Tick(*tick), format!("Tick {tick}: {text}"))
        });
    }
    let flag = Glyph::bookmark(sheet.palette);
    for column in session.survey.bookmarks.columns(sheet.ticks.clone(), sheet.ticks_in(10.0)) {
        let (tick, bookmark) = column.greatest;
        let at = pos2(sheet.x(tick.0.into()), rect.center().y);
        sheet.painter.circle_filled(at, rect.height() / 2.0, sheet.palette.panel);
        sheet.mark(flag, at, rect.height() * 0.36, || {
            (Hit::Tick(*tick), format!("Tick {tick}: {bookmark}"))
        });
    }
}
