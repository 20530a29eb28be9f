//! The scrub bar, with the marks of the events.
//!
//! It spans the match. While there is a clip it spans that and its surroundings instead, since ten
//! seconds of an hour would be one point wide.

use egui::{Align2, CursorIcon, Pos2, Rect, Sense, Stroke, Ui, WidgetInfo, pos2, vec2};
use retick::Tick;

use crate::model::playhead::Playhead;
use crate::model::session::Session;
use crate::ui::glyph::Glyph;
use crate::ui::panes::full_row;
use crate::ui::theme::{self, Palette};
use crate::ui::thumb::THUMB;
use crate::ui::{kinds, transport};

/// How far below the bar's top the marks are, the strokes under them, and the track.
const MARKS_Y: f32 = 6.0;
const STROKES_Y: f32 = 15.0;
const TRACK_Y: f32 = 22.0;
/// Marks are at least so many points apart.
const MARK_GAP: f32 = 9.0;
/// The bar shows at least so many seconds on either side of a clip, for its ends to be dragged to.
const MARGIN_SECONDS: f64 = 5.0;

/// Maps ticks to points.
#[derive(Clone, Copy)]
struct Scale {
    rect: Rect,
    first: f64,
    ticks_per_point: f64,
}

impl Scale {
    fn new(bar: Rect, playhead: &Playhead) -> Self {
        let [mut first, mut last] =
            [playhead.ticks.start(), playhead.ticks.end()].map(|tick| f64::from(tick.0));
        let mut inset = 8.0;
        if let Some([start, end]) = clip(playhead) {
            let margin = ((end - start) / 2.0).max(MARGIN_SECONDS * playhead.tick_rate);
            // The handles lie outside the clip, so that they never cover each other.
            (first, last, inset) = (first.max(start - margin), last.min(end + margin), THUMB);
        }
        let width = (bar.width() - 2.0 * inset).max(1.0);
        let rect = Rect::from_center_size(bar.center(), vec2(width, bar.height()));
        Self { rect, first, ticks_per_point: (last - first).max(1.0) / f64::from(width) }
    }

    fn ticks_in(&self, points: f32) -> f64 {
        f64::from(points) * self.ticks_per_point
    }

    fn moment(&self, x: f32) -> f64 {
        self.first + self.ticks_in(x - self.rect.left())
    }

    /// The place of `moment`, so far `down` from the top. What lies far outside stays just outside.
    fn at(&self, moment: f64, down: f32) -> Pos2 {
        let along = ((moment - self.first) / self.ticks_per_point) as f32;
        self.rect.min + vec2(along.clamp(-THUMB, self.rect.width() + THUMB), down)
    }

    fn track(&self, from: f64, to: f64) -> Rect {
        Rect::from_min_max(self.at(from, TRACK_Y - 3.0), self.at(to, TRACK_Y + 3.0))
    }
}

/// A handle that is being dragged.
#[derive(Clone, Copy)]
struct Grip {
    /// It stays as it was, or the clip would run from the thumb.
    scale: Scale,
    /// The ticks from the thumb to the clip's end.
    offset: f64,
    was_playing: bool,
}

fn clip(playhead: &Playhead) -> Option<[f64; 2]> {
    playhead.looped().map(|ticks| [ticks.start().0.into(), ticks.end().0.into()])
}

pub(super) fn show(ui: &mut Ui, session: &mut Session) {
    let (bar, response) = full_row(ui, THUMB, Sense::CLICK | Sense::DRAG);
    let seconds = session.playhead.moment() / session.playhead.tick_rate;
    response.widget_info(|| WidgetInfo::slider(true, seconds, "Time"));
    let held = ui.data(|data| data.get_temp::<Grip>(response.id));
    let scale = held.map_or_else(|| Scale::new(bar, &session.playhead), |grip| grip.scale);
    let ends = clip(&session.playhead);

    let pointer = response.interact_pointer_pos().or(response.hover_pos());
    match (response.interact_pointer_pos(), marks(ui, session, scale, pointer)) {
        (Some(_), Some((_, tick))) if response.clicked() => session.jump_to_event(tick),
        (Some(pointer), _) if response.clicked() || response.dragged() => {
            let [start, end] = ends.unwrap_or([0.0, f64::MAX]);
            session.scrub(scale.moment(pointer.x).clamp(start, end));
        }
        (None, Some((kind, tick))) => {
            let text = kind.map_or("bookmark".to_owned(), |it| session.tell(it, tick).join("\n"));
            let pointed = response.clone().on_hover_cursor(CursorIcon::PointingHand);
            pointed.on_hover_text_at_pointer(text);
        }
        _ => {}
    }

    let grips = [0, 1].map(|end| handle(ui, session, scale, end, held));
    ui.data_mut(|data| match grips[0].or(grips[1]) {
        Some(grip) => _ = data.insert_temp(response.id, grip),
        None => data.remove::<Grip>(response.id),
    });
    paint_track(ui, &session.playhead, scale);
}

/// Marks the events and the bookmarks, and gives the kind and the tick of the mark at `pointer`.
/// Where marks would overlap only one shows, but each event has its stroke.
fn marks(
    ui: &Ui,
    session: &Session,
    scale: Scale,
    pointer: Option<Pos2>,
) -> Option<(Option<usize>, Tick)> {
    let (painter, palette) = (ui.painter(), Palette::of(ui));
    let ticks = scale.first..scale.moment(scale.rect.right()) + 0.5;
    for kind in session.shown_kinds() {
        let color = kinds::glyph(session, kind, palette).color;
        for column in session.survey.events[kind].1.columns(ticks.clone(), scale.ticks_in(2.0)) {
            let at = scale.at(column.greatest.0.0.into(), STROKES_Y);
            painter.rect_filled(Rect::from_center_size(at, vec2(1.0, 4.0)), 0.0, color);
        }
    }
    let gap = scale.ticks_in(MARK_GAP);
    let events = session.event_marks(ticks.clone(), gap).into_iter();
    let events = events.map(|(kind, (tick, _))| (Some(kind), *tick));
    let bookmarks = session.survey.bookmarks.columns(ticks, gap).map(|it| (None, it.greatest.0));
    let mut pointed = None;
    for (kind, tick) in events.chain(bookmarks) {
        let at = scale.at(tick.0.into(), MARKS_Y);
        let glyph = kind.map_or(Glyph::bookmark(palette), |it| kinds::glyph(session, it, palette));
        glyph.paint(painter, at, 4.2);
        if pointer.is_some_and(|pointer| (pointer - at).abs().max_elem() <= MARKS_Y) {
            pointed = Some((kind, tick));
        }
    }
    pointed
}

/// Lets the clip's start (0) or end (1) be dragged, and gives the grip while it is. The world shows
/// that end meanwhile, and the clip's start afterwards.
fn handle(
    ui: &Ui,
    session: &mut Session,
    scale: Scale,
    end: usize,
    held: Option<Grip>,
) -> Option<Grip> {
    let moment = clip(&session.playhead)?[end];
    let (name, side) = [("Start of the clip", -0.5), ("End of the clip", 0.5)][end];
    let middle = scale.at(moment, THUMB / 2.0) + vec2(side * THUMB, 0.0);
    let rect = Rect::from_center_size(middle, vec2(THUMB, THUMB));
    let response = ui.interact(rect, ui.scope_id().with(name), Sense::DRAG);
    response.widget_info(|| WidgetInfo::slider(true, moment / session.playhead.tick_rate, name));
    let response = response.on_hover_cursor(CursorIcon::ResizeHorizontal);
    if !response.dragged() && !response.drag_stopped() {
        return None;
    }
    let pointer = response.interact_pointer_pos();
    let grip = held.or_else(|| {
        let pressed = ui.input(|input| input.pointer.press_origin()).or(pointer)?;
        let (offset, was_playing) =
            (moment - scale.moment(pressed.x), session.playhead.is_playing());
        Some(Grip { scale, offset, was_playing })
    })?;
    if let Some(pointer) = pointer {
        session.playhead.trim_loop(end, scale.moment(pointer.x) + grip.offset);
    }
    let ends = clip(&session.playhead)?;
    session.playhead.pause();
    session.scrub(ends[if response.dragged() { end } else { 0 }]);
    if response.drag_stopped() && grip.was_playing {
        session.playhead.play();
    }
    response.dragged().then_some(grip)
}

fn paint_track(ui: &Ui, playhead: &Playhead, scale: Scale) {
    let (painter, palette, now) = (ui.painter(), Palette::of(ui), playhead.moment());
    let whole = scale.track(scale.first, scale.moment(scale.rect.right()));
    painter.rect_filled(whole, 3.0, palette.line);
    if let Some([start, end]) = clip(playhead) {
        painter.rect_filled(scale.track(start, end), 0.0, palette.sky);
        for (moment, side) in [(start, -9.0), (end, 9.0)] {
            let middle = scale.at(moment, 17.0) + vec2(side, 0.0);
            painter.rect_filled(Rect::from_center_size(middle, vec2(18.0, 28.0)), 4.0, palette.sky);
            let notch = middle.y - 7.0..=middle.y + 7.0;
            painter.vline(middle.x, notch, Stroke::new(2.0, palette.panel));
        }
        let [from, to, length] = [start, end, end - start].map(|ticks| ticks / playhead.tick_rate);
        let [from, to] = [from, to].map(|seconds| transport::clock(seconds, 1));
        let text = format!("{from} to {to}, {length:.1} s");
        let below = pos2(scale.rect.center().x, scale.rect.bottom() + 2.0);
        painter.text(below, Align2::CENTER_BOTTOM, text, theme::digits(), palette.text);
    } else {
        painter.rect_filled(scale.track(scale.first, now), 3.0, palette.sky);
    }
    painter.circle_filled(scale.at(now, TRACK_Y), 6.0, palette.text);
}
