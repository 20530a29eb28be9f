//! Draws what never moves: a scene's figures, or else a grid to judge distances by.

use egui::{Align2, Color32, FontId, Shape, Stroke, vec2};
use retick::internal::scene::{Figure, Point, Scene};

use super::{Canvas, color32};
use crate::camera::Place;

/// The least distance between the lines of a grid, in points.
const GRID_SPACING: f64 = 36.0;
const MAX_GRID_LINES: i64 = 200;

fn on_ground([x, y]: Point) -> Place {
    [x, y, 0.0]
}

impl Canvas {
    pub(crate) fn backdrop(&self, scene: &Scene) {
        if scene.figures().next().is_none() || self.basis.is_tilted() {
            self.grid(scene);
        }
        let mut blocks = Vec::new();
        for (figure, color) in scene.figures() {
            let color = color32(color);
            match figure {
                Figure::Line { from, to, width, .. } => {
                    let ends = [*from, *to].map(|end| self.to_screen(on_ground(end)));
                    let width = self.length(*width);
                    self.painter.line_segment(ends, Stroke::new(width.max(1.0), color));
                    self.painter
                        .extend(ends.map(|at| Shape::circle_filled(at, width / 2.0, color)));
                }
                Figure::Disc { center, radius, .. } => {
                    self.flat_disc(on_ground(*center), *radius, color, Stroke::NONE);
                }
                Figure::Polygon { corners, .. } => {
                    self.face(corners.iter().copied().map(on_ground), color);
                }
                Figure::Block { min, max, .. } => blocks.push(([*min, *max], color)),
                _ => {}
            }
        }
        // By their tops first, so that a floor lies under what stands on it.
        let depth = |[min, max]: &[Place; 2]| {
            let middle = [0, 1, 2].map(|axis| min[axis].midpoint(max[axis]));
            (min[2].max(max[2]) > 0.0, self.basis.project(middle)[2])
        };
        blocks.sort_by(|a, b| {
            depth(&a.0).partial_cmp(&depth(&b.0)).unwrap_or(std::cmp::Ordering::Equal)
        });
        blocks.into_iter().for_each(|(corners, color)| self.block(corners, color));
    }

    fn face(&self, corners: impl Iterator<Item = Place>, color: Color32) {
        let corners = corners.map(|corner| self.to_screen(corner)).collect();
        self.painter.add(Shape::convex_polygon(corners, color, Stroke::NONE));
    }

    /// Draws the faces that look towards the viewer, each in a shade of its own.
    pub(super) fn block(&self, [one, other]: [Place; 2], color: Color32) {
        for (axis, shade) in [(0, 0.4), (1, 0.25), (2, 0.0)] {
            let towards = self.basis.project([0, 1, 2].map(|a| f64::from(u8::from(a == axis))))[2];
            if towards.abs() < 1e-6 {
                continue;
            }
            let near = if towards > 0.0 { f64::max } else { f64::min };
            let corners = [[one, one], [other, one], [other, other], [one, other]].map(|[a, b]| {
                let mut corner = [near(one[axis], other[axis]); 3];
                let (first, second) = ((axis + 1) % 3, (axis + 2) % 3);
                (corner[first], corner[second]) = (a[first], b[second]);
                corner
            });
            let dark = Color32::from_black_alpha(color.a());
            self.face(corners.into_iter(), color.lerp_to_gamma(dark, shade));
        }
    }

    /// A circle that lies level.
    pub(super) fn flat_disc(&self, center: Place, radius: f64, fill: Color32, rim: Stroke) {
        let (center, radius) = (self.to_screen(center), self.length(radius));
        let squash = self.basis.project([0.0, 0.0, 1.0])[2] as f32;
        if squash >= 1.0 {
            self.painter.circle(center, radius, fill, rim);
        } else {
            let radii = vec2(radius, (radius * squash).max(0.5));
            self.painter.add(Shape::ellipse_filled(center, radii, fill));
            self.painter.add(Shape::ellipse_stroke(center, radii, rim));
        }
    }

    /// Lines on the ground, a round number apart.
    fn grid(&self, scene: &Scene) {
        let least = GRID_SPACING / self.scale;
        let power = 10_f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|n| n * power).into_iter().find(|&step| step >= least);
        let (step, [min, max]) = (step.unwrap_or(10.0 * power), scene.bounds());
        let reach = f64::from(self.rect.size().length()) / self.scale;
        // A level view fills the pane. A tilted one shows the ground's edges, which tell the angle.
        let range = |axis: usize| {
            let (from, to) = (self.center[axis] - reach, self.center[axis] + reach);
            let (from, to) = match self.basis.is_tilted() {
                true => (from.max(min[axis].min(max[axis])), to.min(min[axis].max(max[axis]))),
                false => (from, to),
            };
            let first = (from / step).floor() as i64;
            [first, ((to / step).ceil() as i64).min(first.saturating_add(MAX_GRID_LINES))]
        };
        let (ranges, ground) = ([range(0), range(1)], ground_of(scene));
        for axis in 0..2 {
            for line in ranges[axis][0]..=ranges[axis][1] {
                let ends = ranges[1 - axis].map(|end| {
                    let mut place = [end as f64 * step, end as f64 * step, ground];
                    place[axis] = line as f64 * step;
                    self.to_screen(place)
                });
                let color = Color32::from_white_alpha(if line == 0 { 34 } else { 13 });
                self.painter.line_segment(ends, Stroke::new(1.0, color));
            }
        }
        let (at, font) = (self.rect.right_top() + vec2(-6.0, 4.0), FontId::proportional(10.0));
        let text = format!("grid {}", step as f32);
        self.painter.text(at, Align2::RIGHT_TOP, text, font, Color32::from_gray(120));
    }
}

/// The height of the ground: 0, unless the world lies elsewhere.
pub(super) fn ground_of(scene: &Scene) -> f64 {
    let [low, high] = scene.height_bounds().unwrap_or([0.0; 2]);
    if (low..=high).contains(&0.0) { 0.0 } else { low }
}
