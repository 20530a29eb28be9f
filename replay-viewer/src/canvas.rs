//! Draws a game's [`Scene`] with egui.

use egui::epaint::TextShape;
use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, Vec2, pos2, vec2};
use retick::Entity;
use retick::scene::{Color, Figure, Look, Point, Scene, Sprite};

/// What lies further off the screen is drawn there, which keeps the tessellator's numbers sane.
const FAR: f64 = 1e5;
/// Each is held against all the others.
const MAX_CAPTIONS: usize = 512;

/// The part of a world that is in view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Camera {
    pub(crate) center: Point,
    /// Half the width and the height that must fit.
    reach: [f64; 2],
}

impl Camera {
    /// Shows all of `scene`.
    pub(crate) fn fit(scene: &Scene) -> Self {
        let [min, max] = scene.bounds();
        let reach = [0, 1].map(|axis| (max[axis] - min[axis]).abs() * 0.51);
        Self { center: [0, 1].map(|axis| min[axis].midpoint(max[axis])), reach }.zoomed(1.0)
    }

    /// Shows at least `radius` world units on every side of `center`.
    pub(crate) fn around(center: Point, radius: f64) -> Self {
        Self { center, reach: [radius; 2] }.zoomed(1.0)
    }

    pub(crate) fn zoomed(self, factor: f64) -> Self {
        Self { reach: self.reach.map(|reach| (reach / factor).clamp(1e-6, 1e18)), ..self }
    }

    /// Zooms so that `anchor` stays where it is on the screen.
    pub(crate) fn zoomed_at(self, anchor: Point, factor: f64) -> Self {
        let center = [0, 1].map(|axis| anchor[axis] + (self.center[axis] - anchor[axis]) / factor);
        Self { center, ..self.zoomed(factor) }
    }
}

/// A rectangle of the screen that shows a world through a [`Camera`].
pub(crate) struct Canvas {
    painter: Painter,
    rect: Rect,
    center: Point,
    scale: f64,
}

impl Canvas {
    /// Draws into `rect`, and nowhere else.
    pub(crate) fn new(painter: &Painter, rect: Rect, camera: Camera) -> Self {
        let fits = |length: f32, reach: f64| f64::from(length.max(1.0)) / (2.0 * reach);
        let scale = fits(rect.width(), camera.reach[0]).min(fits(rect.height(), camera.reach[1]));
        Self { painter: painter.with_clip_rect(rect), rect, center: camera.center, scale }
    }

    /// For drawing more on top.
    pub(crate) fn painter(&self) -> &Painter {
        &self.painter
    }

    /// Where a point of the world is on the screen.
    pub(crate) fn to_screen(&self, point: Point) -> Pos2 {
        let along = |axis: usize| ((point[axis] - self.center[axis]) * self.scale).clamp(-FAR, FAR);
        self.rect.center() + vec2(along(0) as f32, along(1) as f32)
    }

    /// Which point of the world is at a position on the screen.
    pub(crate) fn to_world(&self, position: Pos2) -> Point {
        let offset = position - self.rect.center();
        [0, 1].map(|axis| self.center[axis] + f64::from(offset[axis]) / self.scale)
    }

    /// A length of the world in points of the screen.
    pub(crate) fn length(&self, length: f64) -> f32 {
        (length * self.scale).clamp(0.0, FAR) as f32
    }

    /// Draws the geometry that never moves.
    pub(crate) fn backdrop(&self, scene: &Scene) {
        for (figure, color) in scene.figures() {
            let color = color32(color);
            match figure {
                Figure::Line { from, to, width, .. } => {
                    let (ends, width) =
                        ([*from, *to].map(|p| self.to_screen(p)), self.length(*width));
                    self.painter.line_segment(ends, Stroke::new(width.max(1.0), color));
                    self.painter
                        .extend(ends.map(|end| Shape::circle_filled(end, width / 2.0, color)));
                }
                Figure::Disc { center, radius, .. } => {
                    self.painter.circle_filled(
                        self.to_screen(*center),
                        self.length(*radius),
                        color,
                    );
                }
                Figure::Polygon { corners, .. } => {
                    let corners = corners.iter().map(|&corner| self.to_screen(corner)).collect();
                    self.painter.add(Shape::convex_polygon(corners, color, Stroke::NONE));
                }
                _ => {}
            }
        }
    }

    /// Draws one thing with its heading, arcs, bars and label.
    pub(crate) fn sprite(&self, sprite: &Sprite) {
        self.painter.extend(self.body(sprite).map(Shape::Text));
    }

    /// Draws `sprites` with `chosen` on top. A caption that would overlap another moves up a
    /// line, or else is left out.
    pub(crate) fn crowd(&self, sprites: &[Sprite], chosen: Option<Entity>) {
        let is_chosen = |sprite: &&Sprite| chosen.is_some() && sprite.entity == chosen;
        let ordered =
            sprites.iter().filter(|s| !is_chosen(s)).chain(sprites.iter().filter(is_chosen));
        let captions: Vec<_> = ordered.filter_map(|sprite| self.body(sprite)).collect();
        let mut taken: Vec<Rect> = Vec::new();
        for mut caption in captions.into_iter().rev().take(MAX_CAPTIONS) {
            let rect = caption.visual_bounding_rect().expand2(vec2(1.5, 0.0));
            let is_free = |lift: &Vec2| !taken.iter().any(|t| t.intersects(rect.translate(*lift)));
            let lifts = [Vec2::ZERO, vec2(0.0, -caption.galley.size().y)];
            if let Some(lift) = lifts.into_iter().find(is_free) {
                taken.push(rect.translate(lift));
                caption.pos += lift;
                self.painter.add(caption);
            }
        }
    }

    /// Draws all but a label that is too large for the body, which it gives as a caption.
    fn body(&self, sprite: &Sprite) -> Option<TextShape> {
        let (center, radius) = (self.to_screen(sprite.center), self.length(sprite.radius).max(1.5));
        if !self.rect.expand(radius + 40.0).contains(center) {
            return None;
        }
        let fade = |color: Color32| color.gamma_multiply(if sprite.present { 1.0 } else { 0.25 });
        let (painter, color) = (&self.painter, fade(color32(sprite.color)));
        match sprite.look {
            Look::Ring => {
                painter.circle(center, radius, color.gamma_multiply(0.12), Stroke::new(1.5, color))
            }
            Look::Square => painter.rect_filled(
                Rect::from_center_size(center, Vec2::splat(2.0 * radius)),
                0.0,
                color,
            ),
            // The rim tells bodies of one colour apart where they overlap.
            _ if radius >= 7.0 => painter.circle(
                center,
                radius,
                color,
                Stroke::new(1.0, fade(Color32::from_black_alpha(150))),
            ),
            _ => painter.circle_filled(center, radius, color),
        };
        let heading = sprite.heading.map(|heading| heading as f32).filter(|h| h.is_finite());
        if let Some(way) = heading.map(Vec2::angled) {
            let barrel = Stroke::new((radius * 0.3).max(1.0), color);
            painter
                .line_segment([center + way * radius * 0.8, center + way * radius * 1.5], barrel);
        }
        for arc in &sprite.arcs {
            let width = (arc.width as f32).clamp(0.0, std::f32::consts::TAU);
            let angle = |step: u8| heading.unwrap_or(0.0) + width * (f32::from(step) / 16.0 - 0.5);
            let points =
                (0..=16).map(|step| center + Vec2::angled(angle(step)) * (radius * 1.3 + 1.0));
            painter.line(
                points.collect(),
                Stroke::new((radius * 0.14).max(1.5), fade(color32(arc.color))),
            );
        }
        if sprite.present && radius >= 3.0 {
            self.bars(sprite, center + vec2(0.0, radius + 4.0), radius.clamp(7.0, 28.0));
        }
        let label = sprite.label.as_ref().filter(|_| radius >= 2.5)?;
        let size = (radius * 0.9).clamp(10.0, 16.0).round();
        if radius >= 7.0
            && sprite.look != Look::Ring
            && label.chars().count() as f32 * size * 0.3 < radius
        {
            let ink = if color.intensity() > 0.4 { Color32::BLACK } else { Color32::WHITE };
            painter.text(center, Align2::CENTER_CENTER, label, FontId::monospace(size), ink);
            return None;
        }
        let ink = Color32::from_gray(if sprite.present { 230 } else { 130 });
        let font = FontId::proportional((radius * 1.5).clamp(10.0, 15.0).round());
        let galley = painter.layout_no_wrap(label.clone(), font, ink);
        let above = pos2(center.x, center.y - radius * 1.3 - 1.0);
        Some(TextShape::new(
            Align2::CENTER_BOTTOM.anchor_size(above, galley.size()).min,
            galley,
            ink,
        ))
    }

    fn bars(&self, sprite: &Sprite, top: Pos2, half_width: f32) {
        for (row, bar) in sprite.bars.iter().filter(|bar| bar.fill > 0.0).enumerate() {
            let corner = top + vec2(-half_width, row as f32 * 4.0);
            let filled =
                |part: f32| Rect::from_min_size(corner, vec2(2.0 * half_width * part, 3.0));
            self.painter.rect_filled(filled(1.0), 1.0, Color32::from_black_alpha(140));
            self.painter.rect_filled(filled(bar.fill as f32), 1.0, color32(bar.color));
        }
    }
}

pub(crate) fn color32(Color([red, green, blue, alpha]): Color) -> Color32 {
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}
