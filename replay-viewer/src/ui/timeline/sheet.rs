//! The surface that the rows draw on. It maps ticks to points, and finds what is under the pointer.

use std::ops::Range;

use egui::{Align2, Color32, Mesh, Painter, Pos2, Rect, Response, Ui, Vec2, pos2, vec2};
use retick::internal::analysis::Attempt;
use retick::replay::Peer;
use retick::schema::Path;
use retick::{ShotId, Tick};

use super::GUTTER;
use crate::model::problems::Handle;
use crate::ui::glyph::Glyph;
use crate::ui::theme::{self, Palette};

/// From so many points a tick on, versions and inputs are drawn one by one.
const CLOSE: f64 = 5.0;

/// What a click goes to.
pub(super) enum Hit {
    Problem(Handle),
    Shot(ShotId, Tick),
    Version(Peer, Attempt),
    Input(Peer, Tick),
    Tick(Tick),
    Lane(Peer),
    Pin(Path),
}

/// Rectangles on whole pixels, as one shape. A row has thousands, and need not smooth their edges.
pub(super) struct Bars {
    mesh: Mesh,
    pixels_per_point: f32,
}

impl Bars {
    pub(super) fn add(&mut self, rect: Rect, color: Color32) {
        let scale = self.pixels_per_point;
        let size = (rect.size() * scale).round().max(Vec2::splat(1.0));
        let corner = (rect.center() * scale - size / 2.0).round();
        self.mesh.add_colored_rect(Rect::from_min_size(corner / scale, size / scale), color);
    }

    pub(super) fn paint(self, sheet: &Sheet) {
        sheet.painter.add(self.mesh);
    }
}

pub(super) struct Sheet {
    /// Clipped to `area`.
    pub(super) painter: Painter,
    /// Clipped to the names on its left.
    pub(super) gutter: Painter,
    pub(super) palette: &'static Palette,
    pub(super) area: Rect,
    pub(super) ticks: Range<f64>,
    pointer: Option<Pos2>,
    /// The smallest thing under the pointer: its area, what it is, and its tooltip.
    pointed: Option<(f32, Hit, String)>,
    /// Where labels are, so that no two overlap.
    labels: Vec<Rect>,
}

impl Sheet {
    pub(super) fn new(ui: &Ui, area: Rect, ticks: Range<f64>, response: &Response) -> Self {
        let names = area.with_min_x(area.left() - GUTTER).with_max_x(area.left() - 4.0);
        Self {
            painter: ui.painter_at(area),
            gutter: ui.painter_at(names.expand2(vec2(0.0, 2.0))),
            palette: Palette::of(ui),
            area,
            ticks,
            pointer: response.hover_pos().or(response.interact_pointer_pos()),
            pointed: None,
            labels: Vec::new(),
        }
    }

    /// How many ticks so many points cover.
    pub(super) fn ticks_in(&self, points: f32) -> f64 {
        f64::from(points) * (self.ticks.end - self.ticks.start)
            / f64::from(self.area.width().max(1.0))
    }

    pub(super) fn is_close(&self) -> bool {
        self.ticks_in(1.0) <= 1.0 / CLOSE
    }

    pub(super) fn x(&self, moment: f64) -> f32 {
        self.area.left()
            + ((moment - self.ticks.start) / self.ticks_in(1.0)).clamp(-1e5, 1e5) as f32
    }

    pub(super) fn moment(&self, x: f32) -> f64 {
        self.ticks.start + self.ticks_in(x - self.area.left())
    }

    /// The visible ticks, and so many more before and after.
    pub(super) fn around(&self, before: f64, after: f64) -> Range<f64> {
        self.ticks.start - before..self.ticks.end + after
    }

    pub(super) fn span(&self, from: f64, to: f64, row: Rect) -> Rect {
        row.with_min_x(self.x(from)).with_max_x(self.x(to))
    }

    /// The part of `row` that the ticks from `first` to `last` cover.
    pub(super) fn cells(&self, [first, last]: [f64; 2], row: Rect) -> Rect {
        self.span(first - 0.5, last + 0.5, row)
    }

    pub(super) fn bars(&self) -> Bars {
        Bars { mesh: Mesh::default(), pixels_per_point: self.painter.pixels_per_point() }
    }

    pub(super) fn clipped(&mut self, rows: Rect, draw: impl FnOnce(&mut Self)) {
        let before = (self.painter.clone(), self.gutter.clone(), self.pointer);
        self.painter.shrink_clip_rect(rows);
        self.gutter.shrink_clip_rect(rows);
        self.pointer = self.pointer.filter(|&pointer| rows.contains(pointer));
        draw(self);
        (self.painter, self.gutter, self.pointer) = before;
    }

    /// Writes a row's name in the gutter, and gives the row's part of that.
    pub(super) fn name(&self, row: Rect, name: &str, color: Color32) -> Rect {
        let cell = row.with_min_x(self.area.left() - GUTTER).with_max_x(self.area.left());
        let size = if row.height() >= 30.0 { 13.0 } else { 11.0_f32.min(row.height() - 1.0) };
        let at = cell.left_center() + vec2(8.0, 0.0);
        self.gutter.text(at, Align2::LEFT_CENTER, name, egui::FontId::proportional(size), color);
        cell
    }

    /// Writes a figure at the right of the gutter.
    pub(super) fn figure(&self, row: Rect, text: &str, color: Color32) {
        let at = pos2(self.area.left() - 6.0, row.center().y);
        let font = egui::FontId::monospace(10.0_f32.min(row.height() - 1.0));
        self.gutter.text(at, Align2::RIGHT_CENTER, text, font, color);
    }

    /// Writes on a plate, unless another label is there.
    pub(super) fn label(&mut self, at: Pos2, anchor: Align2, text: String, color: Color32) {
        let galley = self.painter.layout_no_wrap(text, theme::small(), color);
        let rect = anchor.anchor_size(at, galley.size());
        if self.area.contains_rect(rect) && !self.labels.iter().any(|other| other.intersects(rect))
        {
            self.painter.rect_filled(rect.expand2(vec2(3.0, -1.0)), 3.0, self.palette.lane);
            self.painter.galley(rect.min, galley, color);
            self.labels.push(rect.expand2(vec2(6.0, -2.0)));
        }
    }

    /// Makes `rect` something to point at.
    pub(super) fn offer(&mut self, rect: Rect, what: impl FnOnce() -> (Hit, String)) {
        let is_smallest = self.pointed.as_ref().is_none_or(|(area, ..)| rect.area() <= *area);
        if is_smallest && self.pointer.is_some_and(|pointer| rect.contains(pointer)) {
            let (target, text) = what();
            self.pointed = Some((rect.area(), target, text));
        }
    }

    pub(super) fn mark(
        &mut self,
        glyph: Glyph,
        at: Pos2,
        radius: f32,
        what: impl FnOnce() -> (Hit, String),
    ) {
        if self.area.x_range().contains(at.x) {
            glyph.paint(&self.painter, at, radius);
            self.offer(Rect::from_center_size(at, Vec2::splat(2.0 * radius + 3.0)), what);
        }
    }

    pub(super) fn take_hit(&mut self) -> Option<(Hit, String)> {
        self.pointed.take().map(|(_, target, text)| (target, text))
    }
}
