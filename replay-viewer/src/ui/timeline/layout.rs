//! Shares the timeline's height out among its rows.

use egui::{Id, Rect, Ui, vec2};
use retick::replay::Peer;

use super::sheet::Sheet;
use super::{plots, spread};
use crate::model::session::Session;
use crate::ui::theme::Palette;

/// The least and the most that a closed lane and a plot are high.
const LANE_HEIGHTS: (f32, f32) = (11.0, 18.0);
const PLOT_HEIGHTS: (f32, f32) = (17.0, 44.0);
/// Up to so many closed lanes are all given room.
const ALWAYS_SHOWN: usize = 8;
/// The least that an open lane is high, and that the rows which scroll are shown in.
const OPEN_HEIGHT: f32 = 40.0;
const WINDOW_HEIGHT: f32 = 3.0 * LANE_HEIGHTS.0;
const OVERVIEW_HEIGHT: f32 = 12.0;
const LEGEND_HEIGHT: f32 = 17.0;
/// Above the closed lanes.
const GAP: f32 = 4.0;

/// Which rows a view has.
struct Rows {
    open: Vec<Peer>,
    closed: Vec<Peer>,
    has_events: bool,
    has_inputs: bool,
    plots: f32,
    /// The height of the fields of a desync.
    spread: f32,
}

impl Rows {
    fn of(session: &Session) -> Self {
        let open: Vec<_> = session.reference().into_iter().chain([session.focus]).collect();
        let survey = &session.survey;
        Self {
            closed: survey.lanes.keys().copied().filter(|peer| !open.contains(peer)).collect(),
            has_events: !survey.events.is_empty() || !survey.bookmarks.items().is_empty(),
            has_inputs: matches!(open[..], [Peer::Server, Peer::Client(_)]),
            plots: plots::count(session) as f32,
            spread: spread::count(session) as f32 * spread::ROW_HEIGHT,
            open,
        }
    }

    /// The height of those that never grow.
    fn fixed(&self) -> f32 {
        let events = if self.has_events { 13.0 } else { 0.0 };
        20.0 + events + self.spread + GAP + if self.has_inputs { 20.0 } else { 0.0 }
    }

    /// The least height of the others, with so many closed lanes.
    fn least(&self, lanes: f32) -> f32 {
        OPEN_HEIGHT * self.open.len() as f32 + self.plots * PLOT_HEIGHTS.0 + lanes * LANE_HEIGHTS.0
    }
}

/// The height in which nothing but closed lanes has to scroll.
pub(super) fn height_needed(session: &Session) -> f32 {
    let rows = Rows::of(session);
    OVERVIEW_HEIGHT + rows.fixed() + rows.least(rows.closed.len().min(3) as f32) + LEGEND_HEIGHT
}

pub(super) struct Layout {
    pub(super) overview: Rect,
    /// All between the overview and the legend.
    pub(super) body: Rect,
    pub(super) ruler: Rect,
    pub(super) events: Option<Rect>,
    /// The fields of a desync.
    pub(super) spread: Rect,
    /// The focus, below the machine that it is compared with.
    pub(super) open: Vec<(Peer, Rect)>,
    pub(super) inputs: Option<Rect>,
    pub(super) plots: Rect,
    /// The closed lanes, all of them.
    others: Rect,
    /// Where the rows from its top on scroll: the closed lanes, and more if the room is short.
    window: Rect,
    scroll: f32,
    pub(super) legend: Rect,
    closed: Vec<Peer>,
    lane_height: f32,
}

impl Layout {
    pub(super) fn new(rect: Rect, session: &Session) -> Self {
        let all = Rows::of(session);
        let Rows { ref open, ref closed, has_events, has_inputs, plots, spread } = all;
        let (body, legend) = rect.split_top_bottom_at_y(rect.bottom() - LEGEND_HEIGHT);
        let (overview, body) = body.split_top_bottom_at_y(body.top() + OVERVIEW_HEIGHT);
        let room = body.height() - all.fixed();
        // Lanes that scroll in any case leave more to the open ones.
        let lanes = match closed.len() {
            count @ ..=ALWAYS_SHOWN => count as f32,
            count => (room * 0.3 / LANE_HEIGHTS.0).floor().clamp(3.0, count as f32),
        };
        let growth = (room / all.least(lanes)).max(1.0);
        let plot_height = (PLOT_HEIGHTS.0 * growth).min(PLOT_HEIGHTS.1).floor();
        let lane_height = (LANE_HEIGHTS.0 * growth).min(LANE_HEIGHTS.1).floor();
        let open_height = ((room - plots * plot_height - lanes * lane_height) / open.len() as f32)
            .clamp(OPEN_HEIGHT, 110.0);

        let mut top = body.top();
        let mut take = |height: f32| {
            top += height.floor();
            body.with_min_y(top - height.floor()).with_max_y(top)
        };
        let (ruler, events) = (take(20.0), has_events.then(|| take(13.0)));
        let spread = take(spread);
        let (mut rows, mut inputs) = (Vec::new(), None);
        for &peer in open {
            let share = match (has_inputs, peer) {
                (true, Peer::Server) => 0.8,
                (true, _) => 1.2,
                (false, _) => 1.0,
            };
            rows.push((peer, take(open_height * share)));
            if has_inputs && peer == Peer::Server {
                inputs = Some(take(20.0));
            }
        }
        let plots = take(plots * plot_height);
        take(GAP);
        let others = take(closed.len() as f32 * lane_height);
        // Without closed lanes, the plots may reach into the gap.
        let bottom = body.bottom() + if closed.is_empty() { GAP } else { 0.0 };
        let fits = |top: &f32| others.bottom().min(top + WINDOW_HEIGHT) <= bottom + 1.0;
        let top = [others.top(), plots.top()].into_iter().find(fits).unwrap_or(ruler.bottom());
        Self {
            overview,
            body,
            ruler,
            events,
            spread,
            open: rows,
            inputs,
            plots,
            others,
            window: body.with_min_y(top.min(body.bottom())),
            scroll: 0.0,
            legend,
            closed: closed.clone(),
            lane_height,
        }
    }

    fn overflow(&self) -> f32 {
        let end = if self.closed.is_empty() { self.plots } else { self.others };
        (end.bottom() - self.window.bottom()).max(0.0)
    }

    /// Scrolls by a turn of the wheel, from where it was in the last frame.
    pub(super) fn scroll(&mut self, ui: &Ui, id: Id, wheel: f32) {
        let overflow = self.overflow();
        self.scroll = ui.data_mut(|data| {
            let scroll = data.get_temp_mut_or_default::<f32>(id);
            *scroll = (*scroll - wheel).clamp(0.0, overflow);
            scroll.round()
        });
    }

    /// Draws a row where it has scrolled to, unless that is out of sight.
    pub(super) fn place(&self, sheet: &mut Sheet, row: Rect, draw: impl FnOnce(&mut Sheet, Rect)) {
        let scrolled = row.translate(vec2(0.0, -self.scroll));
        if row.top() < self.window.top() {
            draw(sheet, row);
        } else if scrolled.intersects(self.window) {
            sheet.clipped(self.window, |sheet| draw(sheet, scrolled));
        }
    }

    pub(super) fn other_rows(&self) -> impl Iterator<Item = (Peer, Rect)> {
        let first = self.others.with_max_y(self.others.top() + self.lane_height);
        let row =
            move |position: usize| first.translate(vec2(0.0, position as f32 * self.lane_height));
        self.closed.iter().enumerate().map(move |(position, &peer)| (peer, row(position)))
    }

    pub(super) fn scroll_bar(&self, ui: &Ui) {
        let (track, height) =
            (self.window.with_max_x(self.window.left() + 3.0), self.window.height());
        if self.overflow() >= 1.0 && height > 0.0 {
            let y = |offset: f32| track.top() + offset / (height + self.overflow()) * height;
            ui.painter().rect_filled(track, 1.5, Palette::of(ui).line);
            let thumb = track.with_min_y(y(self.scroll)).with_max_y(y(self.scroll + height));
            ui.painter().rect_filled(thumb, 1.5, Palette::of(ui).weak);
        }
    }
}
