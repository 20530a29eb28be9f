//! Shares the timeline's height out among its rows.

use egui::{Id, Rect, Ui, vec2};
use retick::replay::Peer;

use super::{plots, spread};
use crate::model::session::Session;
use crate::ui::theme::Palette;

/// The least and the most that a closed lane and a plot are high.
const LANE_HEIGHTS: (f32, f32) = (11.0, 18.0);
const PLOT_HEIGHTS: (f32, f32) = (17.0, 44.0);
/// Up to so many closed lanes are all given room.
const ALWAYS_SHOWN: usize = 8;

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
    /// The closed lanes, which scroll.
    pub(super) others: Rect,
    pub(super) legend: Rect,
    closed: Vec<Peer>,
    lane_height: f32,
}

impl Layout {
    pub(super) fn new(rect: Rect, session: &Session) -> Self {
        let open: Vec<_> = session.reference().into_iter().chain([session.focus]).collect();
        let closed: Vec<_> =
            session.survey.lanes.keys().copied().filter(|p| !open.contains(p)).collect();
        let has_inputs = matches!(open[..], [Peer::Server, Peer::Client(_)]);
        let has_events =
            !session.survey.events.is_empty() || !session.survey.bookmarks.items().is_empty();
        let plots = plots::count(session) as f32;

        let (body, legend) = rect.split_top_bottom_at_y(rect.bottom() - 17.0);
        let (overview, body) = body.split_top_bottom_at_y(body.top() + 12.0);
        let fixed =
            20.0 + if has_events { 13.0 } else { 0.0 } + if has_inputs { 20.0 } else { 0.0 };
        let spread = spread::count(session) as f32 * spread::ROW_HEIGHT;
        let room = body.height() - fixed - spread - 4.0;
        // Lanes that scroll in any case leave more to the open ones.
        let lanes = match closed.len() {
            count @ ..=ALWAYS_SHOWN => count as f32,
            count => (room * 0.3 / LANE_HEIGHTS.0).floor().clamp(3.0, count as f32),
        };
        let least = 40.0 * open.len() as f32 + plots * PLOT_HEIGHTS.0 + lanes * LANE_HEIGHTS.0;
        let growth = (room / least).max(1.0);
        let plot_height = (PLOT_HEIGHTS.0 * growth).min(PLOT_HEIGHTS.1).floor();
        let lane_height = (LANE_HEIGHTS.0 * growth).min(LANE_HEIGHTS.1).floor();
        let open_height = ((room - plots * plot_height - lanes * lane_height) / open.len() as f32)
            .clamp(40.0, 110.0);

        let mut top = body.top();
        let mut take = |height: f32| {
            top += height.floor();
            body.with_min_y(top - height.floor()).with_max_y(top)
        };
        let (ruler, events) = (take(20.0), has_events.then(|| take(13.0)));
        let spread = take(spread);
        let (mut rows, mut inputs) = (Vec::new(), None);
        for &peer in &open {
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
        let others = body.with_min_y((take(4.0).bottom()).min(body.bottom()));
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
            legend,
            closed,
            lane_height,
        }
    }

    fn overflow(&self) -> f32 {
        (self.closed.len() as f32 * self.lane_height - self.others.height()).max(0.0)
    }

    /// How far the closed lanes are scrolled, after a turn of the wheel.
    pub(super) fn scroll(&self, ui: &Ui, id: Id, wheel: f32) -> f32 {
        ui.data_mut(|data| {
            let scroll = data.get_temp_mut_or_default::<f32>(id);
            *scroll = (*scroll - wheel).clamp(0.0, self.overflow());
            scroll.round()
        })
    }

    pub(super) fn other_rows(&self, scroll: f32) -> impl Iterator<Item = (Peer, Rect)> {
        let first = self.others.with_max_y(self.others.top() + self.lane_height);
        let row = move |position: usize| {
            first.translate(vec2(0.0, position as f32 * self.lane_height - scroll))
        };
        let rows =
            self.closed.iter().enumerate().map(move |(position, &peer)| (peer, row(position)));
        rows.filter(|(_, row)| row.intersects(self.others))
    }

    pub(super) fn scroll_bar(&self, ui: &Ui, scroll: f32) {
        let (track, height) =
            (self.others.with_max_x(self.others.left() + 3.0), self.others.height());
        if self.overflow() >= 1.0 && height > 0.0 {
            let y = |offset: f32| track.top() + offset / (height + self.overflow()) * height;
            ui.painter().rect_filled(track, 1.5, Palette::of(ui).line);
            let thumb = track.with_min_y(y(scroll)).with_max_y(y(scroll + height));
            ui.painter().rect_filled(thumb, 1.5, Palette::of(ui).weak);
        }
    }
}
